/*
 * How a table is declared. Its CREATE statement, its checksums, the check on opening, and the way
 * it is read from an older file all follow from the declaration. catalog_tables.c and tables.c hold
 * the declarations.
 */
#pragma once

#include <stddef.h>

#include "base/buffer.h"
#include "store/cell.h"
#include "store/sql.h"

#define MAX_TABLE_COLUMNS 24
#define CHECKSUMS_SINCE 2

/* Each says what a member of a row is in C. */
enum db_type {
	AS_U32,
	AS_ID,          /* uint32_t: a row of the catalog. No row refers to a later table or row */
	AS_OPTIONAL_ID, /* the same, and 0 is NULL */
	AS_ENUM,        /* stored as its name, but in a packed table as its number */
	AS_TASK_ID,     /* int32_t; NO_ID is NULL */
	AS_64_BITS,
	AS_TIME,   /* int64_t; NO_TIME is NULL */
	AS_AMOUNT, /* double */

	/* Only in packed tables. */
	AS_STACK,          /* uint32_t */
	AS_OPTIONAL_STACK, /* the same, and 0 is NULL */
	AS_CELL,           /* struct cell: a value of any type */

	/* Not in packed tables. */
	AS_BOOL,
	AS_TEXT,
	AS_OPTIONAL_TEXT,
	AS_BUILD_ID,
	AS_FILE, /* a string, stored as an id in source_file */
	AS_BLOB, /* not in the catalog */
};

struct db_column {
	const char *name;
	enum db_type type;
	const char *const *names; /* of an enum */
	unsigned since;           /* the format version that brought it; 0 for the table's own */
	size_t offset;            /* of its member in the row's struct */
	size_t target;            /* of an id: where its array is in the catalog */
	bool is_key;              /* a uint32_t by which a packed table's blocks can be chosen */
};

/*
 * One checksum covers the ids and the listed columns of all of a table's rows. In a table that is
 * read a row at a time, each row has one of its own as well.
 */
enum db_kind {
	TABLE_READ_WHOLE, /* every column is listed */
	TABLE_READ_BY_ROW,
	TABLE_PACKED, /* each of SQLite's rows is a block of the declared ones: see block.h */
};

/* Every table also has a first column `id`, which is its rowid. */
struct db_table {
	const char *name;
	enum db_kind kind;
	unsigned since, until; /* the first format version with it, and the last or 0 */
	unsigned id_since;     /* format 1 left the rowid of some tables without a name */
	size_t listed;         /* if read by row: so many first columns, which get an index */
	size_t row_size;       /* of its struct, if it has one */
	size_t array;          /* where its rows are in the catalog; 0 if they are not */
	bool is_copied;        /* see catalog_copy.h */
	const char *view;      /* the name under which SQL sees a packed table's rows */
	bool is_found_by_id;   /* no query joins that view on another column */
	struct db_column columns[MAX_TABLE_COLUMNS];
};

#define each_column(column, table)                                                                 \
	for (const struct db_column *(column) = (table)->columns;                                  \
	     (column) < (table)->columns + MAX_TABLE_COLUMNS && (column)->name; (column)++)

static inline bool db_table_is_in(const struct db_table *table, unsigned version)
{
	return table->since <= version && (!table->until || version <= table->until);
}

/* A packed table's columns in SQLite: these, and then the three below for each declared one. */
enum {
	BLOCK_ID,
	BLOCK_ROW_COUNT,
	BLOCK_START_TIME,
	BLOCK_END_TIME,
	BLOCK_KEY,
	BLOCK_KEY_MASK,
	BLOCK_INDIRECT,
	BLOCK_FIRST_COLUMN
};
enum { PACKED_BASE, PACKED_WIDTH, PACKED_DIGITS, PACKED_PARTS };

#define MAX_STORED_COLUMNS (BLOCK_FIRST_COLUMN + PACKED_PARTS * MAX_TABLE_COLUMNS + 1)

/* The columns that SQLite has: the id first, and a row's checksum last. */
struct db_layout {
	size_t count, listed; /* both with the id */
	bool has_checksum;
	struct stored_column {
		const char *name, *suffix;
		enum db_type type;
		unsigned since;
	} columns[MAX_STORED_COLUMNS];
};

void db_table_layout(const struct db_table *table, struct db_layout *out);

/* Creates it as it is in the current version. */
struct error *db_table_create(sqlite3 *sql, const struct db_table *table);

/* Fails unless the file's table has each column that it had in that version. */
struct error *db_table_check(sqlite3 *sql, const struct db_table *table, unsigned version);

/* The first `count` stored columns, with commas between. Those that the version lacks are NULL. The
 * caller owns the text. */
char *db_table_column_list(const struct db_table *table, unsigned version, size_t count);

/* "" for a cell, whose values keep their own types. */
const char *db_type_in_sql(enum db_type type);

/* What SQL sees of a row's member, which is neither a build id nor a file. */
struct cell db_column_cell(const struct db_column *column, const void *row);
