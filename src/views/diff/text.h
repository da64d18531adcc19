/* The parts of a diff in words, for tables, tooltips and messages alike. */
#pragma once

#include "output/value.h"
#include "views/diff/diff.h"

/* "+20%", "-4.5%" or "×12"; empty if there is no size. "new" and "gone" are not said of what is
 * on both sides, if only as a caller. */
struct number_text diff_format_change(double size, bool is_on_both);
/* "[+12%, +29%]"; empty if there is none. */
struct number_text diff_format_interval(struct interval interval);
/* A weight per run. */
struct number_text diff_format_cost(const struct diff *diff, double cost);

/* The caller owns what these return. */

/* What the grouping calls the row. */
char *diff_describe_row(const struct diff *diff, const struct diff_row *row);
/* "168 ms → 547 ms, +225% [+120%, +390%], slower" */
char *diff_describe_measure(const struct diff *diff, const struct diff_measure *measure,
			    bool as_shares);
/* The name of one of diff->moves, and its measure. */
char *diff_describe_move(const struct diff *diff, const struct diff_row *move);
/* "before.db, 5 runs of about 1,262 samples" */
char *diff_describe_side(const struct diff *diff, enum side side);

double diff_samples_per_run(const struct diff *diff, enum side side);
