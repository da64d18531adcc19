/* The ways in which two recordings may not be comparable. */
#pragma once

#include "views/diff/diff.h"

/* Fails if the units differ. Otherwise adds warnings, and sets `basis`, `doubt` and
 * `stacks_differ`. */
struct error *diff_check_recordings(struct diff *diff);
/* Adds the warnings that need the result. `hidden` is what diff_mark_unnamed() gave. */
void diff_check_result(struct diff *diff, size_t hidden);
