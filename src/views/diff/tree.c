#include "views/diff/tree.h"

#include <math.h>

#include "views/diff/names.h"
#include "views/diff/series.h"

struct builder {
	struct call_tree *tree;
	const struct diff *diff;
	uint32_t *labels; /* by function key */
};

/* The first side to have a function says how it is shown on both. */
static uint32_t label_of(struct builder *builder, struct call_labeller *labeller, enum side side,
			 uint32_t frame)
{
	uint32_t function = labeller->profile->catalog->frames.items[frame].function;
	uint32_t key = builder->diff->match.sides[side].functions[function];
	if (!builder->labels[key]) {
		uint32_t spelt = label_of_frame(labeller, frame);
		struct call_label label = builder->tree->labels.items[spelt];
		SCOPED(free_at) char *name = stable_function_name(label.name);
		label.name = name;
		builder->labels[key] = call_tree_label(builder->tree, label);
	}
	return builder->labels[key];
}

/* The merged node of each node of the profile's stacks. The caller owns the result. */
static uint32_t *merge_side(struct builder *builder, enum side side, const struct profile *profile)
{
	const struct stack_view *view = profile->view;
	uint32_t *merged = xcalloc(view->nodes.count, sizeof(*merged));
	vec_each(entry, &profile->entries)
		merged[entry->node] = true;
	for (uint32_t node = last_id(&view->nodes); node; node--)
		merged[view->nodes.items[node].parent] |= merged[node];
	merged[0] = 0;
	SCOPED(call_labeller_free) struct call_labeller labeller = { builder->tree, profile };
	for (uint32_t id = 1; id < view->nodes.count; id++) {
		const struct stack_node *node = &view->nodes.items[id];
		if (merged[id])
			merged[id] =
				call_tree_child(builder->tree, merged[node->parent],
						label_of(builder, &labeller, side, node->frame));
	}
	return merged;
}

static void add_costs(const struct diff *diff, struct series *series, enum side side,
		      const struct profile *profile, const uint32_t *merged)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(free_at) size_t *indexes = xcalloc(catalog->runs.count, sizeof(*indexes));
	for (size_t run = 0; run < diff->sides[side].runs.count; run++)
		indexes[diff->sides[side].runs.items[run]] = run;
	vec_each(entry, &profile->entries)
		diff_series_add(diff, series, merged[entry->node], side,
				indexes[catalog_process_of(catalog, entry->thread)->run],
				&entry->cost);
}

/* Sets the nodes' widths, and turns the series from self into total. */
static void sum_up(struct call_tree *tree, const struct diff *diff, struct series *series)
{
	const double *costs = diff->overall.costs;
	double whole = diff->options.normalize ? fmax(costs[BEFORE], costs[AFTER]) : 1;
	for (size_t id = 0; id < tree->nodes.count; id++) {
		struct diff_measure self = diff_measure_of(diff, series, id);
		const double *widths = diff->options.normalize ? self.shares : self.costs;
		double width = fmax(fmax(widths[BEFORE], widths[AFTER]) * whole, 0);
		tree->nodes.items[id].self.weight = width;
		tree->nodes.items[id].is_leaf = width > 0;
	}
	for (size_t id = tree->nodes.count - 1; id; id--) {
		const struct observation *runs = series_runs(series, id, BEFORE);
		struct observation *sums =
			series_runs(series, tree->nodes.items[id].parent, BEFORE);
		for (size_t run = 0; run < series_width(series); run++) {
			sums[run].weight += runs[run].weight;
			sums[run].squares += runs[run].squares;
		}
	}
}

/* A stack on one side only may be the other side's unnamed one, if that branches off at the same
 * place. Below an unnamed frame, likewise, it may be one that the other side names. */
static void withhold_unnamed(const struct call_tree *tree, struct diff_measure *totals)
{
	size_t count = tree->nodes.count;
	SCOPED(free_at) struct diff_measure *unnamed = xcalloc(count, sizeof(*unnamed));
	SCOPED(free_at) bool *is_doubtful = xcalloc(count, sizeof(*is_doubtful));
	for (size_t id = 1; id < count; id++) {
		const struct call_node *node = &tree->nodes.items[id];
		if (!is_placeholder_name(call_label_of(tree, (uint32_t)id)->name))
			continue;
		withhold_verdict(&totals[id].change);
		each_side(side) {
			unnamed[node->parent].shares[side] += totals[id].shares[side];
			is_doubtful[id] |= totals[id].shares[side] == 0;
		}
	}
	for (size_t id = 1; id < count; id++) {
		uint32_t parent = tree->nodes.items[id].parent;
		const double *shares = totals[id].shares;
		each_side(side)
			is_doubtful[id] |=
				shares[side] == 0 &&
				unnamed[parent].shares[side] >= shares[other_side(side)] / 2;
		is_doubtful[id] |= is_doubtful[parent];
		if (is_doubtful[id])
			withhold_verdict(&totals[id].change);
	}
}

void diff_tree_build(struct diff_tree *out, const struct diff *diff, const struct profile *before,
		     const struct profile *after)
{
	const struct profile *profiles[] = { before, after };
	*out = (struct diff_tree){ 0 };
	SCOPED(free_at) uint32_t *labels =
		xcalloc(diff->match.function_keys.count + 1, sizeof(*labels));
	struct builder builder = { &out->tree, diff, labels };
	call_tree_start(&out->tree);
	uint32_t *merged[SIDE_COUNT];
	merged[AFTER] = merge_side(&builder, AFTER, profiles[AFTER]);
	merged[BEFORE] = merge_side(&builder, BEFORE, profiles[BEFORE]);

	size_t count = out->tree.nodes.count;
	SCOPED(series_free) struct series series = diff_series_new(diff, count);
	each_side(side) {
		add_costs(diff, &series, side, profiles[side], merged[side]);
		free(merged[side]);
	}
	sum_up(&out->tree, diff, &series);
	call_tree_finish(&out->tree);
	out->totals = xcalloc(count, sizeof(*out->totals));
	for (size_t id = 0; id < count; id++)
		out->totals[id] = diff_measure_of(diff, &series, id);
	diff_series_normalize(diff, &series);
	SCOPED(free_at) struct change *changes =
		diff_judge_rows(diff, &diff->judge, &series, RISK_OF_SELF);
	for (size_t id = 0; id < count; id++) {
		out->totals[id].change = id ? changes[id] : diff->overall.change;
		if (call_label_of(&out->tree, (uint32_t)id)->kind == CALL_KERNEL)
			discount_background(diff, &out->totals[id]);
		if (id && diff->stacks_differ)
			withhold_verdict(&out->totals[id].change);
	}
	withhold_unnamed(&out->tree, out->totals);
}

void diff_tree_free(struct diff_tree *tree)
{
	call_tree_free(&tree->tree);
	free(tree->totals);
}
