#include "views/diff/stacks.h"

#include <math.h>

#include "base/text.h"
#include "views/diff/measure.h"

#define COUNTED_DEPTH 8
#define NOTABLE_DEPTH_RATIO 1.5
/* Of all stacks. */
#define NOTABLE_BROKEN_SHARE 0.03

/* Which runs simpleperf unwound from dumps as it recorded. It writes those stacks as plain chains,
 * so only its command line tells. The caller owns the result. */
static bool *find_unwound_runs(const struct catalog *catalog)
{
	bool *is_unwound = xcalloc(catalog->runs.count, sizeof(bool));
	each_row(fact, &catalog->facts) {
		if (text_equal(fact->key, FACT_FORMAT) && text_equal(fact->value, "simpleperf"))
			is_unwound[fact->run] = true;
	}
	each_row(fact, &catalog->facts) {
		if (text_equal(fact->key, FACT_COMMAND) && strstr(fact->value, "--call-graph fp"))
			is_unwound[fact->run] = false;
	}
	return is_unwound;
}

static void check_modes(struct diff *diff)
{
	const char *first = NULL;
	each_side(side) {
		const struct profile *profile = diff->sides[side].profile;
		struct run_set kept = profile->selection.runs;
		SCOPED(free_at) bool *is_unwound = find_unwound_runs(profile->catalog);
		each_row(row, &profile->catalog->run_events) {
			if (row->samples == 0 || !run_set_has(kept, row->run) ||
			    !event_set_has(profile->events, row->event))
				continue;
			bool is_dwarf = row->call_graph == CALL_GRAPH_CHAIN && is_unwound[row->run];
			const char *mode =
				call_graph_names[is_dwarf ? CALL_GRAPH_DWARF : row->call_graph];
			first = first ? first : mode;
			if (mode == first)
				continue;
			diff->stacks_differ = true;
			warnings_add(
				&diff->warnings,
				"the call-graph modes differ (%s and %s), so totals get no verdicts",
				first, mode);
			return;
		}
	}
}

/* Of user frames, and only the first few, so that recursion counts for little. */
static double mean_depth(const struct profile *profile)
{
	const struct stack_view *view = profile->view;
	SCOPED(free_at) uint8_t *depths = xcalloc(view->nodes.count, sizeof(*depths));
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		bool counts = !node_frame(view, node)->inlined &&
			      !dso_kind_is_kernel(node_dso(view, node)->kind);
		depths[node] = (uint8_t)MIN(depths[view->nodes.items[node].parent] + counts,
					    COUNTED_DEPTH);
	}
	double sum = 0;
	vec_each(entry, &profile->entries)
		sum += depths[entry->node] * entry->cost.samples;
	return sum / profile->sum.samples;
}

/* A build without frame pointers loses callers, whose totals would then seem to have changed. */
static void check_depths(struct diff *diff)
{
	double before = mean_depth(diff->sides[BEFORE].profile),
	       after = mean_depth(diff->sides[AFTER].profile);
	if (diff->stacks_differ ||
	    !(fmax(before, after) > NOTABLE_DEPTH_RATIO * fmin(before, after) &&
	      fabs(after - before) >= 1))
		return;
	diff->stacks_differ = true;
	warnings_add(
		&diff->warnings,
		"stacks are much %s after, as if frame pointers or unwind tables had changed, so totals get no verdicts",
		after > before ? "deeper" : "shallower");
}

static bool is_filtered_by_callers(const struct selection *selection)
{
	if (selection->hiding || selection->filter.contexts || selection->filter.traits.context)
		return true;
	vec_each(rule, &selection->frame_rules) {
		if (rule->test != LEAF_MATCHES)
			return true;
	}
	return false;
}

void diff_check_stack_modes(struct diff *diff)
{
	check_modes(diff);
	if (diff->stacks_differ && is_filtered_by_callers(&diff->sides[AFTER].profile->selection)) {
		diff->basis = BASIS_NONE;
		warnings_add(
			&diff->warnings,
			"the filters or the rows go by stacks, so there are no verdicts at all");
		diff_add_doubt(
			diff,
			"the filters go by stacks, which were recorded in different ways; record both sides with the same --call-graph");
	}
	check_depths(diff);
}

/* Adds to each row the cost of the stacks in which it is the outermost frame that both sides name.
 */
static void sum_outermost(const struct diff *diff, enum side side, double *costs)
{
	const struct diff_side *source = &diff->sides[side];
	const struct stack_view *view = source->profile->view;
	SCOPED(free_at) uint32_t *outermost = xcalloc(view->nodes.count, sizeof(*outermost));
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		outermost[node] = outermost[view->nodes.items[node].parent];
		const struct diff_row *row = &diff->rows.items[source->node_rows[node]];
		if (!outermost[node] && !row->is_unnamed && row->is_on[other_side(side)])
			outermost[node] = node;
	}
	vec_each(entry, &source->profile->entries) {
		if (outermost[entry->node])
			costs[source->node_rows[outermost[entry->node]]] +=
				entry->cost.weight * diff_scale_of(diff, side);
	}
}

/* Where stacks break off in a function, the cost that it has without callers rises by as much as
 * the cost that it has with them falls. */
void diff_check_stack_breaks(struct diff *diff)
{
	if (diff->stacks_differ || !diff->sides[BEFORE].node_rows || !diff->rows.count)
		return;
	SCOPED(free_at) double *before = xcalloc(diff->rows.count, sizeof(double));
	SCOPED(free_at) double *after = xcalloc(diff->rows.count, sizeof(double));
	sum_outermost(diff, BEFORE, before);
	sum_outermost(diff, AFTER, after);
	double broken = 0;
	for (size_t i = 0; i < diff->rows.count; i++) {
		const double *totals = diff_compared(diff, &diff->rows.items[i].total);
		double without = after[i] - before[i],
		       with = totals[AFTER] - totals[BEFORE] - without;
		if (without * with < 0)
			broken += copysign(fmin(fabs(without), fabs(with)), without);
	}
	const double *wholes = diff_compared(diff, &diff->overall);
	double share = fabs(broken) / fmax(wholes[BEFORE], wholes[AFTER]);
	double samples = fmin(diff->sides[BEFORE].profile->sum.samples,
			      diff->sides[AFTER].profile->sum.samples);
	if (!(share > fmax(NOTABLE_BROKEN_SHARE, 2 / sqrt(samples))))
		return;
	diff->stacks_differ = true;
	warnings_add(
		&diff->warnings,
		"%.0f%% of the stacks break off sooner %s, as if frame pointers or unwind tables had changed, so totals get no verdicts",
		100 * share, broken > 0 ? "after" : "before");
}

/* Rows count from 1 here, and 0 is what lies above the outermost frame. */
struct call_path {
	uint32_t caller, via, callee; /* `via` is 0 in a direct call */
	double costs[SIDE_COUNT];
};

struct call_paths {
	VEC(struct call_path) all;
	struct idmap index;
};

/* The last three distinct named rows on the way to a node. */
struct node_path {
	uint32_t caller, via, callee;
	double cost; /* of the node's subtree */
};

/* The caller owns the result. */
static struct node_path *trace_nodes(const struct diff *diff, enum side side)
{
	const struct diff_side *source = &diff->sides[side];
	const struct stack_view *view = source->profile->view;
	struct node_path *paths = xcalloc(view->nodes.count, sizeof(*paths));
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		struct node_path above = paths[view->nodes.items[node].parent];
		uint32_t row = source->node_rows[node];
		if (row + 1 != above.callee && !diff->rows.items[row].is_unnamed)
			above = (struct node_path){ .caller = above.via,
						    .via = above.callee,
						    .callee = row + 1 };
		paths[node] = above;
	}
	vec_each(entry, &source->profile->entries)
		paths[entry->node].cost += entry->cost.weight * diff_scale_of(diff, side);
	for (uint32_t node = last_id(&view->nodes); node; node--)
		paths[view->nodes.items[node].parent].cost += paths[node].cost;
	return paths;
}

static struct call_path *path_at(struct call_paths *paths, uint32_t caller, uint32_t via,
				 uint32_t callee)
{
	uint32_t id = idmap_number(&paths->index, pack_ids(caller, callee), via);
	if (id > paths->all.count)
		vec_push(&paths->all,
			 (struct call_path){ .caller = caller, .via = via, .callee = callee });
	return &paths->all.items[id - 1];
}

static bool has_finding_of_callees(const struct diff_row *row)
{
	return verdict_is_finding(row->total.change.verdict) &&
	       row->total.change.verdict != row->self.change.verdict;
}

/* Sums the calls that go through a row in question, or the direct calls that those could replace.
 */
static void sum_paths(const struct diff *diff, enum side side, const struct node_path *nodes,
		      bool is_direct, struct call_paths *paths)
{
	const struct stack_view *view = diff->sides[side].profile->view;
	for (uint32_t id = 1; id < view->nodes.count; id++) {
		const struct node_path *node = &nodes[id];
		if (node->cost == 0 || node->callee == nodes[view->nodes.items[id].parent].callee)
			continue;
		if (is_direct) {
			uint32_t known =
				idmap_get(&paths->index, pack_ids(node->via, node->callee), 0);
			if (known)
				paths->all.items[known - 1].costs[side] += node->cost;
		} else if (node->via && has_finding_of_callees(&diff->rows.items[node->via - 1])) {
			path_at(paths, node->caller, node->via, node->callee)->costs[side] +=
				node->cost;
			path_at(paths, node->caller, 0, node->callee);
		}
	}
}

/* For each row, how much its total changed by standing between two frames that were neighbours on
 * the other side. The caller owns the result. */
static double *find_interposed_costs(const struct diff *diff)
{
	struct call_paths paths = { 0 };
	struct node_path *nodes[SIDE_COUNT];
	each_side(side) {
		nodes[side] = trace_nodes(diff, side);
		sum_paths(diff, side, nodes[side], false, &paths);
	}
	each_side(side) {
		sum_paths(diff, side, nodes[side], true, &paths);
		free(nodes[side]);
	}
	double *costs = xcalloc(diff->rows.count, sizeof(*costs));
	vec_each(path, &paths.all) {
		const double *direct = path_at(&paths, path->caller, 0, path->callee)->costs;
		double rise = path->costs[AFTER] - path->costs[BEFORE],
		       fall = direct[BEFORE] - direct[AFTER];
		if (path->via && rise * fall > 0)
			costs[path->via - 1] += copysign(fmin(fabs(rise), fabs(fall)), rise);
	}
	vec_free(&paths.all);
	idmap_free(&paths.index);
	return costs;
}

void diff_discount_frames(struct diff *diff)
{
	bool has_findings = false;
	vec_each(row, &diff->rows) {
		/* A new caller of old work has a new total, though nothing got slower. */
		if (has_finding_of_callees(row) && row->is_on[BEFORE] != row->is_on[AFTER])
			diff_withhold_verdict(&row->total.change);
		has_findings |= has_finding_of_callees(row);
	}
	if (!has_findings || !diff->sides[BEFORE].node_rows)
		return;
	/* Frame pointers miss the caller of a leaf that sets up no frame, and inlining and tail
	 * calls hide callers too. */
	SCOPED(free_at) double *interposed = find_interposed_costs(diff);
	vec_each(row, &diff->rows) {
		const double *totals = diff_compared(diff, &row->total);
		if (interposed[row_id(&diff->rows, row)] / (totals[AFTER] - totals[BEFORE]) >= 0.5)
			diff_withhold_verdict(&row->total.change);
	}
}
