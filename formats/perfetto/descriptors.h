/* The tracks that events are on, and the threads and processes that they belong to. */
#pragma once

#include "formats/perfetto/wire.h"
#include "formats/trace_event/trace.h"

struct track {
	uint64_t uuid, parent;
	const char *name; /* or NULL */
	int32_t pid, tid; /* its own or an ancestor's */
	bool is_thread;

	/* If it is of a counter. */
	const char *unit;
	double multiplier;
	bool is_incremental, is_cumulative;
	const char *series_name; /* once it has had a value */
};

/* Starts as all zeroes but for `trace`. */
struct descriptors {
	struct trace *trace;
	struct idmap index, namesakes;
	VEC(struct track) all;
};

/* Takes a TrackDescriptor. */
void descriptors_add(struct descriptors *tracks, struct cursor descriptor);
/* These take a ProcessDescriptor and a ThreadDescriptor, and set the track's ids. */
void descriptors_add_process(struct descriptors *tracks, struct cursor process,
			     struct track *track);
void descriptors_add_thread(struct descriptors *tracks, struct cursor thread, struct track *track);
/* After the last descriptor. */
void descriptors_inherit_tasks(struct descriptors *tracks);

/* NULL if it has no descriptor. */
struct track *descriptors_find(const struct descriptors *tracks, uint64_t uuid);
/* The series of a counter's track, without a value. */
struct counter_record descriptors_series(struct descriptors *tracks, struct track *track);
void descriptors_free(struct descriptors *tracks);
