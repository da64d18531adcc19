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

static struct top_rows rows_by_task(const struct profile *profile, const struct grouping *grouping)
{
	struct top_rows rows = { 0 };
	SCOPED(idmap_free) struct idmap numbers = { 0 }, index = { 0 };
	vec_reserve(&rows, profile->catalog->threads.count);
	vec_each(entry, &profile->entries) {
		struct group group =
			group_of_task(grouping, profile->catalog, entry->thread, entry->cpu);
		uint32_t id = idmap_number(&index, group_number(&numbers, grouping, &group), 0);
		if (id > rows.count)
			vec_push(&rows, (struct top_row){ .group = group });
		cost_add(&rows.items[id - 1].self, &entry->cost);
		cost_add(&rows.items[id - 1].total, &entry->cost);
	}
	return rows;
}

/* For each frame, the first that belongs in the same row. The caller owns the result. */
static uint32_t *find_frame_keys(const struct stack_view *view, const struct grouping *grouping)
{
	const struct catalog *catalog = view->catalog;
	uint32_t *keys = xcalloc(catalog->frames.count, sizeof(*keys));
	SCOPED(idmap_free) struct idmap numbers = { 0 };
	SCOPED(vec_free) VEC(uint32_t) firsts = { 0 };
	for (uint32_t id = 1; id < catalog->frames.count; id++) {
		struct group group = group_of_frame(grouping, view, &catalog->frames.items[id]);
		uint32_t number = group_number(&numbers, grouping, &group);
		vec_extend_to(&firsts, (size_t)number + 1);
		if (!firsts.items[number])
			firsts.items[number] = id;
		keys[id] = firsts.items[number];
	}
	return keys;
}

static struct top_rows rows_by_frame(const struct profile *profile, const struct grouping *grouping)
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
					.group = group_of_frame(grouping, view, frame),
					.self = costs[key].self,
					.total = costs[key].total,
				});
	}
	return rows;
}

struct top_rows top_rows(const struct profile *profile, const struct grouping *grouping)
{
	return grouping_is_of_frames(grouping) ? rows_by_frame(profile, grouping)
					       : rows_by_task(profile, grouping);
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
