#include "views/diff/callers.h"

#include <math.h>

#include "views/diff/measure.h"

static bool is_outermost(const struct diff_side *source, uint32_t node)
{
	const struct stack_view *view = source->profile->view;
	for (uint32_t at = view->nodes.items[node].parent; at; at = view->nodes.items[at].parent) {
		if (source->node_rows[at] == source->node_rows[node])
			return false;
	}
	return true;
}

static void add_side(const struct diff *diff, enum side side, const uint32_t *sorted,
		     struct diff_calls *calls, struct idmap *index)
{
	const struct diff_side *source = &diff->sides[side];
	const struct stack_view *view = source->profile->view;
	SCOPED(free_at) double *totals = xcalloc(view->nodes.count, sizeof(*totals));
	vec_each(entry, &source->profile->entries)
		totals[entry->node] += entry->cost.weight * diff_scale_of(diff, side);
	for (uint32_t node = last_id(&view->nodes); node; node--) {
		uint32_t parent = view->nodes.items[node].parent;
		totals[parent] += totals[node];
		if (totals[node] == 0 || !is_outermost(source, node))
			continue;
		struct diff_call call = { .row = sorted[source->node_rows[node]],
					  .caller = parent ? sorted[source->node_rows[parent]]
							   : NO_CALLER };
		uint32_t id = idmap_number(index, call.row, call.caller);
		vec_reserve(calls, id);
		if (id > calls->count)
			vec_push(calls, call);
		calls->items[id - 1].costs[side] += totals[node];
	}
}

static int compare_calls(const void *left, const void *right)
{
	const struct diff_call *a = left, *b = right;
	int order = COMPARE(a->row, b->row);
	order = order ? order
		      : COMPARE(fabs(b->costs[AFTER] - b->costs[BEFORE]),
				fabs(a->costs[AFTER] - a->costs[BEFORE]));
	return order ? order : COMPARE(a->caller, b->caller);
}

struct diff_calls diff_find_calls(const struct diff *diff)
{
	struct diff_calls calls = { 0 };
	if (!diff->sides[BEFORE].node_rows)
		return calls;
	SCOPED(free_at) uint32_t *sorted = xcalloc(diff->rows.count, sizeof(*sorted));
	vec_each(row, &diff->rows)
		sorted[row->place] = row_id(&diff->rows, row);
	SCOPED(idmap_free) struct idmap index = { 0 };
	each_side(side)
		add_side(diff, side, sorted, &calls, &index);
	vec_sort(&calls, compare_calls);
	return calls;
}
