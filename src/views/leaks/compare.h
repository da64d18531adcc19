/* What became of the leaks of an earlier recording. */
#pragma once

#include "views/leaks/families.h"

/* Both are of one family and grouping. `after` then borrows from `before`. */
void leaks_compare(struct leaks *after, const struct leaks *before);

/* Finds the families of both, and compares them. *out borrows from *base. A filter need match only
 * in one. Call leak_families_free() on both even if this fails. */
struct error *leak_families_find_both(const struct database *after, const struct database *before,
				      const struct leak_request *request, struct leak_families *out,
				      struct leak_families *base);
