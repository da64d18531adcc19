#include "store/sample_block.h"
#include "store/total_block.h"
#include "tests/support/unit.h"

#define ROWS 5000
#define FIELDS 3

static struct cursor cursor_on(const struct buffer *block)
{
	return cursor_over((struct bytes){ (const uint8_t *)block->items, block->count }, false);
}

/* Mostly repeats, as in a real capture. */
static double some_amount(uint64_t *seed)
{
	static const double amounts[] = { 0, 0.1, -3, 1e-300, 0x1p53 + 2, 0x1p62, 0x1p64, 250000 };
	size_t choice = next_random(seed) % (4 * COUNT_OF(amounts));
	return choice < COUNT_OF(amounts) ? amounts[choice] : 1;
}

static int64_t some_number(uint64_t *seed)
{
	static const int64_t numbers[] = { 0, 0, 0, -1, 63, 64, INT64_MIN, INT64_MAX };
	return numbers[next_random(seed) % COUNT_OF(numbers)];
}

static struct total some_total(uint64_t *seed, uint32_t stack)
{
	struct total total = { .thread = 1 + (next_random(seed) % 8 == 0), .stack = stack };
	total.samples = some_amount(seed);
	total.weight = total.samples * some_amount(seed);
	total.weight_squares = total.weight * some_amount(seed);
	return total;
}

TEST(totals_come_back_exactly)
{
	SCOPED(vec_free) struct buffer block = { 0 };
	struct total_context packing = { 0 }, unpacking = { 0 };
	uint64_t seed = 1;
	for (uint32_t i = 0; i < ROWS; i++) {
		struct total total = some_total(&seed, i * i / 4);
		total_pack(&block, &packing, &total);
	}
	struct cursor c = cursor_on(&block);
	seed = 1;
	for (uint32_t i = 0; i < ROWS; i++) {
		struct total wanted = some_total(&seed, i * i / 4),
			     got = total_unpack(&c, &unpacking);
		assert_int_equal(got.thread, wanted.thread);
		assert_int_equal(got.stack, wanted.stack);
		assert_true(got.samples == wanted.samples && got.weight == wanted.weight &&
			    got.weight_squares == wanted.weight_squares);
	}
	assert_true(!c.failed && !cursor_left(&c));
}

static struct sample_row some_sample(uint64_t *seed)
{
	struct sample_row row = { .event = next_random(seed) % 2 };
	row.thread = (uint32_t)some_number(seed);
	row.stack = (uint32_t)next_random(seed);
	row.cpu = (int32_t)some_number(seed);
	row.time = some_number(seed);
	row.count = some_amount(seed);
	row.weight = some_amount(seed);
	return row;
}

static struct cell some_value(uint64_t *seed)
{
	const struct cell others[] = {
		{ 0 }, text_cell(""), text_cell("text"), blob_cell("\0\x80", 2)
	};
	size_t choice = next_random(seed) % (2 * COUNT_OF(others));
	return choice < COUNT_OF(others) ? others[choice] : integer_cell(some_number(seed));
}

/* Field 0 is an address of code. */
static void pack_samples(struct sample_packer *packer, uint64_t seed)
{
	for (size_t i = 0; i < ROWS; i++) {
		struct sample_row row = some_sample(&seed);
		for (uint32_t field = 0; field < i % (FIELDS + 1); field++) {
			struct cell value = some_value(&seed),
				    location = optional_cell((int64_t)i / 7 % 2, 0);
			sample_pack_field(packer, field, &value, field ? NULL : &location);
		}
		sample_pack(packer, &row);
	}
}

static void check_field(const struct field_reading *got, struct cell wanted)
{
	static const unsigned kinds[] = { [CELL_NULL] = READING_ABSENT,
					  [CELL_INTEGER] = READING_NUMBER,
					  [CELL_TEXT] = READING_TEXT,
					  [CELL_BLOB] = READING_BYTES };
	assert_int_equal(got->kind, kinds[wanted.type]);
	if (wanted.type == CELL_INTEGER)
		assert_true(got->number == wanted.integer);
	if (wanted.type < CELL_TEXT)
		return;
	assert_int_equal(got->data.size, wanted.size);
	assert_memory_equal(got->data.data, wanted.data, wanted.size + 1);
}

TEST(samples_and_fields_come_back_exactly_from_a_later_block_alone)
{
	SCOPED(sample_packer_free) struct sample_packer packer = { 0 };
	pack_samples(&packer, 1);
	packer.block.count = 0;
	sample_context_next_block(&packer.context);
	uint64_t seed = 2;
	pack_samples(&packer, seed);

	struct sample_context context = { 0 };
	struct cursor c = cursor_on(&packer.block);
	for (size_t i = 0; i < ROWS; i++) {
		struct sample_row wanted = some_sample(&seed);
		const struct sample_row *got = &context.last;
		assert_int_equal(sample_unpack(&c, &context), i % (FIELDS + 1));
		assert_true(got->event == wanted.event && got->thread == wanted.thread &&
			    got->stack == wanted.stack && got->cpu == wanted.cpu &&
			    got->time == wanted.time && got->count == wanted.count &&
			    got->weight == wanted.weight);
		for (uint32_t field = 0; field < i % (FIELDS + 1); field++) {
			struct field_reading reading;
			struct cell value = some_value(&seed);
			sample_unpack_field(&c, &context, field, !field, &reading);
			check_field(&reading, value);
			assert_int_equal(reading.location, !field && value.type ? i / 7 % 2 : 0);
		}
	}
	assert_true(!c.failed && !cursor_left(&c));
	vec_free(&context.numbers);
}

RUN_TESTS(cmocka_unit_test(totals_come_back_exactly),
	  cmocka_unit_test(samples_and_fields_come_back_exactly_from_a_later_block_alone))
