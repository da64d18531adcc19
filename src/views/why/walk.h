/* Gives every moment of a thread to exactly one cause. docs/why.md has the rules. */
#pragma once

#include "views/why/causes.h"
#include "views/why/history.h"

/* Set the first two and leave the rest zero. */
struct walk {
	struct history *history;
	struct causes *causes;
	VEC(uint8_t) wait_kinds; /* by node */
	VEC(uint32_t) lives;     /* of the waits that are being followed */
};

/* Explains the part of one of the history's intervals that lies in `window`. */
void walk_interval(struct walk *walk, const struct thread_interval *interval,
		   struct time_window window);
void walk_free(struct walk *walk);
