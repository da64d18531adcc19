/* Brings the timestamps of every clock in a trace onto one. All zeroes knows no snapshot. */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "formats/perfetto/wire.h"

enum { CLOCK_ID_MONOTONIC = 3, CLOCK_ID_MONOTONIC_RAW = 5, CLOCK_ID_BOOTTIME = 6 };
/* ftrace's `local` or `global` clock, which snapshots do not have. */
#define CLOCK_ID_FTRACE UINT32_MAX

struct clocks {
	struct idmap index; /* by id and sequence */
	VEC(struct clock) all;
	uint32_t trace_clock; /* 0 until a snapshot has shown it */
};

/* Takes what a ClockSnapshot says of the clocks that all sequences share, or of a sequence's own.
 */
void clocks_add_shared(struct clocks *clocks, struct cursor snapshot);
void clocks_add_own(struct clocks *clocks, struct cursor snapshot, uint32_t sequence);
/* Takes two readings of one moment, of CLOCK_ID_FTRACE and CLOCK_ID_BOOTTIME. */
void clocks_add_ftrace(struct clocks *clocks, uint64_t reading, uint64_t boot_reading);

/* False if the time cannot be known. It advances a clock that counts in differences. */
bool clocks_convert(struct clocks *clocks, uint32_t id, uint32_t sequence, uint64_t reading,
		    int64_t *time);
void clocks_free(struct clocks *clocks);
