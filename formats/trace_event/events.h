/* Reads the pieces of a Trace Event document into a trace. */
#pragma once

#include "formats/trace_event/v8_profile.h"

/* Starts as all zeroes but for `trace`, and that of `profiles`. */
struct json_events {
	struct trace *trace;
	struct v8_profiles profiles;
	struct strpool labels;      /* ids of tasks and frames that are not numbers */
	struct idmap tasks, frames; /* by the label */
	struct idmap stated;        /* the threads that have had a state */
};

/* An element of traceEvents. */
struct error *json_events_add(struct json_events *events, const struct json_value *json);
/* An element of samples, and a member of stackFrames. */
struct error *json_events_add_sample(struct json_events *events, const struct json_value *sample);
void json_events_add_frame(struct json_events *events, const struct json_value *frame);
void json_events_free(struct json_events *events);
