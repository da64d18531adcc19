/* Whether a series keeps rising or falling. docs/counters.md states the test. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "statistics/distributions.h"

#define TREND_FEWEST_POINTS 6

enum trend_verdict { TREND_UNSURE, TREND_FLAT, TREND_RISING, TREND_FALLING };
extern const char *const trend_verdict_names[];

struct trend_point {
	double time, value; /* seconds */
};

struct series_trend {
	enum trend_verdict verdict;
	bool is_tested; /* false with too few points; the rest then means nothing */
	bool may_rise;  /* it is unsure, but its interval lies above 0 and it has not slowed */
	bool has_levelled, has_daily_cycle;
	double slope;             /* per second */
	struct interval interval; /* 95% */
	double from, to;          /* the stretch that the slope is of */
};

/* The points are in order of time. */
struct series_trend trend_test(const struct trend_point *points, size_t count);
