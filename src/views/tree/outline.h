/* Branches in the order in which they are listed, with the lines that join them. */
#pragma once

#include "views/tree/branches.h"

/* An only child stands right below its parent, so that a deep stack stays narrow. */
struct outline_row {
	uint32_t branch;
	uint32_t fork; /* 1 more than the nearest row above that has siblings; or 0 */
	bool has_siblings, is_last;
};

struct outline {
	struct outline_row *items;
	size_t count, capacity;
};

struct outline_limits {
	double least_weight; /* of a branch that is listed */
	/* Whether to list a branch's children; NULL lists all. */
	bool (*is_open)(const void *context, uint32_t branch);
	const void *context;
};

/* Grows the tree as far as it lists it. The caller releases the result with vec_free(). */
struct outline outline_of(struct branches *tree, struct outline_limits limits);

/* Appends what stands before a row's name, such as "│  └─ ", for at most `levels` forks. */
void outline_append_guides(struct buffer *out, const struct outline *outline, size_t row,
			   size_t levels);
