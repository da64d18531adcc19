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

#include "statistics/cost_matrix.h"

/* A variance, and the degrees of freedom (dof) with which it is known. */
struct variance {
	double value, dof;
};

struct noise {
	double dispersion, own;
	double prior_dof; /* how closely rows follow the fit, in degrees of freedom */
	struct variance common;
	double sample_weights[SIDE_COUNT];
	double *run_factors[SIDE_COUNT];   /* each run's cost relative to the others of its side */
	double factor_squares[SIDE_COUNT]; /* the sum of their squares */
};

/*
 * `assumed` is the relative standard deviation to expect between runs, half of its variance
 * common. It is all that is known with one run a side, and counts as two more runs otherwise.
 * The rows should not overlap. Release the result with noise_free().
 */
struct noise noise_fit(const struct cost_matrix *matrix, double assumed);
void noise_free(struct noise *noise);

/* One row's mean cost on each side, and the variance of that mean, without the common noise. */
struct estimate {
	double means[SIDE_COUNT];
	/* Variance over mean, which unlike either says something when the mean is zero. */
	double scales[SIDE_COUNT];
	double dof;
};

/* `matrix` has the same runs as the one that was fitted, but may have other rows. */
struct estimate noise_estimate(const struct noise *noise, const struct cost_matrix *matrix,
			       size_t row);
