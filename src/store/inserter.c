#include "store/inserter.h"

#include <assert.h>
#include <inttypes.h>

#include "base/buffer.h"

#define STATEMENT_CELLS 512

static const struct cell varies = { CELL_TEXT };

size_t inserter_rows_per_statement(size_t column_count)
{
	assert(column_count);
	return MAX(STATEMENT_CELLS / column_count, 1);
}

static void forget_statements(struct inserter *inserter)
{
	sqlite3_finalize(inserter->insert_many);
	sqlite3_finalize(inserter->insert_one);
	inserter->insert_many = inserter->insert_one = NULL;
}

static bool is_constant(const struct cell *constant, const struct cell *cells, size_t row_count,
			size_t stride)
{
	if (constant->type > CELL_INTEGER)
		return false;
	for (; row_count--; cells += stride) {
		if (cells->type != constant->type ||
		    (cells->type == CELL_INTEGER && cells->integer != constant->integer))
			return false;
	}
	return true;
}

static void review_constants(struct inserter *inserter, const struct cell *cells, size_t row_count)
{
	size_t varied = inserter->varying.count, width = inserter->column_count;
	while (inserter->constants.count < width)
		vec_push(&inserter->constants, cells[inserter->constants.count]);
	inserter->varying.count = 0;
	for (uint32_t column = 0; column < width; column++) {
		struct cell *constant = &inserter->constants.items[column];
		if (is_constant(constant, cells + column, row_count, width))
			continue;
		*constant = varies;
		vec_push(&inserter->varying, column);
	}
	if (inserter->varying.count != varied)
		forget_statements(inserter);
}

static struct error *prepare(const struct inserter *inserter, size_t row_count, sqlite3_stmt **out)
{
	SCOPED(vec_free) struct buffer row = { 0 };
	SCOPED(vec_free) struct buffer rows = { 0 };
	vec_each(constant, &inserter->constants) {
		buffer_puts(&row, row.count ? "," : "(");
		if (constant->type == CELL_INTEGER)
			buffer_printf(&row, "%" PRId64, constant->integer);
		else
			buffer_puts(&row, constant->type == CELL_NULL ? "NULL" : "?");
	}
	buffer_puts(&row, ")");
	while (row_count--)
		buffer_join(&rows, ",", buffer_text(&row));
	/* OR FAIL spares SQLite a statement journal. */
	return sql_prepare(inserter->sql, out, "INSERT OR FAIL INTO \"%w\" VALUES %s",
			   inserter->table, buffer_text(&rows));
}

static void bind_cell(sqlite3_stmt *insert, int index, const struct cell *cell, const char *data)
{
	if (cell->type == CELL_INTEGER)
		sqlite3_bind_int64(insert, index, cell->integer);
	else if (cell->type == CELL_NULL)
		sqlite3_bind_null(insert, index);
	else if (cell->type == CELL_REAL)
		sqlite3_bind_double(insert, index, cell->real);
	else if (cell->type == CELL_TEXT)
		sqlite3_bind_text(insert, index, data + cell->integer, (int)cell->size,
				  SQLITE_STATIC);
	else
		sqlite3_bind_blob(insert, index, data + cell->integer, (int)cell->size,
				  SQLITE_STATIC);
}

struct error *inserter_write(struct inserter *inserter, const struct cell *cells, size_t row_count,
			     const char *data)
{
	size_t many = inserter_rows_per_statement(inserter->column_count);
	if (row_count)
		review_constants(inserter, cells, row_count);
	while (row_count) {
		size_t rows = row_count >= many ? many : 1;
		sqlite3_stmt **insert = rows > 1 ? &inserter->insert_many : &inserter->insert_one;
		if (!*insert)
			TRY(prepare(inserter, rows, insert));
		row_count -= rows;
		for (int index = 1; rows--; cells += inserter->column_count) {
			vec_each(column, &inserter->varying)
				bind_cell(*insert, index++, &cells[*column], data);
		}
		bool has_row;
		TRY(sql_step(*insert, &has_row));
		sqlite3_reset(*insert);
	}
	return NULL;
}

void inserter_reset(struct inserter *inserter)
{
	forget_statements(inserter);
	vec_free(&inserter->constants);
	vec_free(&inserter->varying);
}
