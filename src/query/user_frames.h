/* Finds the user's own function in a stack, above the kernel and the language's runtime. */
#pragma once

#include "query/frame_hiding.h"

/* Each is a node of the view, or 0. */
struct user_frame {
	uint32_t own;  /* the innermost named function of the user's */
	uint32_t call; /* what that called in the runtime, such as fsync; else the kernel's work */
	bool is_indirect; /* frames are missing or unnamed below `own`, so one of those may be it */
};

/* Set `view` and leave the rest zero. */
struct user_frame_finder {
	const struct stack_view *view;
	const struct frame_hiding *hiding; /* may be set too: what it hides is not the user's */
	VEC(uint8_t) roles;                /* by function */
};

struct user_frame user_frame_of_stack(struct user_frame_finder *finder, uint32_t node);
void user_frame_finder_free(struct user_frame_finder *finder);
