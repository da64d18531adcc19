/* Self and total cost for any way of grouping frames. */
#pragma once

#include "query/profile.h"

struct key_cost {
	struct cost self;  /* of the samples whose leaf has the key */
	struct cost total; /* of those with the key anywhere; recursion counts once */
	bool is_present;   /* in any stack of the profile, even one that weighs nothing */
};

/* `node_keys` gives each node of the profile's view a key below `key_count`. A run of 0 means
 * all. The caller owns the result, which is indexed by key. */
struct key_cost *costs_by_key(const struct profile *profile, uint32_t run,
			      const uint32_t *node_keys, size_t key_count);
