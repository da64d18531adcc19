#include "query/filter_names.h"

#include <fnmatch.h>
#include <regex.h>

#include "base/choices.h"
#include "base/text.h"
#include "query/function_search.h"

#define PATTERN_CHARACTERS "[(){|*+?^$\\"

bool filter_name_matches(const char *name, const char *typed)
{
	return text_equal(name, typed) || fnmatch(typed, name, 0) == 0;
}

/* "ath9k_hw" for "[ath9k_hw]" and "ath9k-hw.ko.xz"; NULL if it is spelt as no module is. The caller
 * owns it. */
static char *module_name(const char *name, bool may_be_bare)
{
	const char *suffix =
		text_ends_with(name, ".ko") ? strrchr(name, '.') : strstr(name, ".ko.");
	char *bare = NULL;
	if (name[0] == '[' && text_ends_with(name, "]"))
		bare = xstrndup(name + 1, strlen(name) - 2);
	else if (suffix || may_be_bare)
		bare = xstrndup(name, suffix ? (size_t)(suffix - name) : strlen(name));
	for (char *dash = bare; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return bare;
}

bool filter_binary_matches(const char *name, const char *typed)
{
	if (typed[0] == '[' ? text_equal(name, typed) : filter_name_matches(name, typed))
		return true;
	SCOPED(free_at) char *module = module_name(name, false);
	SCOPED(free_at) char *wanted = module_name(typed, true);
	return module && filter_name_matches(module, wanted);
}

static bool mark_named(const struct catalog *catalog, const struct chooser *chooser,
		       const char *wanted, bool *marks)
{
	bool found = false;
	for (uint32_t row = 1; row < chooser->count; row++) {
		char space[NAME_SPACE];
		const char *name = chooser->name_of(catalog, row, space);
		if (name && (chooser->is_meant ? chooser->is_meant(name, wanted)
					       : text_equal(name, wanted)))
			found = marks[row] = true;
	}
	return found;
}

static struct error *no_such_name(const struct catalog *catalog, const struct chooser *chooser,
				  const char *wanted)
{
	SCOPED(choices_free) struct choices choices = { 0 };
	for (uint32_t row = 1; row < chooser->count; row++)
		choices_add(&choices, chooser->name_of(catalog, row, (char[NAME_SPACE]){ 0 }));
	return choices_error(&choices, chooser->what, wanted);
}

struct error *filter_keep_named(const struct catalog *catalog, const struct chooser *chooser,
				struct name_list list, bool *kept)
{
	SCOPED(free_at) bool *marks = xcalloc(chooser->count, sizeof(*marks));
	for (size_t i = 0; i < list.count; i++) {
		if (mark_named(catalog, chooser, list.items[i], marks))
			continue; /* the comma, if any, was part of the name */
		SCOPED(free_at) char *copy = xstrdup(list.items[i]);
		for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
			if (mark_named(catalog, chooser, name, marks))
				continue;
			if (!chooser->unmatched)
				return no_such_name(catalog, chooser, name);
			SCOPED(free_at) char *text = xasprintf("%s '%s'", chooser->what, name);
			strpool_intern(chooser->unmatched, text);
		}
	}
	for (size_t row = 0; row < chooser->count; row++)
		kept[row] &= marks[row];
	return NULL;
}

/* A name that is pasted from a table has brackets and stars that were not meant as a pattern's. */
static bool match_pasted_name(const char *const *names, size_t count, const char *name,
			      bool *matches)
{
	if (!strpbrk(name, PATTERN_CHARACTERS))
		return false;
	bool is_name = text_equal(name, UNKNOWN_NAME) || text_equal(name, TRUNCATED_NAME);
	for (size_t id = 1; id < count; id++) {
		if (text_equal(names[id], name))
			is_name = matches[id] = true;
	}
	return is_name;
}

struct error *filter_match_names(const char *const *names, size_t count, const char *pattern,
				 bool *matches)
{
	if (match_pasted_name(names, count, pattern, matches))
		return NULL;
	regex_t regex;
	int status = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);
	if (status == REG_ESPACE)
		out_of_memory();
	if (status) {
		char problem[128];
		regerror(status, &regex, problem, sizeof(problem));
		return error_usage("'%s' is not a regular expression: %s", pattern, problem);
	}
	for (size_t id = 1; id < count; id++)
		matches[id] = regexec(&regex, names[id], 0, NULL, 0) == 0;
	regfree(&regex);
	return NULL;
}

/* A pattern also finds what its full name hides behind hashes and lists: "shop::cart::total". */
static struct error *match_either_form(const struct stack_view *view, const char *pattern,
				       bool *matches)
{
	const struct catalog *catalog = view->catalog;
	size_t count = catalog->functions.count;
	SCOPED(free_at) const char **names = xcalloc(2 * count, sizeof(*names));
	SCOPED(free_at) bool *found = xcalloc(2 * count, sizeof(*found));
	for (uint32_t id = 0; id < count; id++) {
		names[id] = function_name(&catalog->functions.items[id]);
		names[count + id] = function_rows_short_name(view->functions, id);
	}
	TRY(filter_match_names(names, 2 * count, pattern, found));
	for (size_t id = 1; id < count; id++)
		matches[id] |= found[id] || found[count + id];
	return NULL;
}

struct error *filter_match_functions(const struct stack_view *view, const char *pattern,
				     bool may_match_nothing, bool *matches)
{
	size_t count = view->catalog->functions.count;
	SCOPED(free_at) enum name_fit *fits = xcalloc(count, sizeof(*fits));
	enum name_fit best = function_search_fits(view, pattern, fits);
	for (size_t id = 1; best >= FIT_ENDING && id < count; id++)
		matches[id] = fits[id] == best;
	if (best < FIT_ENDING || !strpbrk(pattern, PATTERN_CHARACTERS))
		TRY(match_either_form(view, pattern, matches));
	return may_match_nothing || memchr(matches, true, count)
		       ? NULL
		       : function_search_unknown(view, NULL, "function matches", pattern);
}
