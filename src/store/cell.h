/* One value, on its way into a table or out of one. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>
#include <string.h>

#include "base/cursor.h"

/* All zeroes is NULL. Text and blobs are borrowed. */
struct cell {
	enum { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT, CELL_BLOB } type;
	uint32_t size;
	union {
		int64_t integer;
		double real;
		const void *data;
	};
};

static inline struct cell integer_cell(int64_t value)
{
	return (struct cell){ .type = CELL_INTEGER, .integer = value };
}

/* NULL if `value` is `absent`. */
static inline struct cell optional_cell(int64_t value, int64_t absent)
{
	return value == absent ? (struct cell){ 0 } : integer_cell(value);
}

/* An integer if it is whole, which is what a NUMERIC column would make of it. */
static inline struct cell real_cell(double value)
{
	if (value > -0x1p63 && value < 0x1p63 && value == (double)(int64_t)value)
		return integer_cell((int64_t)value);
	return (struct cell){ .type = CELL_REAL, .real = value };
}

/* NULL if `text` is. */
static inline struct cell text_cell(const char *text)
{
	if (!text)
		return (struct cell){ 0 };
	return (struct cell){ .type = CELL_TEXT, .size = (uint32_t)strlen(text), .data = text };
}

static inline struct cell blob_cell(const void *data, size_t size)
{
	return (struct cell){ .type = CELL_BLOB, .size = (uint32_t)size, .data = data };
}

/* Valid as long as `value`. Text ends in a NUL. */
struct cell cell_from_sql(sqlite3_value *value);

static inline int64_t cell_integer_or(struct cell cell, int64_t otherwise)
{
	return cell.type == CELL_INTEGER ? cell.integer : otherwise;
}

/* NULL unless it is text. */
static inline const char *cell_as_text(struct cell cell)
{
	return cell.type == CELL_TEXT ? cell.data : NULL;
}

/* None unless it is text or a blob. */
static inline struct bytes cell_as_bytes(struct cell cell)
{
	return cell.type >= CELL_TEXT ? (struct bytes){ .data = cell.data, .size = cell.size }
				      : (struct bytes){ .data = (const uint8_t *)"" };
}

/* Not a number unless it is one. */
double cell_as_real(struct cell cell);

/* Of the types and values of at most MAX_STORED_COLUMNS cells. It is the same on any machine. */
uint64_t cells_checksum(const struct cell *cells, size_t count);
