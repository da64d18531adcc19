/* Makes pdb's tables and views in a file, and checks that a file has the tables. */
#pragma once

#include "store/table.h"

/* An event's fields are in a table with this name and its id: a stored one in format 1, and since
 * then a virtual one in `pdb sql`. */
#define FIELD_TABLE_PREFIX "field_values_"

/* All but the views of tracepoints. */
struct error *schema_create(sqlite3 *sql);
/* Drops what schema_create() made in that version. */
struct error *schema_drop(sqlite3 *sql, unsigned version);

/* Fails unless the tables of that version are all there, with their columns, and compute nothing.
 * Anything else in their place could run for ever. The user's own tables, views and plain indexes
 * are fine. */
struct error *schema_check(sqlite3 *sql, unsigned version);

/* Hides the file's documented views behind temporary ones of today's making. */
struct error *schema_shadow_views(sqlite3 *sql);

/* NULL unless that version has a table of this name. */
const struct db_table *schema_find_table(const char *name, unsigned version);
