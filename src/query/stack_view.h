/* All of a database's stacks as a tree of frames, in the way that a query wants to see them. */
#pragma once

#include "query/function_rows.h"
#include "query/repair.h"

/* A parent's index is smaller than its child's, and node 0 stands above every root. */
struct stack_node {
	uint32_t parent;
	uint32_t frame, location; /* in the catalog */
};

struct view_options {
	bool inlines;    /* a node for each inlined function, not only for the one that holds it */
	bool art_frames; /* keep the frames of Android's interpreter */
	bool may_be_coarse; /* nothing will ask for a node's address or line, or a sample's node */
	struct naming_options naming;
};

struct stack_view {
	const struct catalog *catalog;
	const struct stored_stacks *stacks;
	struct stack_repair repair;
	VEC(uint32_t) leaves;  /* the node that each stack ends in */
	VEC(bool) ends_in_art; /* by stack: its leaf is a hidden frame of ART; may be empty */
	VEC(struct stack_node) nodes;
	struct view_options options;
	struct function_rows *functions;
	VEC(uint32_t) function_keys; /* of each function's row */
};

/* Call stack_view_free() even if this fails. */
struct error *stack_view_load(struct stack_view *view, const struct database *database,
			      struct view_options options);
void stack_view_free(struct stack_view *view);

static inline const struct frame *node_frame(const struct stack_view *view, uint32_t node)
{
	return &view->catalog->frames.items[view->nodes.items[node].frame];
}

static inline const struct function *node_function(const struct stack_view *view, uint32_t node)
{
	return &view->catalog->functions.items[node_frame(view, node)->function];
}

static inline const struct dso *node_dso(const struct stack_view *view, uint32_t node)
{
	return catalog_dso_of(view->catalog, node_frame(view, node)->function);
}

static inline const struct location *node_location(const struct stack_view *view, uint32_t node)
{
	return &view->catalog->locations.items[view->nodes.items[node].location];
}

static inline uint32_t node_function_key(const struct stack_view *view, uint32_t node)
{
	return view->function_keys.items[node_frame(view, node)->function];
}

static inline const char *node_shown_name(const struct stack_view *view, uint32_t node)
{
	return function_rows_shown(view->functions, node_frame(view, node)->function);
}

/* Adds the nodes of a location below `parent`, and returns the innermost. */
static inline uint32_t stack_view_descend(struct stack_view *view, uint32_t parent,
					  uint32_t location, bool inlines)
{
	const struct location *place = &view->catalog->locations.items[location];
	uint32_t innermost = inlines ? 0 : place->frame_count - 1;
	for (uint32_t level = place->frame_count; level-- > innermost;) {
		vec_push(&view->nodes, (struct stack_node){ .parent = parent,
							    .frame = place->first_frame + level,
							    .location = location });
		parent = last_id(&view->nodes);
	}
	return parent;
}
