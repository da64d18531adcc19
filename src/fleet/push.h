/* Sends runs to the server, many in one batch. schema.h says why each counts exactly once. */
#pragma once

#include "fleet/content.h"

struct push_tally {
	size_t added, repeated, relabelled, empty;
};

/* Set `client` and leave the rest zero. */
struct push {
	struct client *client;
	struct push_tally tally; /* of what the server has confirmed */
	bool has_schema;

	struct captures batch;
	struct buffer totals;
	VEC(size_t) total_ends; /* in `totals`, for each of the batch */
	struct dictionary dictionary;
	uint64_t last_upload;
};

/* It may send the batch so far. */
struct error *push_add(struct push *push, const struct database *database);
struct error *push_finish(struct push *push);
void push_free(struct push *push);
