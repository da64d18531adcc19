#include "views/diff/diff.h"

#include <math.h>

#include "views/diff/checks.h"
#include "views/diff/frequency.h"
#include "views/diff/functions.h"
#include "views/diff/measure.h"
#include "views/diff/moves.h"
#include "views/diff/rows.h"
#include "views/diff/stacks.h"

#define NOTABLE_SHARE 0.05

static struct verdict_options verdict_options_of(const struct diff *diff)
{
	return (struct verdict_options){ .min_change = diff->options.min_change,
					 .assumed_noise = diff->options.noise,
					 .is_of_shares = diff->options.normalize };
}

static bool sides_are_identical(const struct cost_matrix *matrix)
{
	const struct observations *before = &matrix->cells[BEFORE], *after = &matrix->cells[AFTER];
	if (matrix->run_counts[BEFORE] != matrix->run_counts[AFTER] || !matrix->row_count ||
	    before->count != after->count)
		return false;
	for (size_t i = 0; i < before->count; i++) {
		const struct observation *a = &before->items[i], *b = &after->items[i];
		if (a->row != b->row || a->run != b->run || a->weight != b->weight)
			return false;
	}
	return true;
}

/* Two recordings of a few samples can be equal by chance, but they do not begin together. */
static bool began_together(const struct diff *diff)
{
	int64_t times[SIDE_COUNT];
	each_side(side) {
		const struct diff_side *source = &diff->sides[side];
		times[side] =
			source->profile->catalog->runs.items[source->runs.items[0]].start_time;
	}
	return times[BEFORE] == times[AFTER];
}

static void compare_overall(struct diff *diff, const struct cost_matrix *self)
{
	SCOPED(cost_matrix_free) struct cost_matrix sum = cost_matrix_sum(self);
	SCOPED(verdict_model_free) struct verdict_model model =
		verdict_model_fit(&sum, verdict_options_of(diff));
	SCOPED(free_at) struct change *change = diff_test_rows(diff, &model, &sum, RISK_OF_OVERALL);
	diff->overall = diff_measure_of(diff, &sum, 0);
	diff->overall.change = *change;
	if (diff->options.normalize)
		diff_withhold_verdict(&diff->overall.change);
}

static void compare_rows(struct diff *diff, const struct cost_matrix *self,
			 struct cost_matrix *total)
{
	/* A total that is only its self is the same test, and is not paid for twice. */
	each_side(side) {
		vec_each(cell, &total->cells[side]) {
			if (!diff->rows.items[cell->row].has_callees)
				cell->weight = cell->squares = 0;
		}
	}
	diff->model = verdict_model_fit(self, verdict_options_of(diff));
	SCOPED(free_at) struct change *selves =
		diff_test_rows(diff, &diff->model, self, RISK_OF_SELF);
	SCOPED(free_at) struct change *totals =
		diff_test_rows(diff, &diff->model, total, RISK_OF_TOTALS);
	for (size_t i = 0; i < diff->rows.count; i++) {
		struct diff_row *row = &diff->rows.items[i];
		bool is_doubtful = row->is_unnamed && diff->basis != BASIS_IDENTICAL;
		row->self.change = selves[i];
		row->total.change = row->has_callees ? totals[i] : selves[i];
		if (row->is_kernel) {
			diff_discount_background(diff, &row->self);
			diff_discount_background(diff, &row->total);
		}
		if (is_doubtful)
			diff_withhold_verdict(&row->self.change);
		if (is_doubtful || diff->stacks_differ)
			diff_withhold_verdict(&row->total.change);
	}
}

/* Keeps the samples, which the matrix does not have. */
static void measure_row(const struct diff *diff, const struct cost_matrix *matrix, size_t row,
			struct diff_measure *out)
{
	struct diff_measure measure = diff_measure_of(diff, matrix, row);
	memcpy(measure.samples, out->samples, sizeof(measure.samples));
	*out = measure;
}

struct error *diff_build(struct diff *diff, const struct profile *before,
			 const struct profile *after, struct diff_options options)
{
	const struct profile *profiles[] = { before, after };
	*diff = (struct diff){ .options = options };
	each_side(side)
		diff_side_init(&diff->sides[side], profiles[side], options.period);
	TRY(diff_check_recordings(diff));
	match_init(&diff->match, profiles);
	match_functions(&diff->match);

	SCOPED(cost_matrix_free) struct cost_matrix self = { 0 };
	SCOPED(cost_matrix_free) struct cost_matrix total = { 0 };
	diff_gather_rows(diff, &self, &total);
	if (began_together(diff) && sides_are_identical(&self) && sides_are_identical(&total))
		diff->basis = BASIS_IDENTICAL;
	for (size_t i = 0; i < diff->rows.count; i++) {
		diff->rows.items[i].place = (uint32_t)i;
		measure_row(diff, &self, i, &diff->rows.items[i].self);
		measure_row(diff, &total, i, &diff->rows.items[i].total);
	}
	size_t hidden = diff_mark_unnamed(diff);
	compare_overall(diff, &self);
	diff_matrix_normalize(diff, &self);
	diff_matrix_normalize(diff, &total);
	diff_check_stack_breaks(diff);
	compare_rows(diff, &self, &total);
	diff_discount_frames(diff);
	TRY(diff_discount_frequency(diff));
	diff_find_moves(diff);
	diff_check_result(diff, hidden);
	diff_sort(diff, false);
	return NULL;
}

void diff_free(struct diff *diff)
{
	each_side(side)
		diff_side_free(&diff->sides[side]);
	free(diff->doubt);
	vec_free(&diff->rows);
	if (diff->pairs)
		idmap_free(diff->pairs);
	free(diff->pairs);
	vec_free(&diff->moves);
	free(diff->moved_functions);
	warnings_free(&diff->warnings);
	verdict_model_free(&diff->model);
	match_free(&diff->match);
}

double diff_difference(const struct diff *diff, const struct diff_measure *measure)
{
	const double *values = diff_compared(diff, measure);
	return fabs(values[AFTER] - values[BEFORE]);
}

static int compare_names(const struct diff_row *a, const struct diff_row *b)
{
	return group_compare(&a->group, &b->group);
}

bool diff_measure_is_slight(const struct diff *diff, const struct diff_measure *measure)
{
	each_side(side) {
		/* One wait or allocation may be much of the whole. */
		if (diff->sides[side].counts_unknown || diff->options.is_of_causes ||
		    measure->samples[side] > 1 || measure->shares[side] >= NOTABLE_SHARE)
			return false;
	}
	return !verdict_is_finding(measure->change.verdict);
}

static double rank_of(const struct diff *diff, const struct diff_measure *measure)
{
	if (verdict_is_finding(measure->change.verdict))
		return 3;
	return measure->change.verdict == VERDICT_MOVED
		       ? 2
		       : diff_measure_has_cost(measure) && !diff_measure_is_slight(diff, measure);
}

struct ranked_row {
	double keys[4];
	struct diff_row row;
};

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;
	for (size_t i = 0; i < COUNT_OF(a->keys); i++) {
		if (COMPARE(b->keys[i], a->keys[i]))
			return COMPARE(b->keys[i], a->keys[i]);
	}
	return compare_names(&a->row, &b->row);
}

void diff_sort(struct diff *diff, bool by_total)
{
	SCOPED(vec_free) VEC(struct ranked_row) ranked = { 0 };
	vec_each(row, &diff->rows) {
		const struct diff_measure *measure = diff_row_measure(row, by_total);
		vec_push(&ranked,
			 (struct ranked_row){
				 .keys = { rank_of(diff, measure), diff_difference(diff, measure),
					   measure->costs[AFTER], row->total.costs[AFTER] },
				 .row = *row });
	}
	vec_sort(&ranked, compare_ranks);
	for (size_t i = 0; i < ranked.count; i++)
		diff->rows.items[i] = ranked.items[i].row;
}
