/* The causes of a thread's wall time, as a tree: each wait leads to what its waker was doing. */
#pragma once

#include "base/scheduling.h"
#include "query/frame_hiding.h"

/* Why a cause is unknown. */
enum cause_gap {
	GAP_NONE,
	GAP_STATE,     /* the thread's own state was not recorded, or was lost */
	GAP_WAKER,     /* it waited, and what ended the wait was not recorded */
	GAP_INTERRUPT, /* the capture does not tell a waker from a thread that an interrupt hit */
	GAP_CYCLE,     /* the wakers go round in a circle, or on for too long */
	CAUSE_GAPS
};

/* One thread at one stack. A parent's index is smaller than its child's, and 0 means none. */
struct cause {
	uint32_t parent;     /* the wait that this thread ended */
	uint32_t thread;     /* in the catalog */
	uint32_t node;       /* in the view; 0 if the stack is unknown */
	uint32_t shown_node; /* the same, without hidden frames */
	enum thread_state state;
	enum cause_gap gap;
	/* The time that goes no further. A wait that only leads to others has none. */
	int64_t weight;
	int64_t unwoken;               /* of that, in waits that ran on into the wait for a CPU */
	double pieces, weight_squares; /* how many stretches or samples make it up */
	uint32_t first_witness;
};

/* A thread that held the CPU that a cause waited for, or that may have been its waker. */
struct witness {
	uint32_t thread, next;
	int64_t weight;
};

struct cause_time {
	uint32_t cause;
	int64_t weight;
};

/* Set `view` and leave the rest zero. */
struct causes {
	const struct stack_view *view;
	const struct frame_hiding *hiding; /* or NULL */
	VEC(struct cause) all;
	VEC(struct witness) witnesses;
	struct idmap site_index, cause_index, witness_index, path_index;
	VEC(uint32_t) paths; /* by node: equal for stacks that have the same functions */
	bool keeps_log;
	VEC(struct cause_time) log; /* of the time that was added since the caller emptied it */
};

/* The id of the cause with this parent, thread, stack, state and gap, which is added if new. */
uint32_t causes_find(struct causes *causes, struct cause key);
void causes_add_time(struct causes *causes, uint32_t cause, int64_t weight);
void causes_add_witness(struct causes *causes, uint32_t cause, uint32_t thread, int64_t weight);
void causes_free(struct causes *causes);

/* The ids from the chosen thread's wait down to `cause`. */
struct cause_chain {
	uint32_t *items;
	size_t count, capacity;
};

void causes_chain(const struct causes *causes, uint32_t cause, struct cause_chain *out);
