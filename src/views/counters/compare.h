/* What changed between two sets of counters, and how sure that is. */
#pragma once

#include <math.h>

#include "views/counters/summary.h"
#include "views/diff/diff.h"

/* What a side's runs, repeats or points say of one quantity. */
struct counter_estimate {
	double mean; /* of a count's total in a run, or of anything else's mean; NAN if absent */
	double variance, dof; /* of that mean */
	bool is_assumed;      /* there is one run, so its variance rests on --noise */
};

struct counter_change {
	const char *name, *unit;
	const struct counter *counter; /* from the later side that has it; a ratio's numerator */
	bool is_ratio;
	size_t place; /* in the input */
	struct counter_estimate sides[SIDE_COUNT];
	struct change change;             /* VERDICT_SLOWER stands for any rise */
	struct interval frequency_factor; /* see diff_widen_change() */
};

struct counter_comparison {
	struct diff_options options;
	VEC(struct counter_change) rows, ratios; /* findings first */
	struct warnings warnings;
	const char *damage; /* what a side has lost, or NULL */
};

/* Each selection and summary must outlive *out. Call counter_comparison_free() even on failure. */
struct error *counter_compare(struct counter_comparison *out,
			      struct counter_selection *selections[SIDE_COUNT],
			      const struct counter_summary *summaries[SIDE_COUNT],
			      struct diff_options options);
void counter_comparison_free(struct counter_comparison *comparison);

static inline bool counter_is_on_both(const struct counter_change *row)
{
	return isfinite(row->sides[BEFORE].mean) && isfinite(row->sides[AFTER].mean);
}

bool counter_is_frequency(const struct counter_change *row);
