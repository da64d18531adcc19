/* Where the cost of a profile is. */
#pragma once

#include "query/costs.h"
#include "query/grouping.h"

struct top_row {
	struct group group; /* its strings are the catalog's */
	struct cost self, total;
};

struct top_rows {
	struct top_row *items;
	size_t count, capacity;
};

/* Cuts the kernel and the runtime off each stack that has a function of the user's above them. */
void top_count_in_user_frames(struct profile *profile);

/* Unsorted. The caller releases the result with vec_free(). */
struct top_rows top_rows(const struct profile *profile, const struct grouping *grouping);
/* Heaviest first, and by name among equals. */
void top_sort(struct top_rows *rows, bool by_total);

/* As perf shows a thread or process that has no name: ":1234". The caller owns it. */
char *top_task_label(const char *name, int32_t id);
