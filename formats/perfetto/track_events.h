/* The slices, instants and counter values that programs write through Perfetto's SDK. */
#pragma once

#include "formats/perfetto/clocks.h"
#include "formats/perfetto/descriptors.h"
#include "formats/perfetto/sequence.h"
#include "formats/trace_event/v8_profile.h"

/* Starts with `trace` set in itself, `tracks` and `profiles`, and with `clocks`. */
struct track_events {
	struct trace *trace;
	struct clocks *clocks;
	struct descriptors tracks;
	struct v8_profiles profiles;
	struct buffer name, category;
};

/* Takes a TrackEvent. `time` is its packet's, or NO_TIME. */
struct error *track_events_add(struct track_events *events, struct sequence *sequence,
			       struct cursor event, int64_t time);
/* Takes a ThreadDescriptor that is a packet of its own, which says whose the sequence is. */
void track_events_set_thread(struct track_events *events, struct sequence *sequence,
			     struct cursor thread);
/* The sequence has lost packets, and so perhaps the ends of its open slices. */
struct error *track_events_lose(struct track_events *events, struct sequence *sequence);
void track_events_free(struct track_events *events);
