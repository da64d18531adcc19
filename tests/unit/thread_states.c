/* A simulated scheduler knows the truth, and is recorded in the ways that people record. */
#include <inttypes.h>

#include "store/interval_reader.h"
#include "tests/support/imported.h"
#include "tests/support/unit.h"

#define CPUS 3
#define THREADS 7
#define HOST_IDS 5000

struct recording {
	bool is_of_tasks;  /* perf script text with switch records; else ftrace's, of the system */
	bool in_namespace; /* only of tasks */
	bool loses;
	int steps;
};

struct stretch {
	int64_t start;
	enum thread_state state;
	int32_t waker; /* that ended it: a tid, or 0 */
};

struct machine {
	struct recording recording;
	uint64_t seed;
	int64_t time;
	int32_t current[CPUS];
	int steps_to_lose[CPUS];
	VEC(struct stretch) truth[1 + THREADS];
	struct buffer text;
};

static unsigned below(struct machine *machine, unsigned limit)
{
	return (unsigned)(next_random(&machine->seed) >> 33) % limit;
}

static enum thread_state state_of(const struct machine *machine, int32_t tid)
{
	return vec_last(&machine->truth[tid])->state;
}

static void enter(struct machine *machine, int32_t tid, enum thread_state state)
{
	if (tid)
		vec_push(&machine->truth[tid],
			 (struct stretch){ .start = machine->time, .state = state });
}

static int32_t kernel_tid(const struct machine *machine, int32_t tid)
{
	return tid && machine->recording.in_namespace ? tid + HOST_IDS : tid;
}

/* Begins a line in the name of the CPU's current task, unless it goes unrecorded. */
static bool begin_line(struct machine *machine, int cpu, const char *flags)
{
	int32_t tid = machine->current[cpu];
	if (machine->steps_to_lose[cpu] > 1 || (machine->recording.is_of_tasks && !tid))
		return false;
	if (machine->steps_to_lose[cpu])
		buffer_printf(&machine->text, "CPU:%d [LOST 1 EVENTS]\n", cpu);
	machine->steps_to_lose[cpu] = 0;
	buffer_printf(&machine->text,
		      machine->recording.is_of_tasks ? "t %d [%03d] " : "t-%d [%03d] ", tid, cpu);
	buffer_printf(&machine->text, "%s%" PRId64 ".%09" PRId64 ": ",
		      machine->recording.is_of_tasks ? "" : flags, machine->time / 1000000000,
		      machine->time % 1000000000);
	return true;
}

static void switch_to(struct machine *machine, int cpu, int32_t next, enum thread_state state)
{
	static const char *const letters[] = {
		[THREAD_RUNNABLE] = "R+", [THREAD_SLEEPING] = "S", [THREAD_UNINTERRUPTIBLE] = "D"
	};
	int32_t previous = machine->current[cpu];
	bool has_records = machine->recording.is_of_tasks;
	if (begin_line(machine, cpu, "d..2 "))
		buffer_printf(
			&machine->text,
			"%ssched_switch: prev_comm=t prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=t next_pid=%d next_prio=120\n",
			has_records ? "sched:" : "", kernel_tid(machine, previous), letters[state],
			kernel_tid(machine, next));
	if (has_records && begin_line(machine, cpu, ""))
		buffer_puts(&machine->text, "PERF_RECORD_SWITCH OUT\n");
	machine->current[cpu] = next;
	if (has_records && begin_line(machine, cpu, ""))
		buffer_puts(&machine->text, "PERF_RECORD_SWITCH IN\n");
	enter(machine, previous, state);
	enter(machine, next, THREAD_RUNNING);
}

static void wake(struct machine *machine, int cpu, int32_t tid)
{
	/* A recording of tasks would not have the others, so there threads do all the waking. */
	bool is_interrupt = !machine->recording.is_of_tasks && !below(machine, 3);
	if (machine->recording.is_of_tasks && !machine->current[cpu])
		return;
	if (begin_line(machine, cpu, is_interrupt ? "d.h2 " : "d..2 "))
		buffer_printf(
			&machine->text, "%ssched_waking: comm=t pid=%d prio=120 target_cpu=000\n",
			machine->recording.is_of_tasks ? "sched:" : "", kernel_tid(machine, tid));
	vec_last(&machine->truth[tid])->waker = is_interrupt ? 0 : machine->current[cpu];
	enter(machine, tid, THREAD_RUNNABLE);
}

static void step(struct machine *machine)
{
	int cpu = (int)below(machine, CPUS);
	int32_t tid = 1 + (int32_t)below(machine, THREADS);
	machine->time += 1000 + below(machine, 1000000);
	machine->steps_to_lose[cpu] -= machine->steps_to_lose[cpu] > 1;
	if (machine->recording.loses && !below(machine, 300))
		machine->steps_to_lose[cpu] = 2 + (int)below(machine, 20);
	/* Thread 1 never sleeps, so that there is always one to wake the others. */
	enum thread_state leaving =
		machine->current[cpu] <= 1 ? THREAD_RUNNABLE : THREAD_RUNNABLE + below(machine, 3);
	if (state_of(machine, tid) == THREAD_RUNNABLE)
		switch_to(machine, cpu, tid, leaving);
	else if (state_of(machine, tid) != THREAD_RUNNING)
		wake(machine, cpu, tid);
	else if (machine->current[cpu] && leaving != THREAD_RUNNABLE)
		switch_to(machine, cpu, 0, leaving);
}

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
	size_t index = 2 + below(machine, (unsigned)machine->truth[tid].count - 8);
	const struct stretch *truth = &machine->truth[tid].items[index];
	struct interval_cursor cursor = interval_cursor_at(
		reader, life, truth[0].start + below(machine, 2), truth[3].start);
	for (size_t i = 0; i <= 3; i++) {
		struct thread_interval interval;
		bool has_interval;
		assert_ok(interval_cursor_next(&cursor, &interval, &has_interval));
		assert_int_equal(has_interval ? interval.start : -1, i < 3 ? truth[i].start : -1);
	}
}

static void simulate(struct recording recording, uint64_t seed)
{
	struct machine machine = { .recording = recording, .seed = seed, .time = 1000000000 };
	for (int32_t tid = 1; tid <= THREADS; tid++)
		enter(&machine, tid, tid % 2 ? THREAD_RUNNABLE : THREAD_SLEEPING);
	for (int i = 0; i < recording.steps; i++)
		step(&machine);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		if (machine.steps_to_lose[cpu])
			buffer_printf(&machine.text, "CPU:%d [LOST 1 EVENTS]\n", cpu);
	}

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
	for (int32_t tid = 1; tid <= THREADS; tid++)
		vec_free(&machine.truth[tid]);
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
