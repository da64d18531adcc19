/* A diff as a heading and tables, in any format. */
#pragma once

#include "output/output.h"
#include "views/diff/gate.h"

extern const char *const diff_basis_names[];

enum colour diff_verdict_colour(enum verdict verdict);
/* Null if it is infinite or unknown. */
struct value diff_percent_value(double fraction);

/* `filters` is as the user typed them, or NULL. */
void diff_put_heading(struct output *output, const struct diff *diff, const char *filters,
		      bool by_total);

/* The first `count` rows. People see their self or their total cost; programs get both. */
void diff_put_rows(struct output *output, const struct diff *diff, size_t count, bool by_total);
/* For people only: the findings, at most `limit`, that those rows do not show, since they are of
 * the other cost. */
void diff_put_other_findings(struct output *output, const struct diff *diff, size_t limit,
			     bool by_total);
void diff_put_moves(struct output *output, const struct diff *diff);
/* For programs only. People get the reason as the command's error. */
void diff_put_gate(struct output *output, const struct diff_gate *gate);
/* For people only: how to read the verdicts, and what they rest on. */
void diff_put_footing(struct output *output, const struct diff *diff);
