#include "views/diff/measure.h"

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
	struct run_set kept = profile->selection.runs;
	*side = (struct diff_side){ .profile = profile, .counts_unknown = event->counts_unknown };
	side->least_period = period > 0 ? period : least_period(profile);
	SCOPED(free_at) double *weights = xcalloc(catalog->runs.count, sizeof(*weights));
	vec_each(entry, &profile->entries)
		weights[catalog_process_of(catalog, entry->thread)->run] += entry->cost.weight;
	/* A tracepoint may really never fire, but a clock that never did is a failed recording. */
	each_row(row, &catalog->run_events) {
		bool is_listed = side->runs.count && *vec_last(&side->runs) == row->run;
		if (event_set_has(profile->events, row->event) && run_set_has(kept, row->run) &&
		    (row->samples != 0 || event->is_tracepoint) && !is_listed)
			vec_push(&side->runs, row->run);
	}
	if (!side->runs.count)
		vec_push(&side->runs, run_set_first(kept, catalog));
	side->run_weights = xcalloc(side->runs.count, sizeof(*side->run_weights));
	side->run_indexes = xcalloc(catalog->runs.count, sizeof(*side->run_indexes));
	for (uint32_t run = 0; run < side->runs.count; run++) {
		side->run_weights[run] = weights[side->runs.items[run]];
		side->run_indexes[side->runs.items[run]] = run;
	}
}

void diff_side_free(struct diff_side *side)
{
	vec_free(&side->runs);
	free(side->run_indexes);
	free(side->run_weights);
	free(side->node_keys);
	free(side->entry_keys);
}

struct cost_matrix diff_matrix_new(const struct diff *diff, size_t row_count)
{
	return (struct cost_matrix){ .row_count = row_count,
				     .run_counts = { diff->sides[BEFORE].runs.count,
						     diff->sides[AFTER].runs.count } };
}

void diff_matrix_add(const struct diff *diff, struct cost_matrix *matrix, uint32_t row,
		     enum side side, uint32_t run, const struct cost *cost)
{
	const struct diff_side *source = &diff->sides[side];
	double squares = source->counts_unknown ? fabs(cost->weight) * source->least_period
						: cost->weight_squares;
	cost_matrix_add(matrix, side,
			(struct observation){ .row = row,
					      .run = source->run_indexes[run],
					      .weight = cost->weight,
					      .squares = squares });
}

static double share_of(double part, double whole)
{
	return whole != 0 ? part / whole : 0;
}

void diff_matrix_normalize(const struct diff *diff, struct cost_matrix *matrix)
{
	if (!diff->options.normalize)
		return;
	each_side(side) {
		vec_each(cell, &matrix->cells[side]) {
			double scale = share_of(1, diff->sides[side].run_weights[cell->run]);
			cell->weight *= scale;
			cell->squares *= scale * scale;
		}
	}
}

struct diff_measure diff_measure_of(const struct diff *diff, const struct cost_matrix *matrix,
				    size_t row)
{
	struct diff_measure measure = { 0 };
	each_side(side) {
		struct observations runs = cost_matrix_row(matrix, row, side);
		vec_each(cell, &runs) {
			measure.costs[side] += cell->weight;
			measure.shares[side] +=
				share_of(cell->weight, diff->sides[side].run_weights[cell->run]);
		}
		measure.costs[side] /= (double)matrix->run_counts[side];
		measure.shares[side] /= (double)matrix->run_counts[side];
	}
	return measure;
}

void diff_add_doubt(struct diff *diff, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	if (!diff->doubt)
		diff->doubt = xvasprintf(format, arguments);
	va_end(arguments);
}

void diff_withhold_verdict(struct change *change)
{
	*change = (struct change){ .size = change->size, .interval = { .low = NAN, .high = NAN } };
}

void diff_set_moved(struct change *change)
{
	diff_withhold_verdict(change);
	change->verdict = VERDICT_MOVED;
}

void diff_discount_background(const struct diff *diff, struct diff_measure *measure)
{
	const double *costs = measure->costs, *shares = measure->shares,
		     *whole = diff->overall.costs;
	double moved = diff->options.normalize ? shares[AFTER] - shares[BEFORE]
					       : share_of(costs[AFTER] - costs[BEFORE],
							  fmax(whole[BEFORE], whole[AFTER]));
	if (diff->basis == BASIS_ASSUMED && fabs(moved) < BACKGROUND_SHARE &&
	    verdict_is_finding(measure->change.verdict))
		diff_withhold_verdict(&measure->change);
}

struct change *diff_test_rows(const struct diff *diff, const struct verdict_model *model,
			      const struct cost_matrix *matrix, double risk)
{
	struct change *changes = verdict_test_rows(model, matrix, risk);
	for (size_t row = 0; row < matrix->row_count; row++) {
		if (diff->basis == BASIS_NONE || diff->basis == BASIS_IDENTICAL)
			diff_withhold_verdict(&changes[row]);
		if (diff->basis == BASIS_IDENTICAL)
			changes[row].verdict = VERDICT_SAME;
	}
	return changes;
}

double diff_scale_of(const struct diff *diff, enum side side)
{
	const struct diff_side *source = &diff->sides[side];
	return 1 /
	       (diff->options.normalize ? source->profile->sum.weight : (double)source->runs.count);
}
