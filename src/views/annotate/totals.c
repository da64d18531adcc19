/* What a function costs with its callees, at each of its instructions and lines. */
#include "views/annotate/state.h"

/* Stacks that pass through the same places of the function share one of these. Recursion may pass
 * a place many times, and it is in the chain once. */
static uint32_t extend_path(struct call_paths *paths, struct idmap *index, uint32_t path,
			    uint32_t location)
{
	uint32_t *known = idmap_at(index, location, path);
	if (*known)
		return *known;
	for (uint32_t at = path; at; at = paths->items[at].outer) {
		if (paths->items[at].location == location)
			return *known = path;
	}
	vec_push(paths, (struct call_path){ .outer = path, .location = location });
	return *known = last_id(paths);
}

void annotator_find_paths(struct annotator *annotator, uint32_t function)
{
	const struct stack_view *view = annotator->profile->view;
	struct call_paths *paths = &annotator->paths;
	SCOPED(free_at) uint32_t *path_of = xcalloc(view->nodes.count, sizeof(*path_of));
	SCOPED(idmap_free) struct idmap index = { 0 };
	vec_extend_to(paths, 1);
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		path_of[node] = path_of[view->nodes.items[node].parent];
		if (node_function_key(view, node) == function)
			path_of[node] = extend_path(paths, &index, path_of[node],
						    view->nodes.items[node].location);
	}
	vec_each(entry, &annotator->profile->entries) {
		if (!path_of[entry->node])
			continue;
		cost_add(&paths->items[path_of[entry->node]].cost, &entry->cost);
		cost_add(&annotator->annotation->total, &entry->cost);
		annotator_note_run(annotator, entry);
		for (uint32_t at = path_of[entry->node]; at && !paths->items[at].is_taken;
		     at = paths->items[at].outer)
			paths->items[at].is_taken = true;
	}
}

void annotator_each_passed_row(struct annotator *annotator,
			       void (*visit)(void *context, struct annotated_row *row,
					     const struct call_path *path),
			       void *context)
{
	struct annotation *annotation = annotator->annotation;
	const struct call_path *paths = annotator->paths.items;
	if (!annotator->paths.count)
		return;
	each_row(path, &annotator->paths) {
		for (const struct call_path *at = path; path->cost.samples != 0 && at != paths;
		     at = &paths[at->outer]) {
			uint32_t row = idmap_get(&annotation->location_rows, at->location, 0);
			if (row)
				visit(context, &annotation->rows.items[row - 1], path);
		}
	}
}

static void add_to_row(void *context, struct annotated_row *row, const struct call_path *path)
{
	(void)context;
	if (row->last_path != path)
		cost_add(&row->total, &path->cost);
	row->last_path = path;
}

void annotator_add_row_totals(struct annotator *annotator)
{
	annotator_each_passed_row(annotator, add_to_row, NULL);
}
