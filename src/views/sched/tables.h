/* The tables of `pdb sched`. */
#pragma once

#include "output/output.h"
#include "views/sched/holders.h"
#include "views/sched/summary.h"

/* The first `count` rows. */
void sched_put_rows(struct output *output, const struct catalog *catalog,
		    const struct sched_summary *summary, enum sched_grouping grouping,
		    size_t count);
/* `holders` has one for each wait. */
void sched_put_worst_delays(struct output *output, const struct catalog *catalog,
			    const struct piece_ranking *waits, const struct cpu_holders *holders);
void sched_put_intervals(struct output *output, const struct catalog *catalog,
			 const struct piece_ranking *intervals);
