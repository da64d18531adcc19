/* Holds a run's spans until its end, in a scratch file if they are many, and gives them back by
 * their starts. Of those that start together, the outer ones come first. */
#pragma once

#include "base/error.h"
#include "base/span_stacks.h"

/* All zeroes is empty. */
struct span_sorter {
	VEC(struct span_draft) held;
	VEC(struct sorted_part) parts; /* of the file, which is open if there are any */
	int file;
};

struct error *span_sorter_add(struct span_sorter *sorter, const struct span_draft *draft);

typedef struct error *(*span_draft_handler)(void *context, const struct span_draft *draft);
/* Follows the last span. */
struct error *span_sorter_read(struct span_sorter *sorter, span_draft_handler handle,
			       void *context);
void span_sorter_free(struct span_sorter *sorter);
