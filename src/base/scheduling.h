/* The terms for what a thread or a CPU was doing. Lists of names are as in base/vocabulary.h. */
#pragma once

#include <stdbool.h>

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_SLEEPING,
	THREAD_UNINTERRUPTIBLE,
};
extern const char *const thread_state_names[];

/* Whether the thread is known to be off the CPU. */
static inline bool thread_state_is_wait(enum thread_state state)
{
	return state >= THREAD_RUNNABLE;
}

/* Databases hold these by number. */
enum interval_ending {
	ENDED_UNSEEN,     /* by nothing that was recorded: a loss, an exit, or the end of the run */
	ENDED_SWITCH_OUT, /* the thread left a CPU */
	ENDED_SWITCH_IN,
	/* The rest are wakeups. */
	WOKEN_BY_THREAD,
	WOKEN_BY_THREAD_OR_INTERRUPT, /* the capture has no interrupt flags */
	WOKEN_BY_SOFTIRQ,
	WOKEN_BY_HARDIRQ,
	WOKEN_BY_IDLE,
};
extern const char *const interval_ending_names[];

/* On whose behalf a CPU was running. In an interrupt, the current task is only a bystander. */
enum cpu_context { CONTEXT_UNKNOWN, CONTEXT_TASK, CONTEXT_SOFTIRQ, CONTEXT_HARDIRQ };
extern const char *const cpu_context_names[];
