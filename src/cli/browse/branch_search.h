/* Finds functions in a tree that has grown only in part. */
#pragma once

#include "cli/browse/view.h"
#include "views/tree/branches.h"

/* All zeroes has found nothing. */
struct branch_search {
	char *text;
	VEC(uint32_t) nodes; /* of the view: the outermost that match, the heaviest first */
	size_t at;
};

/* Grows a tree from the roots as far as the next match, and returns its branch; 0 if there is none.
 * `step` is as for view_find(). */
uint32_t branch_search_next(struct branch_search *search, const struct scope *scope,
			    struct branches *tree, const char *text, int step);
void branch_search_free(struct branch_search *search);
