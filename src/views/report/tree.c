/* Merges the stacks of all of a report's events into one tree. */
#include "views/report/report.h"

/* The nodes of the view that lie on some stack of the report. The caller owns the result. */
static bool *find_used_nodes(const struct report *report)
{
	const struct stack_view *view = report->profile->view;
	bool *used = xcalloc(view->nodes.count, sizeof(*used));
	vec_each(event, &report->events) {
		vec_each(cell, &event->cells)
			used[cell->node] = true;
	}
	for (size_t node = view->nodes.count - 1; node; node--)
		used[view->nodes.items[node].parent] |= used[node];
	return used;
}

/* The last frame of a location holds the others, whatever the input called it. */
static bool is_inlined(const struct stack_view *view, uint32_t node)
{
	const struct location *location = node_location(view, node);
	uint32_t frame = view->nodes.items[node].frame;
	return frame >= location->first_frame &&
	       frame < location->first_frame + location->frame_count - 1;
}

static int compare_functions(const void *left, const void *right)
{
	const struct report_function *a = left, *b = right;
	int order = strcmp(a->name, b->name);
	order = order ? order : strcmp(a->dso, b->dso);
	return order ? order : strcmp(a->shown, b->shown);
}

/* Returns, for each function key, its place in the report. The caller owns that. */
static uint32_t *list_functions(struct report *report, const bool *used)
{
	const struct stack_view *view = report->profile->view;
	uint32_t *places = xcalloc(view->function_keys.count, sizeof(*places));
	SCOPED(call_tree_free) struct call_tree labels;
	SCOPED(call_labeller_free) struct call_labeller labeller = { .tree = &labels,
								     .profile = report->profile };
	call_tree_start(&labels);
	vec_push(&report->functions,
		 (struct report_function){
			 .key = 0, .name = "", .shown = "", .dso = "", .kind = CALL_TASK });
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		uint32_t key = node_function_key(view, node);
		if (!used[node])
			continue;
		if (!places[key]) {
			vec_push(&report->functions,
				 (struct report_function){
					 .key = key,
					 .name = function_rows_get(view->functions, key).name,
					 .shown = node_shown_name(view, node),
					 .dso = node_dso(view, node)->name,
					 .kind = CALL_INLINED });
			places[key] = last_id(&report->functions);
		}
		struct report_function *function = &report->functions.items[places[key]];
		if (function->kind != CALL_INLINED)
			continue;
		uint32_t label = call_label_of_frame(&labeller, view->nodes.items[node].frame);
		function->kind = labels.labels.items[label].kind;
	}
	qsort(report->functions.items + 1, report->functions.count - 1,
	      sizeof(struct report_function), compare_functions);
	each_row(function, &report->functions)
		places[function->key] = row_id(&report->functions, function);
	return places;
}

/* Returns, for each node of the view, the one that it is merged into. The caller owns that. */
static uint32_t *merge_nodes(struct report *report)
{
	const struct stack_view *view = report->profile->view;
	SCOPED(free_at) bool *used = find_used_nodes(report);
	SCOPED(free_at) uint32_t *functions = list_functions(report, used);
	SCOPED(idmap_free) struct idmap children = { 0 };
	uint32_t *merged = xcalloc(view->nodes.count, sizeof(*merged));
	vec_extend_to(&report->nodes, 1);
	for (uint32_t id = 1; id < view->nodes.count; id++) {
		if (!used[id])
			continue;
		struct report_node node = { .parent = merged[view->nodes.items[id].parent],
					    .function = functions[node_function_key(view, id)],
					    .inlined = is_inlined(view, id) };
		uint32_t *child =
			idmap_at(&children, pack_ids(node.parent, node.function), node.inlined);
		if (!*child) {
			vec_push(&report->nodes, node);
			*child = last_id(&report->nodes);
		}
		merged[id] = *child;
	}
	return merged;
}

/* Returns where each node has gone. The caller owns that. */
static uint32_t *order_depth_first(struct report *report)
{
	size_t count = report->nodes.count;
	struct report_node *nodes = report->nodes.items,
			   *ordered = xcalloc(count, sizeof(*ordered));
	SCOPED(free_at) uint32_t *descendants = xcalloc(count, sizeof(*descendants));
	SCOPED(free_at) uint32_t *last_taken = xcalloc(count, sizeof(*last_taken));
	uint32_t *positions = xcalloc(count, sizeof(*positions));
	for (size_t id = count - 1; id; id--)
		descendants[nodes[id].parent] += descendants[id] + 1;
	for (size_t id = 1; id < count; id++) {
		struct report_node node = nodes[id];
		positions[id] = last_taken[id] = last_taken[node.parent] + 1;
		last_taken[node.parent] += descendants[id] + 1;
		node.parent = positions[node.parent];
		ordered[positions[id]] = node;
	}
	memcpy(nodes, ordered, count * sizeof(*nodes));
	free(ordered);
	return positions;
}

void report_build_tree(struct report *report)
{
	SCOPED(free_at) uint32_t *merged = merge_nodes(report);
	SCOPED(free_at) uint32_t *positions = order_depth_first(report);
	vec_each(event, &report->events) {
		vec_each(cell, &event->cells)
			cell->node = positions[merged[cell->node]];
	}
}
