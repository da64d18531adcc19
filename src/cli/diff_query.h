/* Loads the two sides of a comparison. */
#pragma once

#include "cli/query.h"
#include "views/diff/diff.h"

/* --normalize, --min-change, --noise and --period. */
extern const struct option *const comparison_options[];

/* By function. `gate` is the percentage of --fail-above, or INFINITY. */
struct diff_options diff_options_from(const struct arguments *arguments, double gate);

/*
 * Opens the same event on both sides where both have it. The filters may leave one side empty, but
 * not both. The caller owns what is put in `out`, even if this fails.
 */
struct error *diff_query_open(struct database *const databases[SIDE_COUNT],
			      struct profile_request request, struct profile *out[SIDE_COUNT]);

/* --before and --after. */
extern const struct option side_options[SIDE_COUNT];
/* Opens what the operands name: two databases, one for both sides, or with none the last import and
 * the one before it. The caller owns what is opened, even if this fails. */
struct error *diff_query_open_sides(const struct arguments *arguments,
				    struct database *databases[SIDE_COUNT]);
