#include "statistics/distributions.h"

#include <math.h>

#include "base/macros.h"
#include "tests/support/unit.h"

#define Z_975 1.959964

static void assert_near(double got, double wanted, double relative)
{
	if (!(fabs(got - wanted) <= relative * fabs(wanted)))
		fail_msg("got %.8g, wanted %.8g", got, wanted);
}

TEST(student_limits_match_the_printed_tables)
{
	static const double table[][3] = {
		{ 0.05, 1, 12.706 }, { 0.05, 4, 2.776 },    { 0.05, 8, 2.306 },
		{ 0.05, 30, 2.042 }, { 0.05, 1000, 1.962 }, { 0.01, 3, 5.841 },
		{ 0.01, 10, 3.169 }, { 0.001, 5, 6.869 },   { 0.001, 120, 3.373 },
		{ 0.5, 10, 0.6998 },
	};
	for (size_t i = 0; i < COUNT_OF(table); i++)
		assert_near(distribution_student_limit(table[i][0], table[i][1]), table[i][2],
			    3e-4);
}

TEST(student_limits_match_the_closed_forms_far_into_the_tail)
{
	for (int digits = 1; digits <= 12; digits++) {
		double risk = pow(10, -digits), inside = 1 - risk;
		assert_near(distribution_student_limit(risk, 1), 1 / tan(M_PI * risk / 2), 1e-6);
		assert_near(distribution_student_limit(risk, 2),
			    inside * sqrt(2 / (risk * (2 - risk))), 1e-6);
		assert_near(erfc(distribution_student_limit(risk, 1e6) / M_SQRT2), risk, 2e-3);
	}
}

TEST(variance_limits_match_the_chi_square_table)
{
	assert_near(distribution_variance_limit(Z_975, 4), 11.143 / 4, 0.005);
	assert_near(distribution_variance_limit(2.326348, 8), 20.090 / 8, 0.005);
}

static double binomial_at_least(int count, int trials, double chance)
{
	double sum = 0;
	for (int k = count; k <= trials; k++)
		sum += exp(distribution_log_gamma(trials + 1) - distribution_log_gamma(k + 1) -
			   distribution_log_gamma(trials - k + 1) + k * log(chance) +
			   (trials - k) * log1p(-chance));
	return sum;
}

/* Given their sum, one of two Poisson counts is binomial. */
TEST(count_ratios_leave_the_exact_binomial_tails)
{
	static const int counts[][2] = { { 11, 23 }, { 273, 84 }, { 40, 3 }, { 1000, 1000 } };
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		int top = counts[i][0], bottom = counts[i][1];
		struct interval ratio = distribution_ratio_interval(top, bottom, Z_975);
		assert_near(binomial_at_least(top, top + bottom, ratio.low / (1 + ratio.low)),
			    0.025, 0.03);
		assert_near(binomial_at_least(bottom, top + bottom, 1 / (1 + ratio.high)), 0.025,
			    0.1);
	}
}

TEST(a_zero_count_bounds_the_ratio_on_one_side)
{
	double chance = pow(0.025, 1.0 / 30);
	struct interval appeared = distribution_ratio_interval(30, 0, Z_975);
	assert_near(appeared.low, chance / (1 - chance), 0.02);
	assert_true(isinf(appeared.high));
	struct interval vanished = distribution_ratio_interval(0, 30, Z_975);
	assert_true(vanished.low == 0);
	assert_near(vanished.high, (1 - chance) / chance, 0.02);
}

RUN_TESTS(cmocka_unit_test(student_limits_match_the_printed_tables),
	  cmocka_unit_test(student_limits_match_the_closed_forms_far_into_the_tail),
	  cmocka_unit_test(variance_limits_match_the_chi_square_table),
	  cmocka_unit_test(count_ratios_leave_the_exact_binomial_tails),
	  cmocka_unit_test(a_zero_count_bounds_the_ratio_on_one_side))
