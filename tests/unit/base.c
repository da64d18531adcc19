#include <zstd.h>

#include "base/input.h"
#include "base/radix_sort.h"
#include "base/strpool.h"
#include "base/text.h"
#include "tests/support/unit.h"

#define BYTES(literal) ((struct bytes){ (const uint8_t *)(literal), sizeof(literal) - 1 })

TEST(a_cursor_reads_either_byte_order_and_its_failure_sticks)
{
	struct cursor little = cursor_over(BYTES("\1\2\3\4\5\6\7"), false), big = little;
	big.big_endian = true;
	assert_int_equal(cursor_u32(&little), 0x04030201);
	assert_int_equal(cursor_uint(&big, 3), 0x010203);
	assert_int_equal(cursor_u32(&little), 0);
	assert_int_equal(cursor_u8(&little), 0);
	assert_true(little.failed);
	assert_int_equal(cursor_array(&big, UINT64_C(1) << 61, 8).size, 0);
	assert_true(big.failed);
}

TEST(leb128_matches_the_examples_of_the_dwarf_standard)
{
	struct cursor c = cursor_over(BYTES("\xb9\x64\x80\x7f\xff\x00\x80"), false);
	assert_int_equal(cursor_uleb(&c), 12857);
	assert_true(cursor_sleb(&c) == -128);
	assert_int_equal(cursor_sleb(&c), 127);
	assert_false(c.failed);
	cursor_uleb(&c);
	assert_true(c.failed);
}

TEST(a_map_agrees_with_an_array_through_inserts_and_removals)
{
	enum { KEYS = 700 };
	uint32_t model[KEYS] = { 0 };
	SCOPED(idmap_free) struct idmap map = { 0 };
	uint64_t seed = 0;
	for (uint32_t step = 1; step < 50000; step++) {
		uint32_t key = next_random(&seed) % KEYS;
		assert_int_equal(idmap_get(&map, key / 7, key % 7), model[key]);
		if (next_random(&seed) % 3) {
			*idmap_at(&map, key / 7, key % 7) = model[key] = step;
		} else {
			assert_int_equal(idmap_remove(&map, key / 7, key % 7), model[key]);
			model[key] = 0;
		}
	}
}

TEST(a_pool_keeps_one_copy_of_each_string)
{
	SCOPED(strpool_free) struct strpool pool = { 0 };
	char copy[] = "name";
	assert_ptr_equal(strpool_intern(&pool, "name"), strpool_intern(&pool, copy));
	assert_int_equal(strpool_id(&pool, "name\0a", 6), 2);
	assert_int_equal(strpool_id(&pool, "name\0b", 6), 3);
	assert_int_equal(strpool_id(&pool, "name", 4), 1);
}

TEST(invalid_utf8_is_replaced_as_the_unicode_standard_recommends)
{
#define R "\xef\xbf\xbd"
	/* Table 3-8 of the standard, then an overlong form and a surrogate. */
	const char *damaged = "a\xf1\x80\x80\xe1\x80\xc2"
			      "b\x80"
			      "c\x80\xbf"
			      "d\xc0\xaf\xed\xa0\x80é😀";
	const char *wanted = "a" R R R "b" R "c" R R "d" R R R R R "é😀";
	SCOPED(vec_free) struct buffer out = { 0 };
	utf8_append_repaired(&out, damaged, strlen(damaged));
	assert_string_equal(buffer_text(&out), wanted);
	assert_false(utf8_is_valid(damaged, strlen(damaged)));
	assert_true(utf8_is_valid(wanted, strlen(wanted)));
}

static const char *suggest(const char *typed)
{
	static const char *const names[] = { "import", "report", "top", "ns::parse(char const*)" };
	struct suggestion suggestion = { typed };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		suggestion_consider(&suggestion, names[i]);
	return suggestion.best ? suggestion.best : "";
}

TEST(only_a_close_name_is_suggested)
{
	assert_string_equal(suggest("imprt"), "import");
	assert_string_equal(suggest("tpo"), "top");
	assert_string_equal(suggest("ns::prase"), "ns::parse(char const*)");
	assert_string_equal(suggest("frobnicate"), "");
}

TEST(data_that_expands_without_bound_is_refused)
{
	SCOPED(free_at) char *zeroes = xcalloc(1, 16 << 20);
	SCOPED(vec_free) struct buffer bomb = { 0 };
	char frame[4096];
	size_t size = ZSTD_compress(frame, sizeof(frame), zeroes, 16 << 20, 1);
	assert_false(ZSTD_isError(size));
	for (int i = 0; i < 64; i++)
		buffer_append(&bomb, frame, size);
	SCOPED(input_close_at) struct input *input = NULL;
	assert_ok(input_open_memory((struct bytes){ (const uint8_t *)bomb.items, bomb.count },
				    &input));
	assert_fails(input_skip(input, UINT64_MAX), "past the limit");
}

static int compare_keyed(const void *left, const void *right)
{
	const struct keyed_item *a = left, *b = right;
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->item, b->item);
}

TEST(a_radix_sort_agrees_with_qsort_and_keeps_ties_in_order)
{
	enum { COUNT = 3000 };
	static const uint64_t masks[] = { 0, 0x7, 0xff0f00, 0x8100000000000001, UINT64_MAX };
	static struct keyed_item got[COUNT], wanted[COUNT];
	uint64_t seed = 0;
	for (size_t mask = 0; mask < COUNT_OF(masks); mask++) {
		for (size_t i = 0; i < COUNT; i++)
			got[i] = wanted[i] =
				(struct keyed_item){ next_random(&seed) & masks[mask], &got[i] };
		radix_sort(got, COUNT);
		qsort(wanted, COUNT, sizeof(*wanted), compare_keyed);
		for (size_t i = 0; i < COUNT; i++)
			assert_true(!compare_keyed(&got[i], &wanted[i]));
	}
}

RUN_TESTS(cmocka_unit_test(a_radix_sort_agrees_with_qsort_and_keeps_ties_in_order),
	  cmocka_unit_test(a_cursor_reads_either_byte_order_and_its_failure_sticks),
	  cmocka_unit_test(leb128_matches_the_examples_of_the_dwarf_standard),
	  cmocka_unit_test(a_map_agrees_with_an_array_through_inserts_and_removals),
	  cmocka_unit_test(a_pool_keeps_one_copy_of_each_string),
	  cmocka_unit_test(invalid_utf8_is_replaced_as_the_unicode_standard_recommends),
	  cmocka_unit_test(only_a_close_name_is_suggested),
	  cmocka_unit_test(data_that_expands_without_bound_is_refused))
