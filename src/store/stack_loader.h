/* Reads all the stacks into memory. */
#pragma once

#include "store/sql.h"

struct database;

struct stored_stack {
	uint32_t parent, location; /* a parent's id is smaller than its child's, and 0 at a root */
};

/* By id, after a blank one. */
struct stored_stacks {
	struct stored_stack *items;
	size_t count, capacity;
};

/* Follows the catalog, and checks every id and depth. */
struct error *stacks_load(struct stored_stacks *stacks, const struct database *database);
