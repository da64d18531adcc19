/*
 * Follows switches, wakeups and samples, and keeps each thread's timeline. Records that contradict
 * each other mean that some are missing, and the time between them becomes unknown.
 */
#pragma once

#include "import/trackers/losses.h"
#include "import/trackers/tracks.h"

/* The id of a stack, or its stand-in from state_writer_expect_stack(). */
struct stack_reference {
	uint32_t id;
	bool is_late;
};

/* All zeroes is the start of a run. */
struct scheduler {
	struct tracks tracks;
	struct losses losses;
	struct cpu_index cpu_index;
	VEC(struct track *) running; /* on each CPU, or NULL */
	int64_t last_switch;

	/* What the recording has shown of itself. */
	bool has_switch_records, has_task_records, is_system_wide;
	bool is_thinned; /* sched_switch was sampled */
	int64_t thinned_since;
	uint64_t unseen_returns, stateless_waits;
};

void scheduler_free(struct scheduler *scheduler);

/* Whether a thread that comes back to a CPU leaves a record of it. */
static inline bool scheduler_sees_returns(const struct scheduler *scheduler)
{
	return scheduler->has_switch_records || scheduler->is_system_wide;
}

/* Whether it has shown signs of being limited to some threads. */
static inline bool scheduler_may_be_of_tasks(const struct scheduler *scheduler)
{
	return !scheduler->is_system_wide &&
	       (scheduler->has_switch_records || scheduler->unseen_returns);
}

/* Whether only some switches are known, so that nothing follows from them. */
static inline bool scheduler_is_blind(const struct scheduler *scheduler)
{
	return scheduler->is_thinned && !scheduler->has_switch_records;
}

/* `stack` is that of the tracepoint's sample, if there is one. */
void scheduler_switch(struct scheduler *scheduler, const struct batch_entry *entry,
		      struct stack_reference stack);
void scheduler_wakeup(struct scheduler *scheduler, const struct batch_entry *entry,
		      struct stack_reference stack);
void scheduler_state(struct scheduler *scheduler, const struct batch_entry *entry);
/* `period` is the running time that the sample stands for, or 0. */
void scheduler_sample(struct scheduler *scheduler, const struct batch_entry *entry, int64_t period);
/* For a RECORD_COMM, RECORD_FORK or RECORD_EXIT. */
void scheduler_task(struct scheduler *scheduler, const struct batch_entry *entry);

/* Closes the track's last interval. The run ends at `time`. */
void scheduler_end_track(const struct scheduler *scheduler, struct track *track, int64_t time);
