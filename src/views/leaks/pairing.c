#include "views/leaks/pairing.h"

#include <search.h>

/* Each index is a map from a hash to a doubly linked chain of allocations. */
struct link {
	uint32_t previous, next;
	bool is_linked;
};

struct held_allocation {
	struct allocation is; /* its size and pages are those that remain */
	struct link links[CHAIN_COUNT];
	enum { VACANT, LIVE, ORPHANED, LEAKED } state;
	bool lost_pages; /* some were superseded */
};

/* Pages of one block that are still allocated. Ranges never overlap. */
struct page_range {
	uint64_t first, last;
	uint32_t held;
};

/* The map stirs it again, so a key of one field can stand for itself. */
static uint64_t hash_key(const struct leak_key *key)
{
	uint64_t rest = key->space;
	for (size_t i = 1; i < MAX_KEY_FIELDS; i++)
		rest = rest || key->fields[i] ? hash_pair(rest + i, key->fields[i]) : 0;
	return key->fields[0] + rest;
}

static uint64_t chain_hash(const struct allocation *allocation, int chain)
{
	if (chain == CHAIN_KEY)
		return hash_key(&allocation->key);
	return chain == CHAIN_OWNER ? (uint64_t)allocation->owner
				    : hash_pair(allocation->partial_key.id, allocation->size);
}

static void chain_add(struct pairing *pairing, int chain, uint32_t id)
{
	struct held_allocation *held = pairing->held.items;
	uint32_t *first = idmap_at(&pairing->chains[chain], chain_hash(&held[id].is, chain), 0);
	held[id].links[chain] = (struct link){ .previous = 0, .next = *first, .is_linked = true };
	held[*first].links[chain].previous = id;
	*first = id;
}

static void chain_remove(struct pairing *pairing, int chain, uint32_t id)
{
	struct held_allocation *held = pairing->held.items;
	struct link link = held[id].links[chain];
	if (!link.is_linked)
		return;
	held[id].links[chain].is_linked = false;
	held[link.next].links[chain].previous = link.previous;
	if (link.previous)
		held[link.previous].links[chain].next = link.next;
	else if (link.next)
		*idmap_at(&pairing->chains[chain], chain_hash(&held[id].is, chain), 0) = link.next;
	else
		idmap_remove(&pairing->chains[chain], chain_hash(&held[id].is, chain), 0);
}

static void unchain(struct pairing *pairing, uint32_t id)
{
	for (int chain = 0; chain < CHAIN_COUNT; chain++)
		chain_remove(pairing, chain, id);
}

static void vacate(struct pairing *pairing, uint32_t id)
{
	unchain(pairing, id);
	pairing->held.items[id].state = VACANT;
	pairing->held.items[id].links[CHAIN_KEY].next = pairing->first_vacant;
	pairing->first_vacant = id;
}

static uint32_t find_key(const struct pairing *pairing, const struct leak_key *key)
{
	uint32_t id = idmap_get(&pairing->chains[CHAIN_KEY], hash_key(key), 0);
	while (id && memcmp(&pairing->held.items[id].is.key, key, sizeof(*key)) != 0)
		id = pairing->held.items[id].links[CHAIN_KEY].next;
	return id;
}

static bool is_outstanding(const struct pairing *pairing, const struct held_allocation *held)
{
	return held->state == LIVE || held->state == LEAKED ||
	       (held->state == ORPHANED && pairing->rules.exited_is_outstanding);
}

static struct leak_classes *classes_of(struct pairing *pairing, uint32_t id)
{
	return &pairing->accounts.items[pairing->held.items[id].is.account].classes;
}

static struct amount whole(const struct pairing *pairing, uint32_t id)
{
	return (struct amount){ .count = 1, .bytes = (double)pairing->held.items[id].is.size };
}

static struct amount negated(struct amount amount)
{
	return (struct amount){ .count = -amount.count, .bytes = -amount.bytes };
}

/* Takes some of an allocation out of the class that it is in. */
static void withdraw(struct pairing *pairing, uint32_t id, struct amount amount)
{
	const struct held_allocation *held = &pairing->held.items[id];
	struct leak_classes *classes = classes_of(pairing, id);
	bool is_live = is_outstanding(pairing, held);
	amount_add(is_live ? &classes->outstanding : &classes->owner_exited, negated(amount));
	if (is_live && held->is.account)
		pairing->live_bytes -= amount.bytes;
}

static void move_to(struct pairing *pairing, uint32_t id, struct amount amount,
		    struct amount *class)
{
	withdraw(pairing, id, amount);
	amount_add(class, amount);
}

static void note_life(struct pairing *pairing, uint32_t id, int64_t end)
{
	const struct allocation *allocation = &pairing->held.items[id].is;
	struct leak_account *account = &pairing->accounts.items[allocation->account];
	int64_t life = MAX(end - allocation->time, 1);
	int bucket = (63 - __builtin_clzll((uint64_t)life)) / 2;
	account->lives.longest = MAX(account->lives.longest, life);
	account->lives.counts[MIN(bucket, LIFE_BUCKETS - 1)]++;
}

static int compare_ranges(const void *a, const void *b)
{
	const struct page_range *one = a, *other = b;
	return one->last < other->first ? -1 : one->first > other->last;
}

static void add_range(struct pairing *pairing, struct page_range range)
{
	struct page_range *copy = xmalloc(sizeof(*copy));
	*copy = range;
	if (!tsearch(copy, &pairing->page_ranges, compare_ranges))
		out_of_memory();
}

static void cut_range(struct pairing *pairing, struct page_range *range, struct page_range cut)
{
	struct page_range before = *range;
	tdelete(range, &pairing->page_ranges, compare_ranges);
	free(range);
	if (before.first < cut.first)
		add_range(pairing, (struct page_range){ .first = before.first,
							.last = cut.first - 1,
							.held = before.held });
	if (before.last > cut.last)
		add_range(pairing, (struct page_range){ .first = cut.last + 1,
							.last = before.last,
							.held = before.held });
}

static struct page_range range_of(const struct allocation *block, uint32_t id)
{
	uint64_t first = MIN(block->key.fields[0], UINT64_MAX - block->pages);
	return (struct page_range){ .first = first, .last = first + block->pages - 1, .held = id };
}

/* Ends every allocated page of `block`, and returns how many there were. */
static uint32_t end_pages(struct pairing *pairing, const struct allocation *block, bool is_free)
{
	struct page_range cut = range_of(block, 0), **found;
	uint32_t ended = 0;
	while (ended < block->pages &&
	       (found = tfind(&cut, &pairing->page_ranges, compare_ranges))) {
		uint32_t id = (*found)->held;
		uint32_t pages = (uint32_t)(MIN((*found)->last, cut.last) -
					    MAX((*found)->first, cut.first) + 1);
		cut_range(pairing, *found, cut);
		struct held_allocation *held = &pairing->held.items[id];
		struct leak_classes *classes = classes_of(pairing, id);
		uint64_t bytes = held->is.size / held->is.pages * pages;
		move_to(pairing, id, (struct amount){ .count = 0, .bytes = (double)bytes },
			is_free ? &classes->freed : &classes->superseded);
		held->is.size -= bytes;
		held->is.pages -= pages;
		held->lost_pages |= !is_free;
		ended += pages;
		if (held->is.pages)
			continue;
		move_to(pairing, id, (struct amount){ .count = 1, .bytes = 0 },
			held->lost_pages ? &classes->superseded : &classes->freed);
		if (!held->lost_pages)
			note_life(pairing, id, block->time);
		vacate(pairing, id);
	}
	return ended;
}

/* A new process that has an old one's pid supersedes nothing: the old memory died before. */
static void supersede(struct pairing *pairing, const struct leak_key *key)
{
	uint32_t id = find_key(pairing, key);
	if (!id)
		return;
	const struct held_allocation *held = &pairing->held.items[id];
	if (held->state == LIVE)
		move_to(pairing, id, whole(pairing, id), &classes_of(pairing, id)->superseded);
	if (held->state == ORPHANED && pairing->rules.exited_is_outstanding)
		unchain(pairing, id);
	else
		vacate(pairing, id);
}

static uint32_t hold(struct pairing *pairing, const struct allocation *allocation)
{
	uint32_t id = pairing->first_vacant;
	if (id) {
		pairing->first_vacant = pairing->held.items[id].links[CHAIN_KEY].next;
	} else {
		id = (uint32_t)MAX(pairing->held.count, 1);
		vec_extend_to(&pairing->held, (size_t)id + 1);
	}
	struct held_allocation *held = &pairing->held.items[id];
	held->is = *allocation;
	memset(held->links, 0, sizeof(held->links));
	held->state = LIVE;
	held->lost_pages = false;
	vec_extend_to(&pairing->accounts, (size_t)allocation->account + 1);
	amount_add(&classes_of(pairing, id)->allocated, whole(pairing, id));
	amount_add(&classes_of(pairing, id)->outstanding, whole(pairing, id));
	if (allocation->account)
		pairing->live_bytes += (double)allocation->size;
	return id;
}

void pairing_expect(const struct pairing *pairing, const struct leak_key *key)
{
	idmap_prefetch(&pairing->chains[CHAIN_KEY], hash_key(key), 0);
}

void pairing_allocate(struct pairing *pairing, const struct allocation *allocation)
{
	if (allocation->pages) {
		end_pages(pairing, allocation, false);
		add_range(pairing, range_of(allocation, hold(pairing, allocation)));
		return;
	}
	supersede(pairing, &allocation->key);
	uint32_t id = hold(pairing, allocation);
	chain_add(pairing, CHAIN_KEY, id);
	if (pairing->rules.dies_with_owner && allocation->owner != NO_ID)
		chain_add(pairing, CHAIN_OWNER, id);
	if (pairing->rules.has_partial_keys)
		chain_add(pairing, CHAIN_PARTIAL_KEY, id);
}

static void release(struct pairing *pairing, uint32_t id, const struct allocation *freed)
{
	if (!id) {
		amount_add(&pairing->unmatched_frees,
			   (struct amount){ .count = 1, .bytes = (double)freed->size });
		return;
	}
	move_to(pairing, id, whole(pairing, id), &classes_of(pairing, id)->freed);
	note_life(pairing, id, freed->time);
	vacate(pairing, id);
}

void pairing_release(struct pairing *pairing, const struct allocation *freed)
{
	if (!freed->pages) {
		release(pairing, find_key(pairing, &freed->key), freed);
		return;
	}
	uint32_t unknown = freed->pages - end_pages(pairing, freed, true);
	uint64_t bytes = freed->size / freed->pages * unknown;
	amount_add(&pairing->unmatched_frees,
		   (struct amount){ .count = unknown == freed->pages, .bytes = (double)bytes });
}

/* 0 if it cannot be the one; else the higher, the likelier. */
static int fit_of(const struct held_allocation *held, const struct allocation *freed)
{
	const struct allocation *is = &held->is;
	bool has_address = is->partial_key.address == freed->partial_key.address;
	if (is->partial_key.id != freed->partial_key.id || is->size != freed->size ||
	    (!has_address && is->partial_key.address))
		return 0;
	return 1 + 4 * has_address + 2 * (held->state == LIVE) + (is->owner == freed->owner);
}

void pairing_release_by_partial_key(struct pairing *pairing, const struct allocation *freed)
{
	uint32_t best = 0;
	int best_fit = 1;
	bool is_tied = false;
	/* A chain runs from the newest to the oldest. */
	for (uint32_t id = idmap_get(&pairing->chains[CHAIN_PARTIAL_KEY],
				     chain_hash(freed, CHAIN_PARTIAL_KEY), 0);
	     id; id = pairing->held.items[id].links[CHAIN_PARTIAL_KEY].next) {
		int fit = fit_of(&pairing->held.items[id], freed);
		if (fit < best_fit)
			continue;
		is_tied = best && fit == best_fit;
		best = id;
		best_fit = fit;
	}
	pairing->ambiguous_frees += is_tied;
	release(pairing, best, freed);
}

/* Takes one more allocation from an owner that has exited; 0 if it has no more. */
static uint32_t take_from_owner(struct pairing *pairing, int32_t owner, int64_t time)
{
	uint32_t id = idmap_get(&pairing->chains[CHAIN_OWNER], (uint64_t)owner, 0);
	if (!id)
		return 0;
	chain_remove(pairing, CHAIN_OWNER, id);
	pairing->held.items[id].is.owner_has_exited = true;
	pairing->held.items[id].is.exit_time = time;
	return id;
}

void pairing_exit_leaking(struct pairing *pairing, int32_t owner, int64_t time)
{
	for (uint32_t id; (id = take_from_owner(pairing, owner, time));) {
		struct held_allocation *held = &pairing->held.items[id];
		unchain(pairing, id);
		held->state = LEAKED;
		if (held->is.account)
			pairing->live_bytes -= (double)held->is.size;
	}
}

void pairing_exit(struct pairing *pairing, int32_t owner, int64_t time)
{
	const struct pairing_rules *rules = &pairing->rules;
	for (uint32_t id; (id = take_from_owner(pairing, owner, time));) {
		if (!rules->exited_is_outstanding)
			move_to(pairing, id, whole(pairing, id),
				&classes_of(pairing, id)->owner_exited);
		pairing->held.items[id].state = ORPHANED;
		if (rules->frees_follow_exit)
			continue;
		if (rules->exited_is_outstanding)
			unchain(pairing, id);
		else
			vacate(pairing, id);
	}
}

void pairing_rekey(struct pairing *pairing, const struct leak_key *from, const struct leak_key *to)
{
	uint32_t id = find_key(pairing, from);
	if (!id)
		return;
	chain_remove(pairing, CHAIN_KEY, id);
	supersede(pairing, to);
	pairing->held.items[id].is.key = *to;
	chain_add(pairing, CHAIN_KEY, id);
}

void pairing_retract(struct pairing *pairing, const struct leak_key *key)
{
	uint32_t id = find_key(pairing, key);
	if (!id)
		return;
	withdraw(pairing, id, whole(pairing, id));
	amount_add(&classes_of(pairing, id)->allocated, negated(whole(pairing, id)));
	vacate(pairing, id);
}

const struct allocation *pairing_next_outstanding(const struct pairing *pairing, size_t *position)
{
	while (*position < pairing->held.count) {
		const struct held_allocation *held = &pairing->held.items[(*position)++];
		if (is_outstanding(pairing, held) && held->is.account)
			return &held->is;
	}
	return NULL;
}

void pairing_free(struct pairing *pairing)
{
	vec_free(&pairing->accounts);
	vec_free(&pairing->held);
	for (int chain = 0; chain < CHAIN_COUNT; chain++)
		idmap_free(&pairing->chains[chain]);
	tdestroy(pairing->page_ranges, free);
}
