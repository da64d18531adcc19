#include "store/table_writer.h"

#include <inttypes.h>

#include "store/tables.h"

#define STATEMENT_CELLS 512
#define STATEMENT_DATA_BYTES (1 << 20)

struct table_writer {
	sqlite3 *sql;
	const struct db_table *table;
	struct db_layout layout;
	int64_t row_count;
	uint64_t checksum;

	/* Rows that wait for a statement. Text and blobs are offsets into `data`, in `integer`. */
	size_t waiting, rows_per_statement;
	struct cell cells[STATEMENT_CELLS];
	struct buffer data;

	/* While a column has only ever had one number or NULL, the statements hold that as a
	 * literal, which costs SQLite a third of what a parameter does. */
	struct cell first_row[MAX_STORED_COLUMNS];
	bool varies[MAX_STORED_COLUMNS];
	sqlite3_stmt *insert_many, *insert_one;
};

struct error *table_writer_new(sqlite3 *sql, const struct db_table *table,
			       struct table_writer **out)
{
	struct table_writer *writer = *out = xcalloc(1, sizeof(*writer));
	writer->sql = sql;
	writer->table = table;
	db_table_layout(table, &writer->layout);
	writer->rows_per_statement = STATEMENT_CELLS / writer->layout.count;
	vec_reserve(&writer->data, 1);
	return sql_run(sql, "DELETE FROM %s", table->name);
}

static void forget_statements(struct table_writer *writer)
{
	sqlite3_finalize(writer->insert_many);
	sqlite3_finalize(writer->insert_one);
	writer->insert_many = writer->insert_one = NULL;
}

void table_writer_free(struct table_writer *writer)
{
	if (!writer)
		return;
	forget_statements(writer);
	vec_free(&writer->data);
	free(writer);
}

static struct error *prepare(const struct table_writer *writer, size_t row_count,
			     sqlite3_stmt **out)
{
	SCOPED(vec_free) struct buffer row = { 0 };
	SCOPED(vec_free) struct buffer rows = { 0 };
	for (size_t i = 0; i < writer->layout.count; i++) {
		buffer_puts(&row, i ? "," : "(");
		if (writer->varies[i])
			buffer_puts(&row, "?");
		else if (writer->first_row[i].type == CELL_INTEGER)
			buffer_printf(&row, "%" PRId64, writer->first_row[i].integer);
		else
			buffer_puts(&row, "NULL");
	}
	buffer_puts(&row, ")");
	while (row_count--)
		buffer_join(&rows, ",", buffer_text(&row));
	SCOPED(free_at) char *columns =
		db_table_column_list(writer->table, PDB_FORMAT_VERSION, SIZE_MAX);
	/* OR FAIL spares SQLite a statement journal. */
	return sql_prepare(writer->sql, out, "INSERT OR FAIL INTO %s (%s) VALUES %s",
			   writer->table->name, columns, buffer_text(&rows));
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

static struct error *insert_waiting(struct table_writer *writer)
{
	size_t rows = writer->waiting == writer->rows_per_statement ? writer->waiting : 1;
	sqlite3_stmt **insert = rows > 1 ? &writer->insert_many : &writer->insert_one;
	const struct cell *cell = writer->cells;
	for (; writer->waiting; writer->waiting -= rows) {
		if (!*insert)
			TRY(prepare(writer, rows, insert));
		int parameter = 1;
		for (size_t row = 0; row < rows; row++) {
			for (size_t i = 0; i < writer->layout.count; i++, cell++) {
				if (writer->varies[i])
					bind_cell(*insert, parameter++, cell, writer->data.items);
			}
		}
		bool has_row;
		TRY(sql_step(*insert, &has_row));
		sqlite3_reset(*insert);
	}
	writer->data.count = 0;
	return NULL;
}

static void keep_cell(struct table_writer *writer, size_t column, struct cell *cell)
{
	const struct cell *first = &writer->first_row[column];
	if (!writer->varies[column] && (cell->type > CELL_INTEGER || cell->type != first->type ||
					(cell->type && cell->integer != first->integer))) {
		writer->varies[column] = true;
		forget_statements(writer);
	}
	if (cell->type >= CELL_TEXT) {
		int64_t offset = (int64_t)writer->data.count;
		buffer_append(&writer->data, cell->data, cell->size);
		cell->integer = offset;
	}
}

/* An id that is not given goes in as NULL, for which SQLite takes the next without a search. */
static struct error *add_row(struct table_writer *writer, int64_t id, bool is_given,
			     const struct cell *cells)
{
	const struct db_layout *layout = &writer->layout;
	struct cell *row = &writer->cells[writer->waiting++ * layout->count];
	size_t checked = layout->count - layout->has_checksum;
	row[0] = integer_cell(id);
	for (size_t i = 1; i < checked; i++)
		row[i] = cells[i - 1];
	writer->checksum += cells_checksum(row, layout->listed);
	if (layout->has_checksum)
		row[checked] = integer_cell((int64_t)cells_checksum(row, checked));
	if (!is_given)
		row[0] = (struct cell){ 0 };

	if (!writer->row_count++)
		memcpy(writer->first_row, row, layout->count * sizeof(*row));
	for (size_t i = 0; i < layout->count; i++)
		keep_cell(writer, i, &row[i]);
	bool is_full = writer->waiting == writer->rows_per_statement ||
		       writer->data.count >= STATEMENT_DATA_BYTES;
	return is_full ? insert_waiting(writer) : NULL;
}

struct error *table_writer_add(struct table_writer *writer, const struct cell *cells)
{
	return add_row(writer, writer->row_count + 1, false, cells);
}

struct error *table_writer_add_at(struct table_writer *writer, int64_t id, const struct cell *cells)
{
	return add_row(writer, id, true, cells);
}

struct error *table_writer_finish(struct table_writer *writer)
{
	TRY(insert_waiting(writer));
	return sql_run(writer->sql, "UPDATE %s SET checksum = %lld WHERE name = %Q",
		       checksum_table.name, (long long)writer->checksum, writer->table->name);
}
