/*
 * Puts records in time order, keeping file order among equal times.
 *
 * perf copies out one CPU's buffer after another, and marks the end of each pass. Nothing in a
 * later pass is older than the newest record of the pass before last:
 *
 *	pass 1      pass 2      pass 3
 *	1 4 | 2 3   6 8 | 5 7   9 11 | 10      after pass 2, all up to 4 may go
 *
 * Without passes everything must wait for the end, so what does not fit in memory is sorted
 * into batches in a temporary file and merged from there.
 */
#pragma once

#include "base/input.h"
#include "formats/perf/layout.h"

typedef struct error *(*perf_record_handler)(void *context, const struct perf_record *record);

struct perf_order;

struct perf_order *perf_order_new(size_t memory_limit, perf_record_handler deliver, void *context);
void perf_order_free(struct perf_order *order);
DEFINE_GUARD(struct perf_order, perf_order_free)

/* Until this is called again with NULL, records that lie in the input's buffers stay there, and
 * the order keeps the buffers. */
void perf_order_set_input(struct perf_order *order, struct input *input);

/* Copies the record, unless it can keep it where it is. */
struct error *perf_order_add(struct perf_order *order, uint64_t time,
			     const struct perf_record *record);
struct error *perf_order_end_pass(struct perf_order *order);
/* Delivers all that is left. */
struct error *perf_order_finish(struct perf_order *order);
