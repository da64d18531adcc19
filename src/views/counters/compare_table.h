/* A comparison of counters as `pdb diff` shows it, and its gate. */
#pragma once

#include "output/output.h"
#include "views/counters/compare.h"
#include "views/diff/gate.h"

struct diff_gate counter_gate_check(const struct counter_comparison *comparison, double threshold);

void counter_comparison_put_heading(struct output *output,
				    const struct counter_comparison *comparison);
/* The first `count` counters, or the first `count` ratios. */
void counter_comparison_put_rows(struct output *output, const struct counter_comparison *comparison,
				 bool of_ratios, size_t count);
void counter_comparison_put_footing(struct output *output,
				    const struct counter_comparison *comparison);
