#include "views/tree/outline.h"

#include <math.h>

static void push_children(struct outline *pending, struct branches *tree, uint32_t branch,
			  uint32_t fork, double least_weight)
{
	branches_grow(tree, branch);
	const struct branch *parent = &tree->all.items[branch];
	size_t first = pending->count;
	for (uint32_t child = parent->first_child + parent->child_count;
	     child-- > parent->first_child;) {
		if (fabs(tree->all.items[child].total.weight) >= least_weight)
			vec_push(pending,
				 (struct outline_row){ .branch = child,
						       .fork = fork,
						       .is_last = pending->count == first });
	}
	for (size_t i = first; i < pending->count; i++)
		pending->items[i].has_siblings = pending->count - first > 1;
}

struct outline outline_of(struct branches *tree, struct outline_limits limits)
{
	struct outline rows = { 0 };
	SCOPED(vec_free) struct outline pending = { 0 };
	push_children(&pending, tree, 0, 0, limits.least_weight);
	while (pending.count) {
		struct outline_row row = pending.items[--pending.count];
		vec_push(&rows, row);
		if (!limits.is_open || limits.is_open(limits.context, row.branch))
			push_children(&pending, tree, row.branch,
				      row.has_siblings ? (uint32_t)rows.count : row.fork,
				      limits.least_weight);
	}
	return rows;
}

static void append_forks(struct buffer *out, const struct outline *outline, uint32_t fork,
			 size_t levels)
{
	if (!fork)
		return;
	if (!levels) {
		buffer_puts(out, "… ");
		return;
	}
	const struct outline_row *row = &outline->items[fork - 1];
	append_forks(out, outline, row->fork, levels - 1);
	buffer_puts(out, row->is_last ? "   " : "│  ");
}

void outline_append_guides(struct buffer *out, const struct outline *outline, size_t row,
			   size_t levels)
{
	const struct outline_row *own = &outline->items[row];
	append_forks(out, outline, own->fork, levels - MIN(levels, own->has_siblings));
	if (own->has_siblings)
		buffer_puts(out, own->is_last ? "└─ " : "├─ ");
}
