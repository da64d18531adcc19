/* What sets the slowest spans apart: each cause's time in them, less its time in as many typical
 * spans of the same name. */
#pragma once

#include "query/span_scan.h"
#include "views/why/walk.h"

/* All zeroes is for spans that were not chosen by their length. */
struct excess {
	VEC(struct span_peers) names;
	VEC(struct typical_time) times;
	struct idmap time_index;
	size_t chosen_count, typical_count;
	int64_t typical_wall;   /* of as many typical spans as were chosen */
	VEC(int64_t) of_causes; /* by id; empty if there are no typical spans */
};

/* Chooses the typical spans. */
struct error *excess_prepare(struct excess *excess, const struct selection *selection);
/* Explains those of one run. */
void excess_add_run(struct excess *excess, const struct selection *selection,
		    struct history *history, uint32_t run);
/* Follows the last run. `causes` are those of the chosen spans. */
void excess_finish(struct excess *excess, const struct causes *causes);
void excess_free(struct excess *excess);

static inline bool excess_is_known(const struct excess *excess)
{
	return excess->of_causes.count;
}

static inline int64_t excess_of(const struct excess *excess, uint32_t cause)
{
	return excess_is_known(excess) ? excess->of_causes.items[cause] : 0;
}
