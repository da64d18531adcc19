/* Reads all the stacks into memory, once something needs them. */
#pragma once

#include "store/block_reader.h"

struct stored_stack {
	uint32_t parent, location; /* a parent's id is smaller than its child's, and 0 at a root */
};

/* By id, after a blank one. */
struct stored_stacks {
	struct stored_stack *items;
	size_t count, capacity;
	bool are_coarse; /* see coarse_stacks.h; no sample refers to these */
};

/* A database's. All zeroes has none loaded. */
struct stack_cache {
	struct stored_stacks exact, coarse;
	uint32_t last_id; /* of the exact ones */
};

void stack_cache_free(struct stack_cache *cache);

/* Follows the catalog, and finds only how many there are. */
struct error *stacks_count(const struct database *database);

/* Checks every id and depth. The database owns *out. */
struct error *stacks_load(const struct database *database, const struct stored_stacks **out);
/* Gives the exact ones if the database has no coarse ones. */
struct error *stacks_load_coarse(const struct database *database, const struct stored_stacks **out);
