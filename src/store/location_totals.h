/* What the totals come to at each location. */
#pragma once

#include "store/catalog.h"
#include "store/stack_loader.h"
#include "store/totals.h"

struct leaf_total {
	uint32_t run, event, location;
	double samples, weight;
};

/* All zeroes is none. */
struct location_totals {
	VEC(struct leaf_total) leaves;
	VEC(double) appearances; /* in the stacks of recorded events; it may end early */
};

/* Works them out, and writes the leaves'. Of the catalog, only events, threads and processes are
 * read. */
struct error *location_totals_write(struct location_totals *out, const struct totals *totals,
				    const struct stored_stacks *stacks,
				    const struct catalog *catalog, sqlite3 *sql);
/* Puts the appearances into the locations. */
void location_totals_credit(const struct location_totals *totals, struct catalog *catalog);
void location_totals_free(struct location_totals *totals);
