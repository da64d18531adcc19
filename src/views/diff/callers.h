/* Splits the total of each row of a diff by the functions that call it. */
#pragma once

#include "views/diff/diff.h"

#define NO_CALLER UINT32_MAX

/* Of a recursive function, only the outermost call counts, so a row's calls sum to its total. */
struct diff_call {
	uint32_t row, caller;     /* indexes of the rows as they are sorted now */
	double costs[SIDE_COUNT]; /* or shares, if the diff compares those */
};

struct diff_calls {
	struct diff_call *items;
	size_t count, capacity;
};

/* By row, and then the largest difference first. Empty unless the rows are of frames alone. */
struct diff_calls diff_find_calls(const struct diff *diff);
