/* --fail-above, for a comparison of spans. */
#pragma once

#include "views/spans/comparison.h"

/* Release it with diff_gate_free(). */
struct diff_gate span_gate_check(const struct span_comparison *comparison, double threshold);
