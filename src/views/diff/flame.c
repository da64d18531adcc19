#include "views/diff/flame.h"

#include <math.h>

#include "views/diff/text.h"
#include "views/flame/flame.h"

struct drawing {
	const struct diff *diff;
	const struct diff_tree *tree;
};

static void describe_node(const void *context, uint32_t node, struct buffer *out)
{
	const struct drawing *drawing = context;
	SCOPED(free_at) char *text =
		diff_describe_measure(drawing->diff, &drawing->tree->totals[node],
				      node && drawing->diff->options.normalize);
	buffer_puts(out, text);
}

static bool has_verdicts(const struct diff *diff)
{
	return diff->basis != BASIS_NONE && !diff->stacks_differ;
}

static struct flame_change colouring_of(const struct diff *diff, const struct change *change)
{
	double size = isnan(change->size) ? 0 : change->size;
	return (struct flame_change){
		.change = size > 0 ? 1 - 1 / (1 + size) : size,
		.is_significant = has_verdicts(diff)
					  ? verdict_is_finding(change->verdict)
					  : fabs(size) >= diff->options.min_change && size != 0
	};
}

void diff_write_flame(FILE *stream, const struct diff *diff, const struct diff_tree *tree)
{
	size_t count = tree->tree.nodes.count;
	SCOPED(free_at) struct flame_change *changes = xcalloc(count, sizeof(*changes));
	for (size_t node = 0; node < count; node++)
		changes[node] = colouring_of(diff, &tree->totals[node].change);
	SCOPED(free_at) char *before = diff_describe_side(diff, BEFORE);
	SCOPED(free_at) char *after = diff_describe_side(diff, AFTER);
	SCOPED(free_at) char *title = xasprintf(
		"Change in %s%s", diff->options.normalize ? "shares of " : "", diff->event);
	SCOPED(free_at) char *overall = diff_describe_measure(diff, &diff->overall, false);
	SCOPED(free_at) char *subtitle = xasprintf(
		"Before: %s. After: %s.\nOverall: %s\n"
		"Each stack is as wide as on the side where it costs more.%s",
		before, after, overall,
		has_verdicts(diff) ? "" : " With no verdicts, colours show only the direction.");
	struct flame_diff colours = { .changes = changes,
				      .describe = describe_node,
				      .less = has_verdicts(diff) ? NULL : "less",
				      .more = has_verdicts(diff) ? NULL : "more",
				      .same = has_verdicts(diff) ? "no verdict of faster or slower"
								 : "about equal",
				      .context = &(struct drawing){ .diff = diff, .tree = tree } };
	flame_write(stream, &(struct flame){ .tree = &tree->tree,
					     .unit = diff->unit,
					     .diff = &colours,
					     .title = title,
					     .subtitle = subtitle,
					     .warnings = &diff->warnings });
}
