/* The rows of a packed table in any order, as SQL asks for them, from a cache of its blocks. */
#pragma once

#include "store/database.h"
#include "store/sample.h"

/* Call row_cache_close() even if opening fails. */
struct row_cache {
	struct block_index index;
	size_t position; /* in the index, of the block that was found last */
	struct block_reader row_reader, field_reader;
	VEC(struct block) rows, fields;
};

struct error *row_cache_open(struct row_cache *cache, const struct database *database,
			     const struct db_table *table);
void row_cache_close(struct row_cache *cache);

/* The id must be that of a row. What these give is valid until the next call of the same one. */
const struct block_entry *row_cache_entry(struct row_cache *cache, int64_t id);
struct error *row_cache_row(struct row_cache *cache, int64_t id, const void **out);
struct error *row_cache_field(struct row_cache *cache, const struct sample_row *sample,
			      uint32_t field, const struct field_row **out);
