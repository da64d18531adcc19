/* Pairs the beginnings and ends of spans, and stores them. docs/spans.md gives the rules. */
#pragma once

#include "import/trackers/trackers.h"

struct span_tracker;

struct span_tracker *span_tracker_new(struct tracker_output output);
void span_tracker_free(struct span_tracker *tracker);

struct error *span_tracker_accept(struct span_tracker *tracker, const struct batch_entry *entry);
/* Follows the other trackers, which may lengthen the run. */
struct error *span_tracker_end_run(struct span_tracker *tracker);
