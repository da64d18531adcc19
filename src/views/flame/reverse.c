/* Turns a call tree over, so that stacks start from the function that was running. */
#include "views/flame/excerpt.h"

/* A stack on its way from the leaf outwards. These form lists, by the id of the leaf. */
struct walker {
	uint32_t at; /* the node whose label comes next; 0 at the end */
	uint32_t next;
};

/* The walkers of one reversed node that go on to one label. */
struct label_group {
	const struct call_label *label;
	uint32_t walkers;
	struct cost cost;
};

struct reversal {
	struct flame_excerpt *out;
	const struct call_tree *tree;
	struct walker *walkers;
	uint32_t *group_of_label; /* an index plus one */
	VEC(struct label_group) groups;
	VEC(uint32_t) waiting; /* the walkers of each reversed node */
};

static bool is_task(const struct call_tree *tree, uint32_t node)
{
	return call_label_of(tree, node)->kind == CALL_TASK;
}

static void group_walkers(struct reversal *reversal, uint32_t first)
{
	const struct call_tree *tree = reversal->tree;
	reversal->groups.count = 0;
	for (uint32_t leaf = first, next; leaf; leaf = next) {
		struct walker *walker = &reversal->walkers[leaf];
		next = walker->next;
		if (!walker->at)
			continue;
		const struct call_node *node = &tree->nodes.items[walker->at];
		uint32_t *index = &reversal->group_of_label[node->label];
		if (!*index) {
			vec_push(&reversal->groups,
				 (struct label_group){ .label = &tree->labels.items[node->label] });
			*index = (uint32_t)reversal->groups.count;
		}
		struct label_group *group = &reversal->groups.items[*index - 1];
		uint32_t onward = is_task(tree, walker->at) ? leaf : node->parent;
		*walker = (struct walker){ .at = is_task(tree, onward) ? 0 : onward,
					   .next = group->walkers };
		group->walkers = leaf;
		cost_add(&group->cost, &tree->nodes.items[leaf].self);
	}
}

static int compare_groups(const void *left, const void *right)
{
	return call_label_compare(((const struct label_group *)left)->label,
				  ((const struct label_group *)right)->label);
}

static void add_callers(struct reversal *reversal, uint32_t parent, double least)
{
	struct flame_excerpt *out = reversal->out;
	struct flame_siblings callers = { 0 };
	struct flame_place place = { .from = NO_SECONDS };
	group_walkers(reversal, reversal->waiting.items[parent]);
	vec_sort(&reversal->groups, compare_groups);
	vec_each(group, &reversal->groups) {
		uint32_t label = row_id(&reversal->tree->labels, group->label);
		bool is_kept = group->cost.weight > 0 && group->cost.weight >= least;
		reversal->group_of_label[label] = 0;
		place.offset += place.width;
		place.width = group->cost.weight;
		if (!is_kept && callers.last && vec_last(&out->nodes)->label == LEFT_OUT_LABEL) {
			vec_last(&out->places)->width += place.width;
			continue;
		}
		struct call_node caller = { .label = label, .total = group->cost };
		flame_excerpt_add(out, &callers,
				  is_kept ? caller : (struct call_node){ .label = LEFT_OUT_LABEL },
				  place);
		vec_push(&reversal->waiting, is_kept ? group->walkers : 0);
	}
	out->nodes.items[parent].first_child = callers.first;
}

void flame_reverse(struct flame_excerpt *out, const struct call_tree *tree, double least)
{
	SCOPED(free_at) uint32_t *tasks = xcalloc(tree->nodes.count, sizeof(*tasks));
	struct reversal reversal = { .out = out,
				     .tree = tree,
				     .walkers = xcalloc(tree->nodes.count, sizeof(struct walker)),
				     .group_of_label =
					     xcalloc(tree->labels.count, sizeof(uint32_t)) };
	uint32_t first = 0;
	for (uint32_t id = 1; id < tree->nodes.count; id++) {
		tasks[id] = is_task(tree, id) ? id : tasks[tree->nodes.items[id].parent];
		if (!tree->nodes.items[id].is_leaf)
			continue;
		reversal.walkers[id] =
			(struct walker){ .at = tasks[id] ? tasks[id] : id, .next = first };
		first = id;
	}
	flame_excerpt_start(out);
	out->is_reversed = true;
	out->nodes.items->total = tree->nodes.items->total;
	vec_push(&reversal.waiting, first);
	for (uint32_t id = 0; id < reversal.waiting.count; id++)
		add_callers(&reversal, id, least);
	flame_excerpt_finish(out);
	free(reversal.walkers);
	free(reversal.group_of_label);
	vec_free(&reversal.groups);
	vec_free(&reversal.waiting);
}
