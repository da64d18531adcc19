#include "formats/unsorted/time_sorter.h"

#include "base/hash.h"
#include "tests/support/unit.h"

#define ITEMS 5000
#define LONGEST_ITEM 100000

static int64_t time_of(uint32_t number)
{
	return (int64_t)(hash_pair(number, 1) % 400) - 200;
}

/* A few are longer than what the sorter reads at once. */
static size_t size_of(uint32_t number)
{
	return number % 1000 == 7 ? LONGEST_ITEM : sizeof(number) + 1 + number % 50;
}

static void check_order(size_t memory)
{
	static uint8_t bytes[LONGEST_ITEM];
	struct time_sorter *sorter = time_sorter_new(memory);
	for (uint32_t number = 0; number < ITEMS; number++) {
		memcpy(bytes, &number, sizeof(number));
		bytes[size_of(number) - 1] = (uint8_t)number;
		assert_ok(time_sorter_add(sorter, time_of(number),
					  (struct bytes){ bytes, size_of(number) }));
	}
	assert_ok(time_sorter_finish(sorter));
	for (int64_t last = -200, time; last < 200; last++) {
		struct bytes item;
		for (uint32_t number = 0; number < ITEMS; number++) {
			if (time_of(number) != last)
				continue;
			assert_ok(time_sorter_take(sorter, last, &time, &item));
			assert_int_equal(time, last);
			assert_int_equal(item.size, size_of(number));
			assert_memory_equal(item.data, &number, sizeof(number));
			assert_int_equal(item.data[item.size - 1], (uint8_t)number);
		}
		assert_ok(time_sorter_take(sorter, last, &time, &item));
		assert_null(item.data);
	}
	time_sorter_free(sorter);
}

TEST(items_that_fit_come_by_time_and_then_as_added)
{
	check_order(SIZE_MAX);
}

TEST(items_in_the_file_come_by_time_and_then_as_added)
{
	check_order(20000);
}

RUN_TESTS(cmocka_unit_test(items_that_fit_come_by_time_and_then_as_added),
	  cmocka_unit_test(items_in_the_file_come_by_time_and_then_as_added))
