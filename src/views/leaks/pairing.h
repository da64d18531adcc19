/*
 * Pairs allocations with frees that arrive in time order. It knows nothing of events or
 * databases, and holds only what has not been freed.
 */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "base/vocabulary.h"

#define MAX_KEY_FIELDS 4

struct leak_key {
	uint64_t fields[MAX_KEY_FIELDS]; /* unused ones are 0 */
	uint64_t space;                  /* keys of different spaces never match */
};

struct amount {
	double count, bytes;
};

static inline void amount_add(struct amount *sum, struct amount more)
{
	sum->count += more.count;
	sum->bytes += more.bytes;
}

/* The last four add up to the first. A block of pages counts once, and is outstanding while any
 * page of it is; its bytes go with each page. */
struct leak_classes {
	struct amount allocated;
	struct amount freed, outstanding;
	struct amount superseded; /* its key was allocated again, so a free was missed */
	struct amount owner_exited;
};

static inline void leak_classes_add(struct leak_classes *sum, const struct leak_classes *more)
{
	amount_add(&sum->allocated, more->allocated);
	amount_add(&sum->freed, more->freed);
	amount_add(&sum->outstanding, more->outstanding);
	amount_add(&sum->superseded, more->superseded);
	amount_add(&sum->owner_exited, more->owner_exited);
}

#define LIFE_BUCKETS 24

/* How long the freed ones lived. Bucket N counts lives below 4^(N+1) ns; the last has the rest. */
struct lifetimes {
	int64_t longest;
	uint32_t counts[LIFE_BUCKETS];
};

struct leak_account {
	struct leak_classes classes;
	struct lifetimes lives;
};

/* What a free that lacks the key knows of its allocation, beside the size. */
struct partial_key {
	uint64_t id;
	uint64_t address; /* 0 in an allocation that had none yet */
};

struct allocation {
	struct leak_key key; /* of a block of pages: the first one's number, in fields[0] */
	uint64_t size;
	uint32_t pages; /* 0 unless it is a block of pages */
	int32_t owner;  /* a pid, or NO_ID */
	int64_t time;
	int64_t exit_time; /* of its owner, if `owner_has_exited` */
	struct partial_key partial_key;
	uint32_t account; /* 0 takes its free like any other, but is no live memory */
	uint32_t node, caller, thread, event; /* only carried */
	uint8_t interrupt;                    /* likewise: an enum interrupt_kind */
	bool owner_has_exited;
};

struct pairing_rules {
	bool dies_with_owner;
	bool frees_follow_exit; /* a free may still come for what died with its owner */
	bool exited_is_outstanding;
	bool has_partial_keys;
};

enum { CHAIN_KEY, CHAIN_OWNER, CHAIN_PARTIAL_KEY, CHAIN_COUNT };

/* Set `rules` and leave the rest zero. Callers may read the members down to `ambiguous_frees`. */
struct pairing {
	struct pairing_rules rules;
	VEC(struct leak_account) accounts;
	double live_bytes;
	struct amount unmatched_frees;
	uint64_t ambiguous_frees; /* by partial key, where several allocations fitted */

	VEC(struct held_allocation) held;
	uint32_t first_vacant;
	struct idmap chains[CHAIN_COUNT];
	void *page_ranges;
};

void pairing_free(struct pairing *pairing);

/* Only a hint: the key will soon be allocated or freed. */
void pairing_expect(const struct pairing *pairing, const struct leak_key *key);
void pairing_allocate(struct pairing *pairing, const struct allocation *allocation);
/* These read the key or the partial key, the size, the pages and the time of `freed`. */
void pairing_release(struct pairing *pairing, const struct allocation *freed);
/* Among equals it takes one of `freed->owner`, then the oldest. */
void pairing_release_by_partial_key(struct pairing *pairing, const struct allocation *freed);
void pairing_exit(struct pairing *pairing, int32_t owner, int64_t time);
/* An exit after which what the owner never freed stays outstanding, though it is no longer live. */
void pairing_exit_leaking(struct pairing *pairing, int32_t owner, int64_t time);

/* Moves the allocation at `from`, if there is one. */
void pairing_rekey(struct pairing *pairing, const struct leak_key *from, const struct leak_key *to);
/* Forgets the allocation at `key`, as if it had never been made. */
void pairing_retract(struct pairing *pairing, const struct leak_key *key);

/* Each outstanding allocation in turn, with the size that remains of it; then NULL. *position
 * starts at 0. */
const struct allocation *pairing_next_outstanding(const struct pairing *pairing, size_t *position);
