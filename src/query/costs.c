#include "query/costs.h"

#include "base/parallel.h"

/* Below this, a second thread costs more than it saves. */
#define NODES_FOR_TWO_THREADS 65536

struct summing {
	const struct profile *profile;
	uint32_t run;
	const uint32_t *node_keys;
	size_t key_count;
	struct key_cost *costs;

	/* By node. */
	struct cost *subtree_costs;
	bool *is_present;
	bool *is_outermost; /* no caller has its key */
};

static void sum_subtrees(const struct summing *summing)
{
	const struct profile *profile = summing->profile;
	struct cost *subtrees = summing->subtree_costs;
	vec_each(entry, &profile->entries) {
		if (summing->run &&
		    catalog_process_of(profile->catalog, entry->thread)->run != summing->run)
			continue;
		cost_add(&summing->costs[summing->node_keys[entry->node]].self, &entry->cost);
		cost_add(&subtrees[entry->node], &entry->cost);
		summing->is_present[entry->node] = true;
	}
	for (size_t node = profile->view->nodes.count - 1; node; node--) {
		uint32_t parent = profile->view->nodes.items[node].parent;
		if (!summing->is_present[node])
			continue;
		cost_add(&subtrees[parent], &subtrees[node]);
		summing->is_present[parent] = true;
	}
}

struct visit {
	uint32_t node, key;
	uint32_t end; /* the position after its subtree */
};

/* Parents come before their children, so one pass can count the descendants, and another hand out
 * the positions. The caller owns the result. */
static struct visit *depth_first_order(const struct stack_view *view, const uint32_t *node_keys)
{
	const struct stack_node *nodes = view->nodes.items;
	struct visit *order = xcalloc(view->nodes.count, sizeof(*order));
	/* A node's descendants; once it is placed, the position of its next child. */
	SCOPED(free_at) uint32_t *counts = xcalloc(view->nodes.count, sizeof(*counts));
	for (size_t node = view->nodes.count - 1; node; node--)
		counts[nodes[node].parent] += 1 + counts[node];
	counts[0] = 1;
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		uint32_t position = counts[nodes[node].parent], end = position + 1 + counts[node];
		order[position] = (struct visit){ node, node_keys[node], end };
		counts[nodes[node].parent] = end;
		counts[node] = position + 1;
	}
	return order;
}

static void find_outermost(const struct summing *summing)
{
	const struct stack_view *view = summing->profile->view;
	SCOPED(free_at) struct visit *order = depth_first_order(view, summing->node_keys);
	SCOPED(free_at) uint32_t *ends = xcalloc(summing->key_count, sizeof(*ends));
	for (uint32_t position = 1; position < view->nodes.count; position++) {
		struct visit visit = order[position];
		summing->is_outermost[visit.node] = position >= ends[visit.key];
		ends[visit.key] = MAX(ends[visit.key], visit.end);
	}
}

static void take_pass(void *summing, unsigned worker, size_t pass)
{
	(void)worker;
	if (pass)
		find_outermost(summing);
	else
		sum_subtrees(summing);
}

/* A key's outermost nodes account for their whole subtrees, so recursion counts once. */
struct key_cost *costs_by_key(const struct profile *profile, uint32_t run,
			      const uint32_t *node_keys, size_t key_count)
{
	size_t count = profile->view->nodes.count;
	struct key_cost *costs = xcalloc(key_count, sizeof(*costs));
	SCOPED(free_at) struct cost *subtree_costs = xcalloc(count, sizeof(*subtree_costs));
	SCOPED(free_at) bool *is_present = xcalloc(count, sizeof(bool));
	SCOPED(free_at) bool *is_outermost = xcalloc(count, sizeof(bool));
	struct summing summing = { profile, run,           node_keys,  key_count,
				   costs,   subtree_costs, is_present, is_outermost };
	run_in_parallel(count < NODES_FOR_TWO_THREADS ? 1 : usable_cores(), 2, take_pass, &summing);
	for (size_t node = 1; node < count; node++) {
		if (!is_present[node] || !is_outermost[node])
			continue;
		cost_add(&costs[node_keys[node]].total, &subtree_costs[node]);
		costs[node_keys[node]].is_present = true;
	}
	return costs;
}
