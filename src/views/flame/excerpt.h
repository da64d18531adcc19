/*
 * Other arrangements of a call tree: reversed, or in time order. In full either can have a node
 * for every frame of every sample, so each keeps only the detail that weighs at least `least`.
 */
#pragma once

#include "query/call_tree.h"

/* The label of a node, other than the first, that stands for frames left out. */
#define LEFT_OUT_LABEL 0
#define NO_SECONDS (-1)

struct flame_place {
	double offset, width; /* as weights; the offset counts from the parent's start */
	double from, to; /* in a chart, the seconds of the first and last sample that it spans */
};

/* Labels are the call tree's. Node 0 is the whole, but a parent may come after its children. */
struct flame_excerpt {
	VEC(struct call_node) nodes;
	VEC(struct flame_place) places;
	bool is_reversed;
	bool is_condensed; /* some slice of a chart has different stacks */
};

/* Each stack from its leaf outwards. Threads and processes stay at the base. */
void flame_reverse(struct flame_excerpt *out, const struct call_tree *tree, double least);

/*
 * The samples of each root in time order, cut into slices of at least `least`. A slice shows the
 * frames that more than half of its weight has, and neighbours merge. A node's costs are those of
 * the samples that do have it, so they can fall short of its width.
 *
 * `tree` must be of this profile and root. Call flame_excerpt_free() even if this fails.
 */
struct error *flame_chart(struct flame_excerpt *out, struct call_tree *tree,
			  const struct profile *profile, struct call_tree_options options,
			  double least);

void flame_excerpt_free(struct flame_excerpt *excerpt);

/* The `least` at which no arrangement of the tree has many more than `frames` frames. */
double flame_least_weight(const struct call_tree *tree, size_t frames);

/* A node's children, gathered from left to right. All zeroes is none. */
struct flame_siblings {
	uint32_t first, last;
};

/* Starts an excerpt with a blank node 0. */
void flame_excerpt_start(struct flame_excerpt *out);
uint32_t flame_excerpt_add(struct flame_excerpt *out, struct flame_siblings *siblings,
			   struct call_node node, struct flame_place place);
/* Sets each node's parent, from the lists of children. */
void flame_excerpt_finish(struct flame_excerpt *out);
