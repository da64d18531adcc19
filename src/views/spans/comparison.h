/* Which operations take longer than they did, and how sure that is. */
#pragma once

#include "views/diff/gate.h"
#include "views/spans/summary.h"

struct span_change {
	const char *name, *source;
	struct duration_runs runs[SIDE_COUNT];
	/* In an average run of the side. */
	double counts[SIDE_COUNT], totals[SIDE_COUNT], unfinished[SIDE_COUNT];
	double values[DURATION_MEASURES][SIDE_COUNT]; /* NAN where a side has no such span */
	struct change changes[DURATION_MEASURES];
	enum duration_measure decisive; /* the one whose verdict is the row's */
};

struct span_comparison {
	struct diff_options options;
	struct span_summary sides[SIDE_COUNT];
	size_t run_counts[SIDE_COUNT];
	enum diff_basis basis;
	struct interval frequency_factor; /* see diff_widen_change() */
	VEC(struct span_change) rows;     /* findings first, and by the time that they make up */
	char *doubt;                      /* why no gate can go by it; or NULL */
	struct warnings warnings;
};

/* *comparison must stay where it is. Call span_comparison_free() even if this fails. */
struct error *span_comparison_build(struct span_comparison *comparison,
				    struct database *const databases[SIDE_COUNT],
				    const struct filter *filter, struct diff_options options);
void span_comparison_free(struct span_comparison *comparison);

static inline bool span_change_is_on(const struct span_change *row, enum side side)
{
	return row->runs[side].count;
}

static inline const struct change *span_change_decisive(const struct span_change *row)
{
	return &row->changes[row->decisive];
}

extern const char *const duration_measure_names[];
