/* Finds the functions that the user means by a name that pdb printed, or by a part of one. */
#pragma once

#include "base/error.h"
#include "names/typed.h"
#include "query/stack_view.h"

/* Sets fits[id] for every function, and returns the best of them. */
enum name_fit function_search_fits(const struct stack_view *view, const char *typed,
				   enum name_fit *fits);

/*
 * Sets chosen[key] for the one name that fits best, which several binaries may have. Of those that
 * fit equally, the keys set in `eligible` win; *out is one of the chosen, and is not eligible only
 * if none is. If nothing or too much fits, the error says what there is.
 */
struct error *function_search(const struct stack_view *view, const bool *eligible,
			      const char *typed, bool *chosen, uint32_t *out);

/* Says that the view hides the function, and how to see it. NULL if it does not. */
struct error *function_search_check_hidden(const struct stack_view *view, uint32_t key);

/* "no WHAT 'typed'; did you mean...". `eligible` may be NULL, for all. */
NEVER_NULL struct error *function_search_unknown(const struct stack_view *view,
						 const bool *eligible, const char *what,
						 const char *typed);
/* Whether `typed` stood for all the code without a name, of which `found` is a part. */
bool function_search_means_unnamed(const struct stack_view *view, uint32_t found,
				   const char *typed);
