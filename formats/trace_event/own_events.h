/* What `pdb export` adds to events, in a member "pdb", so that they come back as they were. */
#pragma once

#include "formats/trace_event/trace.h"

const struct json_value *own_events_member(const struct json_value *json, const char *key);

void own_events_describe_span(const struct json_value *json, struct trace_event *event);
bool own_events_is_state(const struct json_value *json);
/* Sets *is_known, which the caller keeps for each thread. */
struct error *own_events_add_state(struct trace *trace, const struct json_value *json,
				   const struct trace_event *event, uint32_t *is_known);
/* For the metadata that says when the recording began and ended. */
struct error *own_events_add_extent(struct trace *trace, const struct json_value *json,
				    const struct trace_event *event);
struct error *own_events_add_counter(struct trace *trace, const struct json_value *json,
				     const struct trace_event *event);
