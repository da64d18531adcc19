#include "cli/browse/branch_search.h"

#include "base/text.h"

/* Nobody steps through more. */
#define MOST_MATCHES 1000

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct cost *below = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	return below[a].weight != below[b].weight ? COMPARE(below[b].weight, below[a].weight)
						  : COMPARE(a, b);
}

static void find_nodes(struct branch_search *search, const struct scope *scope,
		       struct branches *tree)
{
	const struct stack_view *view = tree->profile->view;
	SCOPED(free_at) bool *matches = xcalloc(view->function_keys.count, sizeof(bool));
	SCOPED(free_at) bool *is_covered = xcalloc(view->nodes.count, sizeof(bool));
	for (uint32_t id = 1; id < view->function_keys.count; id++)
		matches[id] = view->function_keys.items[id] == id &&
			      view_function_matches(scope, id, search->text);
	search->nodes.count = search->at = 0;
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		is_covered[node] = is_covered[view->nodes.items[node].parent];
		if (is_covered[node] || tree->below[node].samples == 0 ||
		    !matches[node_function_key(view, node)])
			continue;
		is_covered[node] = true;
		vec_push(&search->nodes, node);
	}
	if (search->nodes.count)
		qsort_r(search->nodes.items, search->nodes.count, sizeof(uint32_t), compare_nodes,
			tree->below);
	search->nodes.count = MIN(search->nodes.count, MOST_MATCHES);
}

static uint32_t branch_of_node(struct branches *tree, uint32_t node)
{
	const struct stack_view *view = tree->profile->view;
	SCOPED(vec_free) VEC(uint32_t) path = { 0 };
	for (; node; node = view->nodes.items[node].parent)
		vec_push(&path, node_function_key(view, node));
	uint32_t branch = 0;
	while (path.count--) {
		branches_grow(tree, branch);
		branch = tree->all.items[branch].first_child;
		while (tree->all.items[branch].function != path.items[path.count])
			branch++;
	}
	return branch;
}

uint32_t branch_search_next(struct branch_search *search, const struct scope *scope,
			    struct branches *tree, const char *text, int step)
{
	if (!search->text || !text_equal(search->text, text)) {
		free(search->text);
		search->text = xstrdup(text);
		find_nodes(search, scope, tree);
		step = 0;
	}
	size_t count = search->nodes.count;
	if (!count)
		return 0;
	/* Several nodes, which differ in their addresses, may be one branch. */
	uint32_t from = branch_of_node(tree, search->nodes.items[search->at]), branch = from;
	for (size_t tries = 0; step && branch == from && tries < count; tries++) {
		search->at = (search->at + (step < 0 ? count - 1 : 1)) % count;
		branch = branch_of_node(tree, search->nodes.items[search->at]);
	}
	return branch;
}

void branch_search_free(struct branch_search *search)
{
	free(search->text);
	vec_free(&search->nodes);
}
