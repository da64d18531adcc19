/* Draws a call tree as one self-contained SVG. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "query/warnings.h"
#include "views/flame/excerpt.h"

#define FLAME_DEFAULT_WIDTH 1200

struct flame_change {
	/* From -1, for a stack that vanished, to 1, for a new one. (after - before) / max(after,
	 * before) is such a number. */
	double change;
	bool is_significant; /* else the frame is grey */
};

/*
 * Colours frames by how they changed, not by their kind. Widths are still the tree's weights, so
 * for vanished stacks to show, give each node a `self` of max(before, after).
 */
struct flame_diff {
	const struct flame_change *changes; /* one for each node */
	/* Appends what the node's tooltip says below its name: plain text, in lines. */
	void (*describe)(const void *context, uint32_t node, struct buffer *out);
	const void *context;
	/* The legend. NULL gives "faster", "slower" and "no significant change". */
	const char *less, *more, *same;
	/* The colours judge one profile, so they only rise, and a tooltip still has its costs. */
	bool keeps_costs;
};

/* Only `tree` must be set, and none of its weights may be negative. Text is escaped here. */
struct flame {
	const struct call_tree *tree;
	enum unit unit;      /* of the weights */
	const char *counted; /* what a cost's `samples` counts; NULL gives "sample" */
	/* At most one of these. An excerpt of the tree is drawn in its place. */
	const struct flame_diff *diff;
	const struct flame_excerpt *excerpt;

	const char *title;
	const char *subtitle; /* may be several lines */
	const struct warnings *warnings;

	bool is_icicle;
	unsigned width; /* in pixels; 0 gives the default, and lets the script fill the window */
	/* Narrower frames show only on zooming in. Without it, as many are drawn as open at once.
	 */
	bool has_min_width;
	double min_width;
};

/* The `least` for an excerpt, given the tree, the width and any min_width. */
double flame_excerpt_least(const struct flame *flame);

void flame_write(FILE *stream, const struct flame *flame);
