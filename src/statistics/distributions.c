#include "statistics/distributions.h"

#include <math.h>

#define MAX_STEPS 200
#define PRECISION 1e-9

double distribution_log_gamma(double x)
{
	int sign;
	return lgamma_r(x, &sign);
}

/* The continued fraction of the incomplete beta function, by Lentz's method. */
static double beta_fraction(double a, double b, double x)
{
	double value = 1, upper = INFINITY, lower = 1;
	for (int step = 1; step < MAX_STEPS; step++) {
		double m = floor(step / 2.0);
		double term = step % 2 ? -(a + m) * (a + b + m) : m * (b - m);
		term *= x / ((a + step - 1) * (a + step));
		upper = 1 + term / upper;
		lower = 1 / (1 + term * lower);
		value *= upper * lower;
		if (fabs(upper * lower - 1) < PRECISION / 100)
			break;
	}
	return value;
}

double distribution_student_limit(double risk, double dof)
{
	double a = dof / 2, log_beta = distribution_log_gamma(a) + distribution_log_gamma(0.5) -
				       distribution_log_gamma(a + 0.5);
	double t = sqrt(-2 * log(risk));
	/* Newton's method on log(tails) against log(t), which is concave and so converges. */
	for (int step = 0; step < MAX_STEPS; step++) {
		double x = dof / (dof + t * t);
		double slope = exp(a * log(x) + log1p(-x) / 2 - log_beta);
		double tails = x < (a + 1) / (a + 2.5)
				       ? slope / a * beta_fraction(a, 0.5, x)
				       : 1 - 2 * slope * beta_fraction(0.5, a, 1 - x);
		double move = log(tails / risk) * tails / (2 * slope);
		t *= exp(move);
		if (!(fabs(move) > sqrt(PRECISION)))
			break;
	}
	return t;
}

/* This and the next rest on the cube root of a gamma variable being very nearly normal. */
double distribution_variance_limit(double deviations, double dof)
{
	double spread = 2 / (9 * dof);
	return pow(1 - spread + deviations * sqrt(spread), 3);
}

/* Clopper and Pearson's lower limit, with Paulson's approximation of the F distribution. */
static double lowest_ratio(double numerator, double denominator, double deviations)
{
	double top_variance = 1 / (9 * numerator), bottom_variance = 1 / (9 * (denominator + 1));
	double top = 1 - top_variance, bottom = 1 - bottom_variance, z2 = deviations * deviations;
	double constant = top * top - z2 * top_variance;
	if (!(top > 0 && constant > 0))
		return 0;
	double spread = z2 * (constant * bottom_variance + bottom * bottom * top_variance);
	return pow(constant / (top * bottom + sqrt(spread)), 3) * numerator / (denominator + 1);
}

struct interval distribution_ratio_interval(double numerator, double denominator, double deviations)
{
	double counts[] = { numerator, denominator };
	return (struct interval){ .low = lowest_ratio(counts[0], counts[1], deviations),
				  .high = 1 / lowest_ratio(counts[1], counts[0], deviations) };
}
