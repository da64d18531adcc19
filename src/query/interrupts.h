/* Tells whether the kernel was serving an interrupt, on any CPU. */
#pragma once

#include "base/scheduling.h"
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

/* What a sample says apart from its stack: by its flags, or by being ksoftirqd's. */
enum interrupt_kind interrupt_hint(enum cpu_context context, const struct thread *thread);
/* The innermost interrupt of the stack that ends in `node`. The hint decides where the stack has
 * no names or no kernel chain, as on MIPS. */
struct interrupt interrupt_of_stack(struct interrupt_finder *finder, uint32_t node,
				    enum interrupt_kind hint);
void interrupt_finder_free(struct interrupt_finder *finder);
