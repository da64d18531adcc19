/* Keeps a change of the CPU's frequency from being called a change in the code. */
#pragma once

#include "views/diff/diff.h"

#define DIFF_NOTABLE_FREQUENCY_CHANGE 0.02

/* Widens each interval by what the frequency may explain, and takes back the verdicts that do not
 * survive that. It follows all other tests. */
struct error *diff_discount_frequency(struct diff *diff);

/* The factor for durations, by the mean frequency of each side. It warns unless that is 1. */
struct error *diff_frequency_factor(const struct selection *before, const struct selection *after,
				    struct warnings *warnings, struct interval *factor);

/* The change in the code is the measured one times something within `factor`. */
void diff_widen_change(struct change *change, struct interval factor, double min_change);
