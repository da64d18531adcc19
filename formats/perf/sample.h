/* Takes a sample record, or the sample_id trailer of another record, apart. */
#pragma once

#include "formats/perf/attr.h"
#include "formats/record.h"

/* Who, when and where. */
struct perf_origin {
	int64_t time;
	int32_t pid, tid, cpu;
};

/* Points into its record. */
struct perf_sample {
	const struct perf_attr *attr;
	struct perf_origin origin;
	uint16_t mode; /* MISC_MODE_* */
	uint64_t ip, period;
	struct cursor counters; /* per counter: its total, then its id and lost count if read */
	struct cursor chain, raw, branches;
	struct user_state user;
};

struct error *perf_sample_parse(const struct perf_attr *attr, const struct perf_record *record,
				bool big_endian, struct perf_sample *out);

/* Reads the trailer of a kernel record other than a sample, and shortens `body` by it. */
void perf_trailer_parse(const struct perf_attr *attr, struct cursor *body, struct perf_origin *out);

/* The time of any kernel record, or 0. */
uint64_t perf_record_time(const struct perf_attr *attr, const struct perf_record *record,
			  bool big_endian);
