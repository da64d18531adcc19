/* SQLite calls that return pdb's errors. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cursor.h"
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

/* How many rows a table has if its ids have no gaps, or as many as its file could hold if that
 * is fewer: safe to allocate by. */
struct error *sql_expected_rows(sqlite3 *sql, const char *table, size_t *out);

/* The value as an id below `limit`, or 0 if it is not one. */
static inline uint32_t sql_id(sqlite3_value *value, size_t limit)
{
	sqlite3_int64 id = sqlite3_value_int64(value);
	return id > 0 && (sqlite3_uint64)id < limit ? (uint32_t)id : 0;
}

static inline int64_t sql_integer_or(sqlite3_value *value, int64_t if_null)
{
	int64_t number = sqlite3_value_int64(value);
	return number || sqlite3_value_type(value) != SQLITE_NULL ? number : if_null;
}

/* Valid until the next row. */
static inline struct bytes sql_bytes(sqlite3_value *value)
{
	const uint8_t *data = sqlite3_value_blob(value);
	return (struct bytes){ data, data ? (size_t)sqlite3_value_bytes(value) : 0 };
}

NEVER_NULL struct error *sql_damaged(const char *table, const char *problem);
