/*
 * Mends frame-pointer chains by what the code has shown of their locations: see base/chain.h.
 * The SQL view `frames` follows the same rules.
 */
#pragma once

#include "store/database.h"

struct stack_repair {
	const struct catalog *catalog;
	const struct stored_stacks *stacks;
	uint32_t cut_marker, gap_marker; /* locations; 0 if no stack needs them */
};

/* What is shown above the innermost location of a stack. */
struct stack_link {
	uint32_t marker; /* a location that comes first, or 0 */
	uint32_t parent; /* the stack above that, or 0 */
};

struct stack_repair stack_repair_of(const struct catalog *catalog,
				    const struct stored_stacks *stacks);
struct stack_link stack_repair_link(const struct stack_repair *repair, uint32_t stack);
