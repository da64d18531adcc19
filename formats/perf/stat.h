/* The counts of `perf stat record`. They are running totals, and a round ends each interval. */
#pragma once

#include "formats/perf/attr.h"
#include "formats/record.h"

/* An event, on one CPU or on all. */
struct stat_series {
	uint32_t attr;
	int32_t cpu;
	double value, enabled, running; /* of the round that is being read */
};

struct stat_reading {
	uint64_t value, enabled, running;
};

struct stat_point {
	struct stat_series series;
	int64_t time, interval;
	bool is_final;
};

/* All zeroes is empty. */
struct stat_records {
	bool is_by_cpu;
	struct idmap counter_index, round_index;
	VEC(struct stat_reading) totals; /* by counter */
	VEC(struct stat_series) round;
	VEC(struct stat_point) points;
	int64_t time;
};

void stat_records_read_config(struct stat_records *stat, struct cursor *body);
void stat_records_read_count(struct stat_records *stat, const struct perf_attrs *attrs,
			     struct cursor *body);
void stat_records_read_round(struct stat_records *stat, struct cursor *body);
/* Call it once the events have their names. */
struct error *stat_records_deliver(const struct stat_records *stat, const struct perf_attrs *attrs,
				   const struct record_sink *sink);
void stat_records_free(struct stat_records *stat);
