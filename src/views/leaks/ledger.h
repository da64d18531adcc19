/*
 * Follows one run's live memory through time. It is told of allocations and frees, and pairs them
 * on a thread of its own while the next are being read.
 */
#pragma once

#include "base/pipeline.h"
#include "views/leaks/leaks.h"

/* An account's live bytes are looked at so many times in a run. */
#define CHECKPOINTS 8

struct process_end {
	int64_t time;
	int32_t pid;
	bool leaks; /* what the process never freed stays outstanding */
};

struct account_history {
	double checked_bytes;
	unsigned rises; /* checkpoints at which it held more than at the one before */
};

/* Set the first four members, and leave the rest zero. Of the pairing, set its rules. */
struct ledger {
	uint32_t run;
	int64_t end_time;
	VEC(struct process_end) ends; /* in time order */
	struct pairing pairing;

	VEC(struct leak_point) points;
	VEC(struct account_history) histories; /* by account */
	struct leak_point peak;
	uint64_t peak_step; /* how many samples it took to get there */

	size_t next_end;
	int64_t next_time; /* of the next point */
	double most_bytes;
	uint64_t step;
};

/* When the processes end that outlive the last sample. */
enum last_exits { EXITS_NEVER, EXITS_BEFORE_LAST_POINT, EXITS_AFTER_LAST_POINT };

/* Follows ledger_feed_close(). */
void ledger_finish(struct ledger *ledger, enum last_exits exits);
void ledger_free(struct ledger *ledger);

/* Each but the first is a function of pairing.h. */
enum ledger_action {
	LEDGER_NOTHING,
	LEDGER_ALLOCATE,
	LEDGER_RELEASE,
	LEDGER_RELEASE_BY_PARTIAL_KEY,
	LEDGER_RETRACT,
	LEDGER_REKEY,
};

struct ledger_entry {
	enum ledger_action action;
	bool ends_sample;
	int64_t time;
	union {
		struct allocation allocation;
		struct {
			struct leak_key from, to;
		};
	};
};

/* The way in. Until it is closed, the ledger belongs to it. */
struct ledger_feed {
	struct ledger_queue *queue;
	struct pipeline *pipeline;
	struct ledger_entry *next, *end; /* the room in the batch that is being filled */
	struct ledger_entry *last;       /* of the current sample, or NULL */
	int64_t time;                    /* of that sample; the caller sets it */
	size_t submitted;
};

void ledger_feed_open(struct ledger_feed *feed, struct ledger *ledger);
/* Waits until the ledger has taken everything. */
void ledger_feed_close(struct ledger_feed *feed);
void ledger_feed_next_batch(struct ledger_feed *feed);

/* The caller fills in the entry's allocation or keys at once. */
static inline struct ledger_entry *ledger_feed_add(struct ledger_feed *feed,
						   enum ledger_action action)
{
	if (feed->next == feed->end)
		ledger_feed_next_batch(feed);
	struct ledger_entry *entry = feed->last = feed->next++;
	entry->action = action;
	entry->ends_sample = false;
	entry->time = feed->time;
	return entry;
}

static inline void ledger_feed_end_sample(struct ledger_feed *feed)
{
	(feed->last ? feed->last : ledger_feed_add(feed, LEDGER_NOTHING))->ends_sample = true;
	feed->last = NULL;
}
