#include "views/tree/branches.h"

static void add_part(struct branches *tree, uint32_t node, const struct cost *cost)
{
	vec_push(&tree->parts,
		 (struct branch_part){ .node = node,
				       .function = node_function_key(tree->profile->view, node),
				       .cost = *cost });
}

static void link_callees(struct branches *tree)
{
	const struct stack_view *view = tree->profile->view;
	size_t count = view->nodes.count;
	tree->own = xcalloc(count, sizeof(*tree->own));
	tree->below = xcalloc(count, sizeof(*tree->below));
	tree->first_callee = xcalloc(count, sizeof(*tree->first_callee));
	tree->next_callee = xcalloc(count, sizeof(*tree->next_callee));
	vec_each(entry, &tree->profile->entries) {
		cost_add(&tree->own[entry->node], &entry->cost);
		cost_add(&tree->below[entry->node], &entry->cost);
	}
	for (uint32_t node = last_id(&view->nodes); node; node--) {
		uint32_t parent = view->nodes.items[node].parent;
		if (tree->below[node].samples == 0 && tree->below[node].weight == 0)
			continue;
		cost_add(&tree->below[parent], &tree->below[node]);
		tree->next_callee[node] = tree->first_callee[parent];
		tree->first_callee[parent] = node;
	}
}

void branches_init(struct branches *tree, const struct profile *profile, bool is_reversed)
{
	*tree = (struct branches){ .profile = profile, .is_reversed = is_reversed };
	if (!is_reversed)
		link_callees(tree);
	vec_push(&tree->parts, (struct branch_part){ 0 });
	vec_push(&tree->all,
		 (struct branch){ .depth = UINT32_MAX, .total = profile->sum, .part_count = 1 });
	branches_grow(tree, 0);
}

void branches_free(struct branches *tree)
{
	vec_free(&tree->all);
	vec_free(&tree->parts);
	free(tree->own);
	free(tree->below);
	free(tree->first_callee);
	free(tree->next_callee);
}

/* Appends the parts of all the branch's children. */
static void add_next_parts(struct branches *tree, const struct branch *branch)
{
	const struct stack_view *view = tree->profile->view;
	if (tree->is_reversed && branch == tree->all.items) {
		vec_each(entry, &tree->profile->entries)
			add_part(tree, entry->node, &entry->cost);
		return;
	}
	for (size_t i = 0; i < branch->part_count; i++) {
		struct branch_part part = tree->parts.items[branch->first_part + i];
		if (tree->is_reversed) {
			if (view->nodes.items[part.node].parent)
				add_part(tree, view->nodes.items[part.node].parent, &part.cost);
			continue;
		}
		for (uint32_t node = tree->first_callee[part.node]; node;
		     node = tree->next_callee[node])
			add_part(tree, node, &tree->below[node]);
	}
}

static void count_part(const struct branches *tree, struct branch *branch,
		       const struct branch_part *part)
{
	branch->part_count++;
	cost_add(&branch->total, &part->cost);
	if (!tree->is_reversed)
		cost_add(&branch->self, &tree->own[part->node]);
	else if (!branch->depth)
		cost_add(&branch->self, &part->cost);
	branch->has_children |= tree->is_reversed
					? tree->profile->view->nodes.items[part->node].parent
					: tree->first_callee[part->node];
}

static int compare_branches(const void *left, const void *right, void *context)
{
	const struct branch *a = left, *b = right;
	if (a->total.weight != b->total.weight)
		return COMPARE(b->total.weight, a->total.weight);
	const struct selection *selection = context;
	struct group first = group_of_function(selection, a->function);
	struct group second = group_of_function(selection, b->function);
	return group_compare(&first, &second);
}

void branches_grow(struct branches *tree, uint32_t branch)
{
	struct branch parent = tree->all.items[branch];
	if (parent.is_grown)
		return;
	size_t first_part = tree->parts.count, first_child = tree->all.count;
	add_next_parts(tree, &tree->all.items[branch]);
	size_t count = tree->parts.count - first_part;
	SCOPED(free_at) struct branch_part *parts = xcalloc(count + 1, sizeof(*parts));
	memcpy(parts, tree->parts.items + first_part, count * sizeof(*parts));

	/* A counting sort gives each child its own run of the parts. */
	SCOPED(idmap_free) struct idmap children = { 0 };
	for (size_t i = 0; i < count; i++) {
		size_t child = first_child + idmap_number(&children, parts[i].function, 0) - 1;
		if (child == tree->all.count)
			vec_push(&tree->all, (struct branch){ .parent = branch,
							      .function = parts[i].function,
							      .depth = parent.depth + 1 });
		count_part(tree, &tree->all.items[child], &parts[i]);
	}
	struct branch *all = tree->all.items + first_child;
	for (size_t i = 0; i < children.count; i++)
		all[i].first_part = first_part += all[i].part_count;
	for (size_t i = count; i--;)
		tree->parts
			.items[--all[idmap_get(&children, parts[i].function, 0) - 1].first_part] =
			parts[i];

	struct selection selection = tree->profile->selection;
	qsort_r(all, children.count, sizeof(*all), compare_branches, &selection);
	struct branch *grown = &tree->all.items[branch];
	grown->first_child = (uint32_t)first_child;
	grown->child_count = (uint32_t)children.count;
	grown->is_grown = true;
}
