#include "symbols/go/lines.h"

#include "base/radix_sort.h"

#define MAX_INLINED_CALLS 256

struct step {
	uint64_t end;
	int32_t value;
};

struct steps {
	struct step *items;
	size_t count, capacity;
};

/* One function at a time, with its series decoded. */
struct reader {
	const struct go_table *table;
	struct arena *answers;
	struct go_function function;
	struct steps files, lines, calls;
	struct bytes inline_tree;
	bool is_damaged;
};

static void decode(const struct reader *reader, uint32_t offset, struct steps *out)
{
	out->count = 0;
	struct go_series series = go_series_of(reader->table, &reader->function, offset);
	while (go_series_next(&series))
		vec_push(out, (struct step){ .end = series.end, .value = series.value });
}

static bool enter_function(struct reader *reader, uint64_t address)
{
	struct go_function *function = &reader->function, found;
	if (address >= function->start && address < function->end)
		return true;
	if (!go_function_at(reader->table, address, &found))
		return false;
	*function = found;
	decode(reader, function->files, &reader->files);
	decode(reader, function->lines, &reader->lines);
	decode(reader, function->inlined_calls, &reader->calls);
	reader->inline_tree = function->inline_tree ? go_module_bytes(&reader->table->module,
								      function->inline_tree)
						    : (struct bytes){ 0 };
	reader->is_damaged = false;
	return true;
}

/* Past the last step, the value is -1 for good. */
static struct step step_at(const struct steps *steps, uint64_t address)
{
	size_t index = count_while(i, steps->count, steps->items[i].end <= address);
	return index < steps->count ? steps->items[index]
				    : (struct step){ .end = UINT64_MAX, .value = -1 };
}

/* Returns the callee's name, and moves `address` to an instruction that has the line of the call.
 */
static const char *read_call(const struct reader *reader, int32_t index, uint64_t *address)
{
	const struct go_module *module = &reader->table->module;
	struct cursor c = cursor_over(reader->inline_tree, module->file->big_endian);
	cursor_skip(&c, module->version >= GO_1_20 ? 16 * (uint64_t)index + 4
						   : 20 * (uint64_t)index + 12);
	const char *name = go_function_name(reader->table, cursor_u32(&c));
	*address = reader->function.start + cursor_u32(&c);
	/* Callers come first in the tree. */
	bool is_sound = !c.failed && *address < reader->function.end &&
			step_at(&reader->calls, *address).value < index;
	return is_sound ? name : NULL;
}

static void answer(struct reader *reader, struct source_query *query)
{
	struct source_frame frames[MAX_INLINED_CALLS];
	uint64_t address = query->address;
	for (size_t depth = 1; depth <= COUNT_OF(frames); depth++) {
		int32_t file = step_at(&reader->files, address).value;
		int32_t line = step_at(&reader->lines, address).value;
		int32_t call = step_at(&reader->calls, address).value;
		if (line < 0)
			return;
		frames[depth - 1] = (struct source_frame){
			.function = call < 0 ? reader->function.name
					     : read_call(reader, call, &address),
			.file = go_file_name(reader->table, &reader->function, file),
			.line = (uint32_t)line,
		};
		if (!frames[depth - 1].function)
			break;
		if (call < 0) {
			query->frames =
				arena_copy(reader->answers, frames, depth * sizeof(*frames));
			query->depth = depth;
			return;
		}
	}
	reader->table->module.file->omitted[OMITTED_GO_INLINING] += !reader->is_damaged;
	reader->is_damaged = true;
}

static uint64_t next_change(const struct reader *reader, uint64_t address)
{
	uint64_t file = step_at(&reader->files, address).end;
	uint64_t line = step_at(&reader->lines, address).end;
	uint64_t call = step_at(&reader->calls, address).end;
	return MIN(MIN(file, line), call);
}

static void answer_later(struct reader *reader, struct source_query *query)
{
	SCOPED(vec_free) VEC(struct source_query) later = { 0 };
	for (uint64_t at = query->address; (at = next_change(reader, at)) < query->end;) {
		vec_push(&later, (struct source_query){ .address = at });
		answer(reader, vec_last(&later));
	}
	query->later_count = later.count;
	if (later.count)
		query->later =
			arena_copy(reader->answers, later.items, later.count * sizeof(*query));
}

void go_lines_find(const struct go_table *table, struct source_query *queries, size_t count,
		   struct arena *answers)
{
	SCOPED(vec_free) VEC(struct keyed_item) by_address = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (!queries[i].depth)
			vec_push(&by_address, (struct keyed_item){ .key = queries[i].address,
								   .item = &queries[i] });
	}
	radix_sort(by_address.items, by_address.count);
	struct reader reader = { .table = table, .answers = answers };
	vec_each(next, &by_address) {
		struct source_query *query =
			&queries[(const struct source_query *)next->item - queries];
		if (!enter_function(&reader, query->address))
			continue;
		answer(&reader, query);
		answer_later(&reader, query);
	}
	vec_free(&reader.files);
	vec_free(&reader.lines);
	vec_free(&reader.calls);
}
