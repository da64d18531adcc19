/* Sums samples by event, thread and stack, and writes those sums. */
#pragma once

#include "store/catalog.h"
#include "store/sample.h"
#include "store/sql.h"
#include "store/total_block.h"

struct leaf_total {
	uint32_t run, event, location;
	double samples, weight;
};

/* All zeroes is empty. */
struct totals {
	struct idmap index;
	VEC(struct total) rows;
	VEC(struct leaf_total) leaves; /* these two are all that totals_write() leaves behind */
	VEC(double) appearances;       /* by location; it may end early */
};

void totals_add(struct totals *totals, const struct sample_row *samples, size_t count);

/* Counts how often each location is in the stacks of recorded events. A stack's parent comes before
 * it. */
void totals_count_appearances(struct totals *totals, const uint32_t *parents,
			      const uint32_t *leaves, size_t stack_count,
			      const struct catalog *catalog);
/* Puts those counts into the locations. */
void totals_credit_appearances(const struct totals *totals, struct catalog *catalog);

/* `leaves` gives each stack's location. Of the catalog, only events, threads and processes are
 * read. Nothing can be added afterwards. */
struct error *totals_write(struct totals *totals, const uint32_t *leaves, size_t stack_count,
			   const struct catalog *catalog, sqlite3 *sql);
void totals_free(struct totals *totals);
