#include "query/filter_names.h"

#include <fnmatch.h>
#include <regex.h>

#include "base/choices.h"
#include "base/text.h"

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

static struct error *no_such_function(const struct catalog *catalog, const char *pattern)
{
	SCOPED(choices_free) struct choices names = { 0 };
	each_row(function, &catalog->functions)
		choices_add(&names, function->name);
	return choices_error(&names, "function matches", pattern);
}

/* A name that is pasted from a table has brackets and stars that were not meant as a pattern's. */
static bool match_pasted_name(const char *const *names, size_t count, const char *name,
			      bool *matches)
{
	if (!strpbrk(name, "[(){|*+?^$\\"))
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

struct error *filter_match_functions(const struct catalog *catalog, const char *pattern,
				     bool may_match_nothing, bool *matches)
{
	SCOPED(free_at) const char **names = xcalloc(catalog->functions.count, sizeof(*names));
	each_row(function, &catalog->functions)
		names[row_id(&catalog->functions, function)] = function_name(function);
	TRY(filter_match_names(names, catalog->functions.count, pattern, matches));
	return may_match_nothing || memchr(matches, true, catalog->functions.count)
		       ? NULL
		       : no_such_function(catalog, pattern);
}
