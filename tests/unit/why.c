/* The causes of wall time against a model that asks the simulated truth about each moment. */
#include <inttypes.h>

#include "tests/support/imported.h"
#include "tests/support/simulated_machine.h"
#include "tests/support/unit.h"
#include "views/why/why.h"

/* Time by cause. A cause's key has a hex digit for each thread that leads to it. */
struct ledger {
	struct idmap index;
	VEC(int64_t) times;
};

static int64_t *time_of(struct ledger *ledger, uint64_t path, enum thread_state state)
{
	uint32_t id = idmap_number(&ledger->index, path, state);
	vec_extend_to(&ledger->times, id + 1);
	return &ledger->times.items[id];
}

static void ledger_free(struct ledger *ledger)
{
	idmap_free(&ledger->index);
	vec_free(&ledger->times);
}

/* Books the cause at `time`, and returns how long that lasts. */
static int64_t book_moment(struct ledger *ledger, const struct machine *machine, int32_t tid,
			   struct time_window rest)
{
	for (uint64_t path = (uint64_t)tid;; path = path << 4 | (uint64_t)tid) {
		const struct stretch *truth = machine->truth[tid].items;
		size_t count = machine->truth[tid].count;
		size_t next = count_while(i, count, truth[i].start <= rest.from);
		rest.to = next < count ? MIN(rest.to, truth[next].start) : rest.to;
		tid = truth[next - 1].waker;
		if (!tid) {
			*time_of(ledger, path, truth[next - 1].state) += rest.to - rest.from;
			return rest.to - rest.from;
		}
	}
}

static uint64_t path_of(const struct why *why, uint32_t id)
{
	SCOPED(vec_free) struct cause_chain chain = { 0 };
	causes_chain(&why->causes, id, &chain);
	uint64_t path = 0;
	vec_each(link, &chain) {
		uint32_t thread = why->causes.all.items[*link].thread;
		path = path << 4 | (uint64_t)why->selection.catalog->threads.items[thread].tid;
	}
	return path;
}

/* Returns the share that is unknown. */
static double check_against_model(struct recording recording, uint64_t seed)
{
	SCOPED(machine_free) struct machine machine = machine_simulate(recording, seed);
	DATABASE = import_bytes(machine.text);
	const struct run *run = &database->catalog->runs.items[1];
	SCOPED(ledger_free) struct ledger ledger = { 0 };
	for (int32_t tid = 1; tid <= THREADS; tid++) {
		struct time_window rest = { .from = run->start_time, .to = run->end_time };
		while (rest.from < rest.to)
			rest.from += book_moment(&ledger, &machine, tid, rest);
	}

	SCOPED(why_free) struct why why = { 0 };
	assert_ok(why_find(&why, database, &(struct profile_request){ 0 }));
	int64_t sum = 0, unknown = 0;
	vec_each(id, &why.rows) {
		const struct cause *cause = &why.causes.all.items[*id];
		sum += cause->weight;
		if (cause->state == THREAD_UNKNOWN)
			unknown += cause->weight;
		else
			assert_true((*time_of(&ledger, path_of(&why, *id), cause->state) -=
				     cause->weight) >= 0);
	}
	assert_int_equal(sum, why.wall);
	assert_int_equal(sum, THREADS * (run->end_time - run->start_time));
	return (double)unknown / (double)sum;
}

TEST(every_cause_has_the_time_that_the_model_gives_it)
{
	for (uint64_t seed = 1; seed <= 10; seed++)
		assert_true(check_against_model((struct recording){ .steps = 3000 }, seed) < 0.01);
}

TEST(lost_records_give_unknown_time_and_no_false_cause)
{
	for (uint64_t seed = 1; seed <= 10; seed++) {
		struct recording recording = { .steps = 3000, .loses = true };
		assert_true(check_against_model(recording, seed) > 0.01);
	}
}

/* Threads switch, wake each other, die and are born again with no regard for what is possible. */
static struct buffer write_nonsense(uint64_t seed)
{
	struct machine dice = { .seed = seed };
	struct buffer text = { 0 };
	for (unsigned step = 0, time = 0; step < 600;
	     step++, time += machine_below(&dice, 3) * 40) {
		unsigned tid = machine_below(&dice, 5), other = machine_below(&dice, 5),
			 event = machine_below(&dice, 20);
		buffer_printf(&text, "t-%u [00%u] d.%c2 1.%06u: ", tid, machine_below(&dice, 2),
			      "...h"[machine_below(&dice, 4)], time);
		if (event < 10)
			buffer_printf(&text, "sched_switch: t:%u [120] %c ==> t:%u [120]\n", tid,
				      "SSSSRRDDXZ"[event], other);
		else
			buffer_printf(&text, "%s: comm=t pid=%u prio=120 target_cpu=000\n",
				      event < 19 ? "sched_waking" : "sched_wakeup_new", other);
	}
	return text;
}

TEST(causes_sum_to_the_wall_time_whatever_the_events_say)
{
	for (uint64_t seed = 1; seed <= 40; seed++) {
		DATABASE = import_bytes(write_nonsense(seed));
		SCOPED(why_free) struct why why = { 0 };
		assert_ok(why_find(&why, database, &(struct profile_request){ 0 }));
		int64_t sum = 0;
		vec_each(id, &why.rows)
			sum += why.causes.all.items[*id].weight;
		SCOPED(free_at) char *wanted = xasprintf("%" PRId64, sum);
		assert_query(database, "SELECT sum(duration) FROM thread_states", wanted);
	}
}

RUN_TESTS(cmocka_unit_test(every_cause_has_the_time_that_the_model_gives_it),
	  cmocka_unit_test(lost_records_give_unknown_time_and_no_false_cause),
	  cmocka_unit_test(causes_sum_to_the_wall_time_whatever_the_events_say))
