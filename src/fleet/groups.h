/* Decides which captures a pull sums into each of its runs. */
#pragma once

#include "fleet/capture.h"

struct capture_group {
	const struct capture *const *members;
	size_t count;
};

struct capture_groups {
	struct capture_group *items;
	size_t count, capacity;
	VEC(const struct capture *) members;
	/* Each has one value, or none, within each group. Only these labels can go with the runs.
	 */
	VEC(const char *) kept_keys;
	VEC(const char *) dropped_keys;
};

/*
 * Makes at most `limit` groups, which keep apart the values of as many labels as they can. They
 * keep apart those of the `wanted` keys in any case, even if that takes more.
 */
struct capture_groups groups_make(const struct captures *captures, size_t limit,
				  struct name_list wanted);
void groups_free(struct capture_groups *groups);
