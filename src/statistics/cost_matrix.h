/* What each row cost in each run of two sides. Only the cells that are not zero take room, since
 * with many runs most functions and nearly all stacks are missing from most of them. */
#pragma once

#include <stdint.h>

#include "base/vec.h"

enum side { BEFORE, AFTER, SIDE_COUNT };

extern const char *const side_names[];

#define each_side(side) for (enum side side = BEFORE; (side) < SIDE_COUNT; (side)++)

static inline enum side other_side(enum side side)
{
	return side == BEFORE ? AFTER : BEFORE;
}

/* What one row cost in one run. weight^2 / squares is its effective number of samples. */
struct observation {
	uint32_t row, run; /* runs count from 0 on each side */
	double weight, squares;
};

struct observations {
	struct observation *items;
	size_t count, capacity;
};

/* Start with row_count and run_counts, add the cells, then finish. Each side has a run at least. */
struct cost_matrix {
	size_t row_count, run_counts[SIDE_COUNT];
	struct observations cells[SIDE_COUNT];
	size_t *row_starts[SIDE_COUNT];
};

/* At most once for a row and run. */
void cost_matrix_add(struct cost_matrix *matrix, enum side side, struct observation cell);
void cost_matrix_finish(struct cost_matrix *matrix);
void cost_matrix_free(struct cost_matrix *matrix);

/* The row's cells, in the order in which they were added. They stay the matrix's own. */
static inline struct observations cost_matrix_row(const struct cost_matrix *matrix, size_t row,
						  enum side side)
{
	const size_t *starts = matrix->row_starts[side];
	return (struct observations){ .items = matrix->cells[side].items + starts[row],
				      .count = starts[row + 1] - starts[row] };
}

/* A matrix of one row: the sum of all. */
struct cost_matrix cost_matrix_sum(const struct cost_matrix *matrix);
