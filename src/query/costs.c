#include "query/costs.h"

#include "base/parallel.h"

/* Below this, a second thread costs more than it saves. */
#define NODES_FOR_TWO_THREADS 65536

struct summing {
	const struct profile *profile;
	const uint32_t *node_keys;
	struct key_cost *costs;

	/* By node. */
	struct cost *subtree_costs;
	bool *is_present;
	bool *is_outermost; /* no caller has its key */
};

static struct error *sum_subtrees(void *context)
{
	const struct tree_costs *summing = context;
	const struct profile *profile = summing->profile;
	struct cost *subtrees = summing->subtrees;
	vec_each(entry, &profile->entries) {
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
	return NULL;
}

struct node_visit {
	uint32_t node;
	uint32_t end; /* the position after its subtree */
};

/* Parents come before their children, so one pass can count the descendants, and another hand out
 * the positions. The caller owns the result. */
static struct node_visit *depth_first_order(const struct stack_view *view)
{
	const struct stack_node *nodes = view->nodes.items;
	struct node_visit *order = xcalloc(view->nodes.count, sizeof(*order));
	/* A node's descendants; once it is placed, the position of its next child. */
	SCOPED(free_at) uint32_t *counts = xcalloc(view->nodes.count, sizeof(*counts));
	for (size_t node = view->nodes.count - 1; node; node--)
		counts[nodes[node].parent] += 1 + counts[node];
	counts[0] = 1;
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		uint32_t position = counts[nodes[node].parent], end = position + 1 + counts[node];
		order[position] = (struct node_visit){ .node = node, .end = end };
		counts[nodes[node].parent] = end;
		counts[node] = position + 1;
	}
	return order;
}

static void find_outermost(const struct stack_view *view, const struct node_visit *order,
			   const uint32_t *node_keys, size_t key_count, bool *is_outermost)
{
	SCOPED(free_at) uint32_t *ends = xcalloc(key_count, sizeof(*ends));
	for (uint32_t position = 1; position < view->nodes.count; position++) {
		struct node_visit visit = order[position];
		uint32_t *end = &ends[node_keys[visit.node]];
		is_outermost[visit.node] = position >= *end;
		*end = MAX(*end, visit.end);
	}
}

static struct error *order_nodes(void *context)
{
	struct tree_costs *tree = context;
	tree->order = depth_first_order(tree->profile->view);
	return NULL;
}

static void run_both(const struct profile *profile, struct parallel_task first,
		     struct parallel_task second)
{
	bool is_small = profile->view->nodes.count < NODES_FOR_TWO_THREADS;
	error_free(parallel_run_both(is_small ? 1 : parallel_usable_cores(), first, second));
}

struct tree_costs tree_costs_of(const struct profile *profile)
{
	size_t count = profile->view->nodes.count;
	struct tree_costs tree = { .profile = profile,
				   .subtrees = xcalloc(count, sizeof(struct cost)),
				   .is_present = xcalloc(count, sizeof(bool)) };
	run_both(profile, (struct parallel_task){ .run = sum_subtrees, .context = &tree },
		 (struct parallel_task){ .run = order_nodes, .context = &tree });
	return tree;
}

void tree_costs_free(struct tree_costs *tree)
{
	free(tree->subtrees);
	free(tree->is_present);
	free(tree->order);
}

struct keyed_tree {
	const struct tree_costs *tree;
	const uint32_t *node_keys;
	size_t key_count;
	struct key_cost *costs;
	bool *is_outermost;
};

static struct error *sum_selves(void *context)
{
	const struct keyed_tree *keyed = context;
	vec_each(entry, &keyed->tree->profile->entries)
		cost_add(&keyed->costs[keyed->node_keys[entry->node]].self, &entry->cost);
	return NULL;
}

static struct error *mark_outermost(void *context)
{
	const struct keyed_tree *keyed = context;
	find_outermost(keyed->tree->profile->view, keyed->tree->order, keyed->node_keys,
		       keyed->key_count, keyed->is_outermost);
	return NULL;
}

/* A key's outermost nodes account for their whole subtrees, so recursion counts once. */
struct key_cost *tree_costs_by_key(const struct tree_costs *tree, const uint32_t *node_keys,
				   size_t key_count)
{
	size_t count = tree->profile->view->nodes.count;
	struct key_cost *costs = xcalloc(key_count, sizeof(*costs));
	SCOPED(free_at) bool *is_outermost = xcalloc(count, sizeof(bool));
	struct keyed_tree keyed = { .tree = tree,
				    .node_keys = node_keys,
				    .key_count = key_count,
				    .costs = costs,
				    .is_outermost = is_outermost };
	run_both(tree->profile, (struct parallel_task){ .run = sum_selves, .context = &keyed },
		 (struct parallel_task){ .run = mark_outermost, .context = &keyed });
	for (size_t node = 1; node < count; node++) {
		if (!tree->is_present[node] || !is_outermost[node])
			continue;
		cost_add(&costs[node_keys[node]].total, &tree->subtrees[node]);
		costs[node_keys[node]].is_present = true;
	}
	return costs;
}

struct key_cost *costs_by_key(const struct profile *profile, const uint32_t *node_keys,
			      size_t key_count)
{
	SCOPED(tree_costs_free) struct tree_costs tree = tree_costs_of(profile);
	return tree_costs_by_key(&tree, node_keys, key_count);
}

/* The sums of one run. Its lists say what to clear for the next. */
struct run_summing {
	struct summing sums;
	VEC(uint32_t) keys, path;
	VEC(uint32_t) nodes; /* each after its parent */
};

static struct key_cost *cost_in_run(struct run_summing *run, uint32_t key)
{
	struct key_cost *cost = &run->sums.costs[key];
	if (!cost->is_present)
		vec_push(&run->keys, key);
	cost->is_present = true;
	return cost;
}

static void add_stack(struct run_summing *run, const struct profile_entry *entry)
{
	const struct summing *sums = &run->sums;
	const struct stack_node *nodes = sums->profile->view->nodes.items;
	cost_add(&cost_in_run(run, sums->node_keys[entry->node])->self, &entry->cost);
	cost_add(&sums->subtree_costs[entry->node], &entry->cost);
	for (uint32_t node = entry->node; node && !sums->is_present[node];
	     node = nodes[node].parent) {
		sums->is_present[node] = true;
		vec_push(&run->path, node);
	}
	while (run->path.count)
		vec_push(&run->nodes, run->path.items[--run->path.count]);
}

static void finish_run(struct run_summing *run, uint32_t id, uint32_t entry_key,
		       const struct run_cost_request *request)
{
	const struct summing *sums = &run->sums;
	while (run->nodes.count) {
		uint32_t node = run->nodes.items[--run->nodes.count];
		struct cost *subtree = &sums->subtree_costs[node];
		cost_add(&sums->subtree_costs[sums->profile->view->nodes.items[node].parent],
			 subtree);
		if (sums->is_outermost[node])
			cost_add(&cost_in_run(run, sums->node_keys[node])->total, subtree);
		*subtree = (struct cost){ 0 };
		sums->is_present[node] = false;
	}
	vec_each(key, &run->keys) {
		bool is_pair = request->node_keys && request->entry_keys;
		request->visit(request->context, id,
			       is_pair ? idmap_number(request->pairs, entry_key, *key) - 1 : *key,
			       &sums->costs[*key]);
		sums->costs[*key] = (struct key_cost){ 0 };
	}
	run->keys.count = 0;
}

/* Lists of entries, which are counted from 1. */
struct entry_lists {
	uint32_t *next;
	uint32_t *first_of_key; /* all 0 between runs */
};

/* Takes a run's entries apart by their keys, and sums the stacks of each. */
static void sum_pairs(struct run_summing *run, uint32_t id, uint32_t first,
		      struct entry_lists lists, const struct run_cost_request *request)
{
	SCOPED(vec_free) VEC(uint32_t) keys = { 0 };
	for (uint32_t i = first, after; i; i = after) {
		uint32_t *head = &lists.first_of_key[request->entry_keys[i - 1]];
		if (!*head)
			vec_push(&keys, request->entry_keys[i - 1]);
		after = lists.next[i];
		lists.next[i] = *head;
		*head = i;
	}
	vec_each(key, &keys) {
		for (uint32_t i = lists.first_of_key[*key]; i; i = lists.next[i])
			add_stack(run, &run->sums.profile->entries.items[i - 1]);
		lists.first_of_key[*key] = 0;
		finish_run(run, id, *key, request);
	}
}

void costs_by_run(const struct profile *profile, const struct run_cost_request *request)
{
	const struct catalog *catalog = profile->catalog;
	size_t count = request->node_keys ? profile->view->nodes.count : 0;
	SCOPED(free_at) struct key_cost *costs = xcalloc(request->key_count, sizeof(*costs));
	SCOPED(free_at) struct cost *subtree_costs = xcalloc(count, sizeof(*subtree_costs));
	SCOPED(free_at) bool *is_present = xcalloc(count, sizeof(bool));
	SCOPED(free_at) bool *is_outermost = xcalloc(count, sizeof(bool));
	if (request->node_keys) {
		SCOPED(free_at) struct node_visit *order = depth_first_order(profile->view);
		find_outermost(profile->view, order, request->node_keys, request->key_count,
			       is_outermost);
	}
	struct run_summing run = { .sums = { .profile = profile,
					     .node_keys = request->node_keys,
					     .costs = costs,
					     .subtree_costs = subtree_costs,
					     .is_present = is_present,
					     .is_outermost = is_outermost } };

	/* A list of entries for each run, counted from 1. */
	SCOPED(free_at) uint32_t *first = xcalloc(catalog->runs.count, sizeof(*first));
	SCOPED(free_at) uint32_t *next = xcalloc(profile->entries.count + 1, sizeof(*next));
	for (uint32_t i = (uint32_t)profile->entries.count; i; i--) {
		uint32_t id =
			catalog_process_of(catalog, profile->entries.items[i - 1].thread)->run;
		next[i] = first[id];
		first[id] = i;
	}
	SCOPED(free_at) uint32_t *first_of_key = xcalloc(request->key_count, sizeof(*first_of_key));
	for (uint32_t id = 1; id < catalog->runs.count; id++) {
		if (request->node_keys && request->entry_keys) {
			sum_pairs(
				&run, id, first[id],
				(struct entry_lists){ .next = next, .first_of_key = first_of_key },
				request);
			continue;
		}
		for (uint32_t i = first[id]; i; i = next[i]) {
			const struct profile_entry *entry = &profile->entries.items[i - 1];
			if (request->node_keys) {
				add_stack(&run, entry);
				continue;
			}
			struct key_cost *cost = cost_in_run(&run, request->entry_keys[i - 1]);
			cost_add(&cost->self, &entry->cost);
			cost->total = cost->self;
		}
		finish_run(&run, id, 0, request);
	}
	vec_free(&run.keys);
	vec_free(&run.path);
	vec_free(&run.nodes);
}
