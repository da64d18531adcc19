/* Imports a capture from memory, and asks SQL about the result. */
#pragma once

#include "store/database.h"
#include "tests/support/perf_writer.h"

/* Each sample as "comm: leaf < caller", where a frame is its name or else "dso+address". */
#define STACKS_QUERY                                                                               \
	"SELECT coalesce(comm, '?') || ': ' || (SELECT group_concat(iif(function = '[unknown]',"   \
	" printf('%s+%x', dso, address), function), ' < ') FROM frames f WHERE f.stack = s.stack)" \
	" FROM samples s"

/* Declares `database`, which is closed at the end of its scope. */
#define DATABASE SCOPED(database_close_at) struct database *database

/* Each frees the bytes. The caller owns the database. */
struct database *import_bytes(struct buffer bytes);
void assert_import_fails(struct buffer bytes, const char *part);
struct database *import_written(struct perf_writer *writer);

/* `wanted` has a line for each row, with "|" between columns. */
void assert_query(struct database *database, const char *query, const char *wanted);
