/* What a query asks of the shared filters, before it meets a database. */
#pragma once

#include "base/option.h"
#include "query/run_set.h"
#include "query/traits.h"

#define MAX_FILTER_KINDS 40

/* Which spans a query is about. All zeroes is all that were stored. */
struct span_choice {
	const char *pattern;
	const char *begin, *end, *key; /* the spans are made of these events instead */
	size_t slowest;                /* or 0 */
	bool has_longer_than;
	int64_t longer_than;
	bool merges_numbers;

	/* For commands to set. */
	unsigned sources;       /* a bit for each enum span_source; 0 for all */
	bool is_slowest_by_run; /* so many of each run */
	bool is_listed; /* the spans themselves are the result, and narrow no thread's time */
};

static inline bool span_choice_is_by_length(const struct span_choice *choice)
{
	return choice->slowest || choice->has_longer_than;
}

/* All zeroes keeps every sample. */
struct filter {
	/* What was asked of each row of the table. The texts are borrowed. */
	struct name_list values[MAX_FILTER_KINDS];

	/* These choose a selection's runs. */
	uint32_t run_number;
	struct name_list labels; /* each is KEY=VALUE */

	/* It also tells which part of the recording a result covers. */
	bool has_time;
	double from, to; /* seconds from the run's first sample: from <= time < to */

	struct span_choice spans;
	unsigned contexts; /* a bit for each enum work_context; 0 for all */
	bool hides_frames;
	struct view_options view;
	struct trait_request traits;
	bool may_match_nothing; /* rather than fail and say what there is */
	/* The caller adds frames to the stacks, and then applies selection_keeps_paths() and
	 * selection_shown_node() itself. */
	bool defers_frames;
};
