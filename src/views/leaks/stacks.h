/* The stacks of allocations: completes them, and finds who called the allocator. */
#pragma once

#include "base/densemap.h"
#include "query/interrupts.h"
#include "query/selection.h"
#include "views/leaks/presets.h"

/* One allocating stack. The numbers are nodes of the view, and 0 if there is no stack. */
struct leak_site {
	uint32_t node;
	uint32_t caller;               /* the first frame that is not the allocator's own */
	uint32_t identity;             /* the same for stacks that read the same */
	enum interrupt_kind interrupt; /* at whose entry the stack then ends */
	bool is_moved;                 /* the first frame that is not the allocator's is hidden */
	bool is_kept;                  /* by the filters on frames */
};

struct leak_stacks {
	struct selection *selection;
	struct stack_view *view;
	const struct leak_preset *preset;
	struct interrupt_finder interrupts;
	VEC(uint8_t) allocator_answers; /* by function */
	VEC(struct leak_site) sites;
	struct idmap splices;
	struct densemap site_index, identity_index;
	VEC(uint32_t) path;
	VEC(uint32_t) identities; /* by node */
};

/* It adds nodes to the view, and applies the filters on frames once they are there. */
void leak_stacks_init(struct leak_stacks *stacks, struct selection *selection,
		      const struct leak_preset *preset);
void leak_stacks_free(struct leak_stacks *stacks);

/* `call_site` is a location, or 0. It becomes a frame if the stack has no kernel chain. */
struct leak_site leak_site_of(struct leak_stacks *stacks, uint32_t node, uint32_t call_site,
			      enum interrupt_kind hint);

/* At a function's entry frame pointers skip its caller, which is where its return is taken.
 * Gives the stack that has both. */
uint32_t leak_stack_of_call(struct leak_stacks *stacks, uint32_t entry, uint32_t return_node);

/* The first named frame outside the kernel and the C library; 0 if there is none. */
uint32_t leak_program_frame(const struct stack_view *view, uint32_t node);

/* Whether a kernel function of the stack matches one of the patterns, which may be NULL. */
bool leak_stack_has_kernel_function(const struct stack_view *view, uint32_t node,
				    const char *patterns);

/* The same for frames that read the same: function and line, or else the place in the function. */
uint64_t leak_frame_identity(const struct stack_view *view, uint32_t node);
/* How far a frame is into its function; 0 if that is unknown. */
uint64_t leak_frame_offset(const struct stack_view *view, uint32_t node);
