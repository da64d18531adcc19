/* Which runs have a profile unlike the others'. docs/labels.md has the method. */
#pragma once

#include "query/profile.h"

#define OUTLIER_FUNCTIONS 5

/* Shares are fractions of a run's weight. */
struct odd_function {
	uint32_t function;
	double share, typical;
};

struct odd_run {
	uint32_t run;
	double samples;
	double distance; /* the share that would have to move for it to be typical */
	double noise;    /* the distance that sampling alone would give */
	bool is_outlier;
	struct odd_function
		functions[OUTLIER_FUNCTIONS]; /* furthest first; `function` 0 ends them */
};

/* Furthest beyond their noise first. */
struct odd_runs {
	struct odd_run *items;
	size_t count, capacity;
};

/* Only runs with weight count, and there must be three. The caller releases *out with vec_free().
 */
struct error *outliers_find(const struct profile *profile, struct odd_runs *out);
