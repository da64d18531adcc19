/* The terms for counters. Lists of names are as in base/vocabulary.h. */
#pragma once

#include <stdbool.h>

enum counter_kind {
	COUNTER_LEVEL, /* holds until the next point: memory, frequency, a queue's length */
	COUNTER_COUNT, /* of the interval that ends at its time, and sums: cycles, task-clock */
	COUNTER_RATE,  /* a rate, share or mean over that interval: %user, rxkB/s, await */
	COUNTER_CUMULATIVE, /* a count since some earlier start: pgfault in /proc/vmstat */
	COUNTER_STATE,      /* holds as a level does, but its values are only labels: cpu_idle */
};
extern const char *const counter_kind_names[];

static inline bool counter_kind_holds(enum counter_kind kind)
{
	return kind == COUNTER_LEVEL || kind == COUNTER_STATE;
}

enum counter_scope {
	COUNTER_OF_WHOLE, /* the machine, or all that was measured */
	COUNTER_OF_CPU,
	COUNTER_OF_PROCESS,
	COUNTER_OF_THREAD,
	COUNTER_OF_DEVICE, /* or of anything else that has a name: a core, a socket, a zone */
};
extern const char *const counter_scope_names[];

/* What a point's time counts its nanoseconds from. */
enum time_origin {
	SINCE_CAPTURE_CLOCK, /* as the samples of the same file do */
	SINCE_OWN_START,     /* perf stat -I */
	SINCE_BOOT,          /* /proc/uptime */
	SINCE_EPOCH,         /* a date and a zone */
	SINCE_LOCAL_EPOCH,   /* a date with no zone, read as if it were UTC */
	SINCE_MIDNIGHT,      /* of the log's first day, which has no date and no zone */
};
extern const char *const time_origin_names[];

/* The sources whose counters pdb knows the meaning of. Readers may name others. */
#define SOURCE_PERF_STAT "perf stat"
#define SOURCE_MEMINFO "meminfo"
#define SOURCE_SLABINFO "slabinfo" /* one level for each cache, under the cache's name */
#define SOURCE_VMSTAT_FILE "/proc/vmstat"
#define SOURCE_PROCESS_STATUS "status"
