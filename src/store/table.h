/*
 * How a table is declared. Its CREATE statement, the check on opening, and the way it is read from
 * an older file all follow from the declaration. catalog_tables.c and schema.c hold them.
 */
#pragma once

#include <stddef.h>

#include "base/buffer.h"
#include "store/sql.h"

#define MAX_TABLE_COLUMNS 24

/* Each says what a member of the catalog is in C. */
enum db_type {
	AS_BOOL,
	AS_U32,
	AS_TASK_ID, /* int32_t; NO_ID is NULL */
	AS_64_BITS,
	AS_TIME,   /* int64_t; NO_TIME is NULL */
	AS_AMOUNT, /* double */
	AS_TEXT,
	AS_OPTIONAL_TEXT,
	AS_ENUM, /* stored as its name */
	AS_BUILD_ID,
	AS_FILE, /* a string, stored as an id in source_file */
	AS_ID,   /* uint32_t: a row of an earlier table, or of this one up to this row */
	AS_OPTIONAL_ID,
	AS_BLOB, /* not in the catalog */
};

struct db_column {
	const char *name;
	enum db_type type;
	const char *const *names; /* of an enum */
	unsigned since;           /* the format version that brought it; 0 for the table's own */
	size_t offset;            /* of its member in a row of the catalog */
	size_t target;            /* of an id: where its array is in the catalog */
};

/* Every table also has a first column `id`, which is its rowid. */
struct db_table {
	const char *name;
	unsigned since;         /* the format version that brought it */
	unsigned id_since;      /* format 1 left the rowid of some tables without a name */
	const char *index;      /* the columns of its index, if it has one */
	size_t array, row_size; /* of a table of the catalog: where its rows are, and their size */
	struct db_column columns[MAX_TABLE_COLUMNS];
};

#define each_column(column, table)                                                                 \
	for (const struct db_column *(column) = (table)->columns;                                  \
	     (column) < (table)->columns + MAX_TABLE_COLUMNS && (column)->name; (column)++)

static inline bool db_table_is_in(const struct db_table *table, unsigned version)
{
	return table->since <= version;
}

/* Without `id`. */
size_t db_table_column_count(const struct db_table *table);

/* Creates it as it is in the current version. */
struct error *db_table_create(sqlite3 *sql, const struct db_table *table);

/* Fails unless the file's table has each column that it had in that version. */
struct error *db_table_check(sqlite3 *sql, const struct db_table *table, unsigned version);

/* The list for a SELECT of the id and today's columns. Those that the version lacks are NULL. The
 * caller owns it. */
char *db_table_select_list(const struct db_table *table, unsigned version);
