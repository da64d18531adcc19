/* Tells cost that only moved from one row to another from cost that changed. */
#pragma once

#include "views/diff/diff.h"

/* Gives the verdict `moved` to the rows whose change is mostly offset by others under the same
 * caller, and lists those callers in diff->moves, each with a verdict of its own. */
void diff_find_moves(struct diff *diff);
