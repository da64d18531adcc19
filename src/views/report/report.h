/*
 * Every event of a profile, in a form that a page can filter by thread and time with nothing but
 * sums: one tree of all stacks, and the samples added up by thread, stack and bucket of time.
 */
#pragma once

#include "query/call_tree.h"

/* One row of `pdb top`. */
struct report_function {
	uint32_t key; /* among the view's function keys */
	const char *name, *shown, *dso;
	enum call_kind kind; /* CALL_INLINED only if it always is */
};

/* One row of `pdb top --by thread`. */
struct report_thread {
	const struct thread *thread;
	const struct process *process;
};

struct report_node {
	uint32_t parent, function;
	bool inlined;
};

/* Bucket N, from 1, starts (first + N - 1) steps after its run's first sample. Bucket 0 has the
 * samples that no --time would keep. */
struct report_clock {
	int64_t step; /* in nanoseconds: 1, 2 or 5 times a power of ten */
	int64_t first;
	uint32_t count;
};

struct report_cell {
	uint32_t thread, node, bucket;
	uint32_t leaf;  /* the node in the profile's view */
	uint32_t row;   /* from 1, in the listing of the function that holds it; or 0 */
	uint32_t reach; /* the weight is spread evenly over so many further buckets */
	double samples, weight;
	double carried; /* waits that began earlier, and count only in a range that begins here */
};

struct report_event {
	const char *name;
	const char *field; /* that gave the weights, or NULL */
	enum unit unit;
	bool is_tracepoint;
	struct cost sum;
	VEC(struct report_cell) cells;
};

/* It borrows from its profile. All zeroes is empty. */
struct report {
	const struct profile *profile;
	struct report_clock clock;
	VEC(struct report_function) functions; /* in order of name; 0 is none */
	VEC(struct report_node) nodes;         /* in depth-first order; 0 is the root */
	VEC(struct report_thread) threads;
	struct idmap thread_index;
	VEC(struct report_event) events; /* at least one */
	size_t first_event;              /* the profile's own */
};

/* The profile's filters apply to all events. Call report_free() even if this fails. */
struct error *report_build(struct report *report, const struct profile *profile, bool all_events);
/* Each takes ids of the catalog, and adds the thread or the bucket if it is new. */
uint32_t report_thread_of(struct report *report, uint32_t id);
uint32_t report_bucket_of(struct report *report, uint32_t run, int64_t time);
/* Makes the buckets reach the end of the run, though its last sample may come sooner. */
void report_extend_clock(struct report *report, uint32_t run);
/* Orders the cells by thread, node, row and bucket, and joins those that then agree. */
void report_merge_cells(struct report *report);
void report_free(struct report *report);

/* Builds functions and nodes, and turns each cell's node of the view into one of those. */
void report_build_tree(struct report *report);
