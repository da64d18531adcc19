/* A flame graph of the outstanding bytes. */
#include "views/flame/flame.h"
#include "views/leaks/render.h"

void write_leak_flame(FILE *stream, const struct leak_report *report)
{
	const struct leaks *leaks = report->leaks;
	bool has_sizes = leaks->plan.size;
	struct profile profile = { .catalog = leaks->selection.catalog,
				   .view = &leaks->selection.view };
	vec_each(object, &leaks->objects) {
		uint32_t node = report->whole_stacks ? object->is->node : object->is->caller;
		double weight = has_sizes ? (double)object->is->size : 1;
		vec_push(&profile.entries,
			 (struct profile_entry){ object->is->thread, node, NO_ID, { 1, weight } });
	}
	SCOPED(call_tree_free) struct call_tree tree;
	call_tree_build(&tree, &profile, (struct call_tree_options){ ROOT_PROCESS });
	vec_free(&profile.entries);
	SCOPED(free_at) char *subtitle = describe_leaks(report);
	write_flame(stream, &(struct flame){ .tree = &tree,
					     .unit = has_sizes ? UNIT_BYTES : UNIT_COUNT,
					     .counted = "allocation",
					     .title = "Outstanding allocations",
					     .subtitle = subtitle,
					     .warnings = &leaks->warnings });
}
