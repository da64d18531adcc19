/*
 * The unwind stage completes stacks with what their user registers and stack dumps add.
 *
 * Which binary lies behind a map depends on all the records before, and seeking it changes the
 * catalog. So a worker goes by the map's hint, and lists the binaries that it took. The intern
 * stage reviews that list in order, and unwinds the sample again if a hint was missing or wrong.
 */
#pragma once

#include "import/batch.h"
#include "unwind/unwind.h"

/* A stack as addresses and enum frame_flags, leaf first. */
struct raw_stack {
	const uint64_t *addresses;
	const uint8_t *flags;
	size_t depth;
	bool is_truncated;
};

/* That `binary`, which may be NULL, holds the code at an offset in a mapped file. */
struct binary_choice {
	struct mapping *mapping;
	uint64_t offset;
	struct binary *binary;
};

struct completed_stack {
	struct raw_stack stack;
	bool is_from_dump;
	/* Of a dump: how unwinding ended, and in which map if that was early. */
	enum unwind_outcome outcome;
	struct mapping *stopped_in;
};

struct user_stack {
	/* From the decode stage. */
	const struct arch *arch; /* of the process */
	bool has_dump;

	/* From the unwind stage, unless it left the sample alone. */
	bool is_unwound;
	struct completed_stack completed;
	const struct binary_choice *choices;
	size_t choice_count;
};

/* What one thread needs for unwinding. */
struct user_stack_worker;

struct user_stack_worker *user_stack_worker_new(struct shared_sites *sites);
void user_stack_worker_free(struct user_stack_worker *worker);

void user_stack_unwind_batch(struct user_stack_worker *worker, struct batch *batch);

struct binary_chooser {
	/* Sets choice->binary. If it cannot, the stack that comes of it is of no use. */
	bool (*choose)(void *context, struct binary_choice *choice);
	void *context;
};

/* For an entry that has a user_stack. Valid until the worker's next call. */
struct completed_stack user_stack_complete(struct user_stack_worker *worker,
					   const struct batch_entry *entry,
					   struct binary_chooser chooser);
