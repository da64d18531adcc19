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

/* On whose behalf a CPU was running. In an interrupt, the current task is only a bystander. */
enum cpu_context { CONTEXT_UNKNOWN, CONTEXT_TASK, CONTEXT_SOFTIRQ, CONTEXT_HARDIRQ };
extern const char *const cpu_context_names[];
