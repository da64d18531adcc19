/* Puts a log of counters on the time axis of the capture that it was taken beside. */
#pragma once

#include "formats/reader.h"
#include "import/rotation.h"
#include "store/catalog.h"

/* What the user knows of the logs' clocks. */
struct log_clock {
	bool has_offset, has_zone;
	int64_t offset; /* nanoseconds from the capture's start to the log's */
	int32_t zone;   /* seconds east of UTC */
};

/* If there are both captures and logs, gives each log a run of its own, after the run of the
 * capture before it, or else of the first. */
struct error *logs_arrange(struct capture_plan *plan, const struct read_options *options);

/* If the last run is only a log, makes it part of the capture's run before it, or notes why it
 * cannot be. Returns whether there was such a pair. */
bool logs_join(struct catalog *catalog, const struct log_clock *clock);
