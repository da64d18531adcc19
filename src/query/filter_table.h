/* The table of filters that every query shares: a row for each, in filter_table.c. */
#pragma once

#include "query/selection.h"

/* The option of each row, and NULL past the last. */
const struct option *filter_option(size_t index);
/* Checks the values of that row's option, and adds them. A flag has one value, NULL. */
struct error *filter_set(struct filter *filter, size_t index, struct name_list values);
/* Follows the last of those. */
struct error *filter_check(const struct filter *filter);

/* What was given to the option of this name. */
struct name_list filter_values(const struct filter *filter, const char *name);
/* Drops every filter but those that `names` has, which ends in NULL. Returns the name of one that
 * it dropped, or NULL. */
const char *filter_keep_only(struct filter *filter, const char *const *names);

/* The options that make this filter, as a shell would take them; NULL if it keeps everything.
 * The caller owns it. */
char *filter_describe(const struct filter *filter);
/* Whether it goes by ids, names or times, which may fit one recording and not another. */
bool filter_is_particular(const struct filter *filter);

/* Whether it goes by time, CPU or fields, which only single samples have. */
bool filter_needs_samples(const struct filter *filter);

/* Applies a filter to a database. What `filter` points to must outlive the selection. Call
 * selection_free() even if this fails. */
struct error *filter_select(const struct filter *filter, const struct database *database,
			    struct selection *out);
