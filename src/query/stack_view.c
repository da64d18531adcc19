#include "query/stack_view.h"

#include "base/bounds.h"
#include "query/art_frames.h"

/* Real programs average under 3. */
#define MAX_MEAN_INLINE_DEPTH 64

/* A small file must not be able to ask for a vast tree. */
static struct error *check_inline_depth(const struct stack_view *view)
{
	uint64_t frames = 0;
	each_row(stack, view->stacks)
		frames += view->catalog->locations.items[stack->location].frame_count;
	if (frames <= MAX_MEAN_INLINE_DEPTH * view->stacks->count + UINT64_C(16) * MAX_STACK_DEPTH)
		return NULL;
	return error_new(
		"its stacks average more than the limit of %d inlined frames at each level; "
		"--no-inline leaves them out",
		MAX_MEAN_INLINE_DEPTH);
}

static void find_function_keys(struct stack_view *view, struct catalog *catalog)
{
	view->functions = function_rows_new(catalog, view->options.naming);
	for (uint32_t id = 0; id < catalog->functions.count; id++)
		vec_push(&view->function_keys, function_rows_get(view->functions, id).key);
}

struct error *stack_view_load(struct stack_view *view, const struct database *database,
			      struct view_options options)
{
	*view = (struct stack_view){ .catalog = database->catalog, .options = options };
	find_function_keys(view, database->catalog);
	TRY(error_wrap(options.may_be_coarse ? stacks_load_coarse(database, &view->stacks)
					     : stacks_load(database, &view->stacks),
		       "%s", database->name));
	view->repair = stack_repair_of(view->catalog, view->stacks);
	if (options.inlines)
		TRY(error_wrap(check_inline_depth(view), "%s", database->name));
	/* Inlined frames and markers add some, and room that is not used costs nothing. */
	vec_reserve(&view->nodes, 2 * view->stacks->count);
	vec_extend_to(&view->nodes, 1);
	vec_extend_to(&view->leaves, view->stacks->count);
	if (!options.art_frames && art_frames_present(view->catalog)) {
		art_frames_build_nodes_without(view, options.inlines);
		return NULL;
	}
	uint32_t *leaves = view->leaves.items;
	for (uint32_t id = 1; id < view->stacks->count; id++) {
		struct stack_link link = stack_repair_link(&view->repair, id);
		uint32_t parent = leaves[link.parent];
		if (link.marker)
			parent = stack_view_descend(view, parent, link.marker, false);
		leaves[id] = stack_view_descend(view, parent, view->stacks->items[id].location,
						options.inlines);
	}
	return NULL;
}

void stack_view_free(struct stack_view *view)
{
	vec_free(&view->leaves);
	vec_free(&view->ends_in_art);
	vec_free(&view->nodes);
	vec_free(&view->function_keys);
	function_rows_free(view->functions);
}
