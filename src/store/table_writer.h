/* Writes all the rows of one table, many to a statement, with their checksums. */
#pragma once

#include "store/table.h"

struct table_writer;

/* Empties the table. The caller owns *out, and must free it before closing `sql`. */
struct error *table_writer_new(sqlite3 *sql, const struct db_table *table,
			       struct table_writer **out);
void table_writer_free(struct table_writer *writer);
DEFINE_GUARD(struct table_writer, table_writer_free)

/* Takes a cell for each stored column but the id and the checksum, and copies what they point to.
 * Ids count up from 1. A failure may be that of an earlier row. */
struct error *table_writer_add(struct table_writer *writer, const struct cell *cells);
/* For a table whose ids are all given. */
struct error *table_writer_add_at(struct table_writer *writer, int64_t id,
				  const struct cell *cells);

/* Follows the last row. */
struct error *table_writer_finish(struct table_writer *writer);
