/* Seeded simulations, in which the truth is known: how often are the verdicts wrong? */
#include <math.h>
#include <stdio.h>

#include "base/alloc.h"
#include "statistics/verdict.h"
#include "tests/support/unit.h"

#define TARGET 0
#define TARGET_SHARE 0.02
#define TRIALS 200

struct world {
	size_t functions, runs[SIDE_COUNT];
	double samples;     /* in a run */
	double own, common; /* noise between runs */
	double unevenness;  /* of the functions' own noise: the deviation of its logarithm */
	double burstiness;  /* every tenth function has this much noise instead */
	double period;      /* a sample weighs this much, which the test is not told */
	double rise;        /* of the target */
	double drift;       /* of all the others */
};

static const struct world usual = { 200, { 5, 5 }, 50000, .own = 0.03 };

static double uniform(uint64_t *seed)
{
	return ((double)(next_random(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));
	return radius * cos(2 * M_PI * uniform(seed));
}

/* A factor whose mean is 1. */
static double jitter(uint64_t *seed, double deviation)
{
	return exp(deviation * normal(seed) - deviation * deviation / 2);
}

static double poisson(uint64_t *seed, double mean)
{
	if (mean > 500)
		return round(mean + sqrt(mean) * normal(seed));
	double count = 0, chance = exp(-mean), left = uniform(seed) - chance;
	while (left > 0 && chance > 0) {
		chance *= mean / ++count;
		left -= chance;
	}
	return count;
}

/* Beside the target, shares fall off as 1 / rank. */
static double expected_samples(const struct world *world, size_t function, enum side side)
{
	double harmonic = log((double)world->functions - 0.5) + 0.5772;
	double share = function == TARGET ? TARGET_SHARE
					  : (1 - TARGET_SHARE) / (double)function / harmonic;
	double change = function == TARGET ? world->rise : world->drift;
	return world->samples * share * (side == AFTER ? 1 + change : 1);
}

/* `target` has the target's count in each run, or is NULL to draw those too. */
static struct cost_matrix simulate(const struct world *world, uint64_t *seed, const double *target)
{
	struct cost_matrix matrix = { .row_count = world->functions,
				      .run_counts = { world->runs[BEFORE], world->runs[AFTER] } };
	size_t width = world->runs[BEFORE] + world->runs[AFTER];
	SCOPED(free_at) double *factors = xcalloc(width, sizeof(*factors));
	for (size_t run = 0; run < width; run++)
		factors[run] = jitter(seed, world->common);
	for (uint32_t row = 0; row < world->functions; row++) {
		double own = world->own * exp(world->unevenness * normal(seed));
		if (world->burstiness > 0 && row % 10 == 9)
			own = world->burstiness;
		for (size_t run = 0; run < width; run++) {
			enum side side = run < world->runs[BEFORE] ? BEFORE : AFTER;
			double mean = expected_samples(world, row, side) * factors[run];
			double weight =
				poisson(seed, mean * jitter(seed, own)) * fmax(world->period, 1);
			if (target && row == TARGET)
				weight = target[run];
			size_t index = side == BEFORE ? run : run - world->runs[BEFORE];
			cost_matrix_add(&matrix, side,
					(struct observation){ .row = row,
							      .run = (uint32_t)index,
							      .weight = weight,
							      .squares = weight });
		}
	}
	cost_matrix_finish(&matrix);
	return matrix;
}

static struct change overall_change(const struct cost_matrix *matrix,
				    struct verdict_options options)
{
	SCOPED(cost_matrix_free) struct cost_matrix sum = cost_matrix_sum(matrix);
	SCOPED(verdict_model_free) struct verdict_model model = verdict_model_fit(&sum, options);
	SCOPED(free_at) struct change *change = verdict_test_rows(&model, &sum, RISK_OF_OVERALL);
	return *change;
}

/* In percent of the trials. */
struct rates {
	double alarms; /* any finding at all, overall or in a row */
	double target[VERDICT_FASTER + 1], overall_slower;
	double covered; /* the target's interval holds its true change */
};

static struct rates measure(const char *title, struct world world)
{
	struct verdict_options options = { 0.05, 0.05 };
	struct rates rates = { 0 };
	uint64_t seed = 1;
	double step = 100.0 / TRIALS;
	for (int trial = 0; trial < TRIALS; trial++) {
		SCOPED(cost_matrix_free) struct cost_matrix matrix = simulate(&world, &seed, NULL);
		SCOPED(verdict_model_free) struct verdict_model model =
			verdict_model_fit(&matrix, options);
		SCOPED(free_at) struct change *changes =
			verdict_test_rows(&model, &matrix, RISK_OF_SELF);
		enum verdict overall = overall_change(&matrix, options).verdict;
		bool alarm = verdict_is_finding(overall);
		for (size_t row = 0; row < world.functions; row++)
			alarm |= verdict_is_finding(changes[row].verdict);
		struct interval interval = changes[TARGET].interval;
		rates.alarms += step * alarm;
		rates.target[changes[TARGET].verdict] += step;
		rates.overall_slower += step * (overall == VERDICT_SLOWER);
		rates.covered += step * (interval.low <= world.rise && world.rise <= interval.high);
	}
	printf("%s, rise %.0f%%: any finding %.1f%%, target slower %.1f%%, same %.1f%%\n", title,
	       100 * world.rise, rates.alarms, rates.target[VERDICT_SLOWER],
	       rates.target[VERDICT_SAME]);
	return rates;
}

/* Unchanged, the world must be quiet; and a rise of 20% must be found this often. */
static void check(const char *title, struct world world, double most_alarms, double least_found)
{
	assert_true(measure(title, world).alarms <= most_alarms);
	world.rise = 0.2;
	struct rates rates = measure(title, world);
	assert_true(rates.target[VERDICT_SLOWER] >= least_found);
	assert_true(rates.target[VERDICT_FASTER] == 0);
	assert_true(rates.covered >= 95);
}

TEST(noise_of_each_function_and_of_whole_runs)
{
	struct world world = usual;
	check("own noise", world, 5, 90);
	world.common = 0.03;
	check("own and common noise", world, 5, 90);
	world.own = 0;
	check("common noise", world, 5, 90);
}

TEST(fewer_runs_and_samples_cost_power_but_raise_no_alarms)
{
	struct world world = usual;
	world.runs[BEFORE] = world.runs[AFTER] = 3;
	check("three runs", world, 5, 70);
	world.runs[AFTER] = 1;
	check("three runs against one", world, 5, 10);
	world = usual;
	world.samples = 20000;
	check("20,000 samples", world, 5, 80);
	world.samples = 300;
	check("300 samples", world, 5, 0);
	world = usual;
	world.functions = 4;
	check("four functions", world, 5, 70);
}

TEST(one_run_a_side_goes_by_the_assumed_noise)
{
	struct world world = { 200, { 1, 1 }, 2000000, .own = 0.03, .common = 0.03 };
	check("one run", world, 5, 20);
}

TEST(unknown_periods_are_learnt_from_the_runs)
{
	struct world world = usual;
	world.period = 250000;
	check("unknown period", world, 5, 90);
	world.samples = 1000;
	check("unknown period, 1,000 samples", world, 5, 0);
}

TEST(noisy_functions_and_machines_raise_few_alarms)
{
	struct world world = usual;
	world.unevenness = 0.5;
	check("uneven noise", world, 7.5, 70);
	world = usual;
	world.burstiness = 0.5;
	check("a tenth with 50% noise", world, 5, 70);
	world = usual;
	world.common = 0.15;
	check("15% common noise", world, 5, 20);
}

TEST(a_function_is_not_slower_because_all_others_got_faster)
{
	struct world world = usual;
	world.common = 0.03;
	world.drift = -0.3;
	assert_true(measure("others 30% faster", world).target[VERDICT_SLOWER] <= 2);
}

TEST(a_small_rise_everywhere_is_found_overall)
{
	struct world world = usual;
	world.rise = world.drift = 0.1;
	assert_true(measure("all slower", world).overall_slower >= 90);
}

TEST(same_is_shown_and_not_presumed)
{
	struct world world = { 200, { 5, 5 }, 2000000, .own = 0.005 };
	assert_true(measure("quiet", world).target[VERDICT_SAME] >= 90);
	world.rise = 0.05;
	assert_true(measure("quiet", world).target[VERDICT_SAME] <= 5);
	world = usual;
	world.samples = 2000;
	assert_true(measure("2,000 samples", world).target[VERDICT_SAME] == 0);
}

/* The verdict on a row with these counts, beside twenty steady ones. */
static enum verdict verdict_on(const double counts[static 10])
{
	uint64_t seed = 1;
	struct world world = usual;
	world.functions = 21;
	SCOPED(cost_matrix_free) struct cost_matrix matrix = simulate(&world, &seed, counts);
	SCOPED(verdict_model_free) struct verdict_model model =
		verdict_model_fit(&matrix, (struct verdict_options){ 0.05, 0.05 });
	SCOPED(free_at) struct change *changes = verdict_test_rows(&model, &matrix, RISK_OF_SELF);
	return changes[TARGET].verdict;
}

TEST(new_and_vanished_functions_need_evidence_too)
{
	assert_int_equal(verdict_on((double[]){ 0, 0, 0, 0, 0, 9, 12, 8, 11, 10 }), VERDICT_SLOWER);
	assert_int_equal(verdict_on((double[]){ 9, 12, 8, 11, 10, 0, 0, 0, 0, 0 }), VERDICT_FASTER);
	assert_int_equal(verdict_on((double[]){ 0, 0, 0, 0, 0, 1, 0, 2, 1, 1 }), VERDICT_UNSURE);
	assert_int_equal(verdict_on((double[]){ 0, 0, 0, 0, 0, 0, 5000, 0, 0, 0 }), VERDICT_UNSURE);
	assert_int_equal(verdict_on((double[10]){ 0 }), VERDICT_UNSURE);
}

RUN_TESTS(cmocka_unit_test(noise_of_each_function_and_of_whole_runs),
	  cmocka_unit_test(fewer_runs_and_samples_cost_power_but_raise_no_alarms),
	  cmocka_unit_test(one_run_a_side_goes_by_the_assumed_noise),
	  cmocka_unit_test(unknown_periods_are_learnt_from_the_runs),
	  cmocka_unit_test(noisy_functions_and_machines_raise_few_alarms),
	  cmocka_unit_test(a_function_is_not_slower_because_all_others_got_faster),
	  cmocka_unit_test(a_small_rise_everywhere_is_found_overall),
	  cmocka_unit_test(same_is_shown_and_not_presumed),
	  cmocka_unit_test(new_and_vanished_functions_need_evidence_too))
