/*
 * One thread's latest intervals. They stay in memory for a while, since later records may still
 * bring a stack, tell of a loss, or bound a wait whose end was not recorded.
 */
#pragma once

#include "base/vec.h"
#include "store/thread_interval.h"

struct draft_interval {
	struct thread_interval is;
	/* If set, the stack is a stand-in from state_writer_expect_stack(). */
	bool stack_is_late, waker_stack_is_late;
	/* Of a wait: the thread came back unseen, and so ran for some of it. */
	bool is_loose;
	int64_t running_share; /* how much that was, by its CPU samples */
};

struct timeline {
	VEC(struct draft_interval) closed;
	struct draft_interval open; /* it has no end yet */
	uint32_t life, thread;      /* 0 while the thread has no row */
	bool has_been_drained;

	/* What the thread's CPU samples stand for, less the running that is accounted for. */
	int64_t credit, accounted_until;
	size_t unsettled; /* so many of the closed intervals came after the last CPU sample */
};

/* Closes the open interval at `time`, or at its start if that is later, and opens the next. */
void timeline_change(struct timeline *timeline, int64_t time, enum interval_ending ending,
		     enum thread_state state, int32_t cpu);

/* A CPU sample at `time` shows that the thread has run for `period` since the one before. What its
 * running intervals leave of that, it ran in its loose waits. */
void timeline_settle(struct timeline *timeline, int64_t time, int64_t period);

/* The closed or open interval at `index`, or NULL after the last. */
struct draft_interval *timeline_at(struct timeline *timeline, size_t index);

/* Forgets the first `count` closed intervals. */
void timeline_drop(struct timeline *timeline, size_t count);
