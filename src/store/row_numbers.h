/*
 * Fills the table row_number. Through SQL, that would be a tenth of an import. But its rows hold
 * nothing, so its pages are simple to write: https://sqlite.org/fileformat2.html#b_tree_pages
 */
#pragma once

#include "store/block.h"
#include "store/sql.h"

#define DATABASE_PAGE_BYTES 16384

static inline int64_t row_numbers_needed(int64_t samples, int64_t stacks)
{
	return MAX(MAX(samples, stacks), BLOCK_ROWS);
}

/* In place of a checksum. */
struct error *row_numbers_check(sqlite3 *sql, int64_t count);

/* Any file's, through SQL. The table must be empty. */
struct error *row_numbers_insert(sqlite3 *sql, int64_t count);

/* The same for a file that pdb has just created, and has open as `fd` too. It commits the
 * transaction, and begins another. */
struct error *row_numbers_write(sqlite3 *sql, int fd, int64_t count);
