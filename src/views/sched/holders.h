/* Finds what ran on a CPU while a thread was waiting for it. */
#pragma once

#include "views/sched/ranking.h"

struct cpu_holder {
	uint32_t thread;
	int64_t running;
};

struct cpu_holders {
	VEC(struct cpu_holder) threads; /* longest first */
	int64_t rest;                   /* in which no recorded thread ran there */
};

/* Fills one of `out`, all zeroes, for each of the waits. Any thread counts, whatever the filters.
 * Release each with vec_free(&threads), even if this fails. */
struct error *cpu_holders_find(const struct catalog *catalog, struct interval_reader *reader,
			       const struct ranked_piece *waits, size_t count,
			       struct cpu_holders *out);
