/*
 * Some of one event's totals, packed in order of stack. Most queries load them all, and a row
 * of SQLite's for each would take longer than the rest of `top`. A total is these LEB128 numbers:
 *
 *	stack step * 2 + differs, samples, [thread, weight, weight squares]
 *
 * The last three are there if it differs. If not, it has the thread of the total before it, and
 * each of its samples weighs what those did on average. packing.h explains the amounts.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

struct total {
	uint32_t event, thread, stack;
	double samples, weight;
	double weight_squares; /* the sum of each sample's weight squared */
};

/* What the next total is told apart from. All zeroes at the start of a block. */
struct total_context {
	uint32_t thread, stack;
	double mean_weight;
};

void total_pack(struct buffer *block, struct total_context *context, const struct total *total);
/* Leaves `event` 0. The ids and amounts are the caller's to check, and so is the cursor. */
struct total total_unpack(struct cursor *block, struct total_context *context);
