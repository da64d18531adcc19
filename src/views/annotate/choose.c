/* Which function to annotate. */
#include "base/choices.h"
#include "base/text.h"
#include "query/function_search.h"
#include "query/remedy.h"
#include "views/annotate/annotate.h"

/* The hottest key with this name, or with any if that is NULL; 0 if none has samples. */
static uint32_t hottest(const struct catalog *catalog, const struct cost *costs, const char *name)
{
	uint32_t best = 0;
	for (uint32_t id = 1; id < catalog->functions.count; id++) {
		const char *own = function_name(&catalog->functions.items[id]);
		if (costs[id].samples == 0 || (name && !text_equal(own, name)))
			continue;
		int order = best ? COMPARE(costs[id].weight, costs[best].weight) : 1;
		if (!order)
			order = strcmp(function_name(&catalog->functions.items[best]), own);
		best = order > 0 ? id : best;
	}
	return best;
}

/* The function that holds most of the samples taken in inlined copies of `name`, or NULL. */
static const char *main_holder(const struct profile *profile, const char *name)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(free_at) struct cost *costs = xcalloc(catalog->functions.count, sizeof(*costs));
	vec_each(entry, &profile->entries) {
		uint32_t location = profile->view->nodes.items[entry->node].location;
		const struct location *leaf = &catalog->locations.items[location];
		if (leaf->frame_count < 2)
			continue;
		uint32_t innermost = catalog->frames.items[leaf->first_frame].function;
		if (catalog->functions.items[innermost].name == name)
			cost_add(&costs[catalog_holder(catalog, location)], &entry->cost);
	}
	uint32_t holder = hottest(catalog, costs, NULL);
	return holder ? function_name(&catalog->functions.items[holder]) : NULL;
}

static struct error *without_samples(const struct profile *profile, const char *name)
{
	const char *holder =
		profile->selection.filter.view.inlines ? NULL : main_holder(profile, name);
	if (holder)
		return error_new("%s is inlined, mostly in %s; annotate that, or add --inline",
				 name, holder);
	return error_new("%s has no samples of its own here; `%s` shows where its time goes", name,
			 remedy_query(profile->selection.database, "callers", name));
}

static struct error *find_name(const struct profile *profile, const struct cost *costs,
			       const char *typed, const char **out)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(free_at) bool *eligible = xcalloc(catalog->functions.count, sizeof(*eligible));
	/* A function that is meant but has no samples must not yield to one with a similar name. */
	memset(eligible, true, catalog->functions.count);
	struct error *error = function_search_name(catalog, eligible, typed, out);
	if (!error)
		return hottest(catalog, costs, *out) ? NULL : without_samples(profile, *out);
	error_free(error);
	for (size_t id = 0; id < catalog->functions.count; id++)
		eligible[id] = costs[id].samples != 0;
	return function_search_name(catalog, eligible, typed, out);
}

static void warn_of_namesakes(const struct catalog *catalog, const struct cost *costs,
			      uint32_t chosen, struct warnings *warnings)
{
	const char *name = function_name(&catalog->functions.items[chosen]);
	SCOPED(choices_free) struct choices others = { 0 };
	for (uint32_t id = 1; id < catalog->functions.count; id++) {
		if (id != chosen && costs[id].samples != 0 &&
		    text_equal(function_name(&catalog->functions.items[id]), name))
			choices_add(&others, catalog_dso_of(catalog, id)->name);
	}
	SCOPED(free_at) char *list = choices_list(&others);
	if (*list)
		warnings_add(warnings, "%s also has samples in %s; --dso chooses", name, list);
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
		const char *name;
		TRY(find_name(profile, costs, typed, &name));
		*out = hottest(catalog, costs, name);
		warn_of_namesakes(catalog, costs, *out, warnings);
	}
	warn_of_bodies(profile, *out, warnings);
	return NULL;
}
