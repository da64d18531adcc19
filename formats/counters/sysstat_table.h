/* One of sysstat's tables: what its columns mean, and the points of a row. */
#pragma once

#include "formats/counters/log.h"
#include "formats/counters/table_layout.h"

struct sysstat_column {
	const char *name, *unit;
	enum counter_kind kind;
	uint8_t role;
	int32_t cpu; /* of a column of interrupts; else NO_ID */
};

/* All zeroes has no columns. */
struct sysstat_table {
	VEC(struct sysstat_column) columns;
	struct arena texts;
	const char *source;
	bool is_inventory; /* of USB devices, which are no counters */
	bool ends_in_text; /* which may hold blanks */
	bool spreads_cpus; /* its last heading is CPU*, for any number of columns */
};

/* Whether these cells, the time apart, are headings and no row. */
bool sysstat_is_heading(const struct table_cells *cells);
void sysstat_table_set(struct sysstat_table *table, const struct table_cells *headings);
void sysstat_table_free(struct sysstat_table *table);

/* `when` has the origin and the interval. */
struct error *sysstat_table_read_row(const struct sysstat_table *table, struct log *log,
				     const struct table_cells *cells, int64_t time,
				     struct counter_record when);
