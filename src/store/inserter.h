/* Inserts rows of cells into one table, many to a statement. */
#pragma once

#include "base/vec.h"
#include "store/cell.h"
#include "store/sql.h"

/* Set the first three members, and leave the rest zero. */
struct inserter {
	sqlite3 *sql;
	const char *table;
	size_t column_count;

	/* While a column has only ever had one number or NULL, the statements hold that as a
	 * literal, which costs SQLite a third of what a parameter does. */
	VEC(struct cell) constants; /* by column; a CELL_TEXT stands for one that varies */
	VEC(uint32_t) varying;
	sqlite3_stmt *insert_many, *insert_one;
};

size_t inserter_rows_per_statement(size_t column_count);

/* Text and blobs are offsets into `data`, in `integer`. */
struct error *inserter_write(struct inserter *inserter, const struct cell *cells, size_t row_count,
			     const char *data);

/* Leaves it as it was before the first row. */
void inserter_reset(struct inserter *inserter);
