#include "views/flame/excerpt.h"

double flame_least_weight(const struct call_tree *tree, size_t frames)
{
	double area = 0;
	vec_each(node, &tree->nodes)
		area += node->total.weight;
	return area / (double)frames;
}

void flame_excerpt_start(struct flame_excerpt *out)
{
	*out = (struct flame_excerpt){ 0 };
	vec_push(&out->nodes, (struct call_node){ 0 });
	vec_push(&out->places, (struct flame_place){ .from = NO_SECONDS });
}

uint32_t flame_excerpt_add(struct flame_excerpt *out, struct flame_siblings *siblings,
			   struct call_node node, struct flame_place place)
{
	vec_push(&out->nodes, node);
	vec_push(&out->places, place);
	*(siblings->last ? &out->nodes.items[siblings->last].next_sibling : &siblings->first) =
		last_id(&out->nodes);
	return siblings->last = last_id(&out->nodes);
}

void flame_excerpt_finish(struct flame_excerpt *out)
{
	struct call_node *nodes = out->nodes.items;
	for (uint32_t id = 0; id < out->nodes.count; id++) {
		for (uint32_t child = nodes[id].first_child; child;
		     child = nodes[child].next_sibling)
			nodes[child].parent = id;
	}
	out->places.items->width = nodes->total.weight;
}

void flame_excerpt_free(struct flame_excerpt *excerpt)
{
	vec_free(&excerpt->nodes);
	vec_free(&excerpt->places);
}
