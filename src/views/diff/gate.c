#include "views/diff/gate.h"

#include <math.h>

#include "views/diff/completeness.h"
#include "views/diff/text.h"

/* Sides with fewer samples than this could not show a doubling. */
#define FEWEST_SAMPLES 20

const char *const diff_gate_result_names[] = { "passed", "failed", "cannot tell", NULL };

struct regression {
	const struct diff_measure *measure; /* NULL if there is none */
	const struct diff_row *row;         /* NULL for the whole */
	bool is_move;
};

static void consider(const struct diff *diff, struct regression *worst, const struct diff_row *row,
		     const struct diff_measure *measure, double size)
{
	double least = measure->change.size;
	if (measure->frequency_share > 0)
		least = (1 + least) * (1 - measure->frequency_share) - 1;
	if (measure->change.verdict == VERDICT_SLOWER && least >= size &&
	    (!worst->measure ||
	     diff_difference(diff, measure) > diff_difference(diff, worst->measure)))
		*worst = (struct regression){ .measure = measure, .row = row };
}

/* The largest of at least `size`. One in a row's own cost says most, so it comes first. */
static struct regression find_regression(const struct diff *diff, double size)
{
	struct regression self = { 0 }, wider = { 0 };
	consider(diff, &wider, NULL, &diff->overall, size);
	vec_each(row, &diff->rows) {
		consider(diff, &self, row, &row->self, size);
		consider(diff, &wider, row, &row->total, size);
	}
	struct regression moved = { 0 };
	vec_each(move, &diff->moves)
		consider(diff, &moved, move, &move->self, size);
	moved.is_move = true;
	return self.measure ? self : moved.measure ? moved : wider;
}

static char *describe_regression(const struct diff *diff, struct regression worst)
{
	if (worst.is_move)
		return diff_describe_move(diff, worst.row);
	SCOPED(free_at) char *name =
		worst.row ? diff_describe_row(diff, worst.row) : xstrdup("overall");
	SCOPED(free_at) char *text =
		diff_describe_measure(diff, worst.measure, diff->options.normalize);
	return xasprintf("%s%s: %s", name,
			 worst.row && worst.measure == &worst.row->total ? " with callees" : "",
			 text);
}

static bool has_any_row_risen(const struct diff *diff, double size)
{
	vec_each(row, &diff->rows) {
		const double *costs = diff_compared(diff, &row->self);
		if (costs[AFTER] > costs[BEFORE] * (1 + size))
			return true;
	}
	return false;
}

/* A tracepoint's count is no sample of anything, however small. */
static bool has_few_samples(const struct diff_side *side)
{
	const struct profile *profile = side->profile;
	return profile->sum.samples < FEWEST_SAMPLES && !side->counts_unknown &&
	       !profile->catalog->events.items[profile->event].is_tracepoint;
}

static double unnamed_share(const struct diff *diff)
{
	double share = 0;
	vec_each(row, &diff->rows)
		share += row->is_unnamed * row->self.shares[AFTER];
	return share;
}

static char *describe_loss(const struct diff *diff, enum side side)
{
	return xasprintf(
		"%s lacks %.1f%% of its samples, which is enough to decide it; " DIFF_ADVICE_ON_LOSSES,
		diff->sides[side].profile->selection.database->name,
		100 * diff->sides[side].lost_share);
}

/* No regression was found. Says why that is no evidence against one, or returns NULL. */
static char *find_lack_of_evidence(const struct diff *diff, double threshold)
{
	const struct diff_side *sides = diff->sides;
	const struct diff_measure *whole = &diff->overall;
	if (diff->basis == BASIS_IDENTICAL)
		return NULL;
	if (!(whole->costs[BEFORE] > 0 && whole->costs[AFTER] > 0))
		return xstrdup(
			"a side has no cost to compare; record more work, or widen the filters");
	if (diff->basis == BASIS_NONE && has_any_row_risen(diff, threshold))
		return xstrdup(
			"a row rose by that much, but the number of samples is unknown; import three to five runs a side, or give --period");
	if (has_few_samples(&sides[BEFORE]) && has_few_samples(&sides[AFTER]))
		return xasprintf(
			"%.0f and %.0f samples would not show even a doubling; record more work, or at a higher frequency",
			sides[BEFORE].profile->sum.samples, sides[AFTER].profile->sum.samples);
	if (diff->rise_behind_frequency > fmax(threshold, diff->options.min_change))
		return xstrdup(
			"the CPU's frequency moved by enough to decide it; hold it still, as the governor `performance` does, or record -e instructions");
	if (diff->options.normalize)
		return unnamed_share(diff) > 0.5
			       ? xstrdup("most of the cost is in rows that have no name, and so no verdict; import with the symbols, or use --by dso")
			       : NULL;
	double limit = fmax(threshold, diff->options.min_change);
	if (whole->change.size > limit)
		return xasprintf(
			"the whole rose by %.3g%%, but that may be noise; record %s a side, in turns, and import each side's into one database",
			100 * whole->change.size,
			sides[BEFORE].runs.count < 5 || sides[AFTER].runs.count < 5 ? "five runs"
										    : "more runs");
	double with_losses = (1 + whole->change.size) * (1 - sides[BEFORE].lost_share) /
				     (1 - sides[AFTER].lost_share) -
			     1;
	return with_losses > limit ? describe_loss(diff, AFTER) : NULL;
}

static struct diff_gate gate_of(double threshold, enum gate_result result, char *reason)
{
	return (struct diff_gate){ .threshold = threshold,
				   .result = reason ? result : GATE_PASSED,
				   .reason = reason };
}

struct diff_gate diff_gate_check(const struct diff *diff, double threshold)
{
	if (diff->doubt)
		return gate_of(threshold, GATE_CANNOT_TELL, xstrdup(diff->doubt));
	/* What was lost before makes everything seem to have risen. */
	double excess_loss =
		diff->options.normalize
			? 0
			: fmax(diff->sides[BEFORE].lost_share - diff->sides[AFTER].lost_share, 0);
	struct regression worst =
		find_regression(diff, (threshold + excess_loss) / (1 - excess_loss));
	if (worst.measure)
		return gate_of(threshold, GATE_FAILED, describe_regression(diff, worst));
	if (find_regression(diff, threshold).measure)
		return gate_of(threshold, GATE_CANNOT_TELL, describe_loss(diff, BEFORE));
	return gate_of(threshold, GATE_CANNOT_TELL, find_lack_of_evidence(diff, threshold));
}

void diff_gate_free(struct diff_gate *gate)
{
	free(gate->reason);
}
