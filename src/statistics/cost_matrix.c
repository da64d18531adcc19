#include "statistics/cost_matrix.h"

const char *const side_names[] = { "before", "after" };

void cost_matrix_add(struct cost_matrix *matrix, enum side side, struct observation cell)
{
	if (cell.weight != 0 || cell.squares != 0)
		vec_push(&matrix->cells[side], cell);
}

/* A counting sort by row. */
void cost_matrix_finish(struct cost_matrix *matrix)
{
	each_side(side) {
		struct observations *cells = &matrix->cells[side], sorted = { 0 };
		size_t *starts = xcalloc(matrix->row_count + 1, sizeof(*starts));
		vec_each(cell, cells)
			starts[cell->row]++;
		for (size_t row = 1; row <= matrix->row_count; row++)
			starts[row] += starts[row - 1];
		vec_extend_to(&sorted, cells->count);
		for (size_t i = cells->count; i-- > 0;)
			sorted.items[--starts[cells->items[i].row]] = cells->items[i];
		vec_free(cells);
		*cells = sorted;
		matrix->row_starts[side] = starts;
	}
}

void cost_matrix_free(struct cost_matrix *matrix)
{
	each_side(side) {
		vec_free(&matrix->cells[side]);
		free(matrix->row_starts[side]);
	}
}

struct cost_matrix cost_matrix_sum(const struct cost_matrix *matrix)
{
	struct cost_matrix sum = { .row_count = 1 };
	each_side(side) {
		sum.run_counts[side] = matrix->run_counts[side];
		vec_extend_to(&sum.cells[side], sum.run_counts[side]);
		struct observation *runs = sum.cells[side].items;
		for (uint32_t run = 0; run < sum.run_counts[side]; run++)
			runs[run].run = run;
		vec_each(cell, &matrix->cells[side]) {
			runs[cell->run].weight += cell->weight;
			runs[cell->run].squares += cell->squares;
		}
	}
	cost_matrix_finish(&sum);
	return sum;
}
