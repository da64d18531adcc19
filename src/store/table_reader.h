/*
 * Reads the rows of a table, and checks them against their checksums. A row is a cell for each
 * stored column, from the id on, and is valid until the next. What an older file lacks reads as
 * NULL, or as no rows.
 */
#pragma once

#include "store/table.h"

struct database;

typedef struct error *(*table_row_handler)(void *context, const struct cell *row);

/* Gives the listed columns of every row: in order of id, unless the table has an index. The table's
 * checksum is compared only at the end, so nothing may be shown before then. */
struct error *table_read_list(const struct database *database, const struct db_table *table,
			      table_row_handler handle, void *context);
/* The same with all columns, and always in order of id. `handle` may be NULL. */
struct error *table_read_all(const struct database *database, const struct db_table *table,
			     table_row_handler handle, void *context);

/* For a table that is read by row. Set the first two members, and leave the rest zero. */
struct table_lookup {
	const struct database *database;
	const struct db_table *table;
	sqlite3_stmt *statement;
	struct cell row[MAX_STORED_COLUMNS];
};

/* Fills `row`. It is an error if there is none. */
struct error *table_lookup_row(struct table_lookup *lookup, int64_t id);
void table_lookup_close(struct table_lookup *lookup);
