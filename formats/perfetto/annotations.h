/* A track event's debug annotations, as the JSON object that a converted trace would have. */
#pragma once

#include "formats/perfetto/sequence.h"
#include "formats/trace_event/trace.h"

/* Generates them into the trace's arguments. */
struct error *annotations_generate(struct trace *trace, const struct sequence *sequence,
				   struct cursor track_event);
