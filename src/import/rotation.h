/* Which captures are the rotated files of one `perf record --switch-output`, and in what order. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/notes.h"
#include "base/vec.h"

enum run_grouping {
	RUNS_BY_RECORDING, /* the files of one recording are one run */
	RUNS_BY_FILE,
	RUNS_CONCATENATED,
};

struct planned_capture {
	const char *path;
	bool starts_run, ends_run;
	/* A note for its run if a file seems to be missing just before it; else `gap` is NULL. */
	enum note_id gap_id;
	char *gap;
};

struct capture_plan {
	VEC(struct planned_capture) captures;
};

/* Orders the captures for reading. A recording stands where the first of its files was given.
 * A file that cannot be read fails it, since a guess could split a recording. */
struct error *rotation_plan(struct capture_plan *plan, const char *const *paths, size_t count,
			    enum run_grouping grouping);
void rotation_plan_free(struct capture_plan *plan);
