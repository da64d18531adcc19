/* The stack samples that V8, and `pdb export`, write as the events Profile and ProfileChunk. */
#pragma once

#include "formats/trace_event/json.h"
#include "formats/trace_event/trace.h"

/* Starts as all zeroes but for `trace`. */
struct v8_profiles {
	struct trace *trace;
	struct idmap index, stacks;
	VEC(struct v8_profile) all;
};

/* Reads the event if it is of a profile, which *is_profile tells. */
struct error *v8_profiles_add(struct v8_profiles *profiles, const struct trace_event *event,
			      const struct json_value *arguments, bool *is_profile);
/* Counts the samples whose profile never began. */
void v8_profiles_finish(const struct v8_profiles *profiles);
void v8_profiles_free(struct v8_profiles *profiles);
