/*
 * SQLite takes longer to give the rows of the catalog's longest tables than `top` takes for all
 * else. So pdb reads a copy of them, and the rows themselves are for SQL. Each block of the copy
 * has some rows of one table, as a number of packing.h for each cell. They have no text, and 0 is
 * NULL.
 */
#pragma once

#include "store/table_reader.h"
#include "store/table_writer.h"

#define CATALOG_COPY_SINCE 2

/* Set the first member, to a writer of catalog_copy_table. */
struct catalog_copier {
	struct table_writer *blocks;
	const struct db_table *table;
	struct buffer block;
};

/* Takes the cells of a row, without its id. */
struct error *catalog_copy_add(struct catalog_copier *copier, const struct db_table *table,
			       const struct cell *cells);
struct error *catalog_copy_finish(struct catalog_copier *copier);
void catalog_copier_free(struct catalog_copier *copier);

/* Gives the rows as table_read_list() would. */
struct error *catalog_copy_read(const struct database *database, const struct db_table *table,
				table_row_handler handle, void *context);
