/* Finds the rows of a catalog that the values of a filter name. */
#pragma once

#include "base/option.h"
#include "query/stack_view.h"
#include "store/catalog.h"

#define NAME_SPACE 16

/* Rows of the catalog that a list of names chooses among. */
struct chooser {
	const char *what;
	size_t count;
	/* NULL if the row has none. `space` is for a name that must be made up. */
	const char *(*name_of)(const struct catalog *catalog, uint32_t row,
			       char space[static NAME_SPACE]);
	/* Whether a name is the one that was typed; NULL if it must be the same. */
	bool (*is_meant)(const char *name, const char *typed);
	/* Gets the names that no row has, as "binary 'x'". If it is NULL, such a name is an error.
	 */
	struct strpool *unmatched;
};

/* For a chooser: the same name, or one that a shell pattern matches. */
bool filter_name_matches(const char *name, const char *typed);
/* Likewise for a binary. Modules are the same with or without brackets and ".ko". */
bool filter_binary_matches(const char *name, const char *typed);

/* Clears kept[row] for every row that the list does not name. */
struct error *filter_keep_named(const struct catalog *catalog, const struct chooser *chooser,
				struct name_list list, bool *kept);

/* Sets matches[id] for each name, from id 1 on, that matches an extended regular expression. A
 * pattern that is some whole name, brackets and all, matches only that name. */
struct error *filter_match_names(const char *const *names, size_t count, const char *pattern,
				 bool *matches);
/* The same for the catalog's functions, whose names count in every form that pdb prints. */
struct error *filter_match_functions(const struct stack_view *view, const char *pattern,
				     bool may_match_nothing, bool *matches);
