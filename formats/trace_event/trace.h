/* What Trace Event JSON and Perfetto's track events share: events with a phase, which become
 * samples and spans. */
#pragma once

#include "formats/trace_event/json.h"
#include "formats/unsorted/held.h"
#include "formats/unsorted/tally.h"
#include "formats/unsorted/task_table.h"

#define TRACE_EVENT_NAME "trace_event"

/* Starts with trace_start(). */
struct trace {
	struct held_records held;
	struct task_table tasks;
	struct tally unread;   /* what pdb has no use for */
	struct tally unusable; /* what lacks something that it needs */
	yajl_gen arguments;    /* of the next event, as a JSON object */
	struct buffer taken, series_name;
};

struct trace_event {
	char phase;
	int64_t time;
	int64_t duration; /* of a complete event; negative if it has none */
	int32_t pid, tid;
	const char *name, *category; /* may be NULL */
	/* The phases of asynchronous events pair by these. */
	uint64_t id;
	bool id_is_local;  /* to the process */
	const char *track; /* in place of the category, if set */
	/* Only pdb's own export has these. */
	enum span_source source;
	bool has_cpu;
	int32_t cpu;
	bool is_gap; /* an end that says only how long the span is known to have lasted */
};

void trace_start(struct trace *trace, const struct record_sink *sink);
void trace_free(struct trace *trace);

/* Whether events of this phase mark a span's edge or an instant. */
bool trace_phase_is_span(char phase);
/* Counts an event of another phase as unread. */
void trace_skip_phase(struct trace *trace, char phase);
/* The id of an asynchronous event that has one within a scope, which may be NULL. */
uint64_t trace_scoped_id(uint64_t id, const char *scope);

/* What has been generated into `arguments`, which are left empty. Valid until more is. */
struct bytes trace_take_arguments(struct trace *trace);
/* For a phase that is of spans. It takes the arguments. */
struct error *trace_add_event(struct trace *trace, const struct trace_event *event);
/* For the phase C, of which each argument is a series. `id` may be NULL. */
struct error *trace_add_counters(struct trace *trace, const struct trace_event *event,
				 const char *id, const struct json_value *arguments);
/* Makes the notes of what was passed over. */
struct error *trace_report(const struct trace *trace);
