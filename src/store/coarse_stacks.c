#include "store/coarse_stacks.h"

#include "store/table_writer.h"
#include "store/tables.h"

/* Equal for locations that a query by function cannot tell apart. */
static uint32_t number_location(struct idmap *numbers, const struct catalog *catalog,
				const struct location *location)
{
	uint32_t number = idmap_number(numbers, pack_ids(location->dso, location->chain), 0);
	number = idmap_number(numbers, location->is_return << 1 | !location->offset, number);
	for (uint32_t i = 0; i < location->frame_count; i++) {
		const struct frame *frame = &catalog->frames.items[location->first_frame + i];
		number = idmap_number(numbers, pack_ids(frame->function, frame->inlined), number);
		number = idmap_number(numbers, (uintptr_t)frame->file, number);
	}
	return number;
}

/* For each location, the first that is like it. The caller owns the result. */
static uint32_t *choose_locations(const struct catalog *catalog)
{
	uint32_t *chosen = xcalloc(catalog->locations.count, sizeof(*chosen));
	SCOPED(idmap_free) struct idmap numbers = { 0 }, firsts = { 0 };
	each_row(location, &catalog->locations) {
		uint32_t id = row_id(&catalog->locations, location);
		uint32_t *first =
			idmap_at(&firsts, number_location(&numbers, catalog, location), 0);
		if (!*first)
			*first = id;
		chosen[id] = *first;
	}
	return chosen;
}

bool coarse_stacks_build(struct coarse_stacks *coarse, const struct stored_stacks *exact,
			 const struct catalog *catalog)
{
	SCOPED(free_at) uint32_t *chosen = choose_locations(catalog);
	SCOPED(densemap_free) struct densemap children = { 0 };
	struct stored_stacks *stacks = &coarse->stacks;
	size_t most = exact->count - exact->count / 4;
	coarse->ids = xcalloc(exact->count, sizeof(*coarse->ids));
	vec_extend_to(stacks, 1);
	for (size_t id = 1; id < exact->count && stacks->count < most; id++) {
		struct stored_stack stack = { .parent = coarse->ids[exact->items[id].parent],
					      .location = chosen[exact->items[id].location] };
		uint32_t *known = densemap_at(&children, stack.parent, stack.location);
		if (!*known) {
			*known = (uint32_t)stacks->count;
			vec_push(stacks, stack);
		}
		coarse->ids[id] = *known;
	}
	if (stacks->count >= most)
		stacks->count = 1;
	return stacks->count > 1;
}

void coarse_stacks_add_total(void *context, const struct total *total)
{
	struct coarse_stacks *coarse = context;
	struct total moved = *total;
	moved.stack = coarse->ids[total->stack];
	totals_add_total(&coarse->totals, &moved);
}

static struct error *empty_table(sqlite3 *sql, const struct db_table *table)
{
	SCOPED(table_writer_free_at) struct table_writer *writer = NULL;
	TRY(table_writer_new(sql, table, &writer));
	return table_writer_finish(writer);
}

struct error *coarse_stacks_write(struct coarse_stacks *coarse, struct block_queue *queue,
				  sqlite3 *sql)
{
	SCOPED(block_writer_free) struct block_writer writer = { .queue = queue,
								 .table = &coarse_stack_table };
	TRY(empty_table(sql, &coarse_stack_table));
	TRY(totals_write(&coarse->totals, &coarse_total_table, sql));
	each_row(stack, &coarse->stacks)
		TRY(block_writer_add(&writer, stack, sizeof(*stack)));
	TRY(block_writer_end_block(&writer));
	return block_queue_drain(queue);
}

void coarse_stacks_free(struct coarse_stacks *coarse)
{
	vec_free(&coarse->stacks);
	free(coarse->ids);
	totals_free(&coarse->totals);
}
