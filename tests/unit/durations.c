/* The comparison of durations, on simulated runs whose true change is known. */
#include "statistics/durations.h"

#include <math.h>

#include "base/vec.h"
#include "tests/support/unit.h"

#define TRIALS 400
#define MOST_RUNS 5
#define RISK 0.04

struct experiment {
	size_t runs, spans;
	double spread, noise; /* of the logarithm: within a run, and between runs */
	double factor, share; /* that share of the later spans is so many times as long */
};

static double uniform(uint64_t *seed)
{
	return ((double)(next_random(seed) % 1000000007) + 0.5) / 1000000007;
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));
	return radius * cos(2 * M_PI * uniform(seed));
}

/* Whether either measure has the verdict. */
static bool trial_gives(struct experiment experiment, uint64_t *seed, enum verdict verdict)
{
	struct durations runs[SIDE_COUNT][MOST_RUNS] = { 0 };
	struct duration_runs sides[SIDE_COUNT] = { 0 };
	each_side(side) {
		for (struct durations *run = runs[side]; run < runs[side] + experiment.runs;
		     run++) {
			double level = 1e6 * exp(experiment.noise * normal(seed));
			for (size_t i = 0; i < experiment.spans; i++) {
				double factor = side == AFTER && uniform(seed) < experiment.share
							? experiment.factor
							: 1;
				vec_push(run, llround(level * factor *
						      exp(experiment.spread * normal(seed))));
			}
			durations_sort(run);
			vec_push(&sides[side], run);
		}
	}
	struct duration_test test = { .min_change = 0.05, .assumed_noise = 0.05, .risk = RISK / 2 };
	double values[SIDE_COUNT];
	bool gives = false;
	for (enum duration_measure measure = 0; measure < DURATION_MEASURES; measure++)
		gives |= durations_compare(sides, measure, test, values).verdict == verdict;
	each_side(side) {
		for (size_t run = 0; run < experiment.runs; run++)
			vec_free(&runs[side][run]);
		vec_free(&sides[side]);
	}
	return gives;
}

static unsigned percent_giving(struct experiment experiment, enum verdict verdict)
{
	uint64_t seed = 1;
	unsigned count = 0;
	for (int i = 0; i < TRIALS; i++)
		count += trial_gives(experiment, &seed, verdict);
	return 100 * count / TRIALS;
}

TEST(no_change_is_seldom_a_finding)
{
	static const struct experiment experiments[] = {
		{ .runs = 1, .spans = 6, .spread = 0.5, .noise = 0.05 },
		{ .runs = 1, .spans = 200, .spread = 1.5, .noise = 0.05 },
		{ .runs = 1, .spans = 200, .spread = 0.05, .noise = 0.05 },
		{ .runs = 3, .spans = 1, .spread = 0.3, .noise = 0.05 },
		{ .runs = 5, .spans = 50, .spread = 0.3, .noise = 0.3 },
	};
	for (size_t i = 0; i < COUNT_OF(experiments); i++)
		assert_in_range(percent_giving(experiments[i], VERDICT_SLOWER) +
					percent_giving(experiments[i], VERDICT_FASTER),
				0, 5);
}

TEST(a_fifth_more_is_found_with_five_runs)
{
	struct experiment experiment = {
		.runs = 5, .spans = 100, .spread = 0.3, .noise = 0.05, .factor = 1.2, .share = 1
	};
	assert_in_range(percent_giving(experiment, VERDICT_SLOWER), 90, 100);
}

TEST(so_is_a_slow_tail_that_leaves_the_median_alone)
{
	struct experiment experiment = {
		.runs = 5, .spans = 200, .spread = 0.1, .noise = 0.05, .factor = 10, .share = 0.05
	};
	assert_in_range(percent_giving(experiment, VERDICT_SLOWER), 90, 100);
}

TEST(but_not_a_stray_preemption_or_two)
{
	struct experiment experiment = { .runs = 1,
					 .spans = 200,
					 .spread = 0.3,
					 .noise = 0.05,
					 .factor = 10000,
					 .share = 0.005 };
	assert_in_range(percent_giving(experiment, VERDICT_SLOWER), 0, 5);
}

TEST(a_percentile_is_the_nearest_rank)
{
	struct durations durations = { .items = (int64_t[]){ 15, 20, 35, 40, 50 }, .count = 5 };
	assert_int_equal(durations_percentile(&durations, 0), 15);
	assert_int_equal(durations_percentile(&durations, 40), 20);
	assert_int_equal(durations_percentile(&durations, 41), 35);
	assert_int_equal(durations_percentile(&durations, 99), 50);
}

RUN_TESTS(cmocka_unit_test(no_change_is_seldom_a_finding),
	  cmocka_unit_test(a_fifth_more_is_found_with_five_runs),
	  cmocka_unit_test(so_is_a_slow_tail_that_leaves_the_median_alone),
	  cmocka_unit_test(but_not_a_stray_preemption_or_two),
	  cmocka_unit_test(a_percentile_is_the_nearest_rank))
