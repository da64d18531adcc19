/* One step of a walk, from a frame to its caller. */
#pragma once

#include "unwind/site.h"
#include "unwind/unwind.h"

/* What stays the same throughout one sample. */
struct walk {
	const struct unwind_request *request;
	const struct arch *arch;
	struct site_cache *cache;
	struct stack_dump stack;
};

struct walk_frame {
	struct registers registers;
	bool is_return;
	/* The stack pointer is only a lower bound, as after an arm64 frame record. */
	bool has_rough_sp;
	struct unwind_code code;
	const struct site *site; /* NULL without a binary */
};

/* The most stack that the vdso uses. */
#define MAX_VDSO_BYTES 256

/* As the result of a step: the caller was found. */
#define STEPPED UNWIND_COMPLETE

static inline uint64_t walk_sp(const struct walk *walk, const struct walk_frame *frame)
{
	return frame->registers.values[walk->arch->sp];
}

/* Looks up the frame's pc, taking off any signature. False if no code is mapped there. */
bool walk_find_code(const struct walk *walk, struct walk_frame *frame);
/* The same, and finds its site. */
bool walk_locate(const struct walk *walk, struct walk_frame *frame);
/* Whether the call before `caller` is known to name the function of `callee`. */
bool walk_frame_calls(const struct walk_frame *caller, const struct walk_frame *callee);

/* Takes the frame for a signal trampoline's, if what lies on the stack bears that out. */
bool step_over_signal(const struct walk *walk, const struct walk_frame *frame,
		      struct walk_frame *caller);
/* By the frame's rule, or else by its frame pointer. */
enum unwind_outcome step_to_caller(const struct walk *walk, const struct walk_frame *frame,
				   struct walk_frame *caller);
