/* Stacks merged by function: what a flame graph draws and folded text lists. */
#pragma once

#include "query/grouping.h"

/* ROOT_COMM gives threads of one name one root. */
enum call_root { ROOT_NONE, ROOT_COMM, ROOT_THREAD, ROOT_PROCESS };
extern const char *const call_root_names[];

enum call_kind {
	CALL_APPLICATION,
	CALL_LIBRARY,
	CALL_KERNEL,
	CALL_JIT,
	CALL_INLINED,
	CALL_UNKNOWN,
	CALL_TASK,
	CALL_KINDS
};

/* What a frame is called. Siblings with one label are one node. */
struct call_label {
	const char *name;  /* a function without one has its binary's, as "[libc.so.6]" */
	const char *dso;   /* "" if there is none */
	const char *shown; /* a function's name for people; NULL for all else */
	enum call_kind kind;
};

/* A parent's index is smaller than its child's. Node 0 is the whole profile. */
struct call_node {
	uint32_t parent, first_child, next_sibling;
	uint32_t label : 31;
	uint32_t is_leaf : 1; /* some stack ends here, though it may weigh nothing */
	struct cost self, total;
};

/* It owns its strings, and so outlives any catalog. */
struct call_tree {
	VEC(struct call_node) nodes;
	VEC(struct call_label) labels;
	struct strpool names;
	struct idmap label_index, later_children;
};

struct call_tree_options {
	enum call_root root; /* stacks of input that has no threads get no root */
	const struct grouping
		*root_grouping; /* if it is not NULL, its groups are the roots instead */
	/* Tells apart only what folded text can: names, and kernel, JIT and inlined frames. */
	bool merge_binaries;
};

/* Reads only the profile's catalog, view and entries. */
void call_tree_build(struct call_tree *tree, const struct profile *profile,
		     struct call_tree_options options);
void call_tree_free(struct call_tree *tree);

/* To make a tree of anything else: start it, add nodes and set their `self`, then finish it. */
void call_tree_start(struct call_tree *tree);
/* Each finds what it is asked for, or adds it. The label's strings are copied. */
uint32_t call_tree_label(struct call_tree *tree, struct call_label label);
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t label);
/* Sums the totals and puts siblings in order of name. No node can be added afterwards. */
void call_tree_finish(struct call_tree *tree);

static inline const struct call_label *call_label_of(const struct call_tree *tree, uint32_t node)
{
	return &tree->labels.items[tree->nodes.items[node].label];
}

/* The node after `node` in depth-first order, or 0 at the end. Keeps *depth up to date. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, size_t *depth);

/* Tells a shared library from a program, by the name of its file. */
bool call_label_is_library(const char *name);

/* The order of siblings. */
int call_label_compare(const struct call_label *a, const struct call_label *b);

/* Gives a profile's frames and threads their labels in a tree. Start with the first three set. */
struct call_labeller {
	struct call_tree *tree;
	const struct profile *profile;
	struct call_tree_options options;
	uint32_t *frames, *functions, *threads; /* 0 until needed */
};

void call_labeller_free(struct call_labeller *labeller);

/* Each takes an id of the catalog. A thread whose stacks get no root gives 0. */
uint32_t call_label_of_frame(struct call_labeller *labeller, uint32_t id);
uint32_t call_label_of_thread(struct call_labeller *labeller, uint32_t id);
/* The root of a stack that ends in `node`, or 0 if it gets none. */
uint32_t call_label_of_root(struct call_labeller *labeller, struct sample_origin origin,
			    uint32_t node);
