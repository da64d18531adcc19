/* --fail-above: whether a comparison shows a regression, shows that there is none, or neither. */
#pragma once

#include "views/diff/diff.h"

enum gate_result { GATE_PASSED, GATE_FAILED, GATE_CANNOT_TELL };
extern const char *const diff_gate_result_names[];

struct diff_gate {
	double threshold; /* a fraction */
	enum gate_result result;
	char *reason; /* NULL if it passed */
};

struct diff_gate diff_gate_check(const struct diff *diff, double threshold);
void diff_gate_free(struct diff_gate *gate);
