#include "views/diff/series.h"

#include <math.h>

/* Of a run's whole cost. */
#define BACKGROUND_SHARE 0.01

static double least_period(const struct profile *profile)
{
	double least = 1;
	vec_each(entry, &profile->entries) {
		if (entry->cost.weight > 0)
			least = fmin(least, entry->cost.weight);
	}
	return least;
}

void diff_side_init(struct diff_side *side, const struct profile *profile, double period)
{
	const struct catalog *catalog = profile->catalog;
	const struct event *event = &catalog->events.items[profile->event];
	uint32_t only = profile->selection.filter.run;
	*side = (struct diff_side){ profile, .counts_unknown = event->counts_unknown };
	side->least_period = period > 0 ? period : least_period(profile);
	SCOPED(free_at) double *weights = xcalloc(catalog->runs.count, sizeof(*weights));
	vec_each(entry, &profile->entries)
		weights[catalog_process_of(catalog, entry->thread)->run] += entry->cost.weight;
	/* A tracepoint may really never fire, but a clock that never did is a failed recording. */
	each_row(row, &catalog->run_events) {
		if (row->event == profile->event && (!only || row->run == only) &&
		    (row->samples != 0 || event->is_tracepoint))
			vec_push(&side->runs, row->run);
	}
	if (!side->runs.count)
		vec_push(&side->runs, only);
	side->run_weights = xcalloc(side->runs.count, sizeof(*side->run_weights));
	for (size_t run = 0; run < side->runs.count; run++)
		side->run_weights[run] = weights[side->runs.items[run]];
}

void diff_side_free(struct diff_side *side)
{
	vec_free(&side->runs);
	free(side->run_weights);
}

struct series diff_series_new(const struct diff *diff, size_t row_count)
{
	return series_new(row_count, (size_t[]){ diff->sides[BEFORE].runs.count,
						 diff->sides[AFTER].runs.count });
}

void diff_series_add(const struct diff *diff, struct series *series, size_t row, enum side side,
		     size_t run, const struct cost *cost)
{
	struct observation *observation = &series_runs(series, row, side)[run];
	observation->weight += cost->weight;
	observation->squares += diff->sides[side].counts_unknown
					? fabs(cost->weight) * diff->sides[side].least_period
					: cost->weight_squares;
}

static double share_of(double part, double whole)
{
	return whole != 0 ? part / whole : 0;
}

void diff_series_normalize(const struct diff *diff, struct series *series)
{
	for (size_t row = 0; diff->options.normalize && row < series->row_count; row++) {
		each_side(side) {
			struct observation *runs = series_runs(series, row, side);
			for (size_t run = 0; run < series->run_counts[side]; run++) {
				double scale = share_of(1, diff->sides[side].run_weights[run]);
				runs[run].weight *= scale;
				runs[run].squares *= scale * scale;
			}
		}
	}
}

struct diff_measure diff_measure_of(const struct diff *diff, const struct series *series,
				    size_t row)
{
	struct diff_measure measure = { 0 };
	each_side(side) {
		const struct observation *runs = series_runs(series, row, side);
		measure.costs[side] = series_mean(series, row, side);
		for (size_t run = 0; run < series->run_counts[side]; run++)
			measure.shares[side] +=
				share_of(runs[run].weight, diff->sides[side].run_weights[run]);
		measure.shares[side] /= (double)series->run_counts[side];
	}
	return measure;
}

void withhold_verdict(struct change *change)
{
	*change = (struct change){ change->size, { NAN, NAN } };
}

void discount_background(const struct diff *diff, struct diff_measure *measure)
{
	const double *costs = measure->costs, *shares = measure->shares,
		     *whole = diff->overall.costs;
	double moved = diff->options.normalize ? shares[AFTER] - shares[BEFORE]
					       : share_of(costs[AFTER] - costs[BEFORE],
							  fmax(whole[BEFORE], whole[AFTER]));
	if (diff->basis == BASIS_ASSUMED && fabs(moved) < BACKGROUND_SHARE &&
	    verdict_is_finding(measure->change.verdict))
		withhold_verdict(&measure->change);
}

struct change *diff_judge_rows(const struct diff *diff, const struct judge *judge,
			       const struct series *series, double risk)
{
	struct change *changes = judge_rows(judge, series, risk);
	for (size_t row = 0; row < series->row_count; row++) {
		if (diff->basis == BASIS_NONE || diff->basis == BASIS_IDENTICAL)
			withhold_verdict(&changes[row]);
		if (diff->basis == BASIS_IDENTICAL)
			changes[row].verdict = VERDICT_SAME;
	}
	return changes;
}
