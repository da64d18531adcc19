/* Each reader yields the same switches, wakeups, span edges, counter values and losses. */
#include "tests/support/imported.h"
#include "tests/support/transcript.h"
#include "tests/support/unit.h"

static void assert_text_means(const char *text, const char *wanted)
{
	assert_bytes_mean((struct bytes){ (const uint8_t *)text, strlen(text) }, wanted);
}

static void assert_written_means(struct perf_writer *writer, const char *wanted)
{
	SCOPED(vec_free) struct buffer bytes = perf_writer_finish(writer);
	assert_bytes_mean((struct bytes){ (const uint8_t *)bytes.items, bytes.count }, wanted);
}

#define SWITCH(state)                                                                              \
	"sched_switch: prev_comm=a prev_pid=7 prev_prio=120 prev_state=" state                     \
	" ==> next_comm=b c next_pid=8 next_prio=120\n"

TEST(ftrace_text_has_switches_wakeups_and_losses)
{
	assert_text_means(
		"# tracer: nop\n"
		"a-7 [001] d..3 0.000001: " SWITCH("R+") "a-7 [001] d..3 0.000002: " SWITCH("D|K") "a-7 [001] d..3 0.000003: " SWITCH("D|N") "a-7 [001] d..3 0.000004: " SWITCH(
			"I") "a-7 [001] d..3 0.000005: " SWITCH("Z") "CPU:0 [LOST 12 EVENTS]\n"
								     "a-7 [001] d.h3. 0.000006: sched_waking: comm=b pid=8 prio=120 target_cpu=000\n"
								     "a-7 [000] dNs3 0.000007: sched_wakeup: comm=b pid=8 prio=120 success=1 target_cpu=000\n"
								     "a-7 [000] d..3 0.000008: sched_wakeup: comm=b pid=8 prio=120 success=0 target_cpu=000\n"
								     "a-7 0d..3 9us : sched_wakeup_new: comm=b pid=9 prio=120 target_cpu=000\n"
								     "a-7 [000] 0.000010: sched_waking: b:8 [120] success=1 CPU:000\n"
								     "a-7 [000] 0.000011: sched_wakeup: b:8 [120] CPU:000\n"
								     "CPU:1 [LOST EVENTS]\n",
		"- @7000 [0] loss\n"
		"- 7 @1000 [1] switch traced R 7 to 8 'b c'\n"
		"- 7 @2000 [1] switch traced D 7 to 8 'b c'\n"
		"- 7 @3000 [1] switch traced S 7 to 8 'b c'\n"
		"- 7 @4000 [1] switch traced S 7 to 8 'b c'\n"
		"- 7 @5000 [1] switch traced dead 7 to 8 'b c'\n"
		"- 7 @6000 [1] waking 8 'b' in hardirq\n"
		"- 7 @7000 [0] woke 8 'b' in softirq\n"
		"- 7 @9000 [0] started 9 'b' in task\n"
		"- 7 @10000 [0] waking 8 'b' in unknown\n"
		"- 7 @11000 [0] woke 8 'b' in unknown\n"
		"- [1] loss\n");
}

TEST(perf_script_text_has_them_too)
{
	assert_text_means(
		"a 7 [001] 0.000001: sched:" SWITCH(
			"S") "a 7 [001] 0.000002: PERF_RECORD_SWITCH OUT preempt\n"
			     "a 7 [001] 0.000003: PERF_RECORD_SWITCH_CPU_WIDE IN prev pid/tid: 0/0\n"
			     "a 7 [001] 0.000004: PERF_RECORD_SWITCH_CPU_WIDE OUT next pid/tid: 0/0\n"
			     "a 7 [001] 0.000005: PERF_RECORD_LOST lost 3\n"
			     "a 7 [001] 0.000006: 30 sched:" SWITCH(
				     "S") "a 7 [001] 0.000007: raw_syscalls:sys_enter: NR 202 (7f, 80, 0, 0, 0, 0)\n"
					  "a 7 [001] 0.000008: raw_syscalls:sys_exit: NR 202 = -11\n"
					  "a 7 [001] 0.000009: syscalls:sys_enter_read: fd: 0x00000003, count: 0x00000010\n"
					  "a 7 [001] 0.000010: syscalls:sys_exit_read: 0x10\n",
		"- 7 @1000 [1] switch traced S 7 to 8 'b c'\n"
		"- 7 @2000 [1] switch out R\n"
		"- 7 @3000 [1] switch in\n"
		"- 7 @4000 [1] switch out\n"
		"- 7 @5000 [1] loss\n"
		"- 7 @6000 [1] switch sampled S 7 to 8 'b c'\n"
		"- 7 @7000 [1] begin syscall number 202\n"
		"- 7 @8000 [1] end syscall number 202\n"
		"- 7 @9000 [1] begin syscall 'read'\n"
		"- 7 @10000 [1] end syscall 'read'\n");
}

#define WAKING "a 7 [001] 0.000001: sched:sched_waking: comm=b pid=8 prio=120 target_cpu=000\n"
#define IN_KERNEL(function) "\tffffffff81000010 " function " ([kernel.kallsyms])\n"

TEST(without_flags_the_stack_tells_an_interrupt)
{
	assert_text_means(
		WAKING IN_KERNEL("try_to_wake_up") IN_KERNEL(
			"futex_wake") "\t10 main (/a)\n\n" WAKING IN_KERNEL("try_to_wake_up")
			IN_KERNEL("hrtimer_interrupt") "\t10 main (/a)\n\n" WAKING IN_KERNEL(
				"try_to_wake_up") IN_KERNEL("net_rx_action")
				IN_KERNEL("common_interrupt") "\n" WAKING IN_KERNEL("[unknown]")
					IN_KERNEL("[unknown]") "\t10 main (/a)\n\n",
		"- 7 @1000 [1] waking 8 'b' in task\n- 7 @1000 [1] waking 8 'b' in hardirq\n"
		"- 7 @1000 [1] waking 8 'b' in softirq\n- 7 @1000 [1] waking 8 'b' in unknown\n");
}

#define MARK(text) "a-7 [001] ...1 0.000001: tracing_mark_write: " text "\n"

TEST(markers_are_span_edges_and_counter_values)
{
	assert_text_means(
		"# tracer: nop\n" MARK("B|5|draw|a=b") MARK("E") MARK("E|5") MARK(
			"S|5|in|put|-263") MARK("F|5|in|put|-263") MARK("G|5|net|get|x|0")
			MARK("H|5|net|0") MARK("I|5|tap") MARK("N|5|net|tap") MARK(
				"C|5|queue|len|12") MARK("C|5|load|0.5|gpu") MARK("C|5|nothing|nan")
				MARK("Enough said") MARK("B|x|y") MARK(
					"S|5|x") "a-7 [001] 0.000002: print: tracing_mark_write: B|5|new\n"
						 "a-7 [001] 0.000003: 0: B|5|old\n",
		"- 7 @1000 [1] begin marker of 5 'draw|a=b'\n"
		"- 7 @1000 [1] end marker\n"
		"- 7 @1000 [1] end marker of 5\n"
		"- 7 @1000 [1] begin marker of 5 'in|put' cookie -263\n"
		"- 7 @1000 [1] end marker of 5 'in|put' cookie -263\n"
		"- 7 @1000 [1] begin marker of 5 on 'net' 'get|x' cookie 0\n"
		"- 7 @1000 [1] end marker of 5 on 'net' cookie 0\n"
		"- 7 @1000 [1] instant marker of 5 'tap'\n"
		"- 7 @1000 [1] instant marker of 5 on 'net' 'tap'\n"
		"- 7 @1000 'queue|len' of process 5 = 12\n"
		"- 7 @1000 'load' of process 5 = 0.5\n"
		"- 7 @2000 [1] begin marker of 5 'new'\n"
		"- 7 @3000 [1] begin marker of 5 'old'\n");
}

TEST(so_are_interrupts_syscalls_and_frequencies)
{
	assert_text_means("# tracer: nop\n"
			  "a-7 [001] d.h1 0.000001: irq_handler_entry: irq=24 name=virtio0 input\n"
			  "a-7 [001] d.h1 0.000002: irq_handler_exit: irq=24 ret=handled\n"
			  "a-7 [001] ..s1 0.000003: softirq_entry: vec=3 [action=NET_RX]\n"
			  "a-7 [001] ..s1 0.000004: softirq_exit: vec=3 [action=NET_RX]\n"
			  "a-7 [001] .... 0.000005: sys_read(fd: 3, count: 10)\n"
			  "a-7 [001] .... 0.000006: sys_read -> 0x10\n"
			  "a-7 [001] .... 0.000007: cpu_frequency: state=1200000 cpu_id=4\n",
			  "- 7 @1000 [1] begin irq 'virtio0 input' number 24\n"
			  "- 7 @2000 [1] end irq number 24\n"
			  "- 7 @3000 [1] begin softirq 'NET_RX' number 3\n"
			  "- 7 @4000 [1] end softirq 'NET_RX' number 3\n"
			  "- 7 @5000 [1] begin syscall 'read'\n"
			  "- 7 @6000 [1] end syscall 'read'\n"
			  "- 7 @7000 'cpu_frequency' of cpu 4 = 1200000kHz\n");
}

#define RAW_EVENT                                                                                  \
	{                                                                                          \
		.type = TYPE_TRACEPOINT, .config = 9, .period = 1,                                 \
		.sample_type = USUAL_SAMPLE_TYPE | SAMPLE_RAW                                      \
	}

/* The kernel's id of the thread is 107, and two fields follow the common ones. */
static struct buffer raw_data(const struct perf_writer *writer, uint8_t flags, uint32_t first,
			      uint32_t second)
{
	struct encoder raw = writer_encoder(writer);
	put_uint(&raw, 20, 4);
	put_uint(&raw, 9, 2);
	put_uint(&raw, flags, 1);
	put_uint(&raw, 0, 1);
	put_uint(&raw, 107, 4);
	put_uint(&raw, first, 4);
	put_uint(&raw, second, 4);
	put_uint(&raw, 0, 4);
	return raw.bytes;
}

#define SWITCH_FIELDS                                                                              \
	"field:int prev_state; offset:8; size:4; signed:1;\nfield:pid_t next_pid; offset:12; size:4; signed:1;\n"

TEST(a_state_is_read_by_the_formats_own_table)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct perf_writer writer = { .big_endian = big_endian, .events = { RAW_EVENT } };
		write_tracing_data(
			&writer, "sched", "sched_switch", 9,
			SWITCH_FIELDS
			"\nprint fmt: \"prev_state=%s\", __print_flags(REC->prev_state, \"|\", { 1024, \"D\" }, { 2, \"S\" })");
		const uint32_t states[] = { 1024, 2, 2 };
		for (size_t i = 0; i < COUNT_OF(states); i++)
			write_sample(&writer, (struct written_sample){
						      .time = 1 + i,
						      .pid = 7,
						      .period = 1,
						      .tail = raw_data(&writer, 0, states[i], 8) });
		assert_written_means(
			&writer, "- 7/7 @1 [-1] switch traced D 107 to 8 ''\nprev_state 1024 is D\n"
				 "- 7/7 @2 [-1] switch traced S 107 to 8 ''\nprev_state 2 is S\n"
				 "- 7/7 @3 [-1] switch traced S 107 to 8 ''\n");
	}
}

TEST(the_common_flags_tell_an_interrupt)
{
	struct perf_writer writer = { .events = { RAW_EVENT } };
	write_tracing_data(&writer, "sched", "sched_waking", 9,
			   "field:pid_t pid; offset:8; size:4; signed:1;\n");
	const uint8_t flags[] = { 0x25, 0x11, 0x19 };
	for (size_t i = 0; i < COUNT_OF(flags); i++)
		write_sample(&writer,
			     (struct written_sample){ .time = 1 + i,
						      .pid = 7,
						      .tail = raw_data(&writer, flags[i], 8, 0) });
	assert_written_means(
		&writer, "- 7/7 @1 [-1] waking 8 '' in task\n- 7/7 @2 [-1] waking 8 '' in softirq\n"
			 "- 7/7 @3 [-1] waking 8 '' in hardirq\n");
}

TEST(a_switch_keeps_its_place_when_its_stack_is_deferred)
{
	struct perf_writer writer = { .events = { RAW_EVENT } };
	write_tracing_data(&writer, "sched", "sched_switch", 9, SWITCH_FIELDS);
	write_sample(&writer,
		     (struct written_sample){ .time = 1,
					      .pid = 7,
					      .in_kernel = true,
					      .period = 1,
					      .chain = { KERNEL_MARK, 0x10, DEFERRED_MARK, 5 },
					      .tail = raw_data(&writer, 0, 2, 8) });
	write_timed_record(&writer, PERF_SWITCH, 0, writer_encoder(&writer), 7, 2);
	struct encoder chain = writer_encoder(&writer);
	put_words(&chain, 5, 1, 0x20);
	write_timed_record(&writer, PERF_CALLCHAIN_DEFERRED, 0, chain, 7, 3);
	assert_written_means(
		&writer, "- 7/7 @1 [-1] switch traced D 107 to 8 ''\n- 7/7 @2 [-1] switch in\n");
}

TEST(a_wait_of_perf_record_off_cpu_is_in_its_raw_data)
{
	struct perf_writer writer = { .events = {
					      { .name = "offcpu-time",
						.type = TYPE_SOFTWARE,
						.config = 10,
						.sample_type = USUAL_SAMPLE_TYPE | SAMPLE_RAW } } };
	write_comm(&writer, 1, 7, 8, "worker", false);
	/* A long wait has the tid first, and a sum the pid. */
	const uint64_t tasks[] = { UINT64_C(7) << 32 | 8, UINT64_C(8) << 32 | 7 };
	const uint64_t times[] = { 900, UINT64_MAX << 32 };
	for (size_t i = 0; i < COUNT_OF(tasks); i++) {
		struct encoder raw = writer_encoder(&writer);
		put_uint(&raw, 60, 4);
		put_words(&raw, tasks[i], 500 + i, 3, USER_MARK, 0x10, 0x20, 0);
		put_uint(&raw, 0, 4);
		write_sample(&writer, (struct written_sample){ .time = times[i],
							       .pid = 99,
							       .in_kernel = true,
							       .ip = 0x99,
							       .period = 1,
							       .tail = raw.bytes });
	}
	DATABASE = import_written(&writer);
	assert_query(database, "SELECT pid, tid, time, weight FROM samples ORDER BY weight",
		     "7|8|900|500\n7|8|NULL|501");
	assert_query(
		database,
		"SELECT DISTINCT address FROM samples JOIN frames USING (stack) ORDER BY depth",
		"16\n32");
}

RUN_TESTS(cmocka_unit_test(ftrace_text_has_switches_wakeups_and_losses),
	  cmocka_unit_test(perf_script_text_has_them_too),
	  cmocka_unit_test(without_flags_the_stack_tells_an_interrupt),
	  cmocka_unit_test(markers_are_span_edges_and_counter_values),
	  cmocka_unit_test(so_are_interrupts_syscalls_and_frequencies),
	  cmocka_unit_test(a_state_is_read_by_the_formats_own_table),
	  cmocka_unit_test(the_common_flags_tell_an_interrupt),
	  cmocka_unit_test(a_switch_keeps_its_place_when_its_stack_is_deferred),
	  cmocka_unit_test(a_wait_of_perf_record_off_cpu_is_in_its_raw_data))
