/* Sorts the points of counters into series, and stores them. */
#pragma once

#include "import/trackers/trackers.h"

struct counter_tracker;

struct counter_tracker *counter_tracker_new(struct tracker_output output);
void counter_tracker_free(struct counter_tracker *tracker);

struct error *counter_tracker_accept(struct counter_tracker *tracker,
				     const struct batch_entry *entry);
struct error *counter_tracker_end_run(struct counter_tracker *tracker);
