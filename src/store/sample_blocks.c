#include "store/sample_blocks.h"

#include "base/parallel.h"
#include "store/tables.h"

static struct error *load_fields(struct sample_blocks *blocks, struct sample_load *load,
				 int64_t sample_block, const struct sample_row *row)
{
	struct field_progress *at = &blocks->progress[row->event];
	TRY(field_row_check(row->field_row));
	if (at->sample_block != sample_block) {
		at->sample_block = sample_block;
		at->entry_row = row->field_row;
	}
	/* Otherwise each sample could ask for blocks of its own. */
	if (row->field_row < at->first_row || row->field_row >= at->entry_row + BLOCK_ROWS)
		return sql_damaged(sample_table.name, "a row has an impossible field_row");
	if (at->first_row != field_row_block(0, row->field_row)) {
		at->first_row = field_row_block(0, row->field_row);
		at->row_count = BLOCK_ROWS;
		vec_each(field, &blocks->fields[row->event]) {
			vec_extend_to(&load->fields, load->field_count + 1);
			struct block *block = &load->fields.items[load->field_count++];
			TRY(block_reader_load(&blocks->field_reader,
					      field_row_block(*field, row->field_row), 0, block));
			at->row_count = MIN(at->row_count, (int64_t)block->row_count);
		}
	}
	return row->field_row < at->first_row + at->row_count
		       ? NULL
		       : sql_damaged(field_table.name, "some rows are missing");
}

static struct error *fill_load(void *context, size_t number)
{
	struct sample_blocks *blocks = context;
	/* A copy, since the original lies among what the other thread writes. */
	const struct sample_query copy = *blocks->query, *query = &copy;
	struct sample_load *load = &blocks->loads[number % LOADS_AHEAD];
	size_t first = number * BLOCKS_PER_LOAD;
	load->count = MIN(blocks->entries.count - first, BLOCKS_PER_LOAD);
	load->field_count = 0;
	for (size_t i = 0; i < load->count; i++) {
		const struct block_entry *entry = blocks->entries.items[first + i];
		struct block *block = &load->samples[i];
		TRY(block_reader_load(&blocks->sample_reader, entry->id, entry->row_count, block));
		block->row_count = entry->row_count;
		struct sample_range range = sample_query_range(query, block);
		for (const struct sample_row *row = range.first; query->fields && row < range.end;
		     row++) {
			if (row->field_row && blocks->fields[row->event].count &&
			    sample_query_wants(query, row))
				TRY(load_fields(blocks, load, block->id, row));
		}
	}
	return NULL;
}

static void choose_blocks(struct sample_blocks *blocks)
{
	const struct sample_query *query = blocks->query;
	const struct block_index *index = &blocks->database->sample_index;
	uint64_t events = 0;
	for (uint32_t event = 1; event < blocks->database->catalog->events.count; event++)
		events |= !query->events || query->events[event] ? block_key_bit(event) : 0;
	for (size_t i = block_index_find(index, query->run->first_sample);
	     i < index->count && index->items[i].id <= query->run->last_sample; i++) {
		const struct block_entry *entry = &index->items[i];
		if (entry->key_mask & events && entry->end_time >= query->first_time &&
		    entry->start_time <= query->last_time)
			vec_push(&blocks->entries, entry);
	}
}

struct error *sample_blocks_open(struct sample_blocks *blocks, const struct database *database,
				 const struct sample_query *query, const struct field_ids *fields)
{
	*blocks = (struct sample_blocks){ .database = database, .query = query, .fields = fields };
	if (query->run->last_sample > block_index_row_count(&database->sample_index))
		return sql_damaged(sample_table.name, "some rows are missing");
	block_reader_init(&blocks->sample_reader, database, &sample_table);
	block_reader_init(&blocks->field_reader, database, &field_table);
	blocks->progress =
		xcalloc_apart(database->catalog->events.count, sizeof(*blocks->progress));
	choose_blocks(blocks);
	bool is_threaded = query->reads_ahead && blocks->entries.count > BLOCKS_PER_LOAD;
	blocks->pipeline =
		pipeline_new(is_threaded ? MIN(parallel_usable_cores(), 2) : 1,
			     (struct pipeline_steps){ .finish = fill_load, .context = blocks });
	return NULL;
}

void sample_blocks_close(struct sample_blocks *blocks)
{
	pipeline_free(blocks->pipeline);
	for (struct sample_load *load = blocks->loads; load < blocks->loads + LOADS_AHEAD; load++) {
		for (size_t i = 0; i < BLOCKS_PER_LOAD; i++)
			block_free(&load->samples[i]);
		vec_each(block, &load->fields)
			block_free(block);
		vec_free(&load->fields);
	}
	block_reader_close(&blocks->sample_reader);
	block_reader_close(&blocks->field_reader);
	vec_free(&blocks->entries);
	free(blocks->progress);
}

struct error *sample_blocks_next(struct sample_blocks *blocks, struct sample_load **out)
{
	*out = NULL;
	for (; blocks->submitted < blocks->taken + LOADS_AHEAD &&
	       blocks->submitted * BLOCKS_PER_LOAD < blocks->entries.count;
	     blocks->submitted++)
		pipeline_submit(blocks->pipeline);
	if (blocks->taken == blocks->submitted)
		return NULL;
	TRY(pipeline_wait(blocks->pipeline, blocks->taken + 1));
	*out = &blocks->loads[blocks->taken++ % LOADS_AHEAD];
	return NULL;
}
