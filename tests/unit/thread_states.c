/* Thread states against a simulated scheduler, and in the cases that it does not make. */
#include "store/interval_reader.h"
#include "tests/support/imported.h"
#include "tests/support/simulated_machine.h"
#include "tests/support/unit.h"

/* Checks one thread's intervals against the truth, and returns how many are unknown. */
static size_t check_thread(const struct machine *machine, struct interval_reader *reader,
			   const struct catalog *catalog, uint32_t life)
{
	int32_t tid = catalog->threads.items[life].tid;
	const struct stretch *truth = machine->truth[tid].items;
	size_t count = machine->truth[tid].count, unknown = 0;
	int64_t time = catalog->runs.items[1].start_time;
	struct interval_cursor cursor = interval_cursor_at(reader, life, 0, INT64_MAX);
	for (;;) {
		struct thread_interval interval;
		bool has_interval;
		assert_ok(interval_cursor_next(&cursor, &interval, &has_interval));
		if (!has_interval)
			break;
		assert_int_equal(interval.start, time);
		time = interval.end;
		unknown += interval.state == THREAD_UNKNOWN && interval.end > interval.start;
		if (interval.state == THREAD_UNKNOWN || interval.start == interval.end)
			continue;
		size_t next = count_while(i, count, truth[i].start <= interval.start);
		assert_int_equal(interval.state, truth[next - 1].state);
		assert_true(next == count || interval.end <= truth[next].start);
		bool by_thread = interval.ending == WOKEN_BY_THREAD ||
				 interval.ending == WOKEN_BY_THREAD_OR_INTERRUPT;
		if (by_thread || !machine->recording.loses)
			assert_int_equal(by_thread ? catalog->threads.items[interval.waker].tid : 0,
					 truth[next - 1].waker);
	}
	assert_int_equal(time, catalog->runs.items[1].end_time);
	return unknown;
}

static void check_range(struct machine *machine, struct interval_reader *reader, uint32_t life,
			int32_t tid)
{
	size_t index = 2 + machine_below(machine, (unsigned)machine->truth[tid].count - 8);
	const struct stretch *truth = &machine->truth[tid].items[index];
	struct interval_cursor cursor = interval_cursor_at(
		reader, life, truth[0].start + machine_below(machine, 2), truth[3].start);
	for (size_t i = 0; i <= 3; i++) {
		struct thread_interval interval;
		bool has_interval;
		assert_ok(interval_cursor_next(&cursor, &interval, &has_interval));
		assert_int_equal(has_interval ? interval.start : -1, i < 3 ? truth[i].start : -1);
	}
}

static void simulate(struct recording recording, uint64_t seed)
{
	SCOPED(machine_free) struct machine machine = machine_simulate(recording, seed);
	DATABASE = import_bytes(machine.text);
	const struct catalog *catalog = database->catalog;
	SCOPED(interval_reader_close) struct interval_reader reader;
	assert_ok(interval_reader_open(&reader, database));
	assert_query(database, "SELECT count(DISTINCT tid), max(tid) FROM thread_states", "7|7");
	each_row(thread, &catalog->threads) {
		if (thread->tid <= 0 || thread->life != row_id(&catalog->threads, thread))
			continue;
		size_t unknown = check_thread(&machine, &reader, catalog, thread->life);
		/* Before its first event, and in text of tasks after its last. */
		assert_true(recording.loses || unknown <= 1U + recording.is_of_tasks);
		for (int i = 0; !recording.loses && i < 50; i++)
			check_range(&machine, &reader, thread->life, thread->tid);
	}
	if (recording.loses)
		assert_query(
			database,
			"SELECT total(duration * (state = 'unknown')) / total(duration) BETWEEN 0.01 AND 0.5 FROM thread_states",
			"1");
}

TEST(a_recording_of_the_system_gives_the_true_states_and_wakers)
{
	for (uint64_t seed = 1; seed <= 5; seed++)
		simulate((struct recording){ .steps = 1000 }, seed);
}

TEST(so_does_one_of_tasks_in_or_out_of_a_pid_namespace)
{
	for (uint64_t seed = 1; seed <= 20; seed++)
		simulate((struct recording){ .is_of_tasks = true,
					     .in_namespace = seed > 5,
					     .steps = 500 },
			 seed);
}

/* The last is long enough to be written in several parts. */
TEST(lost_records_give_unknown_time_and_nothing_false)
{
	for (uint64_t seed = 1; seed <= 10; seed++)
		simulate((struct recording){ .loses = true, .steps = seed < 10 ? 3000 : 140000 },
			 seed);
}

static void assert_states(const char *trace, const char *wanted)
{
	struct buffer text = { 0 };
	buffer_puts(&text, trace);
	DATABASE = import_bytes(text);
	assert_query(
		database,
		"SELECT comm, (time - 1000000000) / 1000, duration / 1000, state, ended_by, waker FROM thread_states WHERE tid = 7 ORDER BY time, duration",
		wanted);
}

#define SWITCH(task, time, from, state, to)                                                        \
	task " d..2 1.00" time ": sched_switch: " from " [120] " state " ==> " to " [120]\n"
#define WAKEUP(task, time, event)                                                                  \
	task " 1.00" time ": " event ": comm=a pid=7 prio=120 target_cpu=000\n"

TEST(a_thread_that_is_woken_on_its_way_out_does_not_sleep)
{
	assert_states(
		SWITCH("<idle>-0 [000]", "0000", "idle:0", "R",
		       "a:7") WAKEUP("b-8 [001] d..2", "0100", "sched_waking")
			SWITCH("a-7 [000]", "0300", "a:7", "S",
			       "idle:0") WAKEUP("<idle>-0 [000] d.h2", "0310", "sched_wakeup")
				SWITCH("<idle>-0 [000]", "0400", "idle:0", "R",
				       "a:7") WAKEUP("b-8 [001] d..2", "0500", "sched_waking")
					WAKEUP("b-8 [001] d..2", "0501", "sched_wakeup")
						SWITCH("a-7 [000]", "0510", "a:7", "S", "idle:0")
							SWITCH("<idle>-0 [000]", "0900", "idle:0",
							       "R", "a:7"),
		"a|0|300|running|switch out|NULL\na|300|0|sleeping|thread|8\na|300|100|runnable|switch in|NULL\n"
		"a|400|110|running|switch out|NULL\na|510|390|sleeping|switch in|NULL");
}

TEST(a_reused_id_is_a_new_thread_with_no_time_between)
{
	assert_states(WAKEUP("b-8 [001] d..2", "0000", "sched_wakeup_new") SWITCH(
			      "<idle>-0 [000]", "0100", "idle:0", "R",
			      "a:7") SWITCH("a-7 [000]", "0200", "a:7", "X", "idle:0")
			      WAKEUP("b-8 [001] d..2", "0700", "sched_wakeup_new")
				      SWITCH("<idle>-0 [000]", "0800", "idle:0", "R", "c:7") SWITCH(
					      "c-7 [000]", "0900", "c:7", "Z", "idle:0")
					      SWITCH("b-8 [001]", "2000", "b:8", "S", "idle:0"),
		      "a|0|100|runnable|switch in|NULL\na|100|100|running|switch out|NULL\n"
		      "c|700|100|runnable|switch in|NULL\nc|800|100|running|switch out|NULL");
}

TEST(records_that_contradict_each_other_give_unknown_time)
{
	assert_states(
		SWITCH("a-7 [000]", "0000", "a:7", "S", "idle:0") SWITCH("a-7 [001]", "0200", "a:7",
									 "D", "idle:0")
			SWITCH("<idle>-0 [000]", "0300", "idle:0", "R",
			       "a:7") "a-7 [000] .... 1.000350: kfree: ptr=0x10\n" SWITCH("b-8 [000]",
											  "0900",
											  "b:8",
											  "S",
											  "idle:0"),
		"a|0|0|unknown|switch out|NULL\na|0|200|unknown|switch out|NULL\na|200|100|uninterruptible|switch in|NULL\n"
		"a|300|50|running|NULL|NULL\na|350|550|unknown|NULL|NULL");
}

RUN_TESTS(cmocka_unit_test(a_recording_of_the_system_gives_the_true_states_and_wakers),
	  cmocka_unit_test(so_does_one_of_tasks_in_or_out_of_a_pid_namespace),
	  cmocka_unit_test(lost_records_give_unknown_time_and_nothing_false),
	  cmocka_unit_test(a_thread_that_is_woken_on_its_way_out_does_not_sleep),
	  cmocka_unit_test(a_reused_id_is_a_new_thread_with_no_time_between),
	  cmocka_unit_test(records_that_contradict_each_other_give_unknown_time))
