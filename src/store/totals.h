/* Sums samples by event, thread and stack, and writes those sums. */
#pragma once

#include "base/densemap.h"
#include "store/catalog.h"
#include "store/sample.h"
#include "store/stack_loader.h"
#include "store/total_block.h"

struct leaf_total {
	uint32_t run, event, location;
	double samples, weight;
};

/* All zeroes is empty. */
struct totals {
	struct densemap index;
	VEC(struct total) rows;
	VEC(struct leaf_total) leaves; /* from totals_write() */
	VEC(double) appearances;       /* by location; it may end early */
};

void totals_add(struct totals *totals, const struct sample_row *samples, size_t count);
void totals_add_total(struct totals *totals, const struct total *total);

/* Counts how often each location is in the stacks of recorded events. */
void totals_count_appearances(struct totals *totals, const struct stored_stacks *stacks,
			      const struct catalog *catalog);
/* Puts those counts into the locations. */
void totals_credit_appearances(const struct totals *totals, struct catalog *catalog);

/* Of the catalog, only events, threads and processes are read. Nothing can be added afterwards. */
struct error *totals_write(struct totals *totals, const struct stored_stacks *stacks,
			   const struct catalog *catalog, sqlite3 *sql);
/* The part of that which total_block.h describes. */
struct error *totals_write_blocks(const struct totals *totals, const struct db_table *table,
				  size_t stack_count, size_t event_count, sqlite3 *sql);
void totals_free(struct totals *totals);
