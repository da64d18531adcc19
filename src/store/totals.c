#include "store/totals.h"

#include "store/table_writer.h"

/* So many samples are summed at a time, so that their cache misses overlap. */
#define GROUP_SAMPLES 32
#define BLOCK_BYTES (64 << 10)

/* The open totals' indexes in order of stack, which is how queries visit memory. */
static uint32_t *order_by_stack(const struct totals *totals)
{
	size_t stack_count = totals->index.firsts.count;
	SCOPED(free_at) uint32_t *starts = xcalloc(stack_count + 1, sizeof(*starts));
	uint32_t *order = xcalloc(totals->open.count, sizeof(*order));
	vec_each(row, &totals->open)
		starts[row->stack + 1]++;
	for (size_t stack = 1; stack < stack_count; stack++)
		starts[stack] += starts[stack - 1];
	vec_each(row, &totals->open)
		order[starts[row->stack]++] = (uint32_t)(row - totals->open.items);
	return order;
}

struct last_block {
	size_t number; /* from 1 */
	struct total_context context;
};

static void pack(struct totals *totals)
{
	SCOPED(free_at) uint32_t *order = order_by_stack(totals);
	SCOPED(vec_free) VEC(struct last_block) lasts = { 0 }; /* by event */
	densemap_free(&totals->index);
	for (size_t i = 0; i < totals->open.count; i++) {
		const struct total *total = &totals->open.items[order[i]];
		vec_extend_to(&lasts, (size_t)total->event + 1);
		struct last_block *last = &lasts.items[total->event];
		if (!last->number ||
		    totals->blocks.items[last->number - 1].bytes.count >= BLOCK_BYTES) {
			vec_push(&totals->blocks, (struct packed_totals){ .event = total->event });
			*last = (struct last_block){ .number = totals->blocks.count };
		}
		total_pack(&totals->blocks.items[last->number - 1].bytes, &last->context, total);
	}
	vec_free(&totals->open);
}

/* Packing walks all the stacks, so it waits for a like number of totals. */
static void pack_if_full(struct totals *totals)
{
	if (totals->open.count >= MAX(MOST_OPEN_TOTALS, totals->index.firsts.count))
		pack(totals);
}

static uint32_t row_of(struct totals *totals, uint32_t event, uint32_t thread, uint32_t stack)
{
	uint32_t *id = densemap_at(&totals->index, stack, pack_ids(event, thread));
	if (!*id) {
		vec_push(&totals->open,
			 (struct total){ .event = event, .thread = thread, .stack = stack });
		*id = (uint32_t)totals->open.count;
	}
	return *id - 1;
}

void totals_add_total(struct totals *totals, const struct total *total)
{
	pack_if_full(totals);
	uint32_t row = row_of(totals, total->event, total->thread, total->stack);
	struct total *sum = &totals->open.items[row];
	sum->samples += total->samples;
	sum->weight += total->weight;
	sum->weight_squares += total->weight_squares;
}

static void add_group(struct totals *totals, const struct sample_row *samples, size_t count)
{
	uint32_t rows[GROUP_SAMPLES];
	pack_if_full(totals);
	for (size_t i = 0; i < count; i++)
		densemap_prefetch(&totals->index, samples[i].stack,
				  pack_ids(samples[i].event, samples[i].thread));
	for (size_t i = 0; i < count; i++) {
		rows[i] = row_of(totals, samples[i].event, samples[i].thread, samples[i].stack);
		prefetch(&totals->open.items[rows[i]].weight);
	}
	for (size_t i = 0; i < count; i++) {
		const struct sample_row *sample = &samples[i];
		struct total *total = &totals->open.items[rows[i]];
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

struct error *totals_write(struct totals *totals, const struct db_table *table, sqlite3 *sql)
{
	SCOPED(table_writer_free_at) struct table_writer *writer = NULL;
	TRY(table_writer_new(sql, table, &writer));
	pack(totals);
	vec_each(block, &totals->blocks) {
		struct cell cells[] = { integer_cell(block->event),
					blob_cell(block->bytes.items, block->bytes.count) };
		TRY(table_writer_add(writer, cells));
	}
	return table_writer_finish(writer);
}

void totals_each(const struct totals *totals,
		 void (*visit)(void *context, const struct total *total), void *context)
{
	vec_each(block, &totals->blocks) {
		struct total_context previous = { 0 };
		for (struct cursor c = cursor_over(buffer_bytes(&block->bytes), false);
		     cursor_left(&c);) {
			struct total total = total_unpack(&c, &previous);
			total.event = block->event;
			visit(context, &total);
		}
	}
}

void totals_free(struct totals *totals)
{
	densemap_free(&totals->index);
	vec_free(&totals->open);
	vec_each(block, &totals->blocks)
		vec_free(&block->bytes);
	vec_free(&totals->blocks);
}
