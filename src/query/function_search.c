#include "query/function_search.h"

#include "base/choices.h"
#include "base/text.h"
#include "names/syntax.h"
#include "query/art_frames.h"

#define MAX_CANDIDATES 30

static enum name_fit fit_of(const struct stack_view *view, uint32_t key, const char *typed)
{
	struct function_row row = function_rows_get(view->functions, key);
	if (function_is_named(&view->catalog->functions.items[key]))
		return name_fit_of(typed, row.name, function_row_telling_file(row));
	/* Flame graphs call code without a name after its binary, in brackets. */
	const char *dso = catalog_dso_of(view->catalog, key)->name;
	SCOPED(free_at) char *bracketed = xasprintf(*dso == '[' ? "%s" : "[%s]", dso);
	if (text_equal(typed, UNKNOWN_NAME))
		return FIT_FULL;
	return text_equal(typed, bracketed) ? FIT_FORM : name_fit_of(typed, row.name, NULL);
}

static enum name_fit find_fits(const struct stack_view *view, const char *typed,
			       enum name_fit *fits)
{
	enum name_fit best = FIT_NONE;
	for (uint32_t id = 1; id < view->catalog->functions.count; id++) {
		uint32_t key = function_rows_get(view->functions, id).key;
		fits[id] = key == id ? fit_of(view, id, typed) : fits[key];
		best = MAX(best, fits[id]);
	}
	/* What is shown for one function may be a lesser form of another. */
	for (uint32_t id = 1; best == FIT_FORM && id < view->catalog->functions.count; id++) {
		if (fits[id] == FIT_FORM &&
		    text_equal(function_rows_short_name(view->functions, id), typed))
			fits[id] = FIT_FULL;
	}
	for (uint32_t id = 1; id < view->catalog->functions.count; id++)
		best = MAX(best, fits[id]);
	return best;
}

enum name_fit function_search_fits(const struct stack_view *view, const char *typed,
				   enum name_fit *fits)
{
	enum name_fit best = find_fits(view, typed, fits);
	/* Stacks give a frame as "name+0x1c". */
	const char *offset = strrchr(typed, '+');
	if (best || !offset || offset == typed || !text_starts_with(offset, "+0x"))
		return best;
	SCOPED(free_at) char *name = xstrndup(typed, (size_t)(offset - typed));
	return find_fits(view, name, fits);
}

struct error *function_search_unknown(const struct stack_view *view, const bool *eligible,
				      const char *what, const char *typed)
{
	SCOPED(choices_free) struct choices names = { 0 };
	struct suggestion suggestion = { .typed = typed };
	const char *nearest = NULL;
	for (uint32_t id = 1; id < view->catalog->functions.count; id++) {
		if (eligible ? !eligible[id] : !view->catalog->functions.items[id].name)
			continue;
		const char *name = function_rows_short_name(view->functions, id);
		const char *before = suggestion.best;
		choices_add(&names, name);
		suggestion_consider(&suggestion, name);
		suggestion_consider(&suggestion, name_ending(name, 2));
		suggestion_consider(&suggestion, name_ending(name, 1));
		nearest = suggestion.best != before ? name : nearest;
	}
	if (!nearest)
		return choices_error(&names, what, typed);
	return error_new("no %s '%s'; did you mean '%s'?", what, typed, nearest);
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(((const struct pooled_string *)left)->text,
		      ((const struct pooled_string *)right)->text);
}

static struct error *ambiguity_error(const char *typed, struct strpool *candidates)
{
	size_t count = candidates->strings.count;
	struct error *error = error_new("'%s' could be any of these %zu functions:", typed, count);
	vec_sort(&candidates->strings, compare_texts);
	for (size_t i = 0; i < MIN(count, MAX_CANDIDATES); i++)
		error_add_line(error, "%s", candidates->strings.items[i].text);
	if (count > MAX_CANDIDATES)
		error_add_line(error, "and %zu more", count - MAX_CANDIDATES);
	return error;
}

bool function_search_means_unnamed(const struct stack_view *view, uint32_t found, const char *typed)
{
	return *typed == '[' && !function_is_named(&view->catalog->functions.items[found]) &&
	       !strchr(typed, '+');
}

/* A part of the name of a function that counts is likelier meant than that of one that does not. */
static unsigned rank_of(enum name_fit fit, bool is_eligible)
{
	return fit ? 2 * fit + is_eligible : 0;
}

struct error *function_search(const struct stack_view *view, const bool *eligible,
			      const char *typed, bool *chosen, uint32_t *out)
{
	size_t count = view->catalog->functions.count;
	SCOPED(free_at) enum name_fit *fits = xcalloc(count, sizeof(*fits));
	if (!function_search_fits(view, typed, fits))
		return function_search_unknown(view, eligible, "function", typed);
	unsigned best = 0;
	for (uint32_t id = 1; id < count; id++)
		best = MAX(best, rank_of(fits[id], eligible[id]));
	SCOPED(strpool_free) struct strpool candidates = { 0 };
	for (uint32_t id = 1; id < count; id++) {
		chosen[id] = rank_of(fits[id], eligible[id]) == best &&
			     function_rows_get(view->functions, id).key == id;
		if (!chosen[id])
			continue;
		*out = id;
		strpool_intern(&candidates,
			       function_search_means_unnamed(view, id, typed)
				       ? UNKNOWN_NAME
				       : function_rows_short_name(view->functions, id));
	}
	return candidates.strings.count > 1 ? ambiguity_error(typed, &candidates) : NULL;
}

/* The function that holds most of the inlined copies; 0 if it has none, or also code of its own. */
static uint32_t main_holder(const struct stack_view *view, uint32_t key)
{
	const struct catalog *catalog = view->catalog;
	SCOPED(free_at) double *weights = xcalloc(catalog->functions.count, sizeof(*weights));
	uint32_t best = 0;
	each_row(location, &catalog->locations) {
		const struct frame *frames = &catalog->frames.items[location->first_frame];
		uint32_t holder =
			view->function_keys.items[frames[location->frame_count - 1].function];
		if (holder == key)
			return 0;
		for (uint32_t i = 0; i + 1 < location->frame_count; i++) {
			if (view->function_keys.items[frames[i].function] != key)
				continue;
			weights[holder] += location->samples;
			best = !best || weights[holder] > weights[best] ? holder : best;
		}
	}
	return best;
}

struct error *function_search_check_hidden(const struct stack_view *view, uint32_t key)
{
	const char *name = function_rows_shown(view->functions, key);
	uint32_t holder = view->options.inlines ? 0 : main_holder(view, key);
	if (holder)
		return error_new("%s is only inlined, mostly in %s; ask for that, or add --inline",
				 name, function_rows_shown(view->functions, holder));
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		if (node_function_key(view, node) == key)
			return NULL;
	}
	if (view->options.art_frames || !art_frames_may_hide(view->catalog, key))
		return NULL;
	return error_new("%s is hidden as an ART frame; --show-art-frames keeps it", name);
}
