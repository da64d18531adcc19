#include "views/diff/tree.h"

#include <math.h>

#include "names/stable.h"
#include "views/diff/frequency.h"
#include "views/diff/measure.h"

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
		uint32_t spelt = call_label_of_frame(labeller, frame);
		struct call_label label = builder->tree->labels.items[spelt];
		SCOPED(free_at) char *name = name_stable(label.name);
		SCOPED(free_at) char *shown = label.shown ? name_stable(label.shown) : NULL;
		label.name = name;
		label.shown = shown;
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
	SCOPED(call_labeller_free) struct call_labeller labeller = { .tree = builder->tree,
								     .profile = profile };
	for (uint32_t id = 1; id < view->nodes.count; id++) {
		const struct stack_node *node = &view->nodes.items[id];
		if (merged[id])
			merged[id] =
				call_tree_child(builder->tree, merged[node->parent],
						label_of(builder, &labeller, side, node->frame));
	}
	return merged;
}

struct node_costs {
	const struct diff *diff;
	enum side side;
	struct cost_matrix *self, *total;
};

static void add_node_cost(void *context, uint32_t run, uint32_t node, const struct key_cost *cost)
{
	const struct node_costs *costs = context;
	diff_matrix_add(costs->diff, costs->self, node, costs->side, run, &cost->self);
	diff_matrix_add(costs->diff, costs->total, node, costs->side, run, &cost->total);
}

static void set_widths(struct call_tree *tree, const struct diff *diff,
		       const struct cost_matrix *self)
{
	const double *costs = diff->overall.costs;
	double whole = diff->options.normalize ? fmax(costs[BEFORE], costs[AFTER]) : 1;
	for (size_t id = 0; id < tree->nodes.count; id++) {
		struct diff_measure measure = diff_measure_of(diff, self, id);
		const double *widths = diff_compared(diff, &measure);
		double width = fmax(fmax(widths[BEFORE], widths[AFTER]) * whole, 0);
		tree->nodes.items[id].self.weight = width;
		tree->nodes.items[id].is_leaf = width > 0;
	}
}

/* Sets the nodes' widths, and returns their totals. The root, being the diff's whole, has none. */
static struct cost_matrix sum_nodes(struct call_tree *tree, const struct diff *diff,
				    const struct profile *const profiles[SIDE_COUNT],
				    uint32_t *const merged[SIDE_COUNT])
{
	SCOPED(cost_matrix_free) struct cost_matrix self = diff_matrix_new(diff, tree->nodes.count);
	struct cost_matrix total = diff_matrix_new(diff, tree->nodes.count);
	each_side(side) {
		struct node_costs costs = {
			.diff = diff, .side = side, .self = &self, .total = &total
		};
		costs_by_run(profiles[side],
			     &(struct run_cost_request){ .node_keys = merged[side],
							 .key_count = tree->nodes.count,
							 .visit = add_node_cost,
							 .context = &costs });
	}
	cost_matrix_finish(&self);
	cost_matrix_finish(&total);
	set_widths(tree, diff, &self);
	return total;
}

/* A stack on one side only may be the other side's unnamed one, if that branches off at the same
 * place. Below an unnamed frame, likewise, it may be one that the other side names. */
static void withhold_unnamed(const struct call_tree *tree, struct diff_measure *totals)
{
	size_t count = tree->nodes.count;
	SCOPED(free_at) struct {
		double shares[SIDE_COUNT];
	} *unnamed = xcalloc(count, sizeof(*unnamed));
	SCOPED(free_at) bool *is_doubtful = xcalloc(count, sizeof(*is_doubtful));
	for (size_t id = 1; id < count; id++) {
		const struct call_node *node = &tree->nodes.items[id];
		if (!name_is_placeholder(call_label_of(tree, (uint32_t)id)->name))
			continue;
		diff_withhold_verdict(&totals[id].change);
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
			diff_withhold_verdict(&totals[id].change);
	}
}

static double rise_of(const struct diff *diff, const struct diff_measure *measure)
{
	const double *values = diff_compared(diff, measure);
	return values[AFTER] - values[BEFORE];
}

/* If a;b;c rose by about as much as a;c fell, b only came between them, as happens when one side's
 * frame pointers skip it. */
static void withhold_moved(const struct diff *diff, const struct call_tree *tree,
			   struct diff_measure *totals)
{
	const struct call_node *nodes = tree->nodes.items;
	size_t count = tree->nodes.count;
	SCOPED(idmap_free) struct idmap findings = { 0 };
	for (uint32_t id = 1; id < count; id++) {
		if (verdict_is_finding(totals[id].change.verdict))
			*idmap_at(&findings, nodes[id].parent, nodes[id].label) = id;
	}
	SCOPED(free_at) bool *has_moved = xcalloc(count, sizeof(bool));
	SCOPED(free_at) double *interposed = xcalloc(count, sizeof(double));
	for (uint32_t id = 1; id < count; id++) {
		uint32_t via = nodes[id].parent;
		uint32_t direct =
			via ? idmap_get(&findings, nodes[via].parent, nodes[id].label) : 0;
		double rise = rise_of(diff, &totals[id]), fall = -rise_of(diff, &totals[direct]);
		if (!direct || !(rise * fall > 0))
			continue;
		has_moved[id] |= fall / rise >= 0.5;
		has_moved[direct] |= rise / fall >= 0.5;
		interposed[via] += copysign(fmin(fabs(rise), fabs(fall)), rise);
	}
	for (uint32_t id = 1; id < count; id++) {
		has_moved[id] |= has_moved[nodes[id].parent];
		if (has_moved[id] || interposed[id] / rise_of(diff, &totals[id]) >= 0.5)
			diff_withhold_verdict(&totals[id].change);
	}
}

/* A function that moved takes its callees along. */
static void mark_moved_functions(const struct builder *builder, struct diff_measure *totals)
{
	const struct diff *diff = builder->diff;
	const struct call_tree *tree = builder->tree;
	SCOPED(free_at) bool *by_label = xcalloc(tree->labels.count, sizeof(bool));
	for (size_t key = 1; diff->moved_functions && key <= diff->match.function_keys.count; key++)
		by_label[builder->labels[key]] |= diff->moved_functions[key];
	SCOPED(free_at) bool *has_moved = xcalloc(tree->nodes.count, sizeof(bool));
	for (size_t id = 1; id < tree->nodes.count; id++) {
		const struct call_node *node = &tree->nodes.items[id];
		has_moved[id] = has_moved[node->parent] || by_label[node->label];
		if (has_moved[id] && verdict_is_finding(totals[id].change.verdict))
			diff_set_moved(&totals[id].change);
	}
}

void diff_tree_build(struct diff_tree *out, const struct diff *diff, const struct profile *before,
		     const struct profile *after)
{
	const struct profile *profiles[] = { before, after };
	*out = (struct diff_tree){ 0 };
	SCOPED(free_at) uint32_t *labels =
		xcalloc(diff->match.function_keys.count + 1, sizeof(*labels));
	struct builder builder = { .tree = &out->tree, .diff = diff, .labels = labels };
	call_tree_start(&out->tree);
	uint32_t *merged[SIDE_COUNT];
	merged[AFTER] = merge_side(&builder, AFTER, profiles[AFTER]);
	merged[BEFORE] = merge_side(&builder, BEFORE, profiles[BEFORE]);

	size_t count = out->tree.nodes.count;
	SCOPED(cost_matrix_free) struct cost_matrix matrix =
		sum_nodes(&out->tree, diff, profiles, merged);
	each_side(side)
		free(merged[side]);
	call_tree_finish(&out->tree);
	out->totals = xcalloc(count, sizeof(*out->totals));
	for (size_t id = 0; id < count; id++)
		out->totals[id] = diff_measure_of(diff, &matrix, id);
	diff_matrix_normalize(diff, &matrix);
	SCOPED(free_at) struct change *changes =
		diff_test_rows(diff, &diff->model, &matrix, RISK_OF_SELF);
	out->totals[0] = diff->overall;
	for (size_t id = 1; id < count; id++) {
		out->totals[id].change = changes[id];
		diff_widen_change(&out->totals[id].change, diff->frequency_factor,
				  diff->options.min_change);
		if (call_label_of(&out->tree, (uint32_t)id)->kind == CALL_KERNEL)
			diff_discount_background(diff, &out->totals[id]);
		if (diff->stacks_differ)
			diff_withhold_verdict(&out->totals[id].change);
	}
	mark_moved_functions(&builder, out->totals);
	withhold_moved(diff, &out->tree, out->totals);
	withhold_unnamed(&out->tree, out->totals);
}

void diff_tree_free(struct diff_tree *tree)
{
	call_tree_free(&tree->tree);
	free(tree->totals);
}
