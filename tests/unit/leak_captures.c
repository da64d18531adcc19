/* Leaks in written perf.data files, for what text cannot say. */
#include "tests/support/unit.h"

#include "tests/support/imported.h"
#include "views/leaks/leaks.h"

#define LEAKS SCOPED(leaks_free_at) struct leaks *leaks

/* Every event has the one format, whose fields are a word each. */
static struct perf_writer writer_of(const char *first, const char *second, const char *key,
				    const char *size, bool is_32_bit)
{
	uint64_t type = USUAL_SAMPLE_TYPE | SAMPLE_RAW;
	struct perf_writer writer = { .big_endian = is_32_bit,
				      .has_32_bit_longs = is_32_bit,
				      .events = { { first, TYPE_TRACEPOINT, 9, 1, type },
						  { second, TYPE_TRACEPOINT, 9, 1, type } },
				      .event_count = 2 };
	int word = is_32_bit ? 4 : 8;
	SCOPED(free_at) char *fields =
		xasprintf("field:unsigned long %s; offset:8; size:%d; signed:0;\n"
			  "field:long %s; offset:%d; size:%d; signed:1;\n",
			  key, word, size, 8 + word, word);
	write_tracing_data(&writer, "lab", "any", 9, fields);
	return writer;
}

static void write_event(struct perf_writer *writer, size_t event, uint64_t time, int32_t pid,
			uint64_t key, int64_t size)
{
	size_t word = writer->has_32_bit_longs ? 4 : 8;
	struct encoder raw = writer_encoder(writer);
	put_uint(&raw, 12 + 2 * word, 4);
	put_uint(&raw, 9, 2);
	put_uint(&raw, 0, 6);
	put_uint(&raw, key, word);
	put_uint(&raw, (uint64_t)size, word);
	put_uint(&raw, 0, 4);
	write_sample(writer,
		     (struct written_sample){ event, time, pid, .period = 1, .tail = raw.bytes });
}

static struct leaks *leaks_of(const struct database *database, struct leak_request request)
{
	struct leaks *leaks = NULL;
	assert_ok(leaks_find(database, &request, &leaks));
	return leaks;
}

static void assert_amount(struct amount amount, int64_t count, int64_t bytes)
{
	assert_int_equal((int64_t)amount.count, count);
	assert_int_equal((int64_t)amount.bytes, bytes);
}

static struct leak_request custom_request(enum leak_scope scope)
{
	static const char *const get[] = { "get" }, *const put[] = { "put" };
	return (struct leak_request){ { .allocs = { get, 1 },
					.frees = { put, 1 },
					.key = "handle",
					.size = "len",
					.has_scope = true,
					.scope = scope } };
}

TEST(a_failed_page_allocation_is_minus_one_at_the_word_size)
{
	for (int is_32_bit = 0; is_32_bit <= 1; is_32_bit++) {
		struct perf_writer writer = writer_of("kmem:mm_page_alloc", "kmem:mm_page_free",
						      "pfn", "order", is_32_bit);
		write_event(&writer, 0, 1, 7, UINT64_MAX, 3);
		write_event(&writer, 0, 2, 7, UINT32_MAX, 1);
		DATABASE = import_written(&writer);
		LEAKS = leaks_of(database, (struct leak_request){ .moment = AT_END });
		assert_int_equal(leaks->failed_allocations, 1 + is_32_bit);
		assert_amount(leaks->classes.outstanding, !is_32_bit, is_32_bit ? 0 : 8192);
	}
}

TEST(a_negative_length_frees_on_a_32_bit_kernel)
{
	struct perf_writer writer =
		writer_of("ion:ion_stat", "lab:other", "buffer_id", "len", true);
	write_event(&writer, 0, 1, 7, 0xf0000001, 4096);
	write_event(&writer, 0, 2, 7, 0xf0000002, 8192);
	write_event(&writer, 0, 3, 8, 0xf0000001, -4096);
	DATABASE = import_written(&writer);
	LEAKS = leaks_of(database, (struct leak_request){ .moment = AT_END });
	assert_amount(leaks->classes.freed, 1, 4096);
	assert_amount(leaks->classes.outstanding, 1, 8192);
}

TEST(a_sampled_event_is_refused)
{
	struct perf_writer writer =
		writer_of("kmem:kmalloc", "kmem:kfree", "ptr", "bytes_alloc", false);
	writer.events[1].period = 10;
	write_event(&writer, 0, 1, 7, 0x1000, 8);
	DATABASE = import_written(&writer);
	struct leaks *leaks;
	assert_fails(leaks_find(database, &(struct leak_request){ .moment = AT_END }, &leaks),
		     "kmem:kfree was sampled once in 10");
}

TEST(exec_and_exit_end_only_memory_that_dies_with_its_process)
{
	struct perf_writer writer = writer_of("lab:get", "lab:put", "handle", "len", false);
	write_event(&writer, 0, 1, 7, 1, 100);
	write_event(&writer, 0, 2, 8, 2, 20);
	write_comm(&writer, 3, 7, 7, "next", true);
	write_event(&writer, 0, 4, 7, 3, 3);
	write_task(&writer, PERF_EXIT, 5, 8, 8, 1);
	DATABASE = import_written(&writer);
	for (int is_private = 0; is_private <= 1; is_private++) {
		LEAKS = leaks_of(database,
				 custom_request(is_private ? SCOPE_PROCESS : SCOPE_GLOBAL));
		assert_amount(leaks->classes.owner_exited, is_private ? 2 : 0,
			      is_private ? 120 : 0);
		assert_amount(leaks->classes.outstanding, is_private ? 1 : 3, is_private ? 3 : 123);
	}
}

/* As perf does, this writes one CPU's buffer after another. The workload keeps the right answer. */
TEST(cpus_are_merged_in_time_order)
{
	enum { CPUS = 4, KEYS = 8, STEPS = 400 };
	for (uint64_t first_seed = 1; first_seed <= 10; first_seed++) {
		struct perf_writer writer = writer_of("lab:get", "lab:put", "handle", "len", false);
		struct amount live = { 0 };
		for (uint64_t cpu = 0; cpu < CPUS; cpu++) {
			int64_t sizes[KEYS] = { 0 };
			uint64_t seed = first_seed;
			live = (struct amount){ 0 };
			for (uint64_t time = 1; time <= STEPS; time++) {
				uint64_t roll = next_random(&seed) >> 16, key = roll % KEYS;
				bool frees = sizes[key];
				int64_t size = frees ? sizes[key] : (int64_t)time;
				if (roll / KEYS % CPUS == cpu)
					write_event(&writer, frees, time, 7 + (int32_t)cpu, key,
						    size);
				sizes[key] = frees ? 0 : size;
				amount_add(&live,
					   (struct amount){ frees ? -1 : 1,
							    (double)(frees ? -size : size) });
			}
		}
		DATABASE = import_written(&writer);
		LEAKS = leaks_of(database, custom_request(SCOPE_GLOBAL));
		assert_amount(leaks->classes.outstanding, (int64_t)live.count, (int64_t)live.bytes);
		assert_amount(leaks->classes.superseded, 0, 0);
		assert_amount(leaks->unmatched_frees, 0, 0);
	}
}

RUN_TESTS(cmocka_unit_test(a_failed_page_allocation_is_minus_one_at_the_word_size),
	  cmocka_unit_test(a_negative_length_frees_on_a_32_bit_kernel),
	  cmocka_unit_test(a_sampled_event_is_refused),
	  cmocka_unit_test(exec_and_exit_end_only_memory_that_dies_with_its_process),
	  cmocka_unit_test(cpus_are_merged_in_time_order))
