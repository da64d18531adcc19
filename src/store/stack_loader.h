/* Reads the table of stacks in parts, which several threads may share. */
#pragma once

#include "store/sql.h"

struct stored_stack {
	uint32_t parent, location; /* a parent's id is smaller than its child's */
};

/* By id, after a blank one. */
struct stored_stacks {
	struct stored_stack *items;
	size_t count, capacity;
};

/* Makes room for them all, and says in how many parts they come. */
struct error *stacks_begin_loading(struct stored_stacks *stacks, sqlite3 *sql, size_t *part_count);
struct error *stacks_load_part(struct stored_stacks *stacks, sqlite3 *sql, size_t number);
/* Follows the last part. */
struct error *stacks_check(const struct stored_stacks *stacks, size_t location_count);
