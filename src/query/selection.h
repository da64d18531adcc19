/* What the filters keep of one database. The rows of the filter table narrow it, and scans ask it.
 */
#pragma once

#include "query/field_filter.h"
#include "query/filter.h"
#include "query/frame_hiding.h"

/* Timestamps in nanoseconds: from <= time < to. */
struct time_window {
	int64_t from, to;
};

/* Some of a selection's windows, in time order and apart from each other. */
struct window_list {
	size_t first, count;
};

struct window_lists {
	struct window_list *items;
	size_t count, capacity;
};

enum frame_test { LEAF_MATCHES, SOME_FRAME_MATCHES, NO_FRAME_MATCHES };

struct frame_rule {
	enum frame_test test;
	bool *functions; /* which match, by the catalog's ids */
};

struct selection {
	const struct database *database;
	const struct catalog *catalog;
	struct filter filter;
	struct stack_view view;
	struct run_set runs;
	VEC(bool) kept_threads, kept_stacks;
	bool names_tasks;     /* the filters say which threads to keep, not only which to drop */
	bool comm_is_process; /* --comm names a process, but not all of its threads */
	VEC(struct frame_rule) frame_rules;
	/* These two are NULL while they change nothing. */
	struct field_filter *fields;
	struct frame_hiding *hiding;
	VEC(uint32_t)
	whole_leaves; /* the view's, from before any frames were hidden; may be empty */
	struct context_finder *contexts;
	struct trait_table *traits;
	struct strpool unmatched; /* the filter's names that nothing has, if it may match nothing */
	/* Each of these is empty while it keeps everything. */
	VEC(bool) kept_cpus;
	struct window_lists thread_windows;
	struct window_lists idle_windows; /* by CPU, since all idle tasks are one thread */
	VEC(struct time_window) windows;
	size_t span_count; /* of those that the windows were made from */
};

/* Starts with everything kept. Call selection_free() even if this fails. */
struct error *selection_init(struct selection *selection, const struct database *database,
			     const struct filter *filter);
void selection_free(struct selection *selection);

static inline bool selection_keeps_run(const struct selection *selection, uint32_t run)
{
	return run_set_has(selection->runs, run);
}

static inline size_t selection_run_count(const struct selection *selection)
{
	return run_set_count(selection->runs, selection->catalog);
}

/* Where a filter's names that nothing has are gathered; NULL if such a name is an error. */
static inline struct strpool *selection_unmatched(struct selection *selection)
{
	return selection->filter.may_match_nothing ? &selection->unmatched : NULL;
}

/* Takes `functions`. The rules on the leaf become one, which must hold of a single frame. */
void selection_add_frame_rule(struct selection *selection, enum frame_test test, bool *functions);
/* Drops the stacks that break a frame rule, and then hides frames in all. */
void selection_apply_frame_rules(struct selection *selection);
/* Keeps of a thread's time only what lies in `windows`, which are in order and apart. */
void selection_narrow_time(struct selection *selection, uint32_t thread,
			   const struct time_window *windows, size_t count);

static inline bool selection_keeps_stack(const struct selection *selection, uint32_t thread,
					 uint32_t stack)
{
	return selection->kept_threads.items[thread] && selection->kept_stacks.items[stack];
}

/* The node that a stack ends in, with no frame hidden. */
static inline uint32_t selection_whole_leaf(const struct selection *selection, uint32_t stack)
{
	return selection->whole_leaves.count ? selection->whole_leaves.items[stack]
					     : selection->view.leaves.items[stack];
}

/* What is left of the stack that ends in `node` once frames are hidden. */
static inline uint32_t selection_shown_node(struct selection *selection, uint32_t node)
{
	return frame_hiding_apply(selection->hiding, &selection->view, node);
}

/* Whether the cost of a stack goes to another frame than its innermost, which is hidden. */
bool selection_moves_stack(const struct selection *selection, uint32_t stack);

static inline enum work_context selection_context_of(const struct selection *selection,
						     struct context_evidence evidence)
{
	return context_find(selection->contexts, &selection->view, evidence);
}

static inline bool selection_keeps_context(const struct selection *selection,
					   struct context_evidence evidence)
{
	unsigned kept = selection->filter.contexts;
	return !kept || kept >> selection_context_of(selection, evidence) & 1;
}

/* The frame rules, for a stack that the caller has put together from the stacks that end in these
 * nodes. It has no one leaf, so any of its frames may satisfy the rule on the leaf. */
bool selection_keeps_paths(const struct selection *selection, const uint32_t *leaves, size_t count);

/* Whether it also goes by time, CPU or fields, which only single samples have. */
static inline bool selection_needs_samples(const struct selection *selection)
{
	return selection->thread_windows.count || selection->kept_cpus.count || selection->fields;
}

static inline bool selection_keeps_cpu(const struct selection *selection, int32_t cpu)
{
	return !selection->kept_cpus.count ||
	       (cpu >= 0 && (size_t)cpu < selection->kept_cpus.count &&
		selection->kept_cpus.items[cpu]);
}

/* The *count windows of a thread that end after `time`, in order. */
const struct time_window *selection_windows_from(const struct selection *selection, uint32_t thread,
						 int64_t time, size_t *count);

bool selection_keeps_moment(const struct selection *selection, uint32_t thread, int64_t time,
			    int32_t cpu);

/* The part of a run that --time keeps. No thread has a window outside it. */
struct time_window selection_run_window(const struct selection *selection, uint32_t run);

/* The error for a filter that has left no samples of `what`, with what there is instead. */
NEVER_NULL struct error *selection_empty_error(const struct selection *selection, const char *what);
