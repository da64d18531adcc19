/* Spans that have begun, in stacks on which they wait for their ends. */
#pragma once

#include <stdbool.h>

#include "base/idmap.h"
#include "base/vec.h"

struct span_draft {
	int64_t start, end;
	/* The numbers of the records that began and ended it. They tell what is in what where equal
	 * times cannot. `end_order` is 0 for a span that has only its times to go by. */
	uint64_t order, end_order;
	uint64_t nest;  /* a hash, equal for spans that can be in each other */
	uint64_t key;   /* a cookie, or the number of a system call or interrupt */
	uint32_t label; /* its name; for a numbered system call, its program */
	uint32_t thread;
	int32_t cpu;
	uint8_t source, status; /* enum span_source and enum span_status */
	bool is_numbered_syscall, is_on_cpu;
};

struct stacked_span {
	struct span_draft is;
	uint32_t below; /* an index into `spans`, or 0 */
	uint32_t depth;
	int64_t inner; /* the time of the spans directly in it */
};

/* Any number of stacks, each under a key. An empty one takes no memory. All zeroes is none. */
struct span_stacks {
	struct idmap tops;
	VEC(struct stacked_span) spans;
	uint32_t first_free;
	size_t count; /* of spans in all */
};

/* What these return is valid until the next push, and NULL if there is none. */
struct stacked_span *span_stacks_top(const struct span_stacks *stacks, uint64_t stack);
struct stacked_span *span_stacks_below(const struct span_stacks *stacks,
				       const struct stacked_span *span);

void span_stacks_push(struct span_stacks *stacks, uint64_t stack, const struct span_draft *draft);
struct stacked_span span_stacks_pop(struct span_stacks *stacks, uint64_t stack);

struct stack_keys {
	uint64_t *items;
	size_t count, capacity;
};

/* Those that are not empty. Release it with vec_free(). */
struct stack_keys span_stacks_keys(const struct span_stacks *stacks);
void span_stacks_free(struct span_stacks *stacks);
