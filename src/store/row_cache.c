#include "store/row_cache.h"

#include "base/hash.h"
#include "store/sample_query.h"
#include "store/tables.h"

/* For the rows, and as much again for fields. */
#define CACHE_BYTES (64 << 20)

struct error *row_cache_open(struct row_cache *cache, const struct database *database,
			     const struct db_table *table)
{
	*cache = (struct row_cache){ 0 };
	block_reader_init(&cache->row_reader, database, table);
	block_reader_init(&cache->field_reader, database, &field_table);
	TRY(block_index_load(&cache->index, database, table));
	vec_extend_to(&cache->rows,
		      MIN(cache->index.count, CACHE_BYTES / BLOCK_ROWS / table->row_size));
	return NULL;
}

void row_cache_close(struct row_cache *cache)
{
	vec_free(&cache->index);
	block_reader_close(&cache->row_reader);
	block_reader_close(&cache->field_reader);
	vec_each(block, &cache->rows)
		block_free(block);
	vec_each(block, &cache->fields)
		block_free(block);
	vec_free(&cache->rows);
	vec_free(&cache->fields);
}

const struct block_entry *row_cache_entry(struct row_cache *cache, int64_t id)
{
	const struct block_entry *last = &cache->index.items[cache->position];
	if ((uint64_t)(id - last->id) >= last->row_count)
		cache->position = block_index_find(&cache->index, id);
	return &cache->index.items[cache->position];
}

struct error *row_cache_row(struct row_cache *cache, int64_t id, const void **out)
{
	const struct block_entry *entry = row_cache_entry(cache, id);
	struct block *block =
		&cache->rows.items[(uint32_t)cache->position % (uint32_t)cache->rows.count];
	if (block->id != entry->id || block->row_count < entry->row_count)
		TRY(block_reader_load(&cache->row_reader, entry->id, entry->row_count, block));
	*out = block->rows.items +
	       (size_t)(id - entry->id) * cache->row_reader.blocks.table->row_size;
	return NULL;
}

struct error *row_cache_field(struct row_cache *cache, const struct sample_row *sample,
			      uint32_t field, const struct field_row **out)
{
	enum { SLOTS = CACHE_BYTES / BLOCK_ROWS / sizeof(struct field_row) };
	static const struct field_row absent;
	*out = &absent;
	if (!sample->field_row)
		return NULL;
	TRY(field_row_check(sample->field_row));
	if (!cache->fields.count)
		vec_extend_to(&cache->fields, SLOTS);
	/* The fields of one sample never take each other's slots. */
	uint64_t number = ((uint64_t)sample->field_row - 1) / BLOCK_ROWS;
	size_t slot = (size_t)(((number * HASH_MULTIPLIER >> 32) + field) % SLOTS);
	struct block *block = &cache->fields.items[slot];
	size_t place = field_row_place(sample->field_row);
	TRY(block_reader_load(&cache->field_reader, field_row_block(field, sample->field_row),
			      place + 1, block));
	*out = (const struct field_row *)block->rows.items + place;
	return NULL;
}
