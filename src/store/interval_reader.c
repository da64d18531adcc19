#include "store/interval_reader.h"

#include "store/tables.h"

static int compare_blocks(const void *left, const void *right)
{
	const struct block_entry *a = left, *b = right;
	if (a->key != b->key)
		return COMPARE(a->key, b->key);
	return a->start_time != b->start_time ? COMPARE(a->start_time, b->start_time)
					      : COMPARE(a->id, b->id);
}

struct error *interval_reader_open(struct interval_reader *reader, const struct database *database)
{
	*reader = (struct interval_reader){ 0 };
	block_reader_init(&reader->blocks, database, &interval_table);
	TRY(block_index_load(&reader->index, database, &interval_table));
	vec_sort(&reader->index, compare_blocks);
	return NULL;
}

void interval_reader_close(struct interval_reader *reader)
{
	for (size_t i = 0; i < INTERVAL_CACHE_BLOCKS; i++)
		block_free(&reader->cache[i]);
	block_reader_close(&reader->blocks);
	vec_free(&reader->index);
}

struct interval_cursor interval_cursor_at(struct interval_reader *reader, uint32_t life,
					  int64_t from, int64_t to)
{
	const struct block_entry *blocks = reader->index.items;
	size_t first = count_while(i, reader->index.count,
				   blocks[i].key < life ||
					   (blocks[i].key == life && blocks[i].end_time < from));
	return (struct interval_cursor){
		.reader = reader, .life = life, .from = from, .to = to, .block = first
	};
}

size_t interval_cursor_bound(const struct interval_cursor *cursor)
{
	const struct block_index *index = &cursor->reader->index;
	size_t count = 0;
	for (size_t i = cursor->block; i < index->count && index->items[i].key == cursor->life &&
				       index->items[i].start_time < cursor->to;
	     i++)
		count += index->items[i].row_count;
	return count;
}

/* One with no length belongs to the range that holds its moment. */
static bool is_before(const struct thread_interval *interval, int64_t time)
{
	return interval->start < time && interval->end <= time;
}

/* A scan takes the memory of the block that it has just left, which is still in the CPU's cache. */
static struct error *load_block(struct interval_reader *reader, size_t index, bool follows_on)
{
	const struct block_entry *entry = &reader->index.items[index];
	struct block *block = &reader->cache[index % INTERVAL_CACHE_BLOCKS];
	if (follows_on && block->id != entry->id) {
		struct block *left = &reader->cache[(index - 1) % INTERVAL_CACHE_BLOCKS];
		struct block evicted = *block;
		*block = *left;
		*left = evicted;
	}
	return block_reader_load(&reader->blocks, entry->id, entry->row_count, block);
}

struct error *interval_cursor_next(struct interval_cursor *cursor, struct thread_interval *interval,
				   bool *has_interval)
{
	struct interval_reader *reader = cursor->reader;
	*has_interval = false;
	for (size_t first = cursor->block; cursor->block < reader->index.count;
	     cursor->block++, cursor->row = 0) {
		const struct block_entry *entry = &reader->index.items[cursor->block];
		if (entry->key != cursor->life || entry->start_time >= cursor->to)
			return NULL;
		struct block *block = &reader->cache[cursor->block % INTERVAL_CACHE_BLOCKS];
		if (!cursor->row || block->id != entry->id)
			TRY(load_block(reader, cursor->block, cursor->block > first));
		const struct thread_interval *rows =
			(const struct thread_interval *)block->rows.items;
		if (!cursor->row)
			cursor->row =
				count_while(i, block->row_count, is_before(&rows[i], cursor->from));
		if (cursor->row == block->row_count)
			continue;
		*interval = rows[cursor->row];
		if (interval->start < 0 || interval->end < interval->start)
			return sql_damaged(interval_table.name, "a row has impossible times");
		*has_interval = interval->start < cursor->to;
		cursor->row += *has_interval;
		return NULL;
	}
	return NULL;
}
