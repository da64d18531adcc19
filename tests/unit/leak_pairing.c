/* The pairing engine against a model that knows no indexes: it looks ahead from each allocation. */
#include "tests/support/unit.h"

#include "views/leaks/pairing.h"

#define SEEDS 300
#define MAX_STEPS 600
#define ACCOUNTS 4
#define OWNERS 3
#define PAGE 4096

struct step {
	enum { ALLOCATE, FREE, EXIT } kind;
	struct allocation of;
};

struct history {
	struct step steps[MAX_STEPS];
	size_t count;
};

struct outcome {
	struct leak_classes accounts[ACCOUNTS];
	struct amount unmatched_frees;
};

static uint32_t below(uint64_t *seed, uint32_t limit)
{
	return (uint32_t)((next_random(seed) >> 16) % limit);
}

static struct step random_step(uint64_t *seed, bool is_of_pages)
{
	uint32_t roll = below(seed, 100);
	struct step step = { roll < 50 ? ALLOCATE : roll < 97 || is_of_pages ? FREE : EXIT };
	step.of.owner = (int32_t)below(seed, OWNERS);
	step.of.account = below(seed, ACCOUNTS);
	if (is_of_pages) {
		step.of.key.fields[0] = below(seed, 64);
		step.of.pages = 1U << below(seed, 4);
		step.of.size = (uint64_t)step.of.pages * PAGE;
	} else {
		step.of.key.fields[0] = below(seed, 4);
		step.of.key.fields[1 + below(seed, MAX_KEY_FIELDS - 1)] = below(seed, 2);
		step.of.key.space = (uint64_t)step.of.owner;
		step.of.size = 1 + below(seed, 1000);
	}
	return step;
}

/* Keys are few, so they are reused all the time. Now and then one CPU loses a run of records. */
static void make_history(struct history *history, uint64_t seed, bool is_of_pages)
{
	enum { CPUS = 3 };
	uint32_t losing[CPUS] = { 0 };
	history->count = 0;
	for (uint32_t time = 0, end = below(&seed, MAX_STEPS); time < end; time++) {
		struct step step = random_step(&seed, is_of_pages);
		uint32_t *to_lose = &losing[below(&seed, CPUS)];
		step.of.time = time;
		if (*to_lose)
			--*to_lose;
		else
			history->steps[history->count++] = step;
		if (!below(&seed, 50))
			*to_lose = below(&seed, 10);
	}
}

static bool has_key(const struct step *step, const struct leak_key *key)
{
	return step->kind != EXIT && memcmp(&step->of.key, key, sizeof(*key)) == 0;
}

static struct amount *fate_of(const struct history *history, size_t index,
			      struct pairing_rules rules, struct leak_classes *classes,
			      bool *matched)
{
	const struct allocation *made = &history->steps[index].of;
	struct amount *unfreed = &classes->outstanding;
	bool has_exited = false;
	for (size_t i = index + 1; i < history->count; i++) {
		const struct step *step = &history->steps[i];
		if (step->kind == EXIT && step->of.owner == made->owner && rules.dies_with_owner) {
			has_exited = true;
			if (!rules.exited_is_outstanding)
				unfreed = &classes->owner_exited;
			if (!rules.frees_follow_exit)
				break;
		}
		if (!has_key(step, &made->key))
			continue;
		if (step->kind == ALLOCATE)
			return has_exited ? unfreed : &classes->superseded;
		matched[i] = true;
		return &classes->freed;
	}
	return unfreed;
}

static struct outcome model_keys(const struct history *history, struct pairing_rules rules)
{
	struct outcome out = { .unmatched_frees.count = 0 };
	bool matched[MAX_STEPS] = { 0 };
	for (size_t i = 0; i < history->count; i++) {
		const struct step *step = &history->steps[i];
		struct leak_classes *classes = &out.accounts[step->of.account];
		struct amount amount = { 1, (double)step->of.size };
		if (step->kind == ALLOCATE) {
			amount_add(&classes->allocated, amount);
			amount_add(fate_of(history, i, rules, classes, matched), amount);
		} else if (step->kind == FREE && !matched[i]) {
			amount_add(&out.unmatched_frees, amount);
		}
	}
	return out;
}

/* The next step that touches a page; history->count if none does. */
static size_t next_touch(const struct history *history, size_t index, uint64_t page)
{
	while (++index < history->count) {
		const struct allocation *block = &history->steps[index].of;
		if (page >= block->key.fields[0] && page < block->key.fields[0] + block->pages)
			break;
	}
	return index;
}

static void model_block(const struct history *history, size_t index, struct leak_classes *classes,
			uint32_t *matched)
{
	const struct allocation *block = &history->steps[index].of;
	bool remains = false, was_superseded = false;
	for (uint32_t page = 0; page < block->pages; page++) {
		size_t end = next_touch(history, index, block->key.fields[0] + page);
		if (end == history->count) {
			remains = true;
			classes->outstanding.bytes += PAGE;
		} else if (history->steps[end].kind == FREE) {
			matched[end]++;
			classes->freed.bytes += PAGE;
		} else {
			was_superseded = true;
			classes->superseded.bytes += PAGE;
		}
	}
	amount_add(&classes->allocated, (struct amount){ 1, (double)block->size });
	classes->outstanding.count += remains;
	classes->superseded.count += !remains && was_superseded;
	classes->freed.count += !remains && !was_superseded;
}

static struct outcome model_pages(const struct history *history)
{
	struct outcome out = { .unmatched_frees.count = 0 };
	uint32_t matched[MAX_STEPS] = { 0 };
	for (size_t i = 0; i < history->count; i++) {
		const struct allocation *block = &history->steps[i].of;
		if (history->steps[i].kind == ALLOCATE)
			model_block(history, i, &out.accounts[block->account], matched);
		else
			amount_add(&out.unmatched_frees,
				   (struct amount){ !matched[i],
						    (double)(block->pages - matched[i]) * PAGE });
	}
	return out;
}

static void assert_amount(struct amount got, struct amount wanted)
{
	assert_int_equal((int64_t)got.count, (int64_t)wanted.count);
	assert_int_equal((int64_t)got.bytes, (int64_t)wanted.bytes);
}

static void assert_outstanding(const struct pairing *pairing, const struct outcome *wanted)
{
	struct amount listed[ACCOUNTS] = { 0 };
	size_t position = 0;
	double live_bytes = 0;
	for (const struct allocation *live; (live = pairing_next_outstanding(pairing, &position));)
		amount_add(&listed[live->account], (struct amount){ 1, (double)live->size });
	assert_amount(listed[0], (struct amount){ 0 });
	for (size_t account = 1; account < ACCOUNTS; account++) {
		assert_amount(listed[account], wanted->accounts[account].outstanding);
		live_bytes += listed[account].bytes;
	}
	assert_int_equal((int64_t)pairing->live_bytes, (int64_t)live_bytes);
}

static void assert_agrees(const struct history *history, struct pairing_rules rules,
			  const struct outcome *wanted)
{
	SCOPED(pairing_free) struct pairing pairing = { rules };
	for (const struct step *step = history->steps; step < history->steps + history->count;
	     step++) {
		if (step->kind == ALLOCATE)
			pairing_allocate(&pairing, &step->of);
		else if (step->kind == FREE)
			pairing_release(&pairing, &step->of);
		else
			pairing_exit(&pairing, step->of.owner, step->of.time);
	}
	vec_extend_to(&pairing.accounts, ACCOUNTS);
	for (size_t account = 0; account < ACCOUNTS; account++) {
		const struct leak_classes *got = &pairing.accounts.items[account].classes;
		assert_amount(got->allocated, wanted->accounts[account].allocated);
		assert_amount(got->freed, wanted->accounts[account].freed);
		assert_amount(got->outstanding, wanted->accounts[account].outstanding);
		assert_amount(got->superseded, wanted->accounts[account].superseded);
		assert_amount(got->owner_exited, wanted->accounts[account].owner_exited);
	}
	assert_amount(pairing.unmatched_frees, wanted->unmatched_frees);
	assert_outstanding(&pairing, wanted);
}

TEST(keys_pair_as_in_the_model)
{
	struct history history;
	struct leak_classes seen = { .freed.count = 0 };
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		make_history(&history, seed, false);
		for (unsigned bits = 0; bits < 16; bits++) {
			struct pairing_rules rules = { bits & 1, bits & 2, bits & 4, bits & 8 };
			struct outcome wanted = model_keys(&history, rules);
			assert_agrees(&history, rules, &wanted);
			amount_add(&seen.superseded, wanted.accounts[1].superseded);
			amount_add(&seen.owner_exited, wanted.accounts[1].owner_exited);
		}
	}
	assert_true(seen.superseded.count > SEEDS && seen.owner_exited.count > SEEDS);
}

TEST(pages_pair_as_in_the_model)
{
	struct history history;
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		make_history(&history, seed, true);
		struct outcome wanted = model_pages(&history);
		assert_agrees(&history, (struct pairing_rules){ 0 }, &wanted);
	}
}

TEST(memory_follows_what_is_live)
{
	SCOPED(pairing_free) struct pairing pairing = { { .dies_with_owner = true } };
	for (uint64_t i = 0; i < 100000; i++) {
		struct allocation block = {
			{ { i } }, 8, .owner = (int32_t)(i / 10), .account = 1
		};
		pairing_allocate(&pairing, &block);
		if (i % 2)
			pairing_release(&pairing, &block);
		if (i % 10 == 9)
			pairing_exit(&pairing, block.owner, block.time);
	}
	assert_in_range(pairing.held.count, 1, 16);
	for (int chain = 0; chain < CHAIN_COUNT; chain++)
		assert_in_range(pairing.chains[chain].capacity, 0, 16);
}

RUN_TESTS(cmocka_unit_test(keys_pair_as_in_the_model), cmocka_unit_test(pages_pair_as_in_the_model),
	  cmocka_unit_test(memory_follows_what_is_live))
