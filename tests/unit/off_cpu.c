/* Off-CPU time from recordings that lack something. The thread naps for 2 ms, then works for 8. */
#include <inttypes.h>

#include "tests/support/imported.h"
#include "tests/support/unit.h"

#define MILLISECOND INT64_C(1000000)
#define NAPS 50

struct recording {
	bool has_switch_records;
	int switch_period;    /* one in so many switches has a sample */
	int64_t clock_period; /* 0 for no CPU samples */
};

static void put_head(struct buffer *text, int64_t time)
{
	buffer_printf(text, "nap 7 [000] %" PRId64 ".%09" PRId64 ": ", 1 + time / 1000000000,
		      time % 1000000000);
}

static struct database *import_naps(struct recording recording)
{
	struct buffer text = { 0 };
	int64_t next_sample = recording.clock_period; /* in running time */
	for (int64_t nap = 0; nap < NAPS; nap++) {
		int64_t start = nap * 10 * MILLISECOND;
		if (nap % recording.switch_period == 0) {
			put_head(&text, start);
			buffer_printf(
				&text,
				"%d sched:sched_switch: prev_comm=nap prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=other next_pid=9 next_prio=120\n"
				"\tffffffff81000010 __schedule ([kernel.kallsyms])\n\t10 nap (/nap)\n\n",
				recording.switch_period);
		}
		for (int in = 0; recording.has_switch_records && in < 2; in++) {
			put_head(&text, start + 2 * MILLISECOND * in);
			buffer_printf(&text, "PERF_RECORD_SWITCH %s\n", in ? "IN" : "OUT");
		}
		for (; next_sample && next_sample < (nap + 1) * 8 * MILLISECOND;
		     next_sample += recording.clock_period) {
			put_head(&text, next_sample + (nap + 1) * 2 * MILLISECOND);
			buffer_printf(&text,
				      "%" PRId64
				      " cpu-clock:\n\t20 work (/nap)\n\t30 main (/nap)\n\n",
				      recording.clock_period);
		}
	}
	return import_bytes(text);
}

#define MILLISECONDS                                                                               \
	"SELECT CAST(round(total(weight) / 1e6) AS INTEGER) FROM samples WHERE event = 'off-cpu'"
#define NOTES "SELECT name, count FROM note"

TEST(switch_records_give_the_time_when_only_some_switches_are_sampled)
{
	DATABASE =
		import_naps((struct recording){ .has_switch_records = true, .switch_period = 10 });
	assert_query(database, MILLISECONDS, "100");
	assert_query(database, MILLISECONDS " AND function = '__schedule'", "10");
	assert_query(database, MILLISECONDS " AND function = '[unknown]'", "90");
	assert_query(database, NOTES, "waits_without_stack|45");
}

TEST(without_them_sampled_switches_give_no_time)
{
	DATABASE =
		import_naps((struct recording){ .switch_period = 10, .clock_period = MILLISECOND });
	assert_query(database, "SELECT samples FROM events WHERE event = 'off-cpu'", "0");
	assert_query(database, NOTES, "switches_sampled|1");
}

/* The truth is 100 ms, and what ran after the last sample is not known. */
TEST(cpu_samples_bound_a_wait_whose_end_was_not_recorded)
{
	const int64_t periods[] = { 250007, 1001001, 10101010, 33333333 };
	for (size_t i = 0; i < COUNT_OF(periods); i++) {
		DATABASE = import_naps(
			(struct recording){ .switch_period = 1, .clock_period = periods[i] });
		SCOPED(free_at) char *query =
			xasprintf("SELECT abs(total(weight) - 1e8) <= %" PRId64
				  " FROM samples WHERE event = 'off-cpu'",
				  periods[i]);
		assert_query(database, query, "1");
		assert_query(database, "SELECT name FROM note", "waits_without_end");
	}
}

TEST(with_neither_a_wait_has_no_length)
{
	DATABASE = import_naps((struct recording){ .switch_period = 1 });
	assert_query(database, "SELECT samples FROM events WHERE event = 'off-cpu'", "0");
	assert_query(database, NOTES, "waits_left_out|49");
}

TEST(a_deferred_call_chain_does_not_move_its_wait)
{
	struct perf_writer writer = {
		.events = { { .name = "sched:sched_switch", .type = TYPE_TRACEPOINT, .config = 9 } }
	};
	for (uint64_t nap = 1; nap <= 2; nap++) {
		write_sample(&writer, (struct written_sample){
					      .time = nap * 100,
					      .pid = 7,
					      .in_kernel = true,
					      .ip = 0x10,
					      .period = 1,
					      .chain = { KERNEL_MARK, 0x10, DEFERRED_MARK, nap } });
		write_timed_record(&writer, PERF_SWITCH, MISC_SWITCH_OUT, writer_encoder(&writer),
				   7, nap * 100 + 1);
		write_timed_record(&writer, PERF_SWITCH, 0, writer_encoder(&writer), 7,
				   nap * 100 + 20);
		struct encoder chain = writer_encoder(&writer);
		put_words(&chain, nap, 1, nap * 0x100);
		write_timed_record(&writer, PERF_CALLCHAIN_DEFERRED, 0, chain, 7, nap * 100 + 22);
	}
	DATABASE = import_written(&writer);
	assert_query(
		database,
		"SELECT time, weight, address FROM samples JOIN frames USING (stack) WHERE event = 'off-cpu' AND depth = 1",
		"100|20|256\n200|20|512");
}

TEST(nor_does_it_in_text_where_the_sample_comes_last)
{
	struct buffer text = { 0 };
	buffer_puts(
		&text,
		"nap 7 [000] 1.000010: PERF_RECORD_SWITCH OUT\nnap 7 [000] 1.002010: PERF_RECORD_SWITCH IN\n"
		"nap 7 [000] 1.000000: sched:sched_switch: prev_comm=nap prev_pid=7 prev_prio=120 prev_state=D ==> next_comm=a next_pid=9 next_prio=120\n"
		"\tffffffff81000010 __schedule ([kernel.kallsyms])\n\t10 nap (/nap)\n\n"
		"nap 7 [000] 1.010000: PERF_RECORD_SWITCH OUT preempt\n");
	DATABASE = import_bytes(text);
	assert_query(database, MILLISECONDS " AND function = '__schedule'", "2");
	assert_query(database, MILLISECONDS, "2");
}

RUN_TESTS(cmocka_unit_test(switch_records_give_the_time_when_only_some_switches_are_sampled),
	  cmocka_unit_test(without_them_sampled_switches_give_no_time),
	  cmocka_unit_test(cpu_samples_bound_a_wait_whose_end_was_not_recorded),
	  cmocka_unit_test(with_neither_a_wait_has_no_length),
	  cmocka_unit_test(a_deferred_call_chain_does_not_move_its_wait),
	  cmocka_unit_test(nor_does_it_in_text_where_the_sample_comes_last))
