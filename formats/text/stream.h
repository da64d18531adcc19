/* What the perf script and ftrace readers share: the sample being built, and its delivery. */
#pragma once

#include "formats/text/fields.h"
#include "formats/text/lines.h"
#include "formats/text/stack.h"

/* The columns before an event's own text. */
struct sample_head {
	struct str comm, event;
	int32_t pid, tid, cpu;
	int64_t time;
	bool has_period;
	uint64_t period;
	enum cpu_context context;
	uint64_t unended_line; /* see lines_unended() */
};

/* An event that a header has announced. */
struct declared_event {
	char *name;
	uint64_t period, frequency;
};

/* Start with only `lines.input` and `sink` set. */
struct text_stream {
	struct lines lines;
	const struct record_sink *sink;
	bool only_tracepoints;
	VEC(struct declared_event) declared;
	struct strpool events;
	VEC(size_t) fewest_fields; /* that each event has had */
	struct idmap pids;         /* tid to pid plus one, where the text has said */
	uint64_t lost, withheld_pointers;
	/* The times of the first and last samples by the header, and the latest seen; or 0. */
	int64_t announced_start, announced_end, latest;

	/* Of the next sample. text_stream_deliver() empties them. */
	struct text_stack stack;
	struct field_list fields;
	struct arena arena;
};

/* Whether the name is "system:event", and not "event:modifiers". */
bool event_is_tracepoint(struct str name);

/* Delivers the sample, whose event printed `text`, and the exit of a task if it shows one. */
struct error *text_stream_deliver(struct text_stream *stream, const struct sample_head *head,
				  struct str text);
/* Forgets the stack and fields without delivering them. */
void text_stream_discard(struct text_stream *stream);
/* Delivers a record about a task, filling in its pid if an earlier one gave it. */
struct error *text_stream_deliver_task(struct text_stream *stream, struct record record);
/* Reports what was lost and skipped. */
struct error *text_stream_finish(struct text_stream *stream);
void text_stream_free(struct text_stream *stream);
