/*
 * For formats whose records come in any order. A reader hands them all over as it meets them, and
 * then has them delivered in order of time, in memory that does not follow their number.
 */
#pragma once

#include "base/buffer.h"
#include "base/strpool.h"
#include "formats/name_budget.h"
#include "formats/unsorted/time_sorter.h"

/* A frame and its callers. A reader may fill it in after the samples that have it. */
struct held_stack {
	struct named_frame frame; /* its strings are from held_text() */
	uint32_t caller;          /* or 0 */
	bool is_hidden;           /* it stands for no frame, as the root of a tree does */
};

struct held_event {
	struct event_record is;
	int64_t first_time;
	uint32_t delivered_as;
};

/* Starts as all zeroes but for `sink`, to which held_finish() declares the events. */
struct held_records {
	const struct record_sink *sink;
	struct name_budget names; /* the reader keeps its `file_size` */
	struct strpool strings, event_names;
	VEC(struct held_event) events;
	uint32_t event_count;
	VEC(struct held_stack) stacks; /* numbered from 1 */
	int64_t shift;                 /* added to every time, so that none is negative */

	struct time_sorter *sorter;
	struct buffer packed;
	VEC(struct field_value) fields;
	VEC(struct named_frame) frames;
};

/* Times further from 0 than this cannot be held. */
#define MAX_HELD_TIME INT64_C(4000000000000000000)

/* A copy that lasts; NULL if `text` is empty. */
const char *held_text(struct held_records *held, struct bytes text);
/* Returns the new stack's number. */
uint32_t held_add_stack(struct held_records *held, struct held_stack stack);
/* The number that held samples of the event with this name have. Its fields must last. */
struct error *held_event(struct held_records *held, const struct event_record *event,
			 uint32_t *number);

/* Takes a sample, with `stack` or 0 in place of frames; a thread's state; a span's edge; or a
 * counter's point. */
struct error *held_add(struct held_records *held, const struct record *record, uint32_t stack);
/* The loss is delivered where it starts. Its `end` may be NO_TIME. */
struct error *held_add_loss(struct held_records *held, int32_t cpu, int64_t start, int64_t end);
/* Comes between the last record added and the first delivered. */
struct error *held_finish(struct held_records *held);
/* Delivers those that are left up to the time `last`, which includes the shift. */
struct error *held_deliver(struct held_records *held, int64_t last, const struct record_sink *sink);
void held_free(struct held_records *held);
