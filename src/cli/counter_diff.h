/* `pdb diff` of counters. */
#pragma once

#include "cli/counter_query.h"
#include "views/diff/gate.h"

/* Whether one side has counters and no samples, as a log does. */
bool counter_diff_is_meant(struct database *const databases[SIDE_COUNT]);

/* Compares and prints. `gate` comes with its threshold, and is NULL if there is none. */
struct error *counter_diff_run(const struct arguments *arguments,
			       struct database *const databases[SIDE_COUNT],
			       struct diff_options options, struct diff_gate *gate);
