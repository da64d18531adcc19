#include "store/stack_loader.h"

#include "base/bounds.h"
#include "base/vec.h"

#define PART_STACKS 32768

struct error *stacks_begin_loading(struct stored_stacks *stacks, sqlite3 *sql, size_t *part_count)
{
	size_t rows;
	TRY(sql_expected_rows(sql, "stack", &rows));
	vec_reserve(stacks, rows + 1);
	stacks->items[0] = (struct stored_stack){ 0 };
	stacks->count = rows + 1;
	*part_count = (rows + PART_STACKS - 1) / PART_STACKS;
	return NULL;
}

struct part {
	struct stored_stack *stacks;
	size_t next, end;
};

static struct error *load_row(void *context, sqlite3_value **columns)
{
	struct part *part = context;
	int64_t parent = sqlite3_value_int64(columns[0]);
	if (part->next == part->end)
		return sql_damaged("stack", "its ids are out of order");
	if (parent < 0 || parent >= (int64_t)part->next)
		return sql_damaged("stack", "a stack does not come after its parent");
	part->stacks[part->next++] =
		(struct stored_stack){ (uint32_t)parent, sql_id(columns[1], UINT32_MAX) };
	return NULL;
}

struct error *stacks_load_part(struct stored_stacks *stacks, sqlite3 *sql, size_t number)
{
	size_t first = 1 + number * PART_STACKS;
	struct part part = { stacks->items, first, MIN(first + PART_STACKS, stacks->count) };
	SCOPED(free_at) char *source =
		xasprintf("stack WHERE rowid >= %zu AND rowid < %zu", first, part.end);
	TRY(sql_scan(sql, "parent, location", source, load_row, &part));
	return part.next == part.end ? NULL : sql_damaged("stack", "its ids have a gap");
}

static struct error *check_depths(const struct stored_stacks *stacks)
{
	SCOPED(free_at) uint32_t *depths = xcalloc(stacks->count, sizeof(*depths));
	for (size_t id = 1; id < stacks->count; id++) {
		depths[id] = depths[stacks->items[id].parent] + 1;
		if (depths[id] > MAX_STACK_DEPTH)
			return sql_damaged("stack", "a stack is deeper than the limit");
	}
	return NULL;
}

struct error *stacks_check(const struct stored_stacks *stacks, size_t location_count)
{
	for (size_t id = 1; id < stacks->count; id++) {
		if (!stacks->items[id].location || stacks->items[id].location >= location_count)
			return sql_damaged("stack", "a stack has a location that does not exist");
	}
	return stacks->count > MAX_STACK_DEPTH ? check_depths(stacks) : NULL;
}
