/* Tells a change in how stacks were recorded from a change in the code. A frame that one recording
 * has and the other lacks adds to a total, though nothing got slower. */
#pragma once

#include "views/diff/diff.h"

/* Each sets stacks_differ, with a warning, if no total can be trusted. The second needs the costs
 * of the rows. */
void diff_check_stack_modes(struct diff *diff);
void diff_check_stack_breaks(struct diff *diff);
/* Takes back the verdicts on totals that changed only because a frame came or went. */
void diff_discount_frames(struct diff *diff);
