/*
 * In a block of format 1, a sample is these LEB128 numbers:
 *
 *	changes, [event], [thread], [cpu], [count], [weight], time step, stack, [number of fields]
 *
 * `changes` has a bit for each of those in brackets. The first five are otherwise as in the sample
 * before, and there are otherwise no fields. Fields are in the order of their ids, and each is:
 *
 *	0			the number that this field had last
 *	1			absent
 *	2, step			a number
 *	3, size, bytes, NUL	text
 *	4, size, bytes, NUL	bytes
 *
 * In a FIELD_CODE, the last three are followed by a location. A step is the difference from the
 *last value, with its sign in the lowest bit, and each block starts from zeroes. packing.h explains
 * counts and weights.
 */
#include "store/format1_samples.h"

#include <inttypes.h>
#include <math.h>

#include "store/packing.h"
#include "store/tables.h"

enum change {
	NEW_EVENT = 1 << 0,
	NEW_THREAD = 1 << 1,
	NEW_CPU = 1 << 2,
	NEW_COUNT = 1 << 3,
	NEW_WEIGHT = 1 << 4,
	HAS_FIELDS = 1 << 5,
};

enum tag { TAG_SAME_NUMBER, TAG_ABSENT, TAG_NUMBER, TAG_TEXT, TAG_BYTES };

struct last_number {
	int64_t number;
	uint32_t location;
	uint32_t block; /* in which it was seen */
};

struct unpacker {
	struct sample_reader *reader;
	stored_sample_handler handle;
	void *context;
	int64_t last_id;
	uint32_t block;
	struct sample_row last;
	struct last_number *numbers; /* by field */
};

static int64_t unpack_step(struct cursor *block, int64_t from)
{
	uint64_t number = cursor_uleb(block);
	return (int64_t)((uint64_t)from + (number >> 1 ^ -(number & 1)));
}

/* Returns how many fields follow it. */
static uint64_t unpack_sample(struct cursor *block, struct sample_row *sample)
{
	uint64_t changes = cursor_uleb(block);
	block->failed |= changes >= HAS_FIELDS << 1;
	if (changes & NEW_EVENT)
		sample->event = unpack_id(block);
	if (changes & NEW_THREAD)
		sample->thread = unpack_id(block);
	if (changes & NEW_CPU)
		sample->cpu = (int32_t)unpack_id(block);
	if (changes & NEW_COUNT)
		sample->count = unpack_amount(block);
	if (changes & NEW_WEIGHT)
		sample->weight = unpack_amount(block);
	sample->time = unpack_step(block, sample->time);
	sample->stack = unpack_id(block);
	return changes & HAS_FIELDS ? cursor_uleb(block) : 0;
}

static struct field_reading unpack_field(struct cursor *block, struct unpacker *unpacker,
					 uint32_t field)
{
	bool is_code = unpacker->reader->database->catalog->fields.items[field].type == FIELD_CODE;
	uint64_t tag = cursor_uleb(block);
	if (tag == TAG_ABSENT)
		return (struct field_reading){ 0 };
	if (tag == TAG_SAME_NUMBER || tag == TAG_NUMBER) {
		struct last_number *last = &unpacker->numbers[field];
		if (last->block != unpacker->block)
			*last = (struct last_number){ .block = unpacker->block };
		if (tag == TAG_NUMBER) {
			last->number = unpack_step(block, last->number);
			last->location = is_code ? unpack_id(block) : 0;
		}
		return (struct field_reading){ .kind = READING_NUMBER,
					       .number = last->number,
					       .location = last->location };
	}
	struct field_reading reading = { .kind = tag == TAG_TEXT ? READING_TEXT : READING_BYTES };
	reading.data = cursor_bytes(block, cursor_uleb(block));
	bool is_ended = cursor_u8(block) == 0;
	block->failed |= !is_ended || tag > TAG_BYTES;
	reading.location = is_code ? unpack_id(block) : 0;
	return reading;
}

static bool is_id(uint32_t id, size_t count)
{
	return id && id < count;
}

/* False if it is damaged. */
static bool read_sample(struct unpacker *unpacker, struct cursor *block)
{
	struct sample_reader *reader = unpacker->reader;
	const struct catalog *catalog = reader->database->catalog;
	struct sample_row *row = &unpacker->last;
	uint64_t present = unpack_sample(block, row);
	if (!is_id(row->event, catalog->events.count) ||
	    !is_id(row->thread, catalog->threads.count) ||
	    !is_id(row->stack, reader->database->stacks->exact.count) || row->time < NO_TIME ||
	    !isfinite(row->count + row->weight))
		return false;
	const struct field_ids *fields = &reader->events.items[row->event];
	for (size_t i = 0; i < fields->count; i++) {
		struct field_reading *reading = &reader->readings[fields->items[i]];
		*reading = i < present ? unpack_field(block, unpacker, fields->items[i])
				       : (struct field_reading){ 0 };
		if (reading->location >= catalog->locations.count)
			return false;
	}
	return present <= fields->count && !block->failed;
}

static struct error *read_block(void *context, sqlite3_value **columns)
{
	struct unpacker *unpacker = context;
	struct cursor block = cursor_over(cell_as_bytes(cell_from_sql(columns[1])), false);
	struct stored_sample sample = { .row = &unpacker->last,
					.fields = unpacker->reader->readings };
	if (sqlite3_value_int64(columns[0]) != unpacker->last_id + 1)
		return sql_damaged(format1_block_table.name, "some samples are missing");
	unpacker->last = (struct sample_row){ 0 };
	unpacker->block++;
	while (cursor_left(&block)) {
		if (!read_sample(unpacker, &block))
			return sql_damaged(format1_block_table.name,
					   "a sample has an impossible number");
		sample.id = ++unpacker->last_id;
		TRY(unpacker->handle(unpacker->context, &sample));
	}
	return NULL;
}

struct error *format1_read_samples(struct sample_reader *reader, const struct run *run,
				   stored_sample_handler handle, void *context)
{
	SCOPED(free_at) struct last_number *numbers =
		xcalloc(reader->database->catalog->fields.count, sizeof(*numbers));
	struct unpacker unpacker = { .reader = reader,
				     .handle = handle,
				     .context = context,
				     .last_id = run->first_sample - 1,
				     .numbers = numbers };
	SCOPED(free_at) char *source =
		xasprintf("%s WHERE rowid BETWEEN %" PRId64 " AND %" PRId64,
			  format1_block_table.name, run->first_sample, run->last_sample);
	TRY(sql_scan(reader->database->sql, "rowid, samples", source, read_block, &unpacker));
	return unpacker.last_id == run->last_sample
		       ? NULL
		       : sql_damaged(format1_block_table.name, "some samples are missing");
}
