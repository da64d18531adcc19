/* The ways in which perf.data can be laid out, on captures that the tests write. */
#include <zstd.h>

#include "tests/support/imported.h"
#include "tests/support/unit.h"

static void write_simple_capture(struct perf_writer *writer)
{
	write_comm(writer, 0, 10, 11, "worker", false);
	write_sample(writer, (struct written_sample){ 0, 200, 10, 11, .ip = 0x1010, .period = 7,
						      .chain = { USER_MARK, 0x1010, 0x1020 } });
	write_map(writer, 100, 10, 0x1000, 0x1000, 0x4000, "/none/app");
}

static void assert_simple_capture(struct database *database)
{
	assert_query(database, "SELECT event, time, pid, tid, weight FROM samples",
		     "named|200|10|11|7");
	assert_query(database, STACKS_QUERY, "worker: app+4010 < app+4020");
}

TEST(every_byte_order_word_size_mode_and_attr_size_reads_alike)
{
	static const size_t attr_sizes[] = { 64, 72, 96, 136, 256 };
	for (unsigned variant = 0; variant < 8 * COUNT_OF(attr_sizes); variant++) {
		struct perf_writer writer = { variant & 1, variant & 2, variant & 4,
					      .attr_size = attr_sizes[variant / 8],
					      .events = { { "named" } } };
		write_simple_capture(&writer);
		DATABASE = import_written(&writer);
		assert_simple_capture(database);
		assert_query(database, "SELECT hostname FROM runs", "written");
	}
}

TEST(the_legacy_magic_number_is_read_in_either_byte_order)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct perf_writer writer = { big_endian, .magic = "PERFFILE", .attr_size = 64,
					      .events = { { "named" } } };
		write_simple_capture(&writer);
		DATABASE = import_written(&writer);
		assert_simple_capture(database);
	}
}

/* Cuts the records at every `step` bytes of one zstd stream that is never closed, as perf does. */
static void compress_records(struct perf_writer *writer, uint32_t type, size_t step)
{
	SCOPED(vec_free) struct buffer plain = writer->data.bytes;
	ZSTD_CStream *stream = ZSTD_createCStream();
	writer->data.bytes = (struct buffer){ 0 };
	for (size_t done = 0; done < plain.count; done += step) {
		char packed[512];
		ZSTD_inBuffer in = { plain.items + done, MIN(step, plain.count - done), 0 };
		ZSTD_outBuffer out = { packed, sizeof(packed), 0 };
		assert_int_equal(ZSTD_compressStream2(stream, &out, &in, ZSTD_e_flush), 0);
		struct encoder body = writer_encoder(writer);
		if (type == PERF_COMPRESSED2)
			put_words(&body, out.pos);
		buffer_append(&body.bytes, packed, out.pos);
		while (type == PERF_COMPRESSED2 && body.bytes.count % 8)
			put_uint(&body, 0xff, 1);
		write_record(writer, type, 0, body);
	}
	ZSTD_freeCStream(stream);
}

TEST(records_may_straddle_compressed_ones_of_either_kind)
{
	for (unsigned variant = 0; variant < 4; variant++) {
		struct perf_writer writer = { variant & 1, .events = { { "named" } } };
		write_simple_capture(&writer);
		compress_records(&writer, variant & 2 ? PERF_COMPRESSED2 : PERF_COMPRESSED, 13);
		DATABASE = import_written(&writer);
		assert_simple_capture(database);
		assert_query(database, "SELECT count(*) FROM notes", "0");
	}
}

TEST(every_field_before_the_stack_dump_is_stepped_over)
{
	uint64_t type = USUAL_SAMPLE_TYPE | SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID |
			SAMPLE_CPU | SAMPLE_READ | SAMPLE_RAW | SAMPLE_BRANCH_STACK |
			SAMPLE_REGS_USER | SAMPLE_STACK_USER | 1 << 14 | 1 << 15;
	struct perf_writer writer = {
		.events = { { "all", .period = 1, .sample_type = type,
			      .read_format =
				      READ_TIME_ENABLED | READ_TIME_RUNNING | READ_ID | READ_LOST,
			      .branch_type = BRANCH_HW_INDEX | BRANCH_COUNTERS,
			      .register_mask = 3 } }
	};
	struct encoder tail = writer_encoder(&writer);
	put_uint(&tail, 4, 4);
	put_uint(&tail, UINT32_MAX, 4);
	put_words(&tail, 1, UINT64_MAX, 0x11, 0x22, 0,
		  UINT64_MAX);                       /* a branch, its index and counter */
	put_words(&tail, 2, UINT64_MAX, UINT64_MAX); /* registers */
	put_words(&tail, 8, UINT64_MAX, 8);          /* the dump */
	put_words(&tail, UINT64_MAX, UINT64_MAX);    /* WEIGHT and DATA_SRC */
	write_sample(&writer,
		     (struct written_sample){ 0, 5, 10, .ip = 0x77, .counters = { 900, 1, 1, 1, 4 },
					      .tail = tail.bytes });
	DATABASE = import_written(&writer);
	assert_query(database, "SELECT time, pid, cpu, weight FROM samples", "5|10|3|900");
	assert_query(database, STACKS_QUERY, "?: [unknown]+77 < [truncated]");
}

TEST(events_with_different_layouts_are_told_apart_by_id)
{
	struct perf_writer writer = {
		.events = { { "cpu_atom/cycles/" },
			    { "cpu_core/cycles/", .period = 5000,
			      .sample_type = SAMPLE_IDENTIFIER | SAMPLE_TID | SAMPLE_TIME },
			    { NULL, TYPE_HW_CACHE, 0x10002 },
			    { "cpu_core/cycles/" } },
		.event_count = 4,
	};
	write_sample(&writer, (struct written_sample){ 1, 10, 7 });
	write_sample(&writer, (struct written_sample){ 3, 11, 7, .period = 3 });
	write_sample(&writer, (struct written_sample){ 5, 12, 7 });
	DATABASE = import_written(&writer);
	assert_query(
		database, "SELECT event, samples, weight FROM events",
		"cpu_atom/cycles/|0|0\ncpu_core/cycles/|1|5000\nLLC-load-misses|0|0\ncpu_core/cycles/ #2|1|3");
	assert_query(database, "SELECT kind, count FROM notes", "skipped|1");
}

TEST(a_group_read_weighs_each_member_by_its_counter)
{
	/* perf gives a member no period; simpleperf's added counters get one that never comes. */
	static const uint64_t member_periods[] = { 0, UINT64_C(1) << 62 };
	for (size_t i = 0; i < COUNT_OF(member_periods); i++) {
		struct written_event leader = { "leader", .period = 100,
						.sample_type = USUAL_SAMPLE_TYPE | SAMPLE_READ,
						.read_format = READ_GROUP | READ_ID };
		struct perf_writer writer = { .events = { leader, leader }, .event_count = 2 };
		writer.events[1].name = "member";
		writer.events[1].period = member_periods[i];
		write_sample(&writer,
			     (struct written_sample){ 0, 3, 7, .counters = { 2, 330, 1, 75, 2 } });
		write_sample(&writer,
			     (struct written_sample){ 0, 1, 7, .counters = { 2, 110, 1, 40, 2 } });
		write_sample(&writer,
			     (struct written_sample){ 0, 2, 7, .counters = { 2, 215, 1, 40, 2 } });
		DATABASE = import_written(&writer);
		assert_query(database, "SELECT event, time, weight FROM samples",
			     "leader|1|110\nmember|1|40\nleader|2|105\nleader|3|115\nmember|3|35");
		assert_query(database, "SELECT derived FROM events", "0\n1");
	}
}

static void write_deferred_chain(struct perf_writer *writer, int32_t tid, uint64_t time,
				 uint64_t cookie, uint64_t ip)
{
	struct encoder body = writer_encoder(writer);
	put_words(&body, cookie, 2, ip, ip + 0x10);
	write_timed_record(writer, PERF_CALLCHAIN_DEFERRED, 0, body, tid, time);
}

TEST(deferred_user_chains_join_their_samples_by_cookie)
{
	struct perf_writer writer = { 0 };
	write_map(&writer, 0, -1, 0x8000, 0x1000, 0x8000, "[kernel.kallsyms]_text");
	for (uint64_t i = 0; i < 4; i++)
		write_sample(&writer, (struct written_sample){ 0, 1 + i, i < 2 ? 7 : 6 + (int32_t)i,
							       0, true, 0x8000 + i,
							       .chain = { KERNEL_MARK, 0x8000 + i,
									  DEFERRED_MARK,
									  i < 2 ? 70 : 80 } });
	write_deferred_chain(&writer, 8, 10, 80, 0x800);
	write_deferred_chain(&writer, 7, 11, 70, 0x700);
	DATABASE = import_written(&writer);
	assert_query(database, STACKS_QUERY " ORDER BY time",
		     "?: [kernel.kallsyms]+8000 < [unknown]+700 < [unknown]+710\n"
		     "?: [kernel.kallsyms]+8001 < [unknown]+700 < [unknown]+710\n"
		     "?: [kernel.kallsyms]+8002 < [unknown]+800 < [unknown]+810\n"
		     "?: [kernel.kallsyms]+8003");
	assert_query(database, "SELECT kind, count FROM notes", "skipped|1");
}

TEST(an_lbr_call_stack_gives_the_callers)
{
	struct perf_writer writer = { .events = { { .sample_type =
							    USUAL_SAMPLE_TYPE | SAMPLE_BRANCH_STACK,
						    .branch_type = BRANCH_CALL_STACK } } };
	struct encoder tail = writer_encoder(&writer);
	put_words(&tail, 2, 0x250, 0x300, 0, 0x150, 0x200, 0);
	write_sample(&writer, (struct written_sample){ 0, 1, 7, .ip = 0x340, .tail = tail.bytes });
	DATABASE = import_written(&writer);
	assert_query(database, STACKS_QUERY, "?: [unknown]+340 < [unknown]+250 < [unknown]+150");
}

static void write_counts(struct perf_writer *writer, uint32_t type, uint64_t first, uint64_t second,
			 uint64_t time)
{
	struct encoder body = writer_encoder(writer);
	put_words(&body, first, second, 0);
	write_timed_record(writer, type, 0, body, 7, time);
}

TEST(losses_throttling_and_unknown_records_are_counted)
{
	struct perf_writer writer = { 0 };
	write_counts(&writer, PERF_LOST, 1, 30, 1);
	write_counts(&writer, PERF_LOST, 1, 12, 2);
	write_counts(&writer, PERF_LOST_SAMPLES, 5, 0, 3);
	write_counts(&writer, PERF_LOST_SAMPLES, 42, 0, 0); /* perf's own total of the first two */
	write_counts(&writer, PERF_THROTTLE, 0, 0, 4);
	write_counts(&writer, 55, 0, 0, 5);
	write_counts(&writer, 120, 0, 0, 6);
	DATABASE = import_written(&writer);
	assert_query(database, "SELECT kind, count FROM notes",
		     "lost|42\nlost|5\nthrottled|1\nskipped|2");
}

TEST(a_hardware_trace_is_skipped_with_a_note)
{
	struct perf_writer writer = { .events = { { "named" } } };
	struct encoder body = writer_encoder(&writer);
	put_words(&body, 24, 0, 0, 0, 0);
	write_record(&writer, PERF_AUXTRACE, 0, body);
	put_words(&writer.data, 0, UINT64_MAX, 0);
	write_simple_capture(&writer);
	DATABASE = import_written(&writer);
	assert_simple_capture(database);
	assert_query(database, "SELECT count FROM notes WHERE message LIKE '%hardware trace%'",
		     "24");
}

TEST(the_recorders_messages_in_a_pipe_are_skipped)
{
	struct perf_writer writer = { .is_pipe = true, .events = { { "named" } } };
	buffer_puts(&writer.data.bytes, "[ perf record: Woken up 1 times ]\n");
	write_simple_capture(&writer);
	buffer_puts(&writer.data.bytes, "[ perf record: Captured ]\nbye");
	DATABASE = import_written(&writer);
	assert_simple_capture(database);
	assert_query(database, "SELECT message FROM notes WHERE kind = 'remark'",
		     "60 bytes of the recorder's text messages were skipped");
}

TEST(tracepoint_fields_become_typed_columns)
{
	for (unsigned variant = 0; variant < 4; variant++) {
		struct perf_writer writer = { variant & 1, variant & 2,
					      .events = { { NULL, TYPE_TRACEPOINT, 9, 1,
							    USUAL_SAMPLE_TYPE | SAMPLE_RAW } } };
		write_tracing_data(&writer, "lab", "drop\"; --", 9,
				   "field:unsigned short common_type; offset:0; size:2; signed:0;\n"
				   "field:short level; offset:2; size:2; signed:1;\n"
				   "field:__data_loc char[] path; offset:4; size:4; signed:1;\n"
				   "field:const void * ptr; offset:8; size:8; signed:0;\n"
				   "field:char tag[4]; offset:16; size:4; signed:1;\n"
				   "field:__rel_loc char[] near; offset:20; size:4; signed:1;\n"
				   "field:u8 mac[2]; offset:24; size:2; signed:0;\n"
				   "field:int beyond; offset:400; size:4; signed:1;\n");
		struct encoder raw = writer_encoder(&writer);
		put_uint(&raw, 36, 4);
		put_uint(&raw, 9, 2);
		put_uint(&raw, (uint16_t)-3, 2);
		put_uint(&raw, 5 << 16 | 26, 4);
		put_words(&raw, 0xffff000000000010);
		buffer_append(&raw.bytes, "a\0zz", 4);
		put_uint(&raw, 3 << 16 | 7, 4);
		buffer_append(&raw.bytes,
			      "\x01\xfe/a\xff"
			      "b\0hi\0\0\0",
			      12);
		write_sample(&writer, (struct written_sample){ 0, 1, 7, .tail = raw.bytes });
		DATABASE = import_written(&writer);
		assert_query(database, "SELECT event, view FROM events",
			     "lab:drop\"; --|drop_____");
		assert_query(
			database,
			"SELECT level, path, printf('%x', ptr), tag, near, hex(mac), beyond FROM drop_____",
			"-3|/a\xef\xbf\xbd"
			"b|ffff000000000010|a|hi|01FE|NULL");
		assert_query(database, "SELECT kind, count FROM notes", "skipped|1");
	}
}

static struct buffer capture_with_simd(uint64_t abi, uint64_t vectors, uint64_t used)
{
	struct perf_writer writer = { .events = { { .sample_type = USUAL_SAMPLE_TYPE |
								   SAMPLE_REGS_USER |
								   SAMPLE_STACK_USER,
						    .register_mask = 1 } } };
	struct encoder tail = writer_encoder(&writer);
	put_words(&tail, abi, 0x7000);
	put_words(&tail, vectors, 2, 1, 1, 900, 900,
		  900); /* a vector of two words, and a predicate */
	put_words(&tail, 8, 0, used);
	write_sample(&writer, (struct written_sample){
				      .time = 1, .pid = 7, .ip = 0x10, .tail = tail.bytes });
	return perf_writer_finish(&writer);
}

TEST(the_stack_dump_is_found_after_simd_registers)
{
	assert_import_fails(capture_with_simd(2 | 4, 1, 9), "stack dump uses 9 of its 8 bytes");
	assert_import_fails(capture_with_simd(2 | 4, UINT64_C(1) << 63, 8), "SIMD registers");
	assert_import_fails(capture_with_simd(2 | 8, 1, 8), "ABI 0xa");
}

TEST(a_damaged_record_is_refused_with_its_place_and_cause)
{
	struct perf_writer writer = { 0 };
	struct encoder body = writer_encoder(&writer);
	put_words(&body, 1, 0x10, 7, 100, 1, 900, 1, 2, 3);
	write_record(&writer, PERF_SAMPLE, 0, body);
	assert_import_fails(perf_writer_finish(&writer),
			    "record at 0x100: callchain claims 900 entries, 3 fit");

	put_words(&writer.data, PERF_SAMPLE);
	assert_import_fails(perf_writer_finish(&writer),
			    "record at 0x100: its size of 0 bytes is impossible");

	put_words(&writer.data, PERF_SAMPLE | UINT64_C(64) << 48);
	assert_import_fails(perf_writer_finish(&writer),
			    "record at 0x100: it runs past the end of the data");
}

TEST(a_capture_cut_anywhere_keeps_its_whole_records)
{
	enum { DATA_OFFSET = 256, SAMPLE_BYTES = 56, SAMPLES = 3 };
	struct perf_writer writer = { 0 };
	for (uint64_t time = 1; time <= SAMPLES; time++)
		write_sample(&writer, (struct written_sample){ 0, time, 7 });
	SCOPED(vec_free) struct buffer whole = perf_writer_finish(&writer);
	for (size_t size = 8; size < whole.count; size += 7) {
		struct buffer cut = { 0 };
		buffer_append(&cut, whole.items, size);
		if (size < DATA_OFFSET) {
			assert_import_fails(cut, size < 104 ? "header" : "event 1");
			continue;
		}
		DATABASE = import_bytes(cut);
		SCOPED(free_at) char *wanted =
			xasprintf("%zu|1", MIN((size - DATA_OFFSET) / SAMPLE_BYTES, SAMPLES));
		assert_query(
			database,
			"SELECT count(*), (SELECT count(*) > 0 FROM notes WHERE kind = 'damaged') FROM samples",
			wanted);
	}
}

static void write_option(struct perf_writer *writer, const char *option)
{
	struct encoder *command = &writer->features[FEATURE_COMMAND_LINE];
	put_uint(command, 1, 4);
	put_uint(command, strlen(option) + 1, 4);
	put_text(command, option, 1);
}

TEST(a_rotated_file_does_not_count_what_came_before_it)
{
	struct perf_writer writer = { .events = { { "leader", .period = 100,
						    .sample_type = USUAL_SAMPLE_TYPE | SAMPLE_READ,
						    .read_format = READ_GROUP | READ_ID } } };
	write_option(&writer, "--switch-output=1s");
	write_sample(&writer, (struct written_sample){ 0, 1, 7, .period = 100,
						       .counters = { 1, 90000, 1 } });
	write_sample(&writer, (struct written_sample){ 0, 2, 7, .period = 100,
						       .counters = { 1, 90103, 1 } });
	DATABASE = import_written(&writer);
	assert_query(database, "SELECT weight FROM samples", "100\n103");
	assert_query(database, "SELECT kind, count FROM notes", "remark|1");
}

TEST(maps_that_are_written_last_apply_to_every_round)
{
	struct perf_writer writer = { 0 };
	write_option(&writer, "--tail-synthesize");
	write_sample(&writer, (struct written_sample){ 0, 1, 7, .ip = 0x1010 });
	for (int round = 0; round < 3; round++)
		write_record(&writer, PERF_FINISHED_ROUND, 0, writer_encoder(&writer));
	write_map(&writer, 0, 7, 0x1000, 0x1000, 0, "/none/app");
	DATABASE = import_written(&writer);
	assert_query(database, STACKS_QUERY, "?: app+10");
}

RUN_TESTS(cmocka_unit_test(every_byte_order_word_size_mode_and_attr_size_reads_alike),
	  cmocka_unit_test(the_legacy_magic_number_is_read_in_either_byte_order),
	  cmocka_unit_test(records_may_straddle_compressed_ones_of_either_kind),
	  cmocka_unit_test(every_field_before_the_stack_dump_is_stepped_over),
	  cmocka_unit_test(events_with_different_layouts_are_told_apart_by_id),
	  cmocka_unit_test(a_group_read_weighs_each_member_by_its_counter),
	  cmocka_unit_test(deferred_user_chains_join_their_samples_by_cookie),
	  cmocka_unit_test(an_lbr_call_stack_gives_the_callers),
	  cmocka_unit_test(losses_throttling_and_unknown_records_are_counted),
	  cmocka_unit_test(a_hardware_trace_is_skipped_with_a_note),
	  cmocka_unit_test(the_recorders_messages_in_a_pipe_are_skipped),
	  cmocka_unit_test(tracepoint_fields_become_typed_columns),
	  cmocka_unit_test(the_stack_dump_is_found_after_simd_registers),
	  cmocka_unit_test(a_damaged_record_is_refused_with_its_place_and_cause),
	  cmocka_unit_test(a_capture_cut_anywhere_keeps_its_whole_records),
	  cmocka_unit_test(a_rotated_file_does_not_count_what_came_before_it),
	  cmocka_unit_test(maps_that_are_written_last_apply_to_every_round))
