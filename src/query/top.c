#include "query/top.h"

#include "query/user_frames.h"

const char *const grouping_names[] = { "function", "dso",  "thread", "process",
				       "cpu",      "file", "line",   NULL };

void top_prepare_request(struct profile_request *request, enum grouping grouping)
{
	request->by_cpu = grouping == BY_CPU;
	/* An address belongs to the line of its innermost inlined function. */
	request->filter.view.inlines |= grouping == BY_FILE || grouping == BY_LINE;
}

void top_count_in_user_frames(struct profile *profile)
{
	SCOPED(user_frame_finder_free) struct user_frame_finder finder = { .view = profile->view };
	vec_each(entry, &profile->entries) {
		struct user_frame frame = user_frame_of_stack(&finder, entry->node);
		entry->node = frame.own ? frame.own : frame.call ? frame.call : entry->node;
	}
}

char *top_task_label(const char *name, int32_t id)
{
	if (name)
		return xstrdup(name);
	return id == NO_ID ? xstrdup(UNKNOWN_NAME) : xasprintf(":%d", id);
}

static struct top_row row_of_task(const struct catalog *catalog, const struct profile_entry *entry,
				  enum grouping grouping)
{
	const struct thread *thread = &catalog->threads.items[entry->thread];
	const struct process *process = catalog_process_of(catalog, entry->thread);
	if (grouping == BY_CPU)
		return (struct top_row){ .cpu = entry->cpu };
	if (grouping == BY_PROCESS)
		return (struct top_row){ .comm = process->name, .pid = process->pid };
	return (struct top_row){ .comm = thread->name, .pid = process->pid, .tid = thread->tid };
}

static struct top_rows rows_by_task(const struct profile *profile, enum grouping grouping)
{
	struct top_rows rows = { 0 };
	SCOPED(idmap_free) struct idmap index = { 0 };
	vec_reserve(&rows, profile->catalog->threads.count);
	vec_each(entry, &profile->entries) {
		struct top_row row = row_of_task(profile->catalog, entry, grouping);
		int32_t number = grouping == BY_CPU       ? row.cpu
				 : grouping == BY_PROCESS ? row.pid
							  : row.tid;
		uint32_t *id = idmap_at(&index, (uintptr_t)row.comm, (uint32_t)number);
		if (!*id) {
			vec_push(&rows, row);
			*id = (uint32_t)rows.count;
		}
		cost_add(&rows.items[*id - 1].self, &entry->cost);
		cost_add(&rows.items[*id - 1].total, &entry->cost);
	}
	return rows;
}

/* For each frame, the first that belongs in the same row. The caller owns the result. */
static uint32_t *find_frame_keys(const struct stack_view *view, enum grouping grouping)
{
	const struct catalog *catalog = view->catalog;
	uint32_t *keys = xcalloc(catalog->frames.count, sizeof(*keys));
	SCOPED(idmap_free) struct idmap index = { 0 }, names = { 0 };
	for (uint32_t id = 1; id < catalog->frames.count; id++) {
		const struct frame *frame = &catalog->frames.items[id];
		/* A row names a function or a binary, so a line or file that several share, as the
		 * instances of a template do, has a row for each. */
		uint32_t owner = view->function_keys.items[frame->function], place = 0;
		if (grouping == BY_DSO || grouping == BY_FILE)
			owner = idmap_number(
				&names, (uintptr_t)catalog_dso_of(catalog, frame->function)->name,
				0);
		if (grouping == BY_FILE || grouping == BY_LINE)
			place = idmap_number(&names, (uintptr_t)frame->file, 0);
		uint32_t line = grouping == BY_LINE && frame->file ? frame->line : 0;
		uint32_t *key = idmap_at(&index, pack_ids(place, line), owner);
		if (!*key)
			*key = id;
		keys[id] = *key;
	}
	return keys;
}

static struct top_rows rows_by_frame(const struct profile *profile, enum grouping grouping)
{
	const struct catalog *catalog = profile->catalog;
	const struct stack_view *view = profile->view;
	SCOPED(free_at) uint32_t *frame_keys = find_frame_keys(view, grouping);
	SCOPED(free_at) uint32_t *node_keys = xcalloc(view->nodes.count, sizeof(*node_keys));
	for (size_t node = 1; node < view->nodes.count; node++)
		node_keys[node] = frame_keys[view->nodes.items[node].frame];
	SCOPED(free_at) struct key_cost *costs =
		costs_by_key(profile, node_keys, catalog->frames.count);

	struct top_rows rows = { 0 };
	for (uint32_t key = 1; key < catalog->frames.count; key++) {
		const struct frame *frame = &catalog->frames.items[key];
		if (!costs[key].is_present)
			continue;
		vec_push(&rows, (struct top_row){
					.function = function_name(
						&catalog->functions.items[frame->function]),
					.dso = catalog_dso_of(catalog, frame->function)->name,
					.file = frame->file,
					.line = frame->line,
					.self = costs[key].self,
					.total = costs[key].total,
				});
	}
	return rows;
}

struct top_rows top_rows(const struct profile *profile, enum grouping grouping)
{
	bool by_task = grouping == BY_THREAD || grouping == BY_PROCESS || grouping == BY_CPU;
	return by_task ? rows_by_task(profile, grouping) : rows_by_frame(profile, grouping);
}

static int compare_names(const struct top_row *a, const struct top_row *b)
{
	const char *left[] = { a->function, a->dso, a->file, a->comm };
	const char *right[] = { b->function, b->dso, b->file, b->comm };
	for (size_t i = 0; i < COUNT_OF(left); i++) {
		int order = strcmp(left[i] ? left[i] : "", right[i] ? right[i] : "");
		if (order)
			return order;
	}
	int64_t numbers[][2] = {
		{ a->line, b->line }, { a->pid, b->pid }, { a->tid, b->tid }, { a->cpu, b->cpu }
	};
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		if (numbers[i][0] != numbers[i][1])
			return COMPARE(numbers[i][0], numbers[i][1]);
	}
	return 0;
}

static int compare_self(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;
	int order = COMPARE(b->self.weight, a->self.weight);
	order = order ? order : COMPARE(b->total.weight, a->total.weight);
	return order ? order : compare_names(a, b);
}

static int compare_total(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;
	int order = COMPARE(b->total.weight, a->total.weight);
	return order ? order : compare_self(a, b);
}

void top_sort(struct top_rows *rows, bool by_total)
{
	vec_sort(rows, by_total ? compare_total : compare_self);
}
