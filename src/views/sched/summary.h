/* How much time threads spent in each state, and how long they waited for a CPU. */
#pragma once

#include "views/sched/ranking.h"

#define THREAD_STATES (THREAD_UNINTERRUPTIBLE + 1)

enum sched_grouping { SCHED_BY_THREAD, SCHED_BY_PROCESS, SCHED_BY_CPU };
extern const char *const sched_grouping_names[];

struct sched_row {
	uint32_t run;
	uint32_t thread; /* under its last name; of a process, any one in its last program */
	int32_t cpu;     /* only by CPU */
	int64_t times[THREAD_STATES];
	uint64_t switches;
	struct {
		uint64_t count;
		int64_t p50, p99, max;
	} delay;
};

/* Set `worst.limit`, and leave the rest zero. */
struct sched_summary {
	VEC(struct sched_row) rows;
	struct sched_row whole;     /* the sum of all, with no percentiles */
	struct piece_ranking worst; /* the longest waits for a CPU */
	int64_t unwoken;            /* sleep that ended with no recorded wakeup */
	bool *has_wakeups;          /* by run: some wait that was summed has one */
};

/* Call sched_summary_free() even if this fails. */
struct error *sched_summary_find(struct sched_summary *summary, const struct selection *selection,
				 struct interval_reader *reader, enum sched_grouping grouping);
void sched_summary_free(struct sched_summary *summary);

/* What rows can be ordered by. The first are the states after `unknown`, in their order. */
extern const char *const sched_order_names[];
/* Greatest first. */
void sched_summary_sort(struct sched_summary *summary, int order);
