/* The distributions behind a comparison. */
#pragma once

struct interval {
	double low, high;
};

/* The size that Student's t exceeds, in either direction, with probability `risk`. */
double distribution_student_limit(double risk, double dof);

/* What a variance estimated with `dof` degrees of freedom exceeds, as a multiple of the true one,
 * as rarely as a normal variable exceeds `deviations`. */
double distribution_variance_limit(double deviations, double dof);

/*
 * Where the ratio of two Poisson means lies, given one count from each; neither need be whole.
 * Each end is missed as rarely as a normal variable exceeds `deviations`. The ends are 0 and
 * infinity where the counts are too small to say more.
 */
struct interval distribution_ratio_interval(double numerator, double denominator,
					    double deviations);

/* The logarithm of the gamma function, without lgamma()'s global sign. */
double distribution_log_gamma(double x);
