/*
 * A long series of rows, such as the samples, is a packed table. Each of SQLite's rows holds a
 * block of them, and has the id of the first. A block lists its range of times and its keys, so a
 * scan can pass over it unread.
 *
 * A block keeps each column as its least number, the `base`, and then each row's excess over that
 * in `width` bytes of binary-coded decimal. A column with only one value takes no bytes. The digits
 * are decimal because CAST(hex(bytes) AS INTEGER) is how plain SQL gets a number out of bytes, and
 * of one width so that it can go straight to a row.
 *
 * Where a block's values are not all integers, or lie 2^63 apart, the column's bit is set in
 * `indirect`. Its numbers are then ids in the table block_value, and 0 for NULL.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A block this long fills a quarter of a page, and a look-up by id decodes little else. */
#define BLOCK_ROWS 512
/* Enough for 2^63. */
#define MAX_PACKED_WIDTH 10

/* A table may hold many sequences of rows. The number of each is in the ids' upper bits. */
#define SEQUENCE_SHIFT 36
#define MAX_SEQUENCE_ROWS ((INT64_C(1) << SEQUENCE_SHIFT) - 1)

static inline int64_t block_row_id(uint32_t sequence, int64_t row)
{
	return (int64_t)(((uint64_t)sequence << SEQUENCE_SHIFT) + (uint64_t)row);
}

static inline uint64_t block_key_bit(uint32_t key)
{
	return UINT64_C(1) << key % 64;
}

/* What a block lists about itself. */
struct block_entry {
	int64_t id;
	uint32_t row_count;
	uint32_t key;      /* if all its rows have the same one; else 0 */
	uint64_t key_mask; /* block_key_bit() of each row's */
	int64_t start_time,
		end_time; /* the least and the greatest in any of its columns of times */
};
