/* What simpleperf adds to perf.data, on captures that the tests write. */
#include <zstd.h>

#include "tests/support/imported.h"
#include "tests/support/unit.h"
#include "views/export/folded.h"

enum { KERNEL, MODULE, ELF, DEX, SYMBOL_MAP };

struct file {
	const char *path;
	uint32_t type;
	uint64_t min_vaddr, offset;
	struct {
		uint64_t address;
		const char *name; /* each is 0x10 bytes long */
	} symbols[6];
};

static void put_varint(struct encoder *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		put_uint(out, value | 0x80, 1);
	put_uint(out, value, 1);
}

static void put_number_field(struct encoder *out, uint64_t field, uint64_t value)
{
	put_varint(out, field << 3);
	put_varint(out, value);
}

static void put_bytes_field(struct encoder *out, uint64_t field, const void *data, size_t size)
{
	put_varint(out, field << 3 | 2);
	put_varint(out, size);
	buffer_append(&out->bytes, data, size);
}

static void put_message_field(struct encoder *out, uint64_t field, struct encoder *message)
{
	put_bytes_field(out, field, message->bytes.items, message->bytes.count);
	vec_free(&message->bytes);
}

static size_t symbol_count(const struct file *file)
{
	size_t count = 0;
	while (count < COUNT_OF(file->symbols) && file->symbols[count].name)
		count++;
	return count;
}

static void put_protobuf_entry(struct encoder *out, const struct file *file)
{
	struct encoder part = { 0 };
	put_bytes_field(out, 1, file->path, strlen(file->path));
	put_number_field(out, 2, file->type);
	put_number_field(out, 3, file->min_vaddr);
	for (size_t i = 0; i < COUNT_OF(file->symbols) && file->symbols[i].name; i++) {
		put_number_field(&part, 1, file->symbols[i].address);
		put_number_field(&part, 2, 0x10);
		put_bytes_field(&part, 3, file->symbols[i].name, strlen(file->symbols[i].name));
		put_message_field(out, 4, &part);
	}
	put_number_field(&part, 1, file->offset);
	put_message_field(out, file->type == DEX ? 5 : file->type == MODULE ? 7 : 6, &part);
}

static void put_plain_entry(struct encoder *out, const struct file *file)
{
	put_text(out, file->path, 1);
	put_uint(out, file->type, 4);
	put_words(out, file->min_vaddr);
	put_uint(out, symbol_count(file), 4);
	for (size_t i = 0; i < symbol_count(file); i++) {
		put_words(out, file->symbols[i].address);
		put_uint(out, 0x10, 4);
		put_text(out, file->symbols[i].name, 1);
	}
	if (file->type == DEX)
		put_uint(out, 1, 4);
	put_words(out, file->offset);
}

static void write_file(struct perf_writer *writer, enum perf_feature feature, struct file file)
{
	struct encoder entry = { 0 }, *out = &writer->features[feature];
	(feature == FEATURE_SIMPLEPERF_FILE ? put_plain_entry : put_protobuf_entry)(&entry, &file);
	put_uint(out, entry.bytes.count, 4);
	buffer_append(&out->bytes, entry.bytes.items, entry.bytes.count);
	vec_free(&entry.bytes);
}

static void write_jit_map(struct perf_writer *writer, uint64_t start, const char *path)
{
	struct encoder body = { 0 };
	put_words(&body, 7 | UINT64_C(7) << 32, start, 0x10, 0, 0, 0, 0, 0x4000);
	put_text(&body, path, 8);
	write_timed_record(writer, PERF_MMAP2, MISC_MODE_USER, body, 7, 0);
}

static void sample_at(struct perf_writer *writer, bool in_kernel, uint64_t ip)
{
	write_sample(writer, (struct written_sample){ 0, 1, 7, 0, in_kernel, ip });
}

TEST(both_file_features_name_every_kind_of_code)
{
	static const enum perf_feature features[] = { FEATURE_SIMPLEPERF_FILE,
						      FEATURE_SIMPLEPERF_FILE2 };
	static const struct file files[] = {
		{ "[kernel.kallsyms]",
		  KERNEL,
		  0,
		  0,
		  { { 0xc0000100, "schedule" }, { 0xd0000200, "wlan_tx [wlan]" } } },
		{ "/vendor/wlan.ko", MODULE, 0x40, 0x100, { { 0x40, "wlan_rx" } } },
		{ "/app/base.apk!/lib/arm64/libx.so",
		  ELF,
		  0x5000,
		  0x4000,
		  { { 0x5100, "_ZN2ns1fEi" } } },
		{ "/bin/linker64", ELF, 0x9000, UINT64_MAX, { { 0x9100, "__dl__Z4loadv" } } },
		{ "/app/base.apk", DEX, 0, 0x40, { { 0x7100, "app.Main.run" } } },
		{ "/tmp/perf.data_jit_app_cache:0-9", ELF, 0, 0, { { 0x50000, "app.Main.hot" } } },
		{ "/tmp/perf.data_jit_app_cache:9-20",
		  ELF,
		  0,
		  0,
		  { { 0x50000, "app.Main.later" } } },
		{ "perf-7.map", SYMBOL_MAP, 0, 0, { { 0x60100, "script" } } },
	};
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		struct perf_writer writer = { 0 };
		for (size_t file = 0; file < COUNT_OF(files); file++)
			write_file(&writer, features[i], files[file]);
		write_map(&writer, 0, -1, 0xc0000000, 0x1000, 0, files[0].path);
		write_map(&writer, 0, -1, 0xd0000000, 0x1000, 0, files[1].path);
		write_map(&writer, 0, 7, 0x10000, 0x1000, 0x4000, files[2].path);
		write_map(&writer, 0, 7, 0x20000, 0x1000, 0x123000, files[3].path);
		write_map(&writer, 0, 7, 0x30000, 0x1000, 0x7000, files[4].path);
		write_jit_map(&writer, 0x50000, files[5].path);
		static const uint64_t addresses[] = { 0xc0000104, 0xd0000104, 0xd0000204,
						      0x10104,    0x10110,    0x20104,
						      0x30104,    0x50004,    0x60104 };
		for (size_t sample = 0; sample < COUNT_OF(addresses); sample++)
			sample_at(&writer, addresses[sample] >= 0xc0000000, addresses[sample]);
		write_jit_map(&writer, 0x50000, files[6].path);
		sample_at(&writer, false, 0x50004);
		DATABASE = import_written(&writer);
		assert_query(
			database, "SELECT function, dso FROM samples",
			"schedule|[kernel.kallsyms]\nwlan_rx|[wlan]\nwlan_tx|[wlan]\nns::f(int)|libx.so\n"
			"[unknown]|libx.so\n[linker]load()|linker64\napp.Main.run|base.apk\n"
			"app.Main.hot|[JIT app cache]\nscript|perf-7.map\napp.Main.later|[JIT app cache]");
	}
}

/* Wraps all the records so far in records of `type`, of at most `step` bytes. */
static void wrap_records(struct perf_writer *writer, uint32_t type, size_t step)
{
	SCOPED(vec_free) struct buffer inner = writer->data.bytes;
	writer->data.bytes = (struct buffer){ 0 };
	for (size_t done = 0; done < inner.count; done += step) {
		struct encoder body = { 0 };
		size_t size = MIN(step, inner.count - done);
		vec_extend_to(&body.bytes, ZSTD_compressBound(size));
		if (type == PERF_COMPRESSED)
			body.bytes.count = ZSTD_compress(body.bytes.items, body.bytes.count,
							 inner.items + done, size, 1);
		else
			memcpy(body.bytes.items, inner.items + done, body.bytes.count = size);
		write_record(writer, type, 0, body);
	}
}

TEST(kernel_symbols_arrive_split_and_compressed)
{
	const char *kallsyms =
		"c0000000 T _text\nc0000100 t first\nc0000180 d data\nc0000200 W second\nc0000300 T _etext\n";
	struct perf_writer writer = { 0 };
	struct encoder body = { 0 };
	put_uint(&body, strlen(kallsyms), 4);
	put_text(&body, kallsyms, 8);
	write_record(&writer, SIMPLEPERF_KERNEL_SYMBOL, 0, body);
	wrap_records(&writer, SIMPLEPERF_SPLIT, 30);
	write_record(&writer, SIMPLEPERF_SPLIT_END, 0, (struct encoder){ 0 });
	write_map(&writer, 0, -1, 0xc0000000, 0x1000, 0, "[kernel.kallsyms]");
	sample_at(&writer, true, 0xc0000140);
	sample_at(&writer, true, 0xc0000200);
	wrap_records(&writer, PERF_COMPRESSED, 100); /* each a closed frame, unlike perf's */
	DATABASE = import_written(&writer);
	assert_query(database, "SELECT function FROM samples", "first\nsecond");
	assert_query(database, "SELECT format FROM runs", "simpleperf");
}

TEST(the_oldest_symbol_records_are_read)
{
	struct perf_writer writer = { 0 };
	struct encoder dso = { 0 }, symbol = { 0 };
	write_map(&writer, 0, 7, 0x10000, 0x1000, 0, "/none/app");
	sample_at(&writer, false, 0x10104);
	put_words(&dso, ELF, 99, 0x8000);
	put_text(&dso, "/none/app", 8);
	write_record(&writer, SIMPLEPERF_DSO, 0, dso);
	put_words(&symbol, 0x8100, 0x10, 99);
	put_text(&symbol, "main", 8);
	write_record(&writer, SIMPLEPERF_SYMBOL, 0, symbol);
	write_sample(&writer, (struct written_sample){ 0, 2, 7, .ip = 0x10108 });
	DATABASE = import_written(&writer);
	assert_query(database, "SELECT function FROM samples", "main\nmain");
}

TEST(a_killed_simpleperf_leaves_no_header_but_its_records_are_found)
{
	struct perf_writer writer = {
		.events = { { NULL, TYPE_SOFTWARE }, { NULL, TYPE_HARDWARE } }, .event_count = 2
	};
	write_sample(&writer, (struct written_sample){ 1, 1, 7, .period = 11 });
	write_sample(&writer, (struct written_sample){ 0, 2, 7, .period = 22 });
	size_t end = 104 + 2 * (8 + 128 + 16) + writer.data.bytes.count;
	struct buffer bytes = perf_writer_finish(&writer);
	memset(bytes.items, 0, 104);
	bytes.count = end;
	DATABASE = import_bytes(bytes);
	assert_query(database, "SELECT event, weight FROM samples", "cpu-cycles|11\ncpu-clock|22");
	assert_query(database, "SELECT count(*) FROM notes WHERE message LIKE '%killed%'", "1");
}

TEST(off_cpu_time_runs_to_the_switch_in_or_the_end)
{
	struct perf_writer writer = { .events = { { NULL, TYPE_SOFTWARE },
						  { NULL, TYPE_TRACEPOINT, 91 } },
				      .event_count = 2 };
	struct encoder *meta = &writer.features[FEATURE_SIMPLEPERF_META_INFO];
	put_text(meta, "event_type_info", 1);
	put_text(meta, "cpu-clock,1,0\nsched:sched_switch,2,91", 1);
	struct written_sample leaving = { 1, 100, 7, .ip = 0x10,
					  .chain = { USER_MARK, 0x10, 0x20 } };
	write_sample(&writer, leaving);
	write_timed_record(&writer, PERF_SWITCH, MISC_SWITCH_OUT, (struct encoder){ 0 }, 7, 101);
	write_timed_record(&writer, PERF_SWITCH, 0, (struct encoder){ 0 }, 8, 120);
	write_timed_record(&writer, PERF_SWITCH, 0, (struct encoder){ 0 }, 7, 150);
	leaving.time = 200;
	write_sample(&writer, leaving);
	write_timed_record(&writer, PERF_SWITCH, 0, (struct encoder){ 0 }, 7, 230);
	leaving.time = 300; /* this wait outlasts the recording */
	write_sample(&writer, leaving);
	write_sample(&writer, (struct written_sample){ 0, 320, 8 });
	DATABASE = import_written(&writer);
	assert_query(database, "SELECT time, weight FROM samples WHERE event = 'off-cpu'",
		     "100|50\n200|30\n300|20");
	assert_query(database, "SELECT event, unit FROM events WHERE derived", "off-cpu|ns");
}

static void assert_folded(const struct database *database, bool art_frames, const char *wanted)
{
	SCOPED(profile_close_at) struct profile *profile = NULL;
	SCOPED(free_at) char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	assert_ok(profile_open(database,
			       &(struct profile_request){ .filter.view.art_frames = art_frames },
			       &profile));
	export_folded(stream, profile);
	fclose(stream);
	assert_string_equal(text, wanted);
}

TEST(interpreter_frames_next_to_java_are_hidden)
{
	enum {
		MAIN = 0x1004,
		MALLOC = 0x1014,
		INVOKE = 0x2004,
		TRAMPOLINE = 0x2014,
		HASH = 0x2024,
		GC = 0x2034,
		RUN = 0x3004,
		HOT = 0x3014,
		HOT_COMPILED = 0x4004
	};
	static const struct file files[] = {
		{ "/libc.so", ELF, 0, 0, { { 0, "main" }, { 0x10, "malloc" } } },
		{ "/libart.so",
		  ELF,
		  0,
		  0,
		  { { 0, "invoke" },
		    { 0x10, "art_jni_trampoline" },
		    { 0x20, "hash" },
		    { 0x30, "gc" } } },
		{ "/base.vdex", DEX, 0, 0, { { 0, "A.run" }, { 0x10, "A.hot" } } },
		{ "/p_jit_app_cache:0-9", ELF, 0, 0, { { 0x4000, "void A.hot(int)" } } },
	};
	static const uint64_t chains[][8] = {
		{ INVOKE, RUN, INVOKE, INVOKE, MAIN },
		{ GC, HASH, TRAMPOLINE, RUN, INVOKE, MAIN },
		{ HOT_COMPILED, INVOKE, HOT, INVOKE, MAIN },
		{ HOT_COMPILED, RUN, MAIN },
		{ GC, MALLOC, RUN, MAIN },
		{ GC, INVOKE, MAIN },
	};
	struct perf_writer writer = { 0 };
	write_comm(&writer, 0, 7, 7, "app", false);
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		write_file(&writer, FEATURE_SIMPLEPERF_FILE2, files[i]);
		if (i < 3)
			write_map(&writer, 0, 7, 0x1000 * (i + 1), 0x1000, 0, files[i].path);
	}
	write_jit_map(&writer, 0x4000, files[3].path);
	for (size_t i = 0; i < COUNT_OF(chains); i++) {
		struct written_sample sample = { 0, 1, 7, .ip = chains[i][0] };
		memcpy(sample.chain, chains[i], sizeof(chains[i]));
		write_sample(&writer, sample);
	}
	DATABASE = import_written(&writer);
	assert_folded(
		database, false,
		"app;main;A.hot 1\napp;main;A.run 1\napp;main;A.run;A.hot 1\napp;main;A.run;hash 1\n"
		"app;main;A.run;malloc;gc 1\napp;main;invoke;gc 1\n");
	assert_folded(database, true,
		      "app;main;A.run;malloc;gc 1\napp;main;A.run;void A.hot(int)_[j] 1\n"
		      "app;main;invoke;A.hot;invoke;void A.hot(int)_[j] 1\n"
		      "app;main;invoke;A.run;art_jni_trampoline;hash;gc 1\napp;main;invoke;gc 1\n"
		      "app;main;invoke;invoke;A.run;invoke 1\n");
}

RUN_TESTS(cmocka_unit_test(both_file_features_name_every_kind_of_code),
	  cmocka_unit_test(kernel_symbols_arrive_split_and_compressed),
	  cmocka_unit_test(the_oldest_symbol_records_are_read),
	  cmocka_unit_test(a_killed_simpleperf_leaves_no_header_but_its_records_are_found),
	  cmocka_unit_test(off_cpu_time_runs_to_the_switch_in_or_the_end),
	  cmocka_unit_test(interpreter_frames_next_to_java_are_hidden))
