/* What changed between two profiles, and how sure that is. */
#pragma once

#include "query/top.h"
#include "query/warnings.h"
#include "statistics/verdict.h"
#include "views/diff/match.h"

#define DIFF_DEFAULT_MIN_CHANGE 0.05
#define DIFF_DEFAULT_NOISE 0.05

struct diff_options {
	const struct grouping *grouping;
	bool normalize;
	bool is_of_causes;        /* its functions are the sentences of `pdb why` */
	double min_change, noise; /* fractions */
	double period;            /* what a sample weighs where the input does not say; or 0 */
};

struct diff_measure {
	double costs[SIDE_COUNT];   /* weight per run */
	double shares[SIDE_COUNT];  /* fractions of the side's whole */
	double samples[SIDE_COUNT]; /* per run; only of rows */
	struct change change;       /* of the shares, when normalizing */
	double frequency_share;     /* of the cost afterwards, what a slower CPU may explain */
};

/* Names are as spelt afterwards, and a function that has several spellings has the part that
 * they share. Pids and tids mean nothing from one recording to the next, so the group has none. */
struct diff_row {
	struct group group;
	uint32_t binary, function; /* its keys in the match; the second is 0 if it has none */
	bool is_on[SIDE_COUNT], is_kernel;
	bool has_callees; /* its total is not just its self */
	/* It has no name, or may only have gained or lost one, so it gets no verdict. */
	bool is_unnamed;
	bool is_numbered; /* as in its match */
	uint32_t move;    /* if its own cost has moved: which of the moves holds it, from 1 */
	uint32_t place;   /* its index before any sorting, as node_rows has it */
	struct diff_measure self, total;
};

struct diff_side {
	const struct profile *profile;
	VEC(uint32_t) runs;
	uint32_t *run_indexes; /* by id: its place in `runs` */
	double *run_weights;   /* by place */
	uint32_t *node_rows;   /* the row of each node of the view, if rows are of frames alone */
	/* For costs_by_run(), whichever the grouping has. Each is a row unless it has both. */
	uint32_t *node_keys, *entry_keys;
	double lost_share; /* of all that should have been recorded */
	bool counts_unknown;
	double least_period; /* what a sample weighs at least, if they are */
};

/* Where the knowledge of noise comes from. */
enum diff_basis {
	BASIS_RUNS,
	BASIS_ASSUMED,   /* one run a side: sample counts, and options.noise */
	BASIS_NONE,      /* there are no verdicts, and a warning says why */
	BASIS_IDENTICAL, /* both sides hold the same samples */
};

struct diff {
	struct diff_options options;
	struct diff_side sides[SIDE_COUNT];
	const char *event; /* one name for both sides' */
	enum unit unit;
	enum diff_basis basis;
	/* Why no gate can go by this comparison, and what to do about it; or NULL. */
	char *doubt;
	double rise_behind_frequency;     /* the largest that a change of frequency may hide */
	struct interval frequency_factor; /* what that may do to any notable row */
	bool stacks_differ; /* they were recorded in different ways, so totals get no verdicts */
	struct diff_measure overall; /* never of shares; it has no verdict when normalizing */
	VEC(struct diff_row) rows;
	size_t key_count;
	struct idmap *pairs; /* that are the rows, if they go by both frames and tasks */
	/* The callers at which moved cost is judged. The `self` of each includes that cost. */
	VEC(struct diff_row) moves;
	bool *moved_functions; /* by key in the match, whether its total has moved; or NULL */
	struct warnings warnings;
	struct verdict_model model;
	struct match match;
};

/*
 * Both profiles must be loaded as grouping_prepare_request() says, and outlive *diff. Fails if
 * their units differ. Call diff_free() even then.
 */
struct error *diff_build(struct diff *diff, const struct profile *before,
			 const struct profile *after, struct diff_options options);
void diff_free(struct diff *diff);

static inline const struct diff_measure *diff_row_measure(const struct diff_row *row, bool total)
{
	return total ? &row->total : &row->self;
}

/* The measure's costs, or its shares if the diff compares those. */
static inline const double *diff_compared(const struct diff *diff,
					  const struct diff_measure *measure)
{
	return diff->options.normalize ? measure->shares : measure->costs;
}

static inline bool diff_measure_has_cost(const struct diff_measure *measure)
{
	return measure->costs[BEFORE] != 0 || measure->costs[AFTER] != 0;
}

/* Whether it is neither a finding nor has more than a sample a run, on either side. */
bool diff_measure_is_slight(const struct diff *diff, const struct diff_measure *measure);

/* Findings first, then what moved, and slight rows last; among each the largest difference. */
void diff_sort(struct diff *diff, bool by_total);

/* How far apart the two sides are, in what the diff compares. */
double diff_difference(const struct diff *diff, const struct diff_measure *measure);
