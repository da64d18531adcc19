#include "query/interrupts.h"

#include "base/kernel_roles.h"
#include "base/text.h"

/* So many named kernel frames are a call chain. */
#define SHORTEST_CHAIN 3

const char *const interrupt_kind_names[] = { NULL, "softirq", "irq" };

static enum kernel_role role_of_function(struct interrupt_finder *finder, uint32_t function)
{
	const struct catalog *catalog = finder->view->catalog;
	vec_extend_to(&finder->roles, catalog->functions.count);
	uint8_t *role = &finder->roles.items[function];
	const char *name = catalog->functions.items[function].name;
	if (*role == ROLE_NOT_ASKED)
		*role = name && dso_kind_is_kernel(catalog_dso_of(catalog, function)->kind)
				? kernel_role_of(name)
				: ROLE_ORDINARY;
	return *role;
}

/* Inlined functions count, whether or not the view shows them. */
static enum kernel_role role_of_node(struct interrupt_finder *finder, uint32_t node)
{
	const struct location *location = node_location(finder->view, node);
	const struct frame *frames = &finder->view->catalog->frames.items[location->first_frame];
	enum kernel_role role = ROLE_ORDINARY;
	for (uint32_t i = 0; role == ROLE_ORDINARY && i < location->frame_count; i++)
		role = role_of_function(finder, frames[i].function);
	return role;
}

static struct interrupt find_entry(struct interrupt_finder *finder, uint32_t node)
{
	const struct stack_view *view = finder->view;
	uint32_t handler = 0;
	for (; node; node = view->nodes.items[node].parent) {
		if (node_frame(view, node)->inlined && view->nodes.items[node].parent)
			continue;
		enum kernel_role role = role_of_node(finder, node);
		if (role == ROLE_SOFT_ENTRY)
			return (struct interrupt){ .kind = INTERRUPT_SOFT, .entry = node };
		if (handler || role == ROLE_BACK_IN_TASK)
			break;
		if (role == ROLE_HARD_ENTRY)
			return (struct interrupt){ .kind = INTERRUPT_HARD, .entry = node };
		if (role == ROLE_SOFT_HANDLER)
			handler = node;
	}
	return (struct interrupt){ .kind = handler ? INTERRUPT_SOFT : INTERRUPT_NONE,
				   .entry = handler };
}

static bool has_named_chain(const struct stack_view *view, uint32_t node)
{
	int named = 0;
	for (; node && named < SHORTEST_CHAIN; node = view->nodes.items[node].parent)
		named += dso_kind_is_kernel(node_dso(view, node)->kind) &&
			 node_function(view, node)->name && !node_frame(view, node)->inlined;
	return named == SHORTEST_CHAIN;
}

struct interrupt interrupt_of_stack(struct interrupt_finder *finder, uint32_t node,
				    enum interrupt_kind hint)
{
	struct interrupt found = find_entry(finder, node);
	/* Old kernels also set the softirq flag in a task that has merely disabled them. */
	if (found.kind || (hint == INTERRUPT_SOFT && has_named_chain(finder->view, node)))
		return found;
	return (struct interrupt){ .kind = hint };
}

enum interrupt_kind interrupt_hint(enum cpu_context context, const struct thread *thread)
{
	if (context == CONTEXT_HARDIRQ)
		return INTERRUPT_HARD;
	bool is_ksoftirqd = thread->name && text_starts_with(thread->name, "ksoftirqd/");
	return context == CONTEXT_SOFTIRQ || is_ksoftirqd ? INTERRUPT_SOFT : INTERRUPT_NONE;
}

void interrupt_finder_free(struct interrupt_finder *finder)
{
	vec_free(&finder->roles);
}
