/* Reads the blocks of a packed table, and checks every number in them. */
#pragma once

#include "store/block.h"
#include "store/table_reader.h"

/* The blocks of a table that has one sequence, in order. All zeroes is none. */
struct block_index {
	struct block_entry *items;
	size_t count, capacity;
};

/* Release it with vec_free(), even if this fails. */
struct error *block_index_load(struct block_index *index, const struct database *database,
			       const struct db_table *table);

static inline int64_t block_index_row_count(const struct block_index *index)
{
	return index->count ? vec_last(index)->id + vec_last(index)->row_count - 1 : 0;
}

/* The position of the first block that has this row or a later one, or else the count. */
size_t block_index_find(const struct block_index *index, int64_t row);

/* All zeroes is none. */
struct block {
	int64_t id;
	size_t row_count;
	struct buffer rows; /* the table's structs */
	VEC(char *) texts;  /* what their cells point to; each ends in a NUL */
};

void block_free(struct block *block);

struct block_reader {
	struct table_lookup blocks, values;
};

void block_reader_init(struct block_reader *reader, const struct database *database,
		       const struct db_table *table);
void block_reader_close(struct block_reader *reader);

/* Replaces what `block` holds, unless it is that one already. It is an error if the block has fewer
 * than `row_count` rows. */
struct error *block_reader_load(struct block_reader *reader, int64_t id, size_t row_count,
				struct block *block);
