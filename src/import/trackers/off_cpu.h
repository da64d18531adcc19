/*
 * Makes the event "off-cpu" from thread states. A wait lasts from a switch until the thread runs
 * again, asleep and then runnable, and becomes one sample at its start.
 */
#pragma once

#include "import/trackers/trackers.h"
#include "store/thread_interval.h"

/* Of one thread. All zeroes is none. */
struct off_cpu_wait {
	struct thread_interval so_far; /* its thread is 0 while there is no wait */
	bool follows_switch;
};

/* Starts as all zeroes but for `output`. */
struct off_cpu {
	struct tracker_output output;
	struct capture_event event; /* its id is 0 until off_cpu_begin() */
	uint32_t empty_stack;
	uint64_t waits, waits_without_stack;
};

/* Adds the event to the run, unless it is there. Until then, the others do nothing. */
struct error *off_cpu_begin(struct off_cpu *off_cpu);
/* Takes a thread's intervals in order. */
struct error *off_cpu_add(struct off_cpu *off_cpu, struct off_cpu_wait *wait,
			  const struct thread_interval *interval);
/* Follows a thread's last interval. */
struct error *off_cpu_end_wait(struct off_cpu *off_cpu, struct off_cpu_wait *wait);
