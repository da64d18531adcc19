/* What a side lacks: lost, cut off, or left out by the filters. */
#pragma once

#include "views/diff/diff.h"

#define DIFF_ADVICE_ON_LOSSES "record it again with a larger -m or a lower frequency"

/* Adds warnings and sets each side's `lost_share`. May raise a doubt, and set `basis` to none. */
void diff_check_completeness(struct diff *diff);
