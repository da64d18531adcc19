/* What a query asks of the shared filters, before it meets a database. */
#pragma once

#include "base/option.h"
#include "query/stack_view.h"

#define MAX_FILTER_KINDS 24

/* All zeroes keeps every sample. */
struct filter {
	/* What was asked of each row of the table. The texts are borrowed. */
	struct name_list values[MAX_FILTER_KINDS];

	/* These two also tell which part of the recording a result covers. */
	uint32_t run;
	bool has_time;
	double from, to; /* seconds from the run's first sample: from <= time < to */

	struct view_options view;
	bool may_match_nothing; /* rather than fail and say what there is */
	/* The caller adds frames to the stacks, and then asks selection_keeps_paths() itself. */
	bool defers_frames;
};
