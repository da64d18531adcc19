#include "store/totals.h"

#include "store/table_writer.h"
#include "store/tables.h"

/* So many samples are summed at a time, so that their cache misses overlap. */
#define GROUP_SAMPLES 32
#define BLOCK_BYTES (64 << 10)

static uint32_t row_of(struct totals *totals, uint32_t event, uint32_t thread, uint32_t stack)
{
	uint32_t *id = densemap_at(&totals->index, stack, pack_ids(event, thread));
	if (!*id) {
		vec_push(&totals->rows,
			 (struct total){ .event = event, .thread = thread, .stack = stack });
		*id = (uint32_t)totals->rows.count;
	}
	return *id - 1;
}

void totals_add_total(struct totals *totals, const struct total *total)
{
	uint32_t row = row_of(totals, total->event, total->thread, total->stack);
	struct total *sum = &totals->rows.items[row];
	sum->samples += total->samples;
	sum->weight += total->weight;
	sum->weight_squares += total->weight_squares;
}

static void add_group(struct totals *totals, const struct sample_row *samples, size_t count)
{
	uint32_t rows[GROUP_SAMPLES];
	for (size_t i = 0; i < count; i++)
		densemap_prefetch(&totals->index, samples[i].stack,
				  pack_ids(samples[i].event, samples[i].thread));
	for (size_t i = 0; i < count; i++) {
		rows[i] = row_of(totals, samples[i].event, samples[i].thread, samples[i].stack);
		prefetch(&totals->rows.items[rows[i]].weight);
	}
	for (size_t i = 0; i < count; i++) {
		const struct sample_row *sample = &samples[i];
		struct total *total = &totals->rows.items[rows[i]];
		total->samples += sample->count;
		total->weight += sample->weight;
		if (sample->count != 0)
			total->weight_squares += sample->weight * sample->weight / sample->count;
	}
}

void totals_add(struct totals *totals, const struct sample_row *samples, size_t count)
{
	for (size_t done = 0; done < count; done += GROUP_SAMPLES)
		add_group(totals, samples + done, MIN(count - done, GROUP_SAMPLES));
}

/* The rows' indexes in order of stack, which is how queries visit memory. */
static uint32_t *order_by_stack(const struct totals *totals, size_t stack_count)
{
	SCOPED(free_at) uint32_t *starts = xcalloc(stack_count + 1, sizeof(*starts));
	uint32_t *order = xcalloc(totals->rows.count, sizeof(*order));
	vec_each(row, &totals->rows)
		starts[row->stack + 1]++;
	for (size_t stack = 1; stack < stack_count; stack++)
		starts[stack] += starts[stack - 1];
	vec_each(row, &totals->rows)
		order[starts[row->stack]++] = row_id(&totals->rows, row);
	return order;
}

struct total_block {
	struct buffer bytes;
	struct total_context context;
};

struct total_blocks {
	struct total_block *items; /* by event */
	size_t count, capacity;
};

static void total_blocks_free(struct total_blocks *blocks)
{
	vec_each(block, blocks)
		vec_free(&block->bytes);
	vec_free(blocks);
}

static struct error *close_block(struct table_writer *table, uint32_t event,
				 struct total_block *block)
{
	struct cell cells[] = {
		integer_cell(event),
		blob_cell(block->bytes.items, block->bytes.count),
	};
	block->bytes.count = 0;
	block->context = (struct total_context){ 0 };
	return cells[1].size ? table_writer_add(table, cells) : NULL;
}

struct error *totals_write_blocks(const struct totals *totals, const struct db_table *table,
				  size_t stack_count, size_t event_count, sqlite3 *sql)
{
	SCOPED(table_writer_free_at) struct table_writer *writer = NULL;
	TRY(table_writer_new(sql, table, &writer));
	SCOPED(free_at) uint32_t *order = order_by_stack(totals, stack_count);
	SCOPED(total_blocks_free) struct total_blocks blocks = { 0 };
	vec_extend_to(&blocks, event_count);
	for (size_t i = 0; i < totals->rows.count; i++) {
		const struct total *total = &totals->rows.items[order[i]];
		struct total_block *block = &blocks.items[total->event];
		total_pack(&block->bytes, &block->context, total);
		if (block->bytes.count >= BLOCK_BYTES)
			TRY(close_block(writer, total->event, block));
	}
	vec_each(block, &blocks)
		TRY(close_block(writer, row_id(&blocks, block), block));
	return table_writer_finish(writer);
}

static struct error *write_leaf_totals(struct totals *totals, const struct stored_stacks *stacks,
				       const struct catalog *catalog, sqlite3 *sql)
{
	SCOPED(densemap_free) struct densemap index = { 0 };
	vec_each(total, &totals->rows) {
		struct leaf_total key = { .run = catalog_process_of(catalog, total->thread)->run,
					  .event = total->event,
					  .location = stacks->items[total->stack].location };
		uint32_t *id = densemap_at(&index, key.location, pack_ids(key.run, key.event));
		if (!*id) {
			vec_push(&totals->leaves, key);
			*id = (uint32_t)totals->leaves.count;
		}
		totals->leaves.items[*id - 1].samples += total->samples;
		totals->leaves.items[*id - 1].weight += total->weight;
	}
	SCOPED(table_writer_free_at) struct table_writer *table = NULL;
	TRY(table_writer_new(sql, &leaf_total_table, &table));
	vec_each(sum, &totals->leaves) {
		struct cell cells[] = { integer_cell(sum->run), integer_cell(sum->event),
					integer_cell(sum->location), real_cell(sum->samples),
					real_cell(sum->weight) };
		TRY(table_writer_add(table, cells));
	}
	return table_writer_finish(table);
}

void totals_count_appearances(struct totals *totals, const struct stored_stacks *stacks,
			      const struct catalog *catalog)
{
	SCOPED(free_at) double *samples = xcalloc(stacks->count, sizeof(*samples));
	vec_each(total, &totals->rows) {
		if (!catalog->events.items[total->event].derived)
			samples[total->stack] += total->samples;
	}
	for (size_t id = stacks->count; id-- > 1;) {
		struct stored_stack stack = stacks->items[id];
		samples[stack.parent] += samples[id];
		vec_extend_to(&totals->appearances, (size_t)stack.location + 1);
		totals->appearances.items[stack.location] += samples[id];
	}
}

void totals_credit_appearances(const struct totals *totals, struct catalog *catalog)
{
	for (size_t id = 1; id < totals->appearances.count; id++)
		catalog->locations.items[id].appearances = totals->appearances.items[id];
}

struct error *totals_write(struct totals *totals, const struct stored_stacks *stacks,
			   const struct catalog *catalog, sqlite3 *sql)
{
	densemap_free(&totals->index);
	TRY(totals_write_blocks(totals, &total_table, stacks->count, catalog->events.count, sql));
	return write_leaf_totals(totals, stacks, catalog, sql);
}

void totals_free(struct totals *totals)
{
	densemap_free(&totals->index);
	vec_free(&totals->rows);
	vec_free(&totals->leaves);
	vec_free(&totals->appearances);
}
