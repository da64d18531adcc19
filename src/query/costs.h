/* Self and total cost for any way of grouping frames. */
#pragma once

#include "query/profile.h"

struct key_cost {
	struct cost self;  /* of the samples whose leaf has the key */
	struct cost total; /* of those with the key anywhere; recursion counts once */
	bool is_present;   /* in any stack of the profile, even one that weighs nothing */
};

/* `node_keys` gives each node of the profile's view a key below `key_count`. The caller owns the
 * result, which is indexed by key. */
struct key_cost *costs_by_key(const struct profile *profile, const uint32_t *node_keys,
			      size_t key_count);

/* The part of that work which the keys do not change, for summing by several in turn. */
struct tree_costs {
	const struct profile *profile;
	struct cost *subtrees; /* by node */
	bool *is_present;
	struct node_visit *order;
};

struct tree_costs tree_costs_of(const struct profile *profile);
struct key_cost *tree_costs_by_key(const struct tree_costs *tree, const uint32_t *node_keys,
				   size_t key_count);
void tree_costs_free(struct tree_costs *tree);

struct run_cost_request {
	/* A key for each node of the view, for each entry of the profile, or both. */
	const uint32_t *node_keys, *entry_keys;
	size_t key_count; /* of either kind */
	/* With both, it numbers each entry key and node key that occur together. The key that is
	 * visited is that number less 1. */
	struct idmap *pairs;
	void (*visit)(void *context, uint32_t run, uint32_t key, const struct key_cost *cost);
	void *context;
};

/* Visits the keys that are present in each run, run by run. A run costs what its own stacks do. */
void costs_by_run(const struct profile *profile, const struct run_cost_request *request);
