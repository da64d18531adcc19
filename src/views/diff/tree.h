/* The stacks of both sides of a diff as one tree, with the change in each node's total. */
#pragma once

#include "query/call_tree.h"
#include "views/diff/diff.h"

struct diff_tree {
	/* A node's self is the larger of its two, so that vanished stacks keep their width. */
	struct call_tree tree;
	struct diff_measure *totals; /* by node */
};

/* The profiles are the diff's own, or the same samples with other frames shown. */
void diff_tree_build(struct diff_tree *out, const struct diff *diff, const struct profile *before,
		     const struct profile *after);
void diff_tree_free(struct diff_tree *tree);
