/*
 * Owns the binaries that searches find. Many captures of one machine ask for the same files, so a
 * search is made once, and files that are the same are loaded once.
 */
#pragma once

#include "symbols/find/finder.h"

/* All zeroes is an empty pool. */
struct binary_pool {
	struct strpool questions;
	VEC(struct search_answer) answers; /* by the id of the question */
	struct strpool outlines;
	VEC(struct binary_bucket) binaries; /* by the id of their outline */
};

/* As find_binary(), with a log that starts empty. The binary is borrowed from the pool. */
struct binary *binary_pool_find(struct binary_pool *pool, const struct places *places,
				const struct wanted_binary *wanted, struct search_log *log);
void binary_pool_free(struct binary_pool *pool);
