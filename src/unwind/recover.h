/* Goes on where a binary or a register is missing, as far as other evidence makes that sure. */
#pragma once

#include "unwind/step.h"

/* The caller of a leaf that has no rule. If its stack pointer cannot be found, *is_last is set. */
bool recover_leaf_caller(const struct walk *walk, const struct walk_frame *leaf,
			 struct walk_frame *caller, bool *is_last);
/* Finds the frame pointer that the frame's rule needs and the kernel did not record. */
bool recover_frame_base(const struct walk *walk, struct walk_frame *frame);
/* Whether a frame in the C library, with no way to its caller, is the one that started the thread
 * or program. */
bool recover_thread_start(const struct walk *walk, const struct walk_frame *frame);
