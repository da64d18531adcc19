/* Whether an operation takes longer than it did. docs/spans.md has the reasoning. */
#pragma once

#include <stdint.h>

#include "statistics/verdict.h"

/* In nanoseconds. */
struct durations {
	int64_t *items;
	size_t count, capacity;
};

void durations_sort(struct durations *durations);
/* The rest take them sorted, and there must be some. */

/* The nearest rank. */
int64_t durations_percentile(const struct durations *durations, unsigned percent);

enum duration_measure { MEASURE_MEDIAN, MEASURE_MEAN, DURATION_MEASURES };

/* Each run that has some. */
struct duration_runs {
	const struct durations **items;
	size_t count, capacity;
};

struct duration_test {
	double min_change, assumed_noise; /* fractions */
	double risk;                      /* of a false finding */
};

/* Sets `values` to each side's measure in a typical run. With too few durations the change has a
 * size, but its interval is NAN. */
struct change durations_compare(const struct duration_runs sides[SIDE_COUNT],
				enum duration_measure measure, struct duration_test test,
				double values[SIDE_COUNT]);
