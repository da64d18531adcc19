/* Some of a database's runs. */
#pragma once

#include "store/catalog.h"

/* All zeroes is every run. */
struct run_set {
	uint32_t only;    /* if it is not 0, no other run is in the set */
	const bool *kept; /* by id; NULL for all */
};

#define ALL_RUNS ((struct run_set){ 0 })
#define ONE_RUN(id) ((struct run_set){ .only = (id) })

static inline bool run_set_has(struct run_set runs, uint32_t run)
{
	return (!runs.only || runs.only == run) && (!runs.kept || runs.kept[run]);
}

static inline size_t run_set_count(struct run_set runs, const struct catalog *catalog)
{
	size_t count = 0;
	for (uint32_t run = 1; run < catalog->runs.count; run++)
		count += run_set_has(runs, run);
	return count;
}

/* 0 if it is empty. */
static inline uint32_t run_set_first(struct run_set runs, const struct catalog *catalog)
{
	for (uint32_t run = 1; run < catalog->runs.count; run++) {
		if (run_set_has(runs, run))
			return run;
	}
	return 0;
}
