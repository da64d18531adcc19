/*
 * Gives each distinct stack an id, and writes it the first time.
 *
 * A stack is known by a 96-bit hash of its whole path from the root, and not by its parent's id.
 * That hash needs no look-up, so a stack that has been seen costs one visit to memory, not one for
 * each frame. Even among 2^32 stacks, the odds that any two collide are 1 in 2^33.
 */
#pragma once

#include "base/error.h"
#include "base/hash.h"

/* All zeroes stands above every root. */
struct stack_path {
	uint64_t lanes[2];
};

static inline struct stack_path stack_path_child(struct stack_path parent, uint32_t location)
{
	uint64_t first = (parent.lanes[0] + location) * HASH_MULTIPLIER;
	uint64_t second = (parent.lanes[1] ^ location) * UINT64_C(0xd6e8feb86659fd93);
	return (struct stack_path){ .lanes = { first ^ first >> 32, second ^ second >> 29 } };
}

/* One level of a stack. */
struct stack_step {
	struct stack_path path; /* down to and with this step */
	uint64_t address;       /* this and the flags are as recorded */
	uint32_t location;
	uint8_t flags;
};

/* The end of a stack, outermost step first. That step is a root, or was in an earlier stack. */
struct stack_tail {
	const struct stack_step *steps;
	size_t count;
};

struct db_writer;
struct stacks;

struct stacks *stacks_new(struct db_writer *writer);
void stacks_free(struct stacks *stacks);

struct error *stacks_check_depth(size_t depth);

/* Sets *id by the time that stacks_flush() returns. Stacks wait in a short queue, so that their
 * visits to memory overlap. */
struct error *stacks_intern(struct stacks *stacks, struct stack_tail tail, uint32_t *id);
struct error *stacks_flush(struct stacks *stacks);
