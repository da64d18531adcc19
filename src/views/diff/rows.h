/* Lines up the rows of a diff's two sides. */
#pragma once

#include "views/diff/diff.h"

/* Names diff->rows, and gives their costs in each run. The caller owns both matrices. */
void diff_gather_rows(struct diff *diff, struct cost_matrix *self, struct cost_matrix *total);

/* Sets is_unnamed on the rows, whose costs must be known. Returns how many rows with a name may
 * only have gained or lost it. */
size_t diff_mark_unnamed(struct diff *diff);
