/* A flame graph of the outstanding bytes. */
#include "views/flame/flame.h"
#include "views/leaks/render.h"

static uint32_t add_root(struct call_tree *tree, uint32_t parent, const char *name)
{
	struct call_label label = { .name = name, .dso = "", .kind = CALL_TASK };
	return call_tree_child(tree, parent, call_tree_label(tree, label));
}

static void graft(struct call_tree *tree, uint32_t root, const struct call_tree *branch)
{
	SCOPED(free_at) uint32_t *places = xcalloc(branch->nodes.count, sizeof(*places));
	places[0] = root;
	for (uint32_t id = 0; id < branch->nodes.count; id++) {
		const struct call_node *node = &branch->nodes.items[id];
		if (id)
			places[id] =
				call_tree_child(tree, places[node->parent],
						call_tree_label(tree, *call_label_of(branch, id)));
		cost_add(&tree->nodes.items[places[id]].self, &node->self);
		tree->nodes.items[places[id]].is_leaf |= node->is_leaf;
	}
}

/* Each process has a root, and so has each kind of interrupt. */
static void add_stacks(struct call_tree *tree, uint32_t root, const struct leak_report *report,
		       enum interrupt_kind interrupt)
{
	const struct leaks *leaks = report->leaks;
	struct profile profile = { .catalog = leaks->selection.catalog,
				   .view = &leaks->selection.view };
	vec_each(object, &leaks->objects) {
		const struct allocation *is = object->is;
		double weight = leaks->plan.size ? (double)is->size : 1;
		if (is->interrupt == interrupt)
			vec_push(&profile.entries,
				 (struct profile_entry){
					 .thread = is->thread,
					 .node = report->whole_stacks ? is->node : is->caller,
					 .cpu = NO_ID,
					 .cost = { .samples = 1, .weight = weight } });
	}
	if (!profile.entries.count)
		return;
	SCOPED(call_tree_free) struct call_tree branch;
	call_tree_build(&branch, &profile,
			(struct call_tree_options){ .root = interrupt ? ROOT_NONE : ROOT_PROCESS });
	vec_free(&profile.entries);
	graft(tree, interrupt ? add_root(tree, root, leak_interrupt_label(interrupt)) : root,
	      &branch);
}

void leak_write_flame(FILE *stream, struct leak_report report, const struct leak_families *families)
{
	SCOPED(call_tree_free) struct call_tree tree;
	SCOPED(vec_free) struct buffer subtitle = { 0 };
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	bool has_several = families->found.count > 1;
	call_tree_start(&tree);
	vec_each(leaks, &families->found) {
		report.leaks = *leaks;
		const char *family = report.leaks->plan.preset->name;
		SCOPED(free_at) char *heading = leak_heading(&report);
		buffer_join(&subtitle, "\n", heading);
		vec_each(text, &report.leaks->warnings)
			warnings_add(&warnings, "%s%s%s", has_several ? family : "",
				     has_several ? ": " : "", *text);
		if (!report.leaks->objects.count)
			continue;
		uint32_t root = has_several ? add_root(&tree, 0, family) : 0;
		for (enum interrupt_kind kind = INTERRUPT_NONE; kind <= INTERRUPT_HARD; kind++)
			add_stacks(&tree, root, &report, kind);
	}
	if (has_several)
		buffer_join(&subtitle, "\n",
			    "One family may hold another's memory, as pages hold slabs.");
	call_tree_finish(&tree);
	flame_write(stream,
		    &(struct flame){ .tree = &tree,
				     .unit = report.leaks->plan.size ? UNIT_BYTES : UNIT_COUNT,
				     .counted = "allocation",
				     .title = "Outstanding allocations",
				     .subtitle = buffer_text(&subtitle),
				     .warnings = &warnings });
}
