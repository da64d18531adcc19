/* The part of unwinding that must go in record order: it seeks the binaries, holds the workers'
 * results against them, and counts how the stacks came out. */
#pragma once

#include "import/dsos.h"
#include "import/user_stack.h"
#include "symbolize/symbolizer.h"

struct unwind_review;

struct unwind_review *unwind_review_new(struct dsos *dsos, struct symbolizer *symbolizer,
					struct shared_sites *sites);
void unwind_review_free(struct unwind_review *review);

/* The whole stack of an entry that has a user_stack. Valid until the next call. */
struct raw_stack unwind_review_sample(struct unwind_review *review,
				      const struct batch_entry *sample);
