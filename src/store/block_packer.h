/* Turns blocks of structs into SQLite's rows, as block.h describes. */
#pragma once

#include "store/block.h"
#include "store/table.h"

struct open_block {
	const struct db_table *table;
	int64_t id;
	const char *rows;
	size_t row_count;
	const char *texts; /* a cell's text or blob is at the offset in its `integer` */
};

struct block_packer;

struct block_packer *block_packer_new(sqlite3 *sql);
void block_packer_free(struct block_packer *packer);

struct error *block_packer_write(struct block_packer *packer, const struct open_block *block);
/* Follows the last block. */
struct error *block_packer_finish(struct block_packer *packer);
