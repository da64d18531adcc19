#include "views/callers/callers.h"

#include "base/text.h"
#include "query/function_search.h"

enum relation { ANY_FUNCTION, THE_FUNCTION, ITS_CALLER, ITS_CALLEE };

/* What the sums of one question share. */
struct family {
	struct tree_costs tree;
	uint32_t *functions; /* the key of each node's */
	uint32_t *keys;
};

static void family_free(struct family *family)
{
	tree_costs_free(&family->tree);
	free(family->functions);
	free(family->keys);
}

static struct family family_of(const struct profile *profile)
{
	size_t count = profile->view->nodes.count;
	struct family family = { .tree = tree_costs_of(profile),
				 .functions = xcalloc(count, sizeof(uint32_t)),
				 .keys = xcalloc(count, sizeof(uint32_t)) };
	for (uint32_t node = 0; node < count; node++)
		family.functions[node] = node_function_key(profile->view, node);
	return family;
}

static uint32_t key_of(uint32_t own, uint32_t caller, const bool *is_chosen, enum relation relation)
{
	switch (relation) {
	case THE_FUNCTION:
		return is_chosen[own];
	case ITS_CALLER:
		return is_chosen[own] ? caller : 0;
	case ITS_CALLEE:
		return is_chosen[caller] ? own : 0;
	default:
		return own;
	}
}

static struct key_cost *related_costs(const struct family *family, const bool *is_chosen,
				      enum relation relation)
{
	const struct stack_view *view = family->tree.profile->view;
	for (uint32_t node = 1; node < view->nodes.count; node++)
		family->keys[node] = key_of(family->functions[node],
					    family->functions[view->nodes.items[node].parent],
					    is_chosen, relation);
	return tree_costs_by_key(&family->tree, family->keys, view->catalog->functions.count);
}

static struct top_rows related_rows(const struct family *family, const bool *is_chosen,
				    enum relation relation)
{
	const struct profile *profile = family->tree.profile;
	const struct catalog *catalog = profile->catalog;
	SCOPED(free_at) struct key_cost *costs = related_costs(family, is_chosen, relation);
	struct top_rows rows = { 0 };
	for (uint32_t key = 1; key < catalog->functions.count; key++) {
		if (costs[key].is_present)
			vec_push(&rows, (struct top_row){ .group = group_of_function(
								  &profile->selection, key),
							  .self = costs[key].self,
							  .total = costs[key].total });
	}
	top_sort(&rows, true);
	return rows;
}

static char *list_binaries(const struct catalog *catalog, const bool *is_chosen)
{
	struct buffer list = { 0 };
	for (uint32_t key = 1; key < catalog->functions.count; key++) {
		if (is_chosen[key])
			buffer_join(&list, ", ", catalog_dso_of(catalog, key)->name);
	}
	return buffer_take(&list);
}

struct error *callers_find(const struct profile *profile, const char *typed, struct callers *out)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(family_free) struct family family = family_of(profile);
	SCOPED(free_at) bool *chosen = xcalloc(catalog->functions.count, sizeof(*chosen));
	SCOPED(free_at) struct key_cost *all = related_costs(&family, chosen, ANY_FUNCTION);
	SCOPED(free_at) bool *is_present = xcalloc(catalog->functions.count, sizeof(*is_present));
	uint32_t found;
	*out = (struct callers){ 0 };
	for (size_t key = 1; key < catalog->functions.count; key++)
		is_present[key] = all[key].is_present;
	TRY(function_search(profile->view, is_present, typed, chosen, &found));
	if (!is_present[found]) {
		TRY(function_search_check_hidden(profile->view, found));
		return error_new(
			"%s is in none of the stacks that the event and the filters choose",
			function_rows_shown(profile->view->functions, found));
	}
	SCOPED(free_at) struct key_cost *own = related_costs(&family, chosen, THE_FUNCTION);
	out->binaries = list_binaries(catalog, chosen);
	out->function = (struct top_row){ .group = group_of_function(&profile->selection, found),
					  .self = own[1].self,
					  .total = own[1].total };
	out->function.group.dso = out->binaries;
	if (function_search_means_unnamed(profile->view, found, typed))
		out->function.group.function = out->function.group.shown = UNKNOWN_NAME;
	out->callers = related_rows(&family, chosen, ITS_CALLER);
	out->callees = related_rows(&family, chosen, ITS_CALLEE);
	return NULL;
}

void callers_free(struct callers *callers)
{
	free(callers->binaries);
	vec_free(&callers->callers);
	vec_free(&callers->callees);
}
