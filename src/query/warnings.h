/* What a reader should know before trusting a result. */
#pragma once

#include "base/macros.h"
#include "query/run_set.h"

/* Sentences, each on one line. All zeroes is empty. */
struct warnings {
	char **items;
	size_t count, capacity;
};

void warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2, 3);
void warnings_add_note(struct warnings *warnings, const struct catalog *catalog,
		       const struct note *note);
void warnings_free(struct warnings *warnings);

/* What was lost, throttled, cut off or skipped, and remarks about `event`, which may be 0. */
void warnings_add_losses(struct warnings *warnings, const struct catalog *catalog,
			 struct run_set runs, uint32_t event);
/* The remaining notes. */
void warnings_add_remarks(struct warnings *warnings, const struct catalog *catalog,
			  struct run_set runs);
/* How many records the kernel or the recorder dropped. */
uint64_t warnings_lost_records(const struct catalog *catalog, struct run_set runs);
