/* The test for a trend, on seeded series whose truth is known. PDB_TRIALS=N prints the figures of
 * docs/measurements.md from N series of each kind. */
#include "statistics/trend.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"
#include "tests/support/unit.h"

#define POINTS 576 /* four days, every ten minutes */
#define HOURS 96.0
#define NOISE 12.0
#define LEAK 2.0 /* in an hour */

enum shape { NOTHING, SINE, OFFICE_HOURS, FILLS_SMOOTHLY, FILLS_AND_STOPS, JUMP, SPIKES, SAWTOOTH };

struct scene {
	const char *name;
	double correlation; /* of neighbouring points' noise; 1 is a random walk */
	enum shape shape;
	double leak;
	double largest; /* of the shape, which is from a hundredth of that; 20,000 if 0 */
};

static double uniform(uint64_t *seed)
{
	return ((double)(next_random(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));
	return radius * cos(2 * M_PI * uniform(seed));
}

/* Between 0 and 1, or -1 and 1. `luck` chooses a phase or a moment. */
static double shape_at(const struct scene *scene, double hour, double luck)
{
	double latest = scene->leak ? 0.4 : 0.75;
	switch (scene->shape) {
	case SINE:
		return sin(2 * M_PI * (hour / 24 + luck));
	case OFFICE_HOURS:
		return fmod(hour / 24 + luck, 1) < 0.4;
	case FILLS_SMOOTHLY:
		return 1 - exp(-hour / (2 + 22 * luck));
	case FILLS_AND_STOPS:
		return fmin(hour / (HOURS * (0.05 + (latest - 0.05) * luck)), 1);
	case JUMP:
		return hour > HOURS * luck;
	case SPIKES:
		return fmod(hour + 31 * luck, 31) < 0.5;
	case SAWTOOTH:
		return fmod(hour / 7 + luck, 1);
	default:
		return 0;
	}
}

struct tally {
	double rising, flat, may_rise, close, covered; /* shares of the series */
};

static struct tally simulate(const struct scene *scene)
{
	const char *wanted = getenv("PDB_TRIALS");
	int trials = wanted ? (int)strtol(wanted, NULL, 10) : 200;
	uint64_t seed = 17;
	struct tally tally = { 0 };
	for (int trial = 0; trial < trials; trial++) {
		struct trend_point points[POINTS];
		double kept = scene->correlation, luck = uniform(&seed),
		       noise = NOISE * normal(&seed);
		double fresh = NOISE * (kept < 1 ? sqrt(1 - kept * kept) : 0.2);
		double size = (scene->largest ? scene->largest : 20000) * pow(0.01, uniform(&seed));
		/* A loop that sleeps takes a little longer each time round. */
		double step = HOURS / POINTS * (1 + 0.005 * uniform(&seed));
		for (int i = 0; i < POINTS; i++) {
			double hour = step * i;
			noise = kept * noise + fresh * normal(&seed);
			double value =
				30000 + scene->leak * hour + size * shape_at(scene, hour, luck);
			/* The kernel counts whole pages. */
			points[i] =
				(struct trend_point){ 3600 * hour, 4 * round((value + noise) / 4) };
		}
		struct series_trend trend = trend_test(points, POINTS);
		bool is_rising = trend.verdict == TREND_RISING;
		tally.rising += is_rising / (double)trials;
		tally.flat += (trend.verdict == TREND_FLAT) / (double)trials;
		tally.may_rise += trend.may_rise / (double)trials;
		tally.close +=
			(is_rising && fabs(3600 * trend.slope / LEAK - 1) <= 0.15) / (double)trials;
		tally.covered += (3600 * trend.interval.low <= scene->leak &&
				  scene->leak <= 3600 * trend.interval.high) /
				 (double)trials;
	}
	if (wanted)
		printf("%-24s correlation %.2f: rising %5.1f%%, within 15%% %5.1f%%, may rise %5.1f%%, "
		       "flat %5.1f%%, in the interval %5.1f%%\n",
		       scene->name, scene->correlation, 100 * tally.rising, 100 * tally.close,
		       100 * tally.may_rise, 100 * tally.flat, 100 * tally.covered);
	return tally;
}

static void assert_share(const struct scene *scene, double share, double least, double most)
{
	if (share < least - 1e-9 || share > most + 1e-9)
		fail_msg("%s, with correlation %g: %g is not from %g to %g", scene->name,
			 scene->correlation, share, least, most);
}

TEST(a_slow_leak_is_found_with_its_rate)
{
	static const struct scene scenes[] = {
		{ "leak", 0, NOTHING, LEAK },
		{ "leak", 0.8, NOTHING, LEAK },
		{ "leak", 0.9, NOTHING, LEAK },
		{ "leak and daily sine", 0.8, SINE, LEAK },
		{ "leak and a slight sine", 0.8, SINE, LEAK, 200 },
		{ "leak and office hours", 0.8, OFFICE_HOURS, LEAK },
		{ "leak and spikes", 0.8, SPIKES, LEAK },
		{ "leak after a cache", 0, FILLS_AND_STOPS, LEAK },
	};
	for (size_t i = 0; i < COUNT_OF(scenes); i++) {
		struct tally tally = simulate(&scenes[i]);
		assert_share(&scenes[i], tally.close, 0.95, 1);
		assert_share(&scenes[i], tally.covered, 0.95, 1);
	}
}

TEST(a_leak_in_stubborn_noise_is_seldom_called_flat)
{
	static const struct scene scenes[] = { { "leak", 0.95, NOTHING, LEAK },
					       { "leak", 0.99, NOTHING, LEAK } };
	for (size_t i = 0; i < COUNT_OF(scenes); i++) {
		struct tally tally = simulate(&scenes[i]);
		assert_share(&scenes[i], tally.rising + tally.may_rise, 0.9, 1);
		assert_share(&scenes[i], tally.flat, 0, 0.05);
	}
}

TEST(noise_raises_few_alarms_however_correlated)
{
	static const double correlations[] = { 0, 0.8, 0.9, 0.95, 0.99, 1 };
	for (size_t i = 0; i < COUNT_OF(correlations); i++) {
		struct scene scene = { "noise", correlations[i] };
		struct tally tally = simulate(&scene);
		assert_share(&scene, tally.rising, 0, 0.025);
		assert_share(&scene, tally.flat, scene.correlation <= 0.9 ? 0.95 : 0, 1);
	}
}

TEST(cycles_caches_and_jumps_are_not_rising)
{
	static const struct scene scenes[] = {
		{ "daily sine", 0.9, SINE },
		{ "office hours", 0.9, OFFICE_HOURS },
		{ "cache, filling smoothly", 0.9, FILLS_SMOOTHLY },
		{ "cache, filling evenly", 0.9, FILLS_AND_STOPS },
		{ "one jump", 0.9, JUMP },
		{ "sawtooth", 0.9, SAWTOOTH },
	};
	for (size_t i = 0; i < COUNT_OF(scenes); i++)
		assert_share(&scenes[i], simulate(&scenes[i]).rising, 0, 0.01);
}

TEST(series_without_noise)
{
	struct trend_point points[5000];
	for (size_t i = 0; i < COUNT_OF(points); i++)
		points[i] = (struct trend_point){ 0.1 * (double)i, 1e9 / 3 };
	assert_int_equal(trend_test(points, COUNT_OF(points)).verdict, TREND_FLAT);
	assert_false(trend_test(points, TREND_FEWEST_POINTS - 1).is_tested);
	for (size_t i = 0; i < COUNT_OF(points); i++)
		points[i].value = 100 - 3 * points[i].time;
	for (size_t count = TREND_FEWEST_POINTS; count < COUNT_OF(points); count += count / 2) {
		struct series_trend trend = trend_test(points, count);
		assert_int_equal(trend.verdict, TREND_FALLING);
		assert_true(fabs(trend.slope + 3) < 1e-3);
	}
}

RUN_TESTS(cmocka_unit_test(a_slow_leak_is_found_with_its_rate),
	  cmocka_unit_test(a_leak_in_stubborn_noise_is_seldom_called_flat),
	  cmocka_unit_test(noise_raises_few_alarms_however_correlated),
	  cmocka_unit_test(cycles_caches_and_jumps_are_not_rising),
	  cmocka_unit_test(series_without_noise))
