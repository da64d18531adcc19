/*
 * How much costs vary from run to run. Relative to its mean, a row's cost in one run has the
 * variance
 *
 *	dispersion / samples  +  own  +  common
 *
 * The first term is sampling noise. The second is the row's own luck with caches and contention.
 * The third moves every row of a run at once, as clock speed does. The first two are fitted to all
 * rows together, and each row's own variance is then shrunk towards that fit.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum side { BEFORE, AFTER, SIDE_COUNT };

#define each_side(side) for (enum side side = BEFORE; (side) < SIDE_COUNT; (side)++)

static inline enum side other_side(enum side side)
{
	return side == BEFORE ? AFTER : BEFORE;
}

/* What one row cost in one run. weight^2 / squares is its effective number of samples. */
struct observation {
	double weight, squares;
};

/* Each row holds the runs before, then those after. Each side has at least one. */
struct series {
	size_t row_count, run_counts[SIDE_COUNT];
	struct observation *items;
};

/* All observations start as zero. */
struct series series_new(size_t row_count, const size_t run_counts[SIDE_COUNT]);
/* One row: the sum of all. */
struct series series_sum(const struct series *series);
void series_free(struct series *series);

static inline size_t series_first_run(const struct series *series, enum side side)
{
	return side == AFTER ? series->run_counts[BEFORE] : 0;
}

static inline size_t series_width(const struct series *series)
{
	return series->run_counts[BEFORE] + series->run_counts[AFTER];
}

static inline struct observation *series_runs(const struct series *series, size_t row,
					      enum side side)
{
	return series->items + row * series_width(series) + series_first_run(series, side);
}

double series_mean(const struct series *series, size_t row, enum side side);

/* A variance, and the degrees of freedom with which it is known. */
struct variance {
	double value, freedom;
};

struct noise {
	double dispersion, own;
	double prior_freedom; /* how closely rows follow the fit, in degrees of freedom */
	struct variance common;
	double sample_weights[SIDE_COUNT];
	double *run_factors; /* each run's cost relative to the others of its side */
};

/*
 * `assumed` is the relative standard deviation to expect between runs, half of its variance
 * common. It is all that is known with one run a side, and counts as two more runs otherwise.
 * The rows should not overlap. Release the result with noise_free().
 */
struct noise noise_fit(const struct series *series, double assumed);
void noise_free(struct noise *noise);

/* One row's mean cost on each side, and the variance of that mean, without the common noise. */
struct estimate {
	double means[SIDE_COUNT];
	/* Variance over mean, which unlike either says something when the mean is zero. */
	double scales[SIDE_COUNT];
	double freedom;
};

/* `series` has the same runs as the one that was fitted, but may have other rows. */
struct estimate noise_estimate(const struct noise *noise, const struct series *series, size_t row);
