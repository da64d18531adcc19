#include "store/span_reader.h"

#include "store/tables.h"

static uint64_t mask_of(const struct catalog *catalog, const bool *names)
{
	uint64_t mask = 0;
	for (uint32_t name = 1; name < catalog->span_names.count; name++)
		mask |= !names || names[name] ? block_key_bit(name) : 0;
	return mask;
}

static struct error *read_block(const struct block *block, const struct span_query *query,
				span_handler handle, void *context)
{
	const struct span *spans = (const struct span *)block->rows.items;
	for (const struct span *span = spans; span < spans + block->row_count; span++) {
		if (span->start < 0 || span->end < span->start || span->self < 0 ||
		    span->self > span->end - span->start)
			return sql_damaged(span_table.name, "a row has impossible times");
		if ((!query->names || query->names[span->name]) &&
		    span_overlaps(span, query->from, query->to))
			TRY(handle(context, span));
	}
	return NULL;
}

struct error *span_reader_read(const struct database *database, const struct span_query *query,
			       span_handler handle, void *context)
{
	SCOPED(vec_free) struct block_index index = { 0 };
	SCOPED(block_free) struct block block = { 0 };
	SCOPED(block_reader_close) struct block_reader reader;
	block_reader_init(&reader, database, &span_table);
	TRY(block_index_load(&index, database, &span_table));
	uint64_t mask = mask_of(database->catalog, query->names);
	vec_each(entry, &index) {
		if (!(entry->key_mask & mask) || entry->start_time >= query->to ||
		    entry->end_time < query->from)
			continue;
		TRY(block_reader_load(&reader, entry->id, entry->row_count, &block));
		TRY(read_block(&block, query, handle, context));
	}
	return NULL;
}
