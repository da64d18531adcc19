#include "query/art_frames.h"

#include "base/text.h"

enum role { ROLE_NATIVE, ROLE_JAVA, ROLE_INTERPRETER, ROLE_TRAMPOLINE };

/* How a stack ends. While that is in a run of interpreter frames, a Java callee may yet hide it. */
struct ending {
	uint32_t shown, hidden; /* its node with that run, and without */
	enum role role;
	bool follows_java;
};

static bool is_art_library(const struct dso *dso)
{
	return text_equal(dso->name, "libart.so") || text_equal(dso->name, "libartd.so");
}

bool art_frames_present(const struct catalog *catalog)
{
	each_row(dso, &catalog->dsos) {
		if (dso->kind != DSO_DEX && !is_art_library(dso))
			continue;
		/* pprof's writers have hidden them already, and a second pass would hide more. */
		const char *format = catalog_fact(catalog, dso->run, FACT_FORMAT);
		if (!format || !text_equal(format, "pprof"))
			return true;
	}
	return false;
}

static enum role role_of(const struct catalog *catalog, uint32_t function)
{
	const struct dso *dso = catalog_dso_of(catalog, function);
	if (dso->kind == DSO_DEX || dso->kind == DSO_JIT)
		return ROLE_JAVA;
	if (text_ends_with(function_name(&catalog->functions.items[function]), "jni_trampoline"))
		return ROLE_TRAMPOLINE;
	return is_art_library(dso) ? ROLE_INTERPRETER : ROLE_NATIVE;
}

bool art_frames_may_hide(const struct catalog *catalog, uint32_t function)
{
	return role_of(catalog, function) != ROLE_NATIVE && art_frames_present(catalog);
}

/* Newer JIT names are whole signatures, with the method's name just before the "(". */
static uint32_t method_name_id(struct strpool *names, const char *name)
{
	const char *end = name + strcspn(name, "("), *start = end;
	while (start > name && start[-1] != ' ')
		start--;
	return strpool_id(names, start, (size_t)(end - start));
}

/* For each JIT function, a frame of the dex method of the same name, or 0. The caller owns it. */
static uint32_t *find_dex_frames(const struct catalog *catalog)
{
	SCOPED(strpool_free) struct strpool names = { 0 };
	SCOPED(idmap_free) struct idmap dex_frames = { 0 };
	each_row(frame, &catalog->frames) {
		const char *name = catalog->functions.items[frame->function].name;
		if (name && catalog_dso_of(catalog, frame->function)->kind == DSO_DEX)
			*idmap_at(&dex_frames, method_name_id(&names, name), 0) =
				row_id(&catalog->frames, frame);
	}
	uint32_t *credited = xcalloc(catalog->functions.count, sizeof(*credited));
	each_row(function, &catalog->functions) {
		if (function->name && catalog->dsos.items[function->dso].kind == DSO_JIT)
			credited[row_id(&catalog->functions, function)] =
				idmap_get(&dex_frames, method_name_id(&names, function->name), 0);
	}
	return credited;
}

static uint32_t add_java_node(struct stack_view *view, uint32_t parent, uint32_t location,
			      uint32_t dex_frame, bool inlines)
{
	if (!dex_frame)
		return stack_view_descend(view, parent, location, inlines);
	const struct catalog *catalog = view->catalog;
	uint32_t method = view->function_keys.items[catalog->frames.items[dex_frame].function];
	if (parent && catalog->dsos.items[node_location(view, parent)->dso].kind == DSO_DEX &&
	    node_function_key(view, parent) == method)
		return parent;
	vec_push(&view->nodes,
		 (struct stack_node){ .parent = parent, .frame = dex_frame, .location = location });
	return last_id(&view->nodes);
}

void art_frames_build_nodes_without(struct stack_view *view, bool inlines)
{
	SCOPED(free_at) uint32_t *dex_frames = find_dex_frames(view->catalog);
	SCOPED(free_at) struct ending *endings = xcalloc(view->stacks->count, sizeof(*endings));
	vec_extend_to(&view->ends_in_art, view->stacks->count);
	each_row(stack, view->stacks) {
		struct stack_link link =
			stack_repair_link(&view->repair, row_id(view->stacks, stack));
		struct ending marker = { .role = ROLE_NATIVE };
		if (link.marker)
			marker.shown = marker.hidden = stack_view_descend(
				view, endings[link.parent].shown, link.marker, false);
		const struct ending *caller = link.marker ? &marker : &endings[link.parent];
		uint32_t function = catalog_holder(view->catalog, stack->location);
		struct ending ending = { .role = role_of(view->catalog, function) };
		if (ending.role == ROLE_JAVA) {
			ending.shown = ending.hidden =
				add_java_node(view, caller->hidden, stack->location,
					      dex_frames[function], inlines);
			ending.follows_java = true;
		} else if (ending.role == ROLE_NATIVE) {
			ending.shown = ending.hidden =
				stack_view_descend(view, caller->shown, stack->location, inlines);
		} else {
			ending.follows_java = caller->follows_java;
			ending.hidden = caller->role == ROLE_TRAMPOLINE
						? stack_view_descend(view, caller->hidden,
								     stack->location, inlines)
						: caller->hidden;
			ending.shown = ending.follows_java
					       ? ending.hidden
					       : stack_view_descend(view, caller->shown,
								    stack->location, inlines);
			view->ends_in_art.items[row_id(view->stacks, stack)] =
				ending.follows_java && caller->role != ROLE_TRAMPOLINE;
		}
		view->leaves.items[row_id(view->stacks, stack)] = ending.shown;
		endings[row_id(view->stacks, stack)] = ending;
	}
}
