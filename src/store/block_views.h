/* The views through which a client with no extension sees the rows of packed tables. */
#pragma once

#include "store/table.h"

/* It has the columns id, the declared ones, and the key_mask of the row's block. */
struct error *block_view_create(sqlite3 *sql, const struct db_table *table);

/* field_value (block, place, value, location), where `place` counts from 1 in the block. */
struct error *block_view_create_for_fields(sqlite3 *sql);

/*
 * Ends a view's query so that SQLite keeps it whole, and does not merge it into the query that uses
 * it. SQLite builds an index for a join on a column of such a view, but on a merged expression it
 * would compare each row with every other. It still passes a test against a constant inwards.
 */
void block_view_keep_whole(struct buffer *query, size_t column_count);
