/* Where the cost of a profile is. */
#pragma once

#include "query/costs.h"

enum grouping { BY_FUNCTION, BY_DSO, BY_THREAD, BY_PROCESS, BY_CPU, BY_FILE, BY_LINE };
extern const char *const grouping_names[];

/* Only the members that the grouping tells apart mean anything. Strings are the catalog's. */
struct top_row {
	const char *function, *dso;
	const char *file;
	uint32_t line;
	const char *comm; /* of the thread or the process */
	int32_t pid, tid, cpu;
	struct cost self, total;
};

struct top_rows {
	struct top_row *items;
	size_t count, capacity;
};

/* Sets what a profile must be loaded with for this grouping. */
void top_prepare_request(struct profile_request *request, enum grouping grouping);

/* Cuts the kernel and the runtime off each stack that has a function of the user's above them. */
void top_count_in_user_frames(struct profile *profile);

/* Unsorted. The caller releases the result with vec_free(). */
struct top_rows top_rows(const struct profile *profile, enum grouping grouping);
/* Heaviest first, and by name among equals. */
void top_sort(struct top_rows *rows, bool by_total);

/* As perf shows a thread or process that has no name: ":1234". The caller owns it. */
char *top_task_label(const char *name, int32_t id);
