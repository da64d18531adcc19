/* Tells what a CPU was doing when a sample was taken, from its stack, thread and flags. */
#pragma once

#include "query/interrupts.h"

enum work_context {
	WORK_USER,
	WORK_SYSCALL,
	WORK_FAULT,
	WORK_SOFTIRQ,
	WORK_IRQ,
	WORK_KERNEL, /* its own threads, and whatever cannot be told */
	WORK_IDLE,
};
/* It ends in NULL. */
extern const char *const work_context_names[];

struct context_finder;

/* The view may move, and gain nodes, so it is given with each question. */
struct context_finder *context_finder_new(void);
void context_finder_free(struct context_finder *finder);

struct context_evidence {
	uint32_t thread;
	uint32_t node;  /* with no frame hidden; or 0 */
	uint32_t event; /* or 0 */
	enum cpu_context flags;
};

enum work_context context_find(struct context_finder *finder, const struct stack_view *view,
			       struct context_evidence evidence);

bool thread_is_idle_task(const struct thread *thread);
