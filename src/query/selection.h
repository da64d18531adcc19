/* The shared filters, applied to one database. */
#pragma once

#include "base/option.h"
#include "query/stack_view.h"

/* All zeroes keeps every sample. */
struct filter {
	uint32_t run;
	struct name_list pids, tids, comms, cpus;
	/* These three go by the leaf frame. */
	struct name_list dsos;
	bool kernel_only, user_only;
	/* Seconds from the run's first sample: from <= time < to. */
	bool has_time;
	double from, to;
	/* Extended regular expressions. A stack needs a function that matches the first, and none
	 * that matches the second. */
	const char *focus, *ignore;

	struct view_options view;
	bool may_match_nothing; /* rather than fail and say what there is */
};

static inline bool filter_goes_by_dso(const struct filter *filter)
{
	return filter->dsos.count || filter->user_only || filter->kernel_only;
}

/* Each fills an array that is indexed by the catalog's ids. */
struct error *filter_choose_dsos(const struct filter *filter, const struct catalog *catalog,
				 bool *kept);
struct error *match_functions(const struct catalog *catalog, const char *pattern, bool *matches,
			      bool *any);

struct selection {
	const struct database *database;
	const struct catalog *catalog;
	struct filter filter;
	struct stack_view view;
	VEC(bool) kept_threads, kept_stacks;
	VEC(int32_t) cpus;
};

/* What `filter` points to must outlive it. Call selection_free() even if this fails. */
struct error *selection_init(struct selection *selection, const struct database *database,
			     const struct filter *filter);
void selection_free(struct selection *selection);

static inline bool selection_keeps_stack(const struct selection *selection, uint32_t thread,
					 uint32_t stack)
{
	return selection->kept_threads.items[thread] && selection->kept_stacks.items[stack];
}

/* Whether the filter also goes by time or CPU, which only single samples have. */
static inline bool filter_needs_samples(const struct filter *filter)
{
	return filter->has_time || filter->cpus.count;
}

bool selection_keeps_moment(const struct selection *selection, uint32_t run, int64_t time,
			    int32_t cpu);

/* The error for a filter that has left no samples of `what`, with what there is instead. */
NEVER_NULL struct error *selection_empty_error(const struct selection *selection, const char *what);
