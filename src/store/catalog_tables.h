/* The tables that hold the catalog. */
#pragma once

#include "store/catalog.h"
#include "store/table.h"

/* For declarations: a member of `struct row`, and the array that an id refers to. */
#define COLUMN(row, member, ...)                                                                   \
	{                                                                                          \
		.name = #member, .offset = offsetof(struct row, member), .type = __VA_ARGS__       \
	}
#define IN(rows) .target = offsetof(struct catalog, rows)

/* It ends with one that has no name. */
extern const struct db_table catalog_tables[];
extern const struct db_table source_file_table;

#define each_catalog_table(table)                                                                  \
	for (const struct db_table *(table) = catalog_tables; (table)->name; (table)++)

/* Any of the catalog's arrays. */
struct catalog_rows {
	char *items;
	size_t count, capacity;
};

/* `array` is its offset in the catalog. */
static inline struct catalog_rows catalog_rows_at(const struct catalog *catalog, size_t array)
{
	struct catalog_rows rows;
	memcpy(&rows, (const char *)catalog + array, sizeof(rows));
	return rows;
}

/* Returns the new row, which is all zeroes. */
static inline char *catalog_add_row(struct catalog *catalog, const struct db_table *table)
{
	struct catalog_rows rows = catalog_rows_at(catalog, table->array);
	if (rows.count == rows.capacity)
		rows.items = vec_grow(rows.items, &rows.capacity, rows.count + 1, table->row_size);
	char *row = memset(rows.items + rows.count++ * table->row_size, 0, table->row_size);
	memcpy((char *)catalog + table->array, &rows, sizeof(rows));
	return row;
}
