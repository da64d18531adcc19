/* Which function to annotate. */
#include "base/choices.h"
#include "query/function_search.h"
#include "query/remedy.h"
#include "views/annotate/annotate.h"

/* The hottest key of the chosen, or of all if that is NULL; 0 if none has samples. */
static uint32_t hottest(const struct catalog *catalog, const struct cost *costs, const bool *chosen)
{
	uint32_t best = 0;
	for (uint32_t id = 1; id < catalog->functions.count; id++) {
		if (costs[id].samples == 0 || (chosen && !chosen[id]))
			continue;
		int order = best ? COMPARE(costs[id].weight, costs[best].weight) : 1;
		if (!order)
			order = strcmp(function_name(&catalog->functions.items[best]),
				       function_name(&catalog->functions.items[id]));
		best = order > 0 ? id : best;
	}
	return best;
}

/* By key, what each function costs with its callees. The caller owns the result. */
static struct cost *find_totals(const struct profile *profile)
{
	const struct stack_view *view = profile->view;
	SCOPED(free_at) struct cost *below = xcalloc(view->nodes.count, sizeof(*below));
	struct cost *totals = xcalloc(profile->catalog->functions.count, sizeof(*totals));
	vec_each(entry, &profile->entries)
		cost_add(&below[entry->node], &entry->cost);
	/* Recursion counts twice, which matters little for a choice. */
	for (uint32_t node = last_id(&view->nodes); node; node--) {
		cost_add(&below[view->nodes.items[node].parent], &below[node]);
		cost_add(&totals[node_function_key(view, node)], &below[node]);
	}
	return totals;
}

static struct error *find_named(const struct profile *profile, const struct cost *costs,
				const char *typed, bool *chosen)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(free_at) bool *has_samples = xcalloc(catalog->functions.count, sizeof(*has_samples));
	for (size_t id = 0; id < catalog->functions.count; id++)
		has_samples[id] = costs[id].samples != 0;
	uint32_t found;
	TRY(function_search(profile->view, has_samples, typed, chosen, &found));
	if (has_samples[found])
		return NULL;
	TRY(function_search_check_hidden(profile->view, found));
	const char *name = function_rows_shown(profile->view->functions, found);
	return error_new("%s is in none of the stacks that the event and the filters choose", name);
}

static void warn_of_namesakes(const struct profile *profile, const bool *chosen, uint32_t hottest,
			      struct warnings *warnings)
{
	SCOPED(choices_free) struct choices others = { 0 };
	const char *own = catalog_dso_of(profile->catalog, hottest)->name;
	size_t neighbours = 0;
	for (uint32_t id = 1; id < profile->catalog->functions.count; id++) {
		const char *dso = catalog_dso_of(profile->catalog, id)->name;
		if (id != hottest && chosen[id] && dso != own)
			choices_add(&others, dso);
		neighbours += id != hottest && chosen[id] && dso == own;
	}
	if (neighbours)
		warnings_add(warnings,
			     "this is the hottest of %zu functions without a name in %s; "
			     "`pdb top` lists the others",
			     neighbours + 1, own);
	SCOPED(free_at) char *list = choices_list(&others);
	if (*list)
		warnings_add(warnings, "%s also has samples in %s; --dso chooses",
			     function_rows_shown(profile->view->functions, hottest), list);
}

static void warn_of_bodies(const struct profile *profile, uint32_t chosen,
			   struct warnings *warnings)
{
	SCOPED(idmap_free) struct idmap bodies = { 0 };
	vec_each(entry, &profile->entries) {
		const struct function *function = node_function(profile->view, entry->node);
		if (node_function_key(profile->view, entry->node) == chosen && function->size)
			*idmap_at(&bodies, function->address, function->dso) = 1;
	}
	if (bodies.count > 1)
		warnings_add(
			warnings,
			"%zu different pieces of code have this name, and are listed in turn%s",
			bodies.count,
			selection_run_count(&profile->selection) > 1
				? "; if the runs are of different builds, --run chooses one"
				: "");
}

struct error *annotate_choose(const struct profile *profile, const char *typed,
			      struct warnings *warnings, uint32_t *out)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(free_at) struct cost *costs = xcalloc(catalog->functions.count, sizeof(*costs));
	vec_each(entry, &profile->entries)
		cost_add(&costs[node_function_key(profile->view, entry->node)], &entry->cost);
	*out = hottest(catalog, costs, NULL);
	if (!*out)
		return error_new("there are no samples to annotate; `%s` may say why",
				 remedy_info(profile->selection.database));
	if (typed) {
		SCOPED(free_at) bool *chosen = xcalloc(catalog->functions.count, sizeof(*chosen));
		SCOPED(free_at) struct cost *totals = find_totals(profile);
		TRY(find_named(profile, totals, typed, chosen));
		*out = hottest(catalog, costs, chosen);
		*out = *out ? *out : hottest(catalog, totals, chosen);
		warn_of_namesakes(profile, chosen, *out, warnings);
	}
	warn_of_bodies(profile, *out, warnings);
	return NULL;
}
