/* Tells steady growth from a cache, a one-off and work in flight. */
#pragma once

#include "views/leaks/leaks.h"

#define FEWEST_FOR_GROWTH 3

/* What is known of one row. Times are from the run's start. */
struct trend_evidence {
	const int64_t *times; /* of what is outstanding, oldest first; at least one */
	const double *sizes;
	size_t count;
	double bytes;
	int64_t window_start, window_end; /* the earliest and latest that could have been counted */
	int64_t end_time;                 /* now */
	double freed, superseded;         /* how many */
	const struct lifetimes *lives;
	bool always_rose; /* its live bytes did, all through the run */
};

struct trend {
	enum leak_trend kind;
	double bytes_per_second, count_per_second;
	bool is_clear; /* enough objects show the growth that chance does not explain it */
};

struct trend leak_trend_judge(const struct trend_evidence *evidence);
