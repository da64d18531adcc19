#include "base/kernel_roles.h"

#include <fnmatch.h>

#include "base/text.h"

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

enum kernel_role kernel_role_of(const char *function)
{
	/* Without what compilers and LTO add: do_softirq.part.0, net_rx_action$5f3a. */
	SCOPED(free_at) char *name = xstrndup(function, strcspn(function, ".$"));
	return matches_any(soft_handlers, name)  ? ROLE_SOFT_HANDLER
	       : matches_any(soft_entries, name) ? ROLE_SOFT_ENTRY
	       : matches_any(hard_entries, name) ? ROLE_HARD_ENTRY
	       : matches_any(ways_back, name)    ? ROLE_BACK_IN_TASK
						 : ROLE_ORDINARY;
}
