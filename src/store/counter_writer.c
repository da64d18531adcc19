#include "store/counter_writer.h"

#include <math.h>

#define MAX_DIVISOR 1000000000

static bool is_exact(double value, uint32_t divisor)
{
	double dividend = round(value * divisor);
	return fabs(dividend) < 0x1p53 && dividend / divisor == value;
}

/* The least power of ten that makes every value whole; or 0. */
static uint32_t find_divisor(const struct counter_point *points, size_t count)
{
	for (uint32_t divisor = 1;; divisor *= 10) {
		size_t exact = 0;
		while (exact < count && is_exact(points[exact].value, divisor))
			exact++;
		if (exact == count)
			return divisor;
		if (divisor == MAX_DIVISOR)
			return 0;
	}
}

struct error *db_write_points(struct db_writer *writer, uint32_t counter,
			      const struct counter_point *points, size_t count)
{
	uint32_t divisor = find_divisor(points, count);
	for (const struct counter_point *point = points; count; count--, point++) {
		struct stored_point row = {
			.counter = counter,
			.time = point->time,
			.interval = point->interval,
			.dividend = divisor ? round(point->value * divisor) : point->value,
			.divisor = MAX(divisor, 1),
			.spread = point->spread,
			.repeats = point->repeats,
			.counted_parts = (uint32_t)lround(point->counted * COUNTED_PARTS),
			.after_restart = point->after_restart,
		};
		TRY(db_write_error(writer, block_writer_add(&writer->points, &row, sizeof(row))));
	}
	return db_write_error(writer, block_writer_end_block(&writer->points));
}
