#include "views/leaks/trend.h"

#define FEWEST_FOR_GROWTH 3
#define FEWEST_FOR_CLEAR_GROWTH 8
/* Shares of the run. */
#define LAST_MOMENT 0.02
#define SHORTEST_GROWTH 0.1

const char *const leak_trend_names[] = { "unknown",   "growing",      "levelled_off", "one_off",
					 "in_flight", "frees_missed", "left_at_exit", NULL };

/* Whether the births are strewn over their span, rather than bunched at its ends. */
static bool is_spread(const int64_t *births, size_t count, double span)
{
	enum { PARTS = 4 };
	unsigned occupied = 0;
	for (size_t i = 0; i < count; i++) {
		int part = (int)((double)(births[i] - births[0]) / span * PARTS);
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
	double grace = LAST_MOMENT * (double)evidence->horizon;
	if (4 * evidence->freed >= (double)evidence->count)
		grace = MAX(grace, 1.5 * usual_life(evidence->lives));
	size_t overdue = 0;
	while (overdue < evidence->count &&
	       (double)(evidence->horizon - evidence->births[overdue]) > grace)
		overdue++;
	return overdue;
}

struct trend judge_trend(const struct trend_evidence *evidence)
{
	const int64_t *births = evidence->births;
	double run = (double)(evidence->last_birth - evidence->first_birth),
	       count = (double)evidence->count;
	if (2 * evidence->superseded >= count)
		return (struct trend){ TREND_FREES_MISSED };
	size_t overdue = count_overdue(evidence);
	if (overdue < FEWEST_FOR_GROWTH) {
		/* One block that is replaced by ever larger ones. */
		if (evidence->always_rose && evidence->horizon > 0)
			return (struct trend){ TREND_GROWING,
					       evidence->bytes / (double)evidence->horizon * 1e9 };
		return (struct trend){ overdue ? TREND_ONE_OFF : TREND_IN_FLIGHT };
	}
	double overdue_span = (double)(births[overdue - 1] - births[0]);
	if (overdue_span < SHORTEST_GROWTH * run || !is_spread(births, overdue, overdue_span))
		return (struct trend){ TREND_ONE_OFF };

	double span = (double)(births[evidence->count - 1] - births[0]), gap = span / (count - 1);
	double quiet = (double)(evidence->last_birth - births[evidence->count - 1]);
	bool has_paused = quiet > MAX(span / 2, 3 * gap);
	if (has_paused && quiet > MAX(span, run / 3))
		return (struct trend){ TREND_LEVELLED_OFF };
	double rate = (double)(overdue - 1) / overdue_span * 1e9;
	bool outlives_all = evidence->horizon - births[0] > evidence->lives->longest;
	return (struct trend){ TREND_GROWING, rate * evidence->bytes / count, rate,
			       overdue >= FEWEST_FOR_CLEAR_GROWTH && !has_paused && outlives_all };
}
