/* The layouts of perf script, and what can go wrong in them. */
#include "tests/support/transcript.h"
#include "tests/support/unit.h"

TEST(names_of_tasks_may_hold_anything)
{
	assert_text_reads_as(
		"GC 2 x: [1]  7/8  [003]  5.000001:     250000 cpu-clock:u: \n"
		"\t  4005d0 work+0x1c (/bin/app)\n"
		"\n"
		":-1    -1/-1 [000]  6.123456789:          2 cpu-clock:u: \n"
		"\tffffffff81000010 idle ([kernel.kallsyms])\n",

		"event cpu-clock:u ns\n"
		"cpu-clock:u 'GC 2 x: [1]' 7/8 [3] @5000001000 1x250000 | work /bin/app\n"
		"cpu-clock:u ':-1' [0] @6123456789 1x2 | idle [kernel.kallsyms] kernel\n");
}

TEST(without_a_time_width_tells_period_from_tid)
{
	assert_text_reads_as("worker 2  4711 cycles: \n"
			     "\t  4005d0 work (/bin/app)\n"
			     "\n"
			     "worker  4711       1000 cycles: \n"
			     "\t  4005d0 work (/bin/app)\n",

			     "event cycles count\n"
			     "cycles 'worker 2' 4711 1x1 | work /bin/app\n"
			     "cycles 'worker' 4711 1x1000 | work /bin/app\n");
}

TEST(a_number_is_part_of_the_name_where_there_are_no_tids)
{
	assert_text_reads_as("worker 2  1.000000: cycles: \n"
			     "worker 3  2.000000: cycles: \n"
			     "main  3.000000: cycles: \n",

			     "event cycles count\n"
			     "cycles 'worker 2' @1000000000 1x1\n"
			     "cycles 'worker 3' @2000000000 1x1\n"
			     "cycles 'main' @3000000000 1x1\n");
}

TEST(a_clock_without_periods_counts_samples)
{
	assert_text_reads_as("app 7 1.000000: cpu-clock: \n"
			     "\t  4005d0 work (/bin/app)\n",

			     "event cpu-clock count\n"
			     "cpu-clock 'app' 7 @1000000000 1x1 | work /bin/app\n");
}

TEST(columns_may_be_missing)
{
	assert_text_reads_as("app     7/8     \n"
			     "\t          4005d0 work (anonymous)\n"
			     "\t          4005e0 main\n",

			     "event samples count\n"
			     "samples 'app' 7/8 1x1 | work (anonymous) | main\n");
	assert_text_reads_as("\t          4005d0 work\n"
			     "\n"
			     "\t          4005e0 main\n",

			     "event samples count\n"
			     "samples 1x1 | work\n"
			     "samples 1x1 | main\n");
	assert_text_reads_as("              dd     7            4005d0 add (/bin/dd)\n"
			     "              dd     7  ffffffff81000010 read ([kernel.kallsyms])\n",

			     "event samples count\n"
			     "samples 'dd' 7 1x1 | add /bin/dd\n"
			     "samples 'dd' 7 1x1 | read [kernel.kallsyms] kernel\n");
}

TEST(a_data_address_is_not_the_frame)
{
	assert_text_reads_as(
		"app 7 1.0: 1 faults:     7f0000001000 buffer (//anon)           4005d0 work (/bin/app)\n"
		"app 7 2.0: 1 faults:     7f0000001000\n",

		"event faults count\n"
		"faults 'app' 7 @1000000000 1x1 | work /bin/app\n"
		"faults 'app' 7 @2000000000 1x1\n");
}

TEST(frames_are_split_from_their_end)
{
	assert_text_reads_as(
		"app 7 1.0: cycles:\n"
		"\tbf000010 poll+0x4 ([ath9k])\n"
		"\tffffffffff600000 [unknown] ([vsyscall])\n"
		"\t10 (anonymous namespace)::f(int (*)(char))+0x2 (/opt/a (x86)/b.so (deleted))\n"
		"\t20 libc.so[+1f0] (/lib/libc.so)\n"
		"\t30 g+0x8 (/lib/libc.so+0x30)\n"
		"\t40 LA;::a->LB;::b+0x0 (/tmp/perf-7.map)\n"
		"\tffffffffffffffff [unknown] ([unknown])\n",

		"event cycles count\n"
		"cycles 'app' 7 @1000000000 1x1 | poll [ath9k] module | ? [vsyscall] | (anonymous namespace)::f(int (*)(char)) /opt/a (x86)/b.so (deleted) | ? /lib/libc.so | g /lib/libc.so | LB;::b[inlined] /tmp/perf-7.map jit | LA;::a /tmp/perf-7.map jit | ?\n");
}

TEST(inline_frames_take_their_holders_binary)
{
	assert_text_reads_as(
		"app 7 1.0: cycles:\n"
		"\t1185 inner+0xc\n"
		"  a.h:7 (inlined)\n"
		"\t1185 outer+0xc (/bin/app)\n"
		"  a.c:8 (discriminator 2)\n"
		"\t2730 __GI_start+0x84 (inlined)\n"
		"\t10b0 _start+0x20 (/bin/app)\n"
		"  ??:0\n",

		"event cycles count\n"
		"cycles 'app' 7 @1000000000 1x1 | inner[inlined] /bin/app a.h:7 | outer /bin/app a.c:8 | __GI_start | _start /bin/app\n");
}

TEST(damaged_lines_are_not_half_read)
{
	assert_text_reads_as(
		"\t30 main (/bin/app)\n"
		"\n"
		"app 7 1.0: cycles:\n"
		"\t10 work (/bin/app)\n"
		"add more memory\n"
		"\t30 main (/bin/app)\n"
		"\t20 _sta",

		"event cycles count\n"
		"cycles 'app' 7 @1000000000 1x1 | work /bin/app | main /bin/app | ?\n"
		"damaged: the text is cut off at its end; what came before the cut was read\n"
		"skipped: 3 lines were skipped; the first is line 1\n");
	assert_text_reads_as(
		"app 7 1.0: a:b: id=1 size=4096\n"
		"app 7 2.0: a:b: id=2",

		"event a:b count tracepoint\n"
		"a:b 'app' 7 @1000000000 1x1 id=1 size=4096\n"
		"damaged: the text is cut off at its end; what came before the cut was read\n"
		"skipped: 1 line was skipped: line 2\n");
}

TEST(tracepoints_have_typed_fields)
{
	assert_text_reads_as(
		"app 7 1.0: kmem:kmalloc: call_site=f+0x1b ptr=0xffff8f35ca41b000 node=-1 gfp=A|B\n"
		"app 7 2.0: kmem:kfree: (g+0x2) call_site=c0100002 ptr=(nil)           4005d0 work (/bin/app)\n"
		"app 7 3.0: sched:sched_switch: a:b c:7 [120] S ==> 1234:9 [99]\n"
		"app 7 4.0: syscalls:sys_enter_read: fd: 0x00000003, count: 0x00000010\n"
		"app 7 5.0: probe_libc:malloc__return: (7f10 <- 4005d0) ret=0x55aa\n"
		"app 7 6.0: raw_syscalls:sys_exit: NR 0 = 16\n",

		"event kmem:kmalloc count tracepoint\n"
		"kmem:kmalloc 'app' 7 @1000000000 1x1 call_site=&'f+0x1b' ptr=0xffff8f35ca41b000 node=-1 gfp='A|B'\n"
		"event kmem:kfree count tracepoint\n"
		"kmem:kfree 'app' 7 @2000000000 1x1 | work /bin/app call_site=&'g+0x2' ptr=0x0\n"
		"event sched:sched_switch count tracepoint\n"
		"sched:sched_switch 'app' 7 @3000000000 1x1 prev_comm='a:b c' prev_pid=7 prev_prio=120 prev_state='S' next_comm='1234' next_pid=9 next_prio=99\n"
		"event syscalls:sys_enter_read count tracepoint\n"
		"syscalls:sys_enter_read 'app' 7 @4000000000 1x1 fd=0x3 count=0x10\n"
		"event probe_libc:malloc__return count tracepoint\n"
		"probe_libc:malloc__return 'app' 7 @5000000000 1x1 __probe_func=0x7f10 __probe_ret_ip=0x4005d0 ret=0x55aa\n"
		"event raw_syscalls:sys_exit count tracepoint\n"
		"raw_syscalls:sys_exit 'app' 7 @6000000000 1x1 message='NR 0 = 16'\n");
}

TEST(report_sample_py_has_tracing_data)
{
	assert_text_reads_as(
		"Render Thread\t7/8 [001] 1.000000: 1 kmem:kfree:\n"
		"\tffffffc000000010 kfree ([kernel.kallsyms])\n"
		"\t              10 unknown[+10] (unknown)\n"
		"\ttracing data:\n"
		"\t\tcommon_pid : 8\n"
		"\t\tcall_site : 4096\n"
		"\t\tptr : 18446744073709551360\n"
		"\t\tusage : egl image\n",

		"event kmem:kfree count tracepoint\n"
		"kmem:kfree 'Render Thread' 7/8 [1] @1000000000 1x1 | kfree [kernel.kallsyms] kernel | ? call_site=&0x1000 ptr=0xffffffffffffff00 usage='egl image'\n");
}

TEST(side_band_records_follow_tasks)
{
	assert_text_reads_as("# event : name = cycles, type = 0\n"
			     "# event : name = kmem:kfree, type = 2\n"
			     "app 7 1.0: PERF_RECORD_COMM exec: a:b:7/7\n"
			     "app 7 2.0: PERF_RECORD_FORK(7:8):(7:7)\n"
			     "PERF_RECORD_FINISHED_ROUND\n"
			     "app 8 3.0: PERF_RECORD_SWITCH IN\n"
			     "app 8 4.0: cycles:\n"
			     "app 8 5.0: PERF_RECORD_LOST lost 12\n"
			     "app 8 6.0: PERF_RECORD_EXIT(7:8):(1:1)\n",

			     "comm 7/7 @1000000000\n"
			     "fork 7/8 @2000000000\n"
			     "switch 7/8 @3000000000\n"
			     "event cycles count\n"
			     "cycles 'app' 7/8 @4000000000 1x1\n"
			     "exit 7/8 @6000000000\n"
			     "event kmem:kfree count tracepoint\n"
			     "lost: 12 records were lost while recording\n");
}

RUN_TESTS(cmocka_unit_test(names_of_tasks_may_hold_anything),
	  cmocka_unit_test(without_a_time_width_tells_period_from_tid),
	  cmocka_unit_test(a_number_is_part_of_the_name_where_there_are_no_tids),
	  cmocka_unit_test(a_clock_without_periods_counts_samples),
	  cmocka_unit_test(columns_may_be_missing),
	  cmocka_unit_test(a_data_address_is_not_the_frame),
	  cmocka_unit_test(frames_are_split_from_their_end),
	  cmocka_unit_test(inline_frames_take_their_holders_binary),
	  cmocka_unit_test(damaged_lines_are_not_half_read),
	  cmocka_unit_test(tracepoints_have_typed_fields),
	  cmocka_unit_test(report_sample_py_has_tracing_data),
	  cmocka_unit_test(side_band_records_follow_tasks))
