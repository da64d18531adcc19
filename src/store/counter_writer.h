/* Writes the points of counters. */
#pragma once

#include "store/counter_point.h"
#include "store/writer.h"

/* Makes one block of at most BLOCK_ROWS points. */
struct error *db_write_points(struct db_writer *writer, uint32_t counter,
			      const struct counter_point *points, size_t count);
