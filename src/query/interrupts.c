#include "query/interrupts.h"

#include <fnmatch.h>

#include "base/text.h"

/* So many named kernel frames are a call chain. */
#define SHORTEST_CHAIN 3

const char *const interrupt_kind_names[] = { NULL, "softirq", "irq" };

enum role { NOT_ASKED, ORDINARY, SOFT_HANDLER, SOFT_ENTRY, HARD_ENTRY, BACK_IN_TASK };

/* A handler stands in for its dispatcher where that is missing, or has the name of a section
 * that starts at the same address, such as _stext. */
static const char *const soft_handlers[] = {
	"net_rx_action",
	"net_tx_action",
	"tasklet_action",
	"tasklet_hi_action",
	"run_timer_softirq",
	"hrtimer_run_softirq",
	"blk_done_softirq",
	"irq_poll_softirq",
	"rcu_core_si",
	"rcu_process_callbacks",
	"run_rebalance_domains",
	"sched_balance_softirq",
	NULL,
};

static const char *const soft_entries[] = {
	"handle_softirqs",
	"__do_softirq",
	"__softirqentry_text_start",
	"____do_softirq",
	"do_softirq_own_stack",
	"call_do_softirq",
	"call_softirq",
	"do_softirq",
	"run_ksoftirqd",
	"run_ktimerd",
	NULL,
};

static const char *const hard_entries[] = {
	/* Any CPU. */
	"__handle_irq_event_percpu", "handle_irq_event_percpu", "handle_irq_event",
	"handle_percpu_irq", "handle_percpu_devid_irq", "hrtimer_interrupt", "__handle_domain_irq",
	"handle_domain_irq", "generic_handle_arch_irq", "do_IRQ", "irq_exit", "irq_exit_rcu",
	"__irq_exit_rcu",
	/* x86 */
	"common_interrupt", "__common_interrupt", "asm_common_interrupt", "sysvec_*", "__sysvec_*",
	"asm_sysvec_*", "fred_sysvec_*", "smp_*_interrupt", "apic_timer_interrupt",
	"call_function*_interrupt", "irq_work_interrupt", "reschedule_interrupt", "ret_from_intr",
	"exc_nmi", "asm_exc_nmi", "do_nmi",
	/* arm64 and arm */
	"el[01]_irq", "el0_irq_naked", "el0_irq_compat", "el[01]_interrupt",
	"el[01][ht]_[36][24]_irq*", "el[01][ht]_[36][24]_fiq*", "do_interrupt_handler",
	"gic_handle_irq", "__irq_svc", "__irq_usr", "asm_do_IRQ", "handle_IRQ", "handle_IPI",
	/* MIPS */
	"handle_int", "plat_irq_dispatch", "do_domain_IRQ", "except_vec_vi*", "ret_from_irq", NULL
};

/* On its way out, an interrupt's entry code may preempt the task or run its signals and deferred
 * work. That is the task's own doing again. */
static const char *const ways_back[] = {
	"irqentry_exit*",
	"*exit_to_user_mode*",
	"exit_to_usermode_loop",
	"prepare_exit_to_usermode",
	"do_notify_resume",
	"do_work_pending",
	"*preempt_schedule_irq",
	"schedule",
	"__schedule",
	"get_signal",
	"task_work_run",
	NULL,
};

static bool matches_any(const char *const *patterns, const char *name)
{
	while (*patterns && fnmatch(*patterns, name, 0) != 0)
		patterns++;
	return *patterns;
}

static enum role role_of_name(const char *function)
{
	/* Without what compilers and LTO add: do_softirq.part.0, net_rx_action$5f3a. */
	SCOPED(free_at) char *name = xstrndup(function, strcspn(function, ".$"));
	return matches_any(soft_handlers, name)  ? SOFT_HANDLER
	       : matches_any(soft_entries, name) ? SOFT_ENTRY
	       : matches_any(hard_entries, name) ? HARD_ENTRY
	       : matches_any(ways_back, name)    ? BACK_IN_TASK
						 : ORDINARY;
}

static enum role role_of_function(struct interrupt_finder *finder, uint32_t function)
{
	const struct catalog *catalog = finder->view->catalog;
	vec_extend_to(&finder->roles, catalog->functions.count);
	uint8_t *role = &finder->roles.items[function];
	const char *name = catalog->functions.items[function].name;
	if (*role == NOT_ASKED)
		*role = name && dso_kind_is_kernel(catalog_dso_of(catalog, function)->kind)
				? role_of_name(name)
				: ORDINARY;
	return *role;
}

/* Inlined functions count, whether or not the view shows them. */
static enum role role_of_node(struct interrupt_finder *finder, uint32_t node)
{
	const struct location *location = node_location(finder->view, node);
	const struct frame *frames = &finder->view->catalog->frames.items[location->first_frame];
	enum role role = ORDINARY;
	for (uint32_t i = 0; role == ORDINARY && i < location->frame_count; i++)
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
		enum role role = role_of_node(finder, node);
		if (role == SOFT_ENTRY)
			return (struct interrupt){ .kind = INTERRUPT_SOFT, .entry = node };
		if (handler || role == BACK_IN_TASK)
			break;
		if (role == HARD_ENTRY)
			return (struct interrupt){ .kind = INTERRUPT_HARD, .entry = node };
		if (role == SOFT_HANDLER)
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
