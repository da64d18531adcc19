/*
 * The tree of calls by function, from the roots or from the leaves. A branch's children are worked
 * out only when they are asked for, since the whole tree from the leaves can be vast.
 */
#pragma once

#include "query/top.h"

struct branch {
	uint32_t parent, function; /* a key in the view */
	uint32_t depth;            /* 0 at a root */
	struct cost self, total;
	/* Its children lie together, the heaviest first. */
	uint32_t first_child, child_count;
	bool has_children, is_grown;
	size_t first_part, part_count;
};

/* A node of the view that a branch stands for, and the cost of the stacks that lead there. */
struct branch_part {
	uint32_t node, function;
	struct cost cost;
};

/* Branch 0 is the whole profile. */
struct branches {
	const struct profile *profile;
	bool is_reversed;
	VEC(struct branch) all;
	VEC(struct branch_part) parts;
	/* By node of the view, and only from the roots. */
	struct cost *own, *below;
	uint32_t *first_callee, *next_callee;
};

/* Grows branch 0. The profile must outlive the tree. */
void branches_init(struct branches *tree, const struct profile *profile, bool is_reversed);
void branches_free(struct branches *tree);

/* Adds the branch's children, unless it has them. That moves all the branches in memory. */
void branches_grow(struct branches *tree, uint32_t branch);

static inline struct group branch_group(const struct branches *tree, uint32_t branch)
{
	return group_of_function(&tree->profile->selection, tree->all.items[branch].function);
}
