#include "views/leaks/trend.h"

#define FEWEST_FOR_CLEAR_GROWTH 8
/* Shares of the run. */
#define LAST_MOMENT 0.02
#define SHORTEST_GROWTH 0.1
/* A share of the time that a row grew for, and how many times its part of the row makes a burst. */
#define START_OF_GROWTH 0.05
#define BURST_FACTOR 2

const char *const leak_trend_names[] = { "unknown",      "growing",   "levelled_off",
					 "one_off",      "in_flight", "frees_missed",
					 "left_at_exit", "gone",      NULL };

/* Whether the times are strewn over their period, rather than bunched at its ends. */
static bool is_spread(const int64_t *times, size_t count, double period)
{
	enum { PARTS = 4 };
	unsigned occupied = 0;
	for (size_t i = 0; i < count; i++) {
		int part = (int)((double)(times[i] - times[0]) / period * PARTS);
		occupied |= 1U << MIN(part, PARTS - 1);
	}
	return __builtin_popcount(occupied) >= PARTS - 1;
}

/* What 99% of the freed ones lived at most, so that one slow free cannot excuse a leak. */
static double usual_life(const struct lifetimes *lives)
{
	double total = 0, shorter = 0, limit = 4;
	for (size_t i = 0; i < LIFE_BUCKETS; i++)
		total += lives->counts[i];
	for (size_t i = 0; i + 1 < LIFE_BUCKETS; i++) {
		shorter += lives->counts[i];
		if (shorter >= 0.99 * total)
			return MIN(limit, (double)lives->longest);
		limit *= 4;
	}
	return (double)lives->longest;
}

/* How many are older than the row's habits explain. A few frees among many make no habit. */
static size_t count_overdue(const struct trend_evidence *evidence)
{
	double grace = LAST_MOMENT * (double)evidence->end_time;
	if (4 * evidence->freed >= (double)evidence->count)
		grace = MAX(grace, 1.5 * usual_life(evidence->lives));
	size_t overdue = 0;
	while (overdue < evidence->count &&
	       (double)(evidence->end_time - evidence->times[overdue]) > grace)
		overdue++;
	return overdue;
}

/* For each second. What a program allocates once, as it starts, is not growth. */
static struct amount rate_of(const struct trend_evidence *evidence, size_t overdue)
{
	const int64_t *times = evidence->times;
	double period = (double)(times[overdue - 1] - times[0]);
	struct amount all = { (double)evidence->count, evidence->bytes }, early = { 0 };
	size_t next = 0;
	for (; (double)(times[next] - times[0]) <= START_OF_GROWTH * period; next++)
		amount_add(&early, (struct amount){ 1, evidence->sizes[next] });
	double fair_share = BURST_FACTOR * START_OF_GROWTH + 1 / all.count;
	if (early.count > fair_share * all.count || early.bytes > fair_share * all.bytes)
		amount_add(&all, (struct amount){ -early.count, -early.bytes });
	else
		next = 1;
	double rate =
		(double)(overdue - next) / (double)(times[overdue - 1] - times[next - 1]) * 1e9;
	return (struct amount){ .count = rate, .bytes = rate * all.bytes / all.count };
}

struct trend leak_trend_judge(const struct trend_evidence *evidence)
{
	const int64_t *times = evidence->times;
	double run = (double)(evidence->window_end - evidence->window_start),
	       count = (double)evidence->count;
	if (2 * evidence->superseded >= count)
		return (struct trend){ .kind = TREND_FREES_MISSED };
	size_t overdue = count_overdue(evidence);
	if (overdue < FEWEST_FOR_GROWTH) {
		/* One block that is replaced by ever larger ones. */
		if (evidence->always_rose && evidence->end_time > 0)
			return (struct trend){ .kind = TREND_GROWING,
					       .bytes_per_second = evidence->bytes /
								   (double)evidence->end_time *
								   1e9 };
		return (struct trend){ .kind = overdue ? TREND_ONE_OFF : TREND_IN_FLIGHT };
	}
	double overdue_period = (double)(times[overdue - 1] - times[0]);
	if (overdue_period <= SHORTEST_GROWTH * run || !is_spread(times, overdue, overdue_period))
		return (struct trend){ .kind = TREND_ONE_OFF };

	double period = (double)(times[evidence->count - 1] - times[0]), gap = period / (count - 1);
	double quiet = (double)(evidence->window_end - times[evidence->count - 1]);
	bool has_paused = quiet > MAX(period / 2, 3 * gap);
	if (has_paused && quiet > MAX(period, run / 3))
		return (struct trend){ .kind = TREND_LEVELLED_OFF };
	struct amount rate = rate_of(evidence, overdue);
	bool outlives_all = evidence->end_time - times[0] > evidence->lives->longest;
	return (struct trend){ .kind = TREND_GROWING,
			       .bytes_per_second = rate.bytes,
			       .count_per_second = rate.count,
			       .is_clear = overdue >= FEWEST_FOR_CLEAR_GROWTH && !has_paused &&
					   outlives_all };
}
