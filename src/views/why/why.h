/* What the wall time of some threads was spent on. */
#pragma once

#include "query/profile.h"
#include "query/warnings.h"
#include "views/why/excess.h"

struct why {
	struct selection selection;
	struct causes causes;
	struct excess excess;
	/* The causes that have time and pass the filters, by their excess and then their weight. */
	VEC(uint32_t) rows;
	int64_t wall;       /* the sum of those */
	VEC(uint32_t) runs; /* those that have thread states */
	size_t thread_count;
	uint32_t last_thread;
	struct warnings warnings; /* of what is unknown, and how to record it */
};

/* The request's filters choose the threads and their time, and its event is the one that shows what
 * running threads do. *why must stay where it is. Call why_free() even if this fails. */
struct error *why_find(struct why *why, const struct database *database,
		       const struct profile_request *request);
void why_free(struct why *why);
