/*
 * The state of going through one run, shared by the files that make up leaks_find():
 * replay.c scans its samples, events.c turns them into allocations and frees for the ledger,
 * rows.c sums and judges them, and doubts.c says what may be missing.
 */
#pragma once

#include "query/sample_scan.h"
#include "views/leaks/ledger.h"
#include "views/leaks/stacks.h"

#define MAX_NESTED_CALLS 4

/* What decides an allocation's row. */
struct leak_origin {
	uint32_t node, call_site;
	uint32_t call_site_text, value; /* ids in the result's texts, or 0 */
	enum interrupt_kind interrupt_hint;
	uint32_t traits;
	int32_t cpu;
	bool is_kept, is_kept_but_for_thread;
};

/* A call to the allocator that has not returned yet. */
struct pending_call {
	const struct preset_event *function;
	struct allocation allocation;
	struct leak_origin origin;
	uint64_t resized; /* the block that it is to replace, or 0 */
	uint64_t inner;   /* what the last call inside it returned */
	bool has_freed;   /* a call inside it has freed `resized` */
	bool has_size, has_inner_failure;
};

struct call_stack {
	struct pending_call calls[MAX_NESTED_CALLS];
	size_t depth;
	bool has_seen_call;
};

/* What a row takes from its first allocation. Most end with nothing outstanding, and are never
 * made. */
struct row_start {
	uint32_t node, caller, value, call_site_text;
	int32_t owner;
	uint8_t interrupt;
	bool is_imported;
};

struct replay {
	struct leaks *leaks;
	const struct leak_request *request;
	struct leak_stacks *stacks;
	const uint32_t *group_fields; /* by event: the field to group by, or 0 */
	uint32_t run;
	int64_t end_time;                 /* the moment to report on */
	int64_t window_start, window_end; /* --time and --min-age leave out all others */
	int64_t start_time;               /* the timestamp from which those count */
	uint64_t page_size;
	bool has_long_64;

	struct ledger *ledger;
	struct ledger_feed feed;
	VEC(struct row_start) rows; /* by account in the pairing */
	VEC(struct group) groups;   /* by account less 1, if there is a shared grouping */
	struct densemap row_index;
	struct idmap group_numbers;
	struct idmap owner_threads; /* by pid, once it is needed */
	VEC(struct call_stack) call_stacks;
	struct idmap call_stack_index;

	uint64_t step, last_step; /* samples replayed; and where to stop, unless that is 0 */

	uint64_t rejected;   /* allocations, by the filters */
	uint64_t unreadable; /* events whose key or size is missing or absurd */
	uint64_t unjoined;   /* returns without their call, and the reverse */
	uint64_t lost_calls; /* those of them that the start of the recording does not explain */
	bool lacks_pids;     /* where keys are per process */
	bool frees_may_be_missing;
};

/* Adds the run to the result. The members down to `window_end`, and `last_step`, must be set. */
struct error *leak_replay_run(struct replay *replay);
void leak_replay_free(struct replay *replay);

void leak_replay_sample(struct replay *replay, const struct sample *sample, int64_t time);

/* Sets the allocation's account and node. */
void leak_rows_assign(struct replay *replay, struct allocation *allocation,
		      const struct leak_origin *origin);
/* Moves the run's rows and outstanding objects to the result. */
void leak_rows_collect(struct replay *replay);
/* Once every run is in. */
void leak_rows_rank(struct leaks *leaks);

/* Also sets `frees_may_be_missing`. */
void leak_doubts_note_run(struct replay *replay);
void leak_doubts_note_plan(struct leaks *leaks, const struct leak_request *request);
