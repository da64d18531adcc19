/*
 * Inserts rows in batches, on a thread of its own if asked, so that SQLite works while the
 * caller goes on reading. The rows and their order are the same either way.
 */
#pragma once

#include "store/cell.h"
#include "store/sql.h"

struct row_writer;
struct table_writer;

struct row_writer *row_writer_new(sqlite3 *sql, bool threaded);
void row_writer_free(struct row_writer *writer);

/* Writes out every row so far. Only then, and until the next row, may the caller use `sql`. */
struct error *row_writer_drain(struct row_writer *writer);

/* For a table that has exactly `column_count` columns. It lasts as long as `writer`. */
struct table_writer *table_writer_new(struct row_writer *writer, const char *name,
				      size_t column_count);
/* For after ALTER TABLE, and so after a drain. */
void table_writer_widen(struct table_writer *table, size_t column_count);

/* Copies the cells and what they point to. A failure may be that of an earlier row. */
struct error *table_writer_add(struct table_writer *table, const struct cell *cells);

/* The busiest tables take structs instead, which become cells only on the writer's thread. */
struct row_type {
	size_t size;
	void (*to_cells)(void *context, const void *rows, size_t count, struct cell *cells);
	void *context;
};

void table_writer_set_type(struct table_writer *table, struct row_type type);
struct error *table_writer_add_struct(struct table_writer *table, const void *row);
