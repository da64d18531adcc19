/* Sums samples by event, thread and stack, and writes those sums. */
#pragma once

#include "base/densemap.h"
#include "store/sample.h"
#include "store/table.h"
#include "store/total_block.h"

/* With so many, the open sums are packed, and start again. Their keys may then come again. */
#define MOST_OPEN_TOTALS 1500000

struct packed_totals {
	uint32_t event;
	struct buffer bytes;
};

/* All zeroes is empty. */
struct totals {
	struct densemap index;
	VEC(struct total) open;
	VEC(struct packed_totals) blocks;
};

void totals_add(struct totals *totals, const struct sample_row *samples, size_t count);
void totals_add_total(struct totals *totals, const struct total *total);

/* Follows the last addition. `table` is declared as total_table is. */
struct error *totals_write(struct totals *totals, const struct db_table *table, sqlite3 *sql);
/* Visits those that were written. */
void totals_each(const struct totals *totals,
		 void (*visit)(void *context, const struct total *total), void *context);
void totals_free(struct totals *totals);
