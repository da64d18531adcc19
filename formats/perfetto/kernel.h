/*
 * Follows the kernel's events in order of time, and fills in what Perfetto leaves out of them: the
 * thread of a compact event, the names of threads, and whether an interrupt was being handled.
 */
#pragma once

#include "formats/unsorted/held.h"
#include "formats/unsorted/task_table.h"

/* Starts as all zeroes but for the first group. */
struct kernel_follower {
	const struct held_records *held; /* whose events these are */
	struct task_table *tasks;
	const struct record_sink *sink;
	const char *release; /* or NULL */

	VEC(uint8_t) roles; /* by event */
	struct idmap cpu_index;
	VEC(struct followed_cpu) cpus;
	VEC(struct field_value) fields;
	struct buffer letters;
};

struct record_sink kernel_follower_sink(struct kernel_follower *follower);
void kernel_follower_free(struct kernel_follower *follower);
