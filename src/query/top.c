#include "query/top.h"

#include "query/user_frames.h"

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

/* A row for each group of tasks, with no cost yet. The caller owns the result, which has the row of
 * each entry. */
static uint32_t *find_task_rows(const struct profile *profile, const struct grouping *grouping,
				struct top_rows *rows)
{
	uint32_t *keys = xcalloc(profile->entries.count, sizeof(*keys));
	SCOPED(idmap_free) struct idmap numbers = { 0 }, index = { 0 };
	for (size_t i = 0; i < profile->entries.count; i++) {
		struct group group = group_of_task(grouping, &profile->selection,
						   origin_of_entry(&profile->entries.items[i]));
		keys[i] = idmap_number(&index, group_number(&numbers, grouping, &group), 0) - 1;
		if (keys[i] == rows->count)
			vec_push(rows, (struct top_row){ .group = group });
	}
	return keys;
}

static struct top_rows rows_by_task(const struct profile *profile, const struct grouping *grouping)
{
	struct top_rows rows = { 0 };
	vec_reserve(&rows, 1);
	SCOPED(free_at) uint32_t *keys = find_task_rows(profile, grouping, &rows);
	for (size_t i = 0; i < profile->entries.count; i++) {
		cost_add(&rows.items[keys[i]].self, &profile->entries.items[i].cost);
		cost_add(&rows.items[keys[i]].total, &profile->entries.items[i].cost);
	}
	return rows;
}

/* For each node, the first frame that belongs in the same row. The caller owns the result. */
static uint32_t *find_node_keys(const struct profile *profile, const struct grouping *grouping)
{
	const struct catalog *catalog = profile->catalog;
	const struct stack_view *view = profile->view;
	SCOPED(free_at) uint32_t *frame_keys = xcalloc(catalog->frames.count, sizeof(*frame_keys));
	SCOPED(idmap_free) struct idmap numbers = { 0 };
	SCOPED(vec_free) VEC(uint32_t) firsts = { 0 };
	for (uint32_t id = 1; id < catalog->frames.count; id++) {
		struct group group =
			group_of_frame(grouping, &profile->selection, &catalog->frames.items[id]);
		uint32_t number = group_number(&numbers, grouping, &group);
		vec_extend_to(&firsts, (size_t)number + 1);
		if (!firsts.items[number])
			firsts.items[number] = id;
		frame_keys[id] = firsts.items[number];
	}
	uint32_t *keys = xcalloc(view->nodes.count, sizeof(*keys));
	for (size_t node = 1; node < view->nodes.count; node++)
		keys[node] = frame_keys[view->nodes.items[node].frame];
	return keys;
}

static struct top_rows rows_by_frame(const struct profile *profile, const struct grouping *grouping)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(free_at) uint32_t *node_keys = find_node_keys(profile, grouping);
	SCOPED(free_at) struct key_cost *costs =
		costs_by_key(profile, node_keys, catalog->frames.count);

	struct top_rows rows = { 0 };
	for (uint32_t key = 1; key < catalog->frames.count; key++) {
		const struct frame *frame = &catalog->frames.items[key];
		if (!costs[key].is_present)
			continue;
		vec_push(&rows,
			 (struct top_row){
				 .group = group_of_frame(grouping, &profile->selection, frame),
				 .self = costs[key].self,
				 .total = costs[key].total,
			 });
	}
	return rows;
}

static void add_pair_cost(void *context, uint32_t run, uint32_t pair, const struct key_cost *cost)
{
	struct top_rows *rows = context;
	(void)run;
	vec_extend_to(rows, (size_t)pair + 1);
	cost_add(&rows->items[pair].self, &cost->self);
	cost_add(&rows->items[pair].total, &cost->total);
}

static struct top_rows rows_by_both(const struct profile *profile, const struct grouping *grouping)
{
	const struct catalog *catalog = profile->catalog;
	struct top_rows rows = { 0 };
	SCOPED(vec_free) struct top_rows tasks = { 0 };
	SCOPED(idmap_free) struct idmap pairs = { 0 };
	SCOPED(free_at) uint32_t *entry_keys = find_task_rows(profile, grouping, &tasks);
	SCOPED(free_at) uint32_t *node_keys = find_node_keys(profile, grouping);
	costs_by_run(profile, &(struct run_cost_request){
				      .node_keys = node_keys,
				      .entry_keys = entry_keys,
				      .key_count = MAX(catalog->frames.count, tasks.count),
				      .pairs = &pairs,
				      .visit = add_pair_cost,
				      .context = &rows });
	for (size_t i = 0; i < pairs.capacity; i++) {
		const struct idmap_slot *pair = &pairs.slots[i];
		if (!pair->id)
			continue;
		struct group group = group_of_frame(grouping, &profile->selection,
						    &catalog->frames.items[pair->subkey]);
		rows.items[pair->id - 1].group =
			group_join(grouping, &group, &tasks.items[pair->key].group);
	}
	return rows;
}

struct top_rows top_rows(const struct profile *profile, const struct grouping *grouping)
{
	return !grouping->is_of_frames ? rows_by_task(profile, grouping)
	       : grouping->is_of_tasks ? rows_by_both(profile, grouping)
				       : rows_by_frame(profile, grouping);
}

static int compare_self(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;
	int order = COMPARE(b->self.weight, a->self.weight);
	order = order ? order : COMPARE(b->total.weight, a->total.weight);
	return order ? order : group_compare(&a->group, &b->group);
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
