#include "query/frame_hiding.h"

#include "base/text.h"

static uint32_t find_marker(struct catalog *catalog)
{
	const char *name = catalog_text(catalog, HIDDEN_NAME);
	for (uint32_t id = last_id(&catalog->locations); id; id--) {
		if (catalog->functions.items[catalog_holder(catalog, id)].name == name)
			return id;
	}
	vec_push(&catalog->dsos, (struct dso){ .run = 1,
					       .kind = DSO_UNKNOWN,
					       .path = catalog_text(catalog, ""),
					       .name = catalog_text(catalog, HIDDEN_NAME),
					       .pid = NO_ID });
	uint32_t dso = last_id(&catalog->dsos);
	uint32_t function =
		catalog_function(catalog, (struct function){ .dso = dso, .name = name });
	vec_push(&catalog->locations, (struct location){ .dso = dso });
	catalog_set_frames(catalog, last_id(&catalog->locations),
			   &(struct frame){ .function = function }, 1);
	return last_id(&catalog->locations);
}

struct frame_hiding *frame_hiding_new(struct catalog *catalog)
{
	struct frame_hiding *hiding = xcalloc(1, sizeof(*hiding));
	hiding->marker = find_marker(catalog);
	vec_extend_to(&hiding->functions, catalog->functions.count);
	vec_push(&hiding->shown, 1);
	return hiding;
}

void frame_hiding_free(struct frame_hiding *hiding)
{
	if (!hiding)
		return;
	vec_free(&hiding->functions);
	vec_free(&hiding->shown);
	vec_free(&hiding->path);
	free(hiding);
}

static bool is_hidden(const struct frame_hiding *hiding, const struct catalog *catalog,
		      uint32_t frame)
{
	uint32_t function = catalog->frames.items[frame].function;
	return function < hiding->functions.count && hiding->functions.items[function];
}

/* Where a node stands for a whole location, a function that was inlined into a hidden one takes its
 * place. 0 if there is no frame to show. */
static uint32_t shown_frame(const struct frame_hiding *hiding, const struct stack_view *view,
			    uint32_t node)
{
	const struct location *location = node_location(view, node);
	uint32_t frame = view->nodes.items[node].frame;
	bool is_whole = !view->options.inlines &&
			frame == location->first_frame + location->frame_count - 1;
	while (is_hidden(hiding, view->catalog, frame)) {
		if (!is_whole || frame == location->first_frame)
			return 0;
		frame--;
	}
	return frame;
}

uint32_t frame_hiding_apply(struct frame_hiding *hiding, struct stack_view *view, uint32_t node)
{
	if (!hiding || !node)
		return node;
	vec_extend_to(&hiding->shown, view->nodes.count);
	uint32_t *shown = hiding->shown.items;
	for (uint32_t at = node; !shown[at]; at = view->nodes.items[at].parent)
		vec_push(&hiding->path, at);
	while (hiding->path.count) {
		uint32_t at = hiding->path.items[--hiding->path.count];
		struct stack_node old = view->nodes.items[at];
		struct stack_node new = { .parent = shown[old.parent] - 1,
					  .frame = shown_frame(hiding, view, at),
					  .location = old.location };
		if (!new.frame) {
			shown[at] = shown[old.parent];
		} else if (new.frame == old.frame &&new.parent == old.parent) {
			shown[at] = at + 1;
		} else {
			vec_push(&view->nodes, new);
			shown[at] = last_id(&view->nodes) + 1;
		}
	}
	if (shown[node] > 1)
		return shown[node] - 1;
	if (!hiding->marker_node)
		hiding->marker_node = stack_view_descend(view, 0, hiding->marker, false);
	return hiding->marker_node;
}
