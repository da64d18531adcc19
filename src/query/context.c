#include "query/context.h"

#include "base/text.h"

const char *const work_context_names[] = { "user", "syscall", "fault", "softirq",
					   "irq",  "kernel",  "idle",  NULL };

/* What a kernel function says of the stacks that have it. */
enum sign {
	SIGN_NOT_ASKED,
	SIGN_NONE,
	SIGN_SYSCALL,
	SIGN_FAULT,
	SIGN_MAY_BE_FAULT,
	SIGN_KERNEL_THREAD,
	SIGN_IDLE_LOOP,
};

static const char *const syscall_entries[] = {
	/* Any CPU. */
	"sys_*", "SyS_*", "SYSC_*", "compat_sys_*", "compat_SyS_*", "__se_*sys_*", "__do_sys_*",
	"__do_compat_sys_*", "ksys_*", "syscall_enter_from_user_mode*",
	"syscall_exit_to_user_mode*", "syscall_exit_work", "syscall_trace_*",
	/* x86 */
	"entry_SYSCALL*", "entry_SYSENTER*", "entry_INT80*", "do_syscall_*", "*do_fast_syscall_32",
	"do_SYSENTER_32", "*int80_*", "x64_sys_call", "ia32_sys_call", "__x64_sys_*",
	"__ia32_*sys_*", "system_call*", "sysenter_*", "ia32_sysenter*", "tracesys*", "sysret_*",
	"syscall_return_*", "int_ret_from_sys_call", "stub_execve", "stub_clone",
	/* arm64 and arm */
	"el0_svc*", "do_el0_svc*", "invoke_syscall", "__arm64_*sys_*", "vector_swi",
	"*ret_fast_syscall", "ret_slow_syscall", "__sys_trace*",
	/* MIPS */
	"handle_sys", "handle_sys64", "handle_sysn32", "syscall_common", "syscall_exit*",
	"o32_syscall_exit", NULL
};

static const char *const fault_entries[] = {
	/* x86, and the first also elsewhere */
	"*do_page_fault", "page_fault", "*exc_page_fault", "*async_page_fault",
	"do_user_addr_fault",
	/* arm64 and arm */
	"el[01]_da", "el[01]_ia", "el1_abort", "do_mem_abort", "do_translation_fault", "__dabt_*",
	"__pabt_*", "do_DataAbort", "do_PrefetchAbort",
	/* MIPS, whose unaligned accesses fault too */
	"tlb_do_page_fault_*", "handle_tlb[lms]", "handle_ade[ls]*", "do_ade", NULL
};

/* System calls such as mlock come here too. */
static const char *const fault_handlers[] = { "*handle_mm_fault", NULL };

static const char *const kernel_threads[] = { "kthread", "kernel_init", "worker_thread", NULL };

static const char *const idle_loops[] = { "do_idle",        "cpu_startup_entry",
					  "cpu_idle_loop",  "cpu_idle",
					  "default_idle*",  "cpuidle_idle_call",
					  "cpuidle_enter*", NULL };

/* Where the idle task is found when it has nothing to do. */
static const char *const idle_leaves[] = { "*idle*",
					   "*halt*",
					   "*wait*",
					   "*wfi*",
					   "*schedule*",
					   "finish_task_switch*",
					   "*local_irq_enable",
					   "*hypercall_sched_op",
					   "tick_nohz_*",
					   "menu_*",
					   NULL };

/* What an event's name says, where a stack says nothing. */
static const char *const user_probes[] = { "probe_*", "uprobes:*", "sdt_*", NULL };
static const char *const syscall_events[] = { "*syscalls:*", "sys_enter*", "sys_exit*", NULL };
static const char *const fault_events[] = { "*page_fault_user", "*page_fault_kernel", NULL };

struct context_finder {
	struct interrupt_finder interrupts;
	VEC(uint8_t) signs; /* by function */
	struct idmap answers;
};

struct context_finder *context_finder_new(void)
{
	return xcalloc(1, sizeof(struct context_finder));
}

void context_finder_free(struct context_finder *finder)
{
	if (!finder)
		return;
	interrupt_finder_free(&finder->interrupts);
	vec_free(&finder->signs);
	idmap_free(&finder->answers);
	free(finder);
}

bool thread_is_idle_task(const struct thread *thread)
{
	if (thread->tid != NO_ID)
		return thread->tid == 0;
	return thread->name &&
	       (text_equal(thread->name, "swapper") || text_starts_with(thread->name, "swapper/"));
}

static enum sign sign_of_name(const char *function)
{
	/* Without what compilers and LTO add. */
	SCOPED(free_at) char *name = xstrndup(function, strcspn(function, ".$"));
	return text_matches_any(fault_entries, name)     ? SIGN_FAULT
	       : text_matches_any(fault_handlers, name)  ? SIGN_MAY_BE_FAULT
	       : text_matches_any(syscall_entries, name) ? SIGN_SYSCALL
	       : text_matches_any(kernel_threads, name)  ? SIGN_KERNEL_THREAD
	       : text_matches_any(idle_loops, name)      ? SIGN_IDLE_LOOP
							 : SIGN_NONE;
}

static enum sign sign_of(struct context_finder *finder, const struct catalog *catalog,
			 uint32_t function)
{
	vec_extend_to(&finder->signs, catalog->functions.count);
	uint8_t *sign = &finder->signs.items[function];
	const char *name = catalog->functions.items[function].name;
	if (*sign == SIGN_NOT_ASKED)
		*sign = name && dso_kind_is_kernel(catalog_dso_of(catalog, function)->kind)
				? sign_of_name(name)
				: SIGN_NONE;
	return *sign;
}

/* A bit for each sign in the stack. Inlined functions count, whether or not the view shows them. */
static unsigned signs_of_stack(struct context_finder *finder, const struct stack_view *view,
			       uint32_t node)
{
	const struct catalog *catalog = view->catalog;
	unsigned signs = 0;
	for (; node; node = view->nodes.items[node].parent) {
		const struct location *location = node_location(view, node);
		for (uint32_t i = 0; i < location->frame_count; i++)
			signs |= 1U << sign_of(
					 finder, catalog,
					 catalog->frames.items[location->first_frame + i].function);
	}
	return signs;
}

/* Without callers, work that interrupted the idle task must not pass for idleness. */
static bool may_be_interrupt(const struct stack_view *view, struct context_evidence evidence)
{
	const struct function *function = node_function(view, evidence.node);
	uint32_t location = view->nodes.items[evidence.node].location;
	if (evidence.flags != CONTEXT_UNKNOWN || !function_is_named(function))
		return false;
	for (uint32_t at = evidence.node; at; at = view->nodes.items[at].parent) {
		/* In a coarse stack, a function that calls itself may have one location twice. */
		bool has_caller = view->nodes.items[at].parent && !node_frame(view, at)->inlined;
		if (has_caller || view->nodes.items[at].location != location ||
		    text_matches_any(idle_leaves, function_name(node_function(view, at))))
			return false;
	}
	return true;
}

static bool is_user_code(const struct stack_view *view, uint32_t node)
{
	return !dso_kind_is_kernel(node_dso(view, node)->kind) &&
	       (node_function(view, node)->name || node_location(view, node)->offset ||
		*node_dso(view, node)->path);
}

static enum work_context context_in_task(struct context_finder *finder,
					 const struct stack_view *view,
					 struct context_evidence evidence)
{
	const struct event *event = &view->catalog->events.items[evidence.event];
	unsigned signs = signs_of_stack(finder, view, evidence.node);
	if (thread_is_idle_task(&view->catalog->threads.items[evidence.thread]))
		return may_be_interrupt(view, evidence) ? WORK_KERNEL : WORK_IDLE;
	/* The kernel's tracepoints may have been recorded with the user's frames alone. */
	bool is_in_kernel = event->is_tracepoint && !text_matches_any(user_probes, event->name);
	if (!is_in_kernel && evidence.node && is_user_code(view, evidence.node))
		return WORK_USER;
	if (signs >> SIGN_KERNEL_THREAD & 1)
		return WORK_KERNEL;
	if (signs >> SIGN_IDLE_LOOP & 1)
		return WORK_IDLE;
	/* A system call may fault, but a fault makes no system call. */
	if (signs >> SIGN_FAULT & 1 ||
	    (is_in_kernel && text_matches_any(fault_events, event->name)))
		return WORK_FAULT;
	if (signs >> SIGN_SYSCALL & 1 ||
	    (is_in_kernel && text_matches_any(syscall_events, event->name)))
		return WORK_SYSCALL;
	return signs >> SIGN_MAY_BE_FAULT & 1 ? WORK_FAULT : WORK_KERNEL;
}

enum work_context context_find(struct context_finder *finder, const struct stack_view *view,
			       struct context_evidence evidence)
{
	const struct thread *thread = &view->catalog->threads.items[evidence.thread];
	enum interrupt_kind hint = interrupt_hint(evidence.flags, thread);
	uint32_t circumstances = hint << 3 | evidence.flags << 1 | thread_is_idle_task(thread);
	uint32_t *answer =
		idmap_at(&finder->answers, pack_ids(evidence.event, evidence.node), circumstances);
	if (*answer)
		return *answer - 1;
	finder->interrupts.view = view;
	enum interrupt_kind kind =
		interrupt_of_stack(&finder->interrupts, evidence.node, hint).kind;
	enum work_context context = kind == INTERRUPT_SOFT ? WORK_SOFTIRQ
				    : kind == INTERRUPT_HARD
					    ? WORK_IRQ
					    : context_in_task(finder, view, evidence);
	*answer = context + 1;
	return context;
}
