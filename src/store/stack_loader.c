#include "store/stack_loader.h"

#include "base/bounds.h"
#include "store/block_reader.h"
#include "store/database.h"
#include "store/tables.h"

void stack_cache_free(struct stack_cache *cache)
{
	vec_free(&cache->exact);
	vec_free(&cache->coarse);
	free(cache);
}

static struct error *load_index(struct block_index *index, const struct database *database,
				const struct db_table *table)
{
	TRY(block_index_load(index, database, table));
	return block_index_row_count(index) < UINT32_MAX
		       ? NULL
		       : sql_damaged("stack", "it has more rows than the limit");
}

static struct error *load_blocks(struct stored_stacks *stacks, const struct database *database,
				 const struct db_table *table)
{
	SCOPED(vec_free) struct block_index index = { 0 };
	SCOPED(block_free) struct block block = { 0 };
	SCOPED(block_reader_close) struct block_reader reader;
	block_reader_init(&reader, database, table);
	TRY(load_index(&index, database, table));
	vec_reserve(stacks, 1 + (size_t)block_index_row_count(&index));
	vec_extend_to(stacks, 1);
	vec_each(entry, &index) {
		TRY(block_reader_load(&reader, entry->id, entry->row_count, &block));
		memcpy(stacks->items + stacks->count, block.rows.items,
		       entry->row_count * sizeof(*stacks->items));
		stacks->count += entry->row_count;
	}
	return NULL;
}

static struct error *add_format1_row(void *context, const struct cell *row)
{
	struct stored_stacks *stacks = context;
	if (row[0].integer != (int64_t)stacks->count)
		return sql_damaged("stack", "its ids have a gap");
	uint64_t parent = (uint64_t)cell_integer_or(row[1], -1);
	uint64_t location = (uint64_t)cell_integer_or(row[2], -1);
	vec_push(stacks, (struct stored_stack){ .parent = (uint32_t)MIN(parent, UINT32_MAX),
						.location = (uint32_t)MIN(location, UINT32_MAX) });
	return NULL;
}

static struct error *check_stacks(const struct stored_stacks *stacks, size_t location_count)
{
	SCOPED(free_at) uint32_t *depths = xcalloc(stacks->count, sizeof(*depths));
	for (size_t id = 1; id < stacks->count; id++) {
		const struct stored_stack *stack = &stacks->items[id];
		if (stack->parent >= id)
			return sql_damaged("stack", "a stack does not come after its parent");
		if (!stack->location || stack->location >= location_count)
			return sql_damaged("stack", "a stack has a location that does not exist");
		depths[id] = depths[stack->parent] + 1;
		if (depths[id] > MAX_STACK_DEPTH)
			return sql_damaged("stack", "a stack is deeper than the limit");
	}
	return NULL;
}

static struct error *fill(struct stored_stacks *stacks, const struct database *database,
			  const struct db_table *table)
{
	/* A file has one of the two. */
	TRY(load_blocks(stacks, database, table));
	if (!stacks->are_coarse)
		TRY(table_read_list(database, &format1_stack_table, add_format1_row, stacks));
	return check_stacks(stacks, database->catalog->locations.count);
}

static struct error *load_once(struct stored_stacks *stacks, const struct database *database,
			       const struct db_table *table)
{
	struct error *error = stacks->count ? NULL : fill(stacks, database, table);
	if (error)
		vec_free(stacks);
	return error;
}

struct error *stacks_load(const struct database *database, const struct stored_stacks **out)
{
	*out = &database->stacks->exact;
	return load_once(&database->stacks->exact, database, &stack_table);
}

struct error *stacks_load_coarse(const struct database *database, const struct stored_stacks **out)
{
	struct stored_stacks *coarse = &database->stacks->coarse;
	coarse->are_coarse = true;
	TRY(load_once(coarse, database, &coarse_stack_table));
	*out = coarse;
	return coarse->count > 1 ? NULL : stacks_load(database, out);
}

struct error *stacks_count(const struct database *database)
{
	SCOPED(vec_free) struct block_index index = { 0 };
	TRY(load_index(&index, database, &stack_table));
	database->stacks->last_id = (uint32_t)block_index_row_count(&index);
	if (index.count)
		return NULL;
	/* Format 1 has no index to tell. */
	const struct stored_stacks *stacks;
	TRY(stacks_load(database, &stacks));
	database->stacks->last_id = last_id(stacks);
	return NULL;
}
