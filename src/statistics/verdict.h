/* Costs of repeated runs in; changes, intervals and verdicts out. docs/diff.md has the reasoning.
 */
#pragma once

#include "statistics/distributions.h"
#include "statistics/noise.h"

/* How the 5% risk of any false alarm in a comparison is spent. The rest is a margin for
 * the approximations. */
#define RISK_OF_SELF 0.02
#define RISK_OF_TOTALS 0.01
#define RISK_OF_OVERALL 0.01

/* No test gives the last: it is for a change that another row's makes up for. */
enum verdict { VERDICT_UNSURE, VERDICT_SAME, VERDICT_SLOWER, VERDICT_FASTER, VERDICT_MOVED };
extern const char *const verdict_names[];

static inline bool verdict_is_finding(enum verdict verdict)
{
	return verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER;
}

/* Sizes are fractions: 0.2 is 20% more, -1 is gone, and infinity is new. */
struct change {
	double size; /* NAN if both sides are zero, or either is negative */
	struct interval interval;
	enum verdict verdict;
};

struct verdict_options {
	double min_change, assumed_noise;
	bool is_of_shares; /* every run has been scaled to the same sum */
};

/* What the typical row did. */
struct typical_change {
	bool exists;            /* most of the evidence agrees on it */
	double shift, variance; /* of the logarithm of after / before */
};

struct verdict_model {
	struct verdict_options options;
	struct noise noise;
	struct typical_change typical;
};

/* Learns the noise from rows that do not overlap. Release the result with verdict_model_free(). */
struct verdict_model verdict_model_fit(const struct cost_matrix *matrix,
				       struct verdict_options options);
void verdict_model_free(struct verdict_model *model);

/* A change for each row, such that any false finding among them has a probability of about
 * `risk` at most. The caller owns the result. */
struct change *verdict_test_rows(const struct verdict_model *model,
				 const struct cost_matrix *matrix, double risk);
