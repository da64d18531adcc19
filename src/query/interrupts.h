/* Tells from a stack whether the kernel was serving an interrupt, on any CPU. */
#pragma once

#include "query/stack_view.h"

enum interrupt_kind { INTERRUPT_NONE, INTERRUPT_SOFT, INTERRUPT_HARD };
/* "softirq" and "irq"; NULL for none. */
extern const char *const interrupt_kind_names[];

struct interrupt {
	enum interrupt_kind kind;
	/* The node at which its work begins, or 0 if the stack does not show that. The frames
	 * above say only how it was delivered, and what happened to be running. */
	uint32_t entry;
};

/* Set `view` and leave the rest zero. The view may gain nodes meanwhile. */
struct interrupt_finder {
	const struct stack_view *view;
	VEC(uint8_t) roles; /* by function */
};

/* The innermost interrupt of the stack that ends in `node`. */
struct interrupt interrupt_of_stack(struct interrupt_finder *finder, uint32_t node);
/* For a sample whose stack cannot tell: ksoftirqd does nothing else. */
enum interrupt_kind interrupt_of_thread(const struct thread *thread);
void interrupt_finder_free(struct interrupt_finder *finder);
