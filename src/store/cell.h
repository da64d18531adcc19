/* One value on its way into a table. */
#pragma once

#include <stdint.h>
#include <string.h>

/* All zeroes is NULL. */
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
	return (struct cell){ CELL_INTEGER, .integer = value };
}

/* NULL if `value` is `absent`. */
static inline struct cell optional_cell(int64_t value, int64_t absent)
{
	return (struct cell){ value == absent ? CELL_NULL : CELL_INTEGER, .integer = value };
}

/* An integer if it is whole, which saves SQLite finding that out. */
static inline struct cell real_cell(double value)
{
	if (value > -0x1p62 && value < 0x1p62 && value == (double)(int64_t)value)
		return integer_cell((int64_t)value);
	return (struct cell){ CELL_REAL, .real = value };
}

/* NULL if `text` is. */
static inline struct cell text_cell(const char *text)
{
	return (struct cell){ text ? CELL_TEXT : CELL_NULL, text ? (uint32_t)strlen(text) : 0,
			      .data = text };
}

static inline struct cell blob_cell(const void *data, size_t size)
{
	return (struct cell){ CELL_BLOB, (uint32_t)size, .data = data };
}
