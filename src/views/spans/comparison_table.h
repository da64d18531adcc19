/* The result of `pdb diff --spans`. */
#pragma once

#include "output/output.h"
#include "views/spans/comparison.h"

void span_comparison_put_heading(struct output *output, const struct span_comparison *comparison);
/* The first `count` rows. */
void span_comparison_put_rows(struct output *output, const struct span_comparison *comparison,
			      size_t count);
/* For people only: what the verdicts rest on. */
void span_comparison_put_footing(struct output *output, const struct span_comparison *comparison);
