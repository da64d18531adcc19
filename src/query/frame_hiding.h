/* Takes frames out of stacks for --hide and --show, so that their cost lands on their callers. */
#pragma once

#include "query/stack_view.h"

/* What is left of a stack that has no frame to show. */
#define HIDDEN_NAME "[hidden]"

struct frame_hiding {
	VEC(bool) functions; /* which are hidden, by id */
	VEC(uint32_t) shown; /* by node: what it became, plus 1; or 0 until it is needed */
	VEC(uint32_t) path;
	uint32_t marker;      /* the location of HIDDEN_NAME */
	uint32_t marker_node; /* or 0 until it is needed */
};

/* Starts with nothing hidden. It may add a function to the catalog in memory, so it comes before
 * anything that counts those. */
struct frame_hiding *frame_hiding_new(struct catalog *catalog);
void frame_hiding_free(struct frame_hiding *hiding);

/* The node of the same stack without its hidden frames, which is added to the view if it is new. It
 * is 0 only if `node` is. Without a `hiding` it is `node`. */
uint32_t frame_hiding_apply(struct frame_hiding *hiding, struct stack_view *view, uint32_t node);
