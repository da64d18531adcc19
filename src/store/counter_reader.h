/* Reads the points of the catalog's counters, one counter at a time. Format 1 has none. */
#pragma once

#include "store/block_reader.h"
#include "store/counter_point.h"

struct counter_points {
	struct counter_point *items;
	size_t count, capacity;
};

struct counter_reader {
	const struct database *database;
	struct block_index index; /* by counter */
	struct block_reader blocks;
	struct block block;
};

/* Call counter_reader_close() even if this fails. */
struct error *counter_reader_open(struct counter_reader *reader, const struct database *database);
void counter_reader_close(struct counter_reader *reader);

/* Replaces what `points` holds with all of a counter's, in order. Their times are on the clock of
 * its run. Those of a log may lie outside the run, and even below 0. */
struct error *counter_reader_load(struct counter_reader *reader, uint32_t counter,
				  struct counter_points *points);
