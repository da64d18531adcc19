/* What each counter did, and the ratios between them. */
#pragma once

#include "query/counter_series.h"
#include "statistics/trend.h"

#define SPARK_WIDTH 20

struct counter_row {
	const struct counter *counter;
	size_t points;
	struct counter_totals totals;
	struct counter_point only_point; /* if it has just one */
	/* Of a cumulative counter's rate per second. Without times, its slope is per point. */
	struct series_trend trend;
	double start, end;         /* of the time that it covers, in seconds from the run's start */
	double seconds;            /* from its first point to its last */
	double spark[SPARK_WIDTH]; /* NAN where it has no value */
	size_t spark_count;
};

struct ratio_row {
	char *name;
	const char *unit;
	const struct counter *numerator, *denominator;
	double scale, value;
};

struct counter_summary {
	const struct catalog *catalog;
	struct run_set runs;
	VEC(struct counter_row) rows; /* what is rising first */
	VEC(struct ratio_row) ratios;
	size_t points, rising, tested;
};

/* Call counter_summary_free() even if this fails. */
struct error *counter_summary_build(struct counter_summary *summary,
				    struct counter_selection *selection);
void counter_summary_free(struct counter_summary *summary);

struct course {
	struct trend_point *items;
	size_t count, capacity;
};

/* How a series moved, in seconds from the run's start, or by the number of the point if it has no
 * times. Counts are scaled to intervals of one length, and a cumulative counter gives its rate. The
 * caller releases it with vec_free(). */
struct course counter_course_of(const struct catalog *catalog, const struct counter_series *series);
