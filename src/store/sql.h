/* SQLite calls that return pdb's errors. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define PDB_APPLICATION_ID 0x70646221 /* "pdb!" */
#define PDB_FORMAT_VERSION 2

/* Takes `path` literally, never as a URI. On failure *out is NULL. */
struct error *sql_open(const char *path, int flags, sqlite3 **out);
/* Describes the connection's last failure. */
NEVER_NULL struct error *sql_error(sqlite3 *sql);

/* The formats are sqlite3_mprintf()'s, so %Q quotes a string and "%w" a name. */
struct error *sql_run(sqlite3 *sql, const char *format, ...);
struct error *sql_prepare(sqlite3 *sql, sqlite3_stmt **out, const char *format, ...);
struct error *sql_step(sqlite3_stmt *statement, bool *has_row);

static inline void sql_finalize_at(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

typedef struct error *(*sql_row_handler)(void *context, sqlite3_value **columns);

/* Calls `handle` for each row of "SELECT columns FROM source", which is about twice as fast as
 * stepping. Rows come in the source's own order. */
struct error *sql_scan(sqlite3 *sql, const char *columns, const char *source,
		       sql_row_handler handle, void *context);

/* Not a view. `schema` is "main" or "temp". */
static inline bool sql_has_table(sqlite3 *sql, const char *schema, const char *table)
{
	return sqlite3_table_column_metadata(sql, schema, table, NULL, NULL, NULL, NULL, NULL,
					     NULL) == SQLITE_OK;
}

NEVER_NULL struct error *sql_damaged(const char *table, const char *problem);
