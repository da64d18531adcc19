/* Between a diff's profiles and the statistics. */
#pragma once

#include "views/diff/diff.h"

/* Chooses the runs that recorded the profile's event. `period` is the option's. */
void diff_side_init(struct diff_side *side, const struct profile *profile, double period);
void diff_side_free(struct diff_side *side);

/* Add the costs, then call cost_matrix_finish(). */
struct cost_matrix diff_matrix_new(const struct diff *diff, size_t row_count);
/* `run` is an id in the side's catalog. */
void diff_matrix_add(const struct diff *diff, struct cost_matrix *matrix, uint32_t row,
		     enum side side, uint32_t run, const struct cost *cost);
/* Scales every run to the same sum, if the diff compares shares. */
void diff_matrix_normalize(const struct diff *diff, struct cost_matrix *matrix);

/* The row's costs and shares, from a matrix that is not yet normalized. */
struct diff_measure diff_measure_of(const struct diff *diff, const struct cost_matrix *matrix,
				    size_t row);
/* verdict_test_rows(), with no more claimed than the diff's basis allows. */
struct change *diff_test_rows(const struct diff *diff, const struct verdict_model *model,
			      const struct cost_matrix *matrix, double risk);
/* For kernel code. Interrupts and preemption come and go with the machine's other work, and one
 * run a side cannot tell a small change from those. */
void diff_discount_background(const struct diff *diff, struct diff_measure *measure);
/* Keeps the first reason why no gate can go by the diff. */
void diff_add_doubt(struct diff *diff, const char *format, ...) PRINTF_LIKE(2, 3);
/* Leaves only the size. */
void diff_withhold_verdict(struct change *change);
void diff_set_moved(struct change *change);
/* What a unit of the side's weight adds to the costs, or the shares, that the diff compares. */
double diff_scale_of(const struct diff *diff, enum side side);
