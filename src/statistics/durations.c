#include "statistics/durations.h"

#include <math.h>

#include "base/vec.h"

/* With one run a side, fewer say nothing of their own spread. */
#define FEWEST_DURATIONS 5
/* What the assumed noise counts as, beside the real runs. */
#define ASSUMED_RUNS 2
#define MOST_DEGREES_OF_FREEDOM 1e6
#define RISK_OF_SAME 0.05
/* So few long spans may be chance preemptions. */
#define STRAYS 5
#define MICROSECOND 1000

static int compare_lengths(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void durations_sort(struct durations *durations)
{
	vec_sort(durations, compare_lengths);
}

int64_t durations_percentile(const struct durations *durations, unsigned percent)
{
	size_t rank = (size_t)(((uint64_t)durations->count * percent + 99) / 100);
	return durations->items[MAX(rank, 1) - 1];
}

static double mean_of(const struct durations *durations)
{
	double sum = 0;
	vec_each(length, durations)
		sum += (double)*length;
	return sum / (double)durations->count;
}

/* Text has its times in whole microseconds. */
static double resolution_of(const struct durations *durations)
{
	vec_each(length, durations) {
		if (*length % MICROSECOND)
			return 1;
	}
	return MICROSECOND;
}

/* The logarithm of one run's measure, and the variance that chance gives it within the run. */
struct run_estimate {
	double value, variance;
};

/* The ranks that lie the root of the count from the middle bound the median by two standard
 * errors, whatever the distribution. */
static struct run_estimate estimate_median(const struct durations *durations, double tick)
{
	size_t last = durations->count - 1;
	double middle = (double)last / 2, reach = sqrt((double)durations->count);
	double low =
		fmax((double)durations->items[(size_t)fmax(floor(middle - reach), 0)], tick / 2);
	double high =
		fmax((double)durations->items[MIN((size_t)ceil(middle + reach), last)], tick / 2);
	double median = fmax((double)durations_percentile(durations, 50), tick / 2);
	return (struct run_estimate){ .value = log(median),
				      .variance = pow(log(high / low) / 4, 2) +
						  pow(tick / median / 2, 2) };
}

/* The logarithm hides how much of a mean a few spans make, so that share counts as two standard
 * errors at least. */
static struct run_estimate estimate_mean(const struct durations *durations, double tick)
{
	double count = (double)durations->count, squares = tick * tick, least = tick / count / 2;
	double mean = fmax(mean_of(durations), least);
	vec_each(length, durations)
		squares += pow((double)*length - mean, 2);
	struct durations others = { .items = durations->items,
				    .count = durations->count - MIN(STRAYS, durations->count / 4) };
	double error = log(mean / fmax(mean_of(&others), least)) / 2;
	return (struct run_estimate){ .value = log(mean),
				      .variance = fmax(squares / fmax(count - 1, 1) / count /
							       (mean * mean),
						       error * error) };
}

struct side_estimate {
	double runs, mean;
	double squares;  /* of the runs' distances from that mean */
	double variance; /* by chance within an average run */
	size_t fewest;   /* durations in a run */
};

static struct side_estimate estimate_side(const struct duration_runs *runs,
					  enum duration_measure measure)
{
	struct side_estimate side = { .fewest = SIZE_MAX };
	vec_each(run, runs) {
		struct run_estimate estimate =
			(measure == MEASURE_MEAN ? estimate_mean
						 : estimate_median)(*run, resolution_of(*run));
		double distance = estimate.value - side.mean;
		side.mean += distance / ++side.runs;
		side.squares += distance * (estimate.value - side.mean);
		side.variance += estimate.variance / (double)runs->count;
		side.fewest = MIN(side.fewest, (*run)->count);
	}
	return side;
}

static struct interval interval_around(double shift, double error, double risk, double freedom)
{
	double reach = error * distribution_student_limit(risk, freedom);
	return (struct interval){ .low = expm1(shift - reach), .high = expm1(shift + reach) };
}

struct change durations_compare(const struct duration_runs sides[SIDE_COUNT],
				enum duration_measure measure, struct duration_test test,
				double values[SIDE_COUNT])
{
	struct side_estimate before = estimate_side(&sides[BEFORE], measure),
			     after = estimate_side(&sides[AFTER], measure);
	values[BEFORE] = exp(before.mean);
	values[AFTER] = exp(after.mean);
	double shift = after.mean - before.mean, freedom = before.runs + after.runs - 2;
	struct change change = { .size = expm1(shift), .interval = { .low = NAN, .high = NAN } };
	size_t fewest = MIN(before.fewest, after.fewest);
	if (freedom < 2 && fewest < FEWEST_DURATIONS)
		return change;

	/* The variance of one run's estimate. */
	double chance = (before.variance / before.runs + after.variance / after.runs) /
			(1 / before.runs + 1 / after.runs);
	double variance = chance + test.assumed_noise * test.assumed_noise;
	if (freedom > 0) {
		double squares = before.squares + after.squares;
		double blend = (squares + ASSUMED_RUNS * variance) / (freedom + ASSUMED_RUNS);
		variance = fmax(fmax(blend, squares / freedom), chance);
		freedom += ASSUMED_RUNS;
	} else {
		/* Only the part that was estimated is uncertain (Satterthwaite). */
		freedom = fmin((double)(fewest - 1) * pow(variance / chance, 2),
			       MOST_DEGREES_OF_FREEDOM);
	}
	double error = sqrt(variance * (1 / before.runs + 1 / after.runs));
	change.interval = interval_around(shift, error, test.risk, freedom);
	struct interval plain = interval_around(shift, error, RISK_OF_SAME, freedom);
	if (change.interval.low > 0 && change.size >= test.min_change)
		change.verdict = VERDICT_SLOWER;
	else if (change.interval.high < 0 && -change.size >= test.min_change)
		change.verdict = VERDICT_FASTER;
	else if (plain.low > -test.min_change && plain.high < test.min_change)
		change.verdict = VERDICT_SAME;
	return change;
}
