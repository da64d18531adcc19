#include "formats/perf/order.h"

#include "base/vec.h"
#include "tests/support/unit.h"

/* A record's body says when it was made and when it was added. */
struct stamp {
	uint64_t time, serial;
};

struct stamps {
	VEC(struct stamp) list;
};

static struct error *collect(void *context, const struct perf_record *record)
{
	struct stamps *stamps = context;
	struct stamp stamp;
	memcpy(&stamp, record->body.data, sizeof(stamp));
	assert_int_equal(record->offset, stamp.serial);
	assert_int_equal(record->body.size, sizeof(stamp) + stamp.serial % 300);
	vec_push(&stamps->list, stamp);
	return NULL;
}

static int compare_stamps(const void *left, const void *right)
{
	const struct stamp *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->serial, b->serial);
}

/* Copies out four CPUs in turn, as perf does, and returns how many records came before the end. */
static size_t check_against_a_sort(size_t memory_limit, bool marks_passes)
{
	enum { CPUS = 4, PASSES = 40 };
	struct stamps wanted = { 0 }, got = { 0 };
	SCOPED(perf_order_free_at) struct perf_order *order =
		perf_order_new(memory_limit, collect, &got);
	uint64_t seed = memory_limit, now = 0, next[CPUS] = { 1, 1, 1, 1 };
	for (int pass = 0; pass < PASSES; pass++) {
		for (int cpu = 0; cpu < CPUS; cpu++) {
			for (now += next_random(&seed) % 60; next[cpu] < now;
			     next[cpu] += next_random(&seed) % 4) {
				struct stamp stamp = { next[cpu], wanted.list.count };
				uint8_t body[sizeof(stamp) + 300] = { 0 };
				memcpy(body, &stamp, sizeof(stamp));
				struct perf_record record = {
					.body = { body, sizeof(stamp) + stamp.serial % 300 },
					.offset = stamp.serial
				};
				assert_ok(perf_order_add(order, stamp.time, &record));
				vec_push(&wanted.list, stamp);
			}
		}
		if (marks_passes)
			assert_ok(perf_order_end_pass(order));
	}
	size_t early = got.list.count;
	assert_ok(perf_order_finish(order));
	vec_sort(&wanted.list, compare_stamps);
	assert_int_equal(got.list.count, wanted.list.count);
	assert_memory_equal(got.list.items, wanted.list.items,
			    wanted.list.count * sizeof(struct stamp));
	vec_free(&wanted.list);
	vec_free(&got.list);
	return early;
}

TEST(passes_release_records_early_and_in_order)
{
	assert_true(check_against_a_sort(SIZE_MAX, true) > 1000);
}

TEST(without_passes_everything_waits)
{
	assert_int_equal(check_against_a_sort(SIZE_MAX, false), 0);
}

TEST(the_order_is_the_same_through_a_temporary_file)
{
	for (size_t limit = 5000; limit < 2000000; limit *= 7) {
		check_against_a_sort(limit, true);
		check_against_a_sort(limit, false);
	}
}

/* Two CPUs' records, of the even and the odd times, lie a pass at a time in one long input. */
static void check_kept_records(size_t memory_limit)
{
	enum { COUNT = 8000, PASS = 2000 };
	SCOPED(vec_free) struct buffer file = { 0 };
	for (uint64_t serial = 0; serial < COUNT; serial++) {
		uint64_t place = serial % PASS;
		struct stamp stamp = { .time = serial - place + 2 * place % PASS +
					       place / (PASS / 2),
				       .serial = serial };
		buffer_append(&file, &stamp, sizeof(stamp));
		vec_extend_to(&file, file.count + serial % 300);
	}
	SCOPED(input_close_at) struct input *input = NULL;
	assert_ok(input_open_memory((struct bytes){ (const uint8_t *)file.items, file.count },
				    &input));
	struct stamps got = { 0 };
	SCOPED(perf_order_free_at) struct perf_order *order =
		perf_order_new(memory_limit, collect, &got);
	perf_order_set_input(order, input);
	for (uint64_t serial = 0; serial < COUNT; serial++) {
		struct perf_record record = { .offset = serial };
		struct stamp stamp;
		assert_ok(input_peek(input, sizeof(stamp) + serial % 300, &record.body));
		record.body.size = sizeof(stamp) + serial % 300;
		input_consume(input, record.body.size);
		memcpy(&stamp, record.body.data, sizeof(stamp));
		assert_ok(perf_order_add(order, stamp.time, &record));
		if (serial % PASS == PASS - 1)
			assert_ok(perf_order_end_pass(order));
	}
	perf_order_set_input(order, NULL);
	input_close(input);
	input = NULL;
	assert_ok(perf_order_finish(order));
	assert_int_equal(got.list.count, COUNT);
	for (size_t i = 0; i < COUNT; i++)
		assert_int_equal(got.list.items[i].time, i);
	vec_free(&got.list);
}

TEST(records_that_stay_in_the_inputs_buffers_outlast_later_reads_and_the_input)
{
	check_kept_records(SIZE_MAX);
	check_kept_records(400000);
}

RUN_TESTS(
	cmocka_unit_test(records_that_stay_in_the_inputs_buffers_outlast_later_reads_and_the_input),
	cmocka_unit_test(passes_release_records_early_and_in_order),
	cmocka_unit_test(without_passes_everything_waits),
	cmocka_unit_test(the_order_is_the_same_through_a_temporary_file))
