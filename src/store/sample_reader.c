#include "store/sample_reader.h"

#include <inttypes.h>
#include <math.h>

void sample_reader_init(struct sample_reader *reader, const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	*reader = (struct sample_reader){ database };
	vec_extend_to(&reader->events, catalog->events.count);
	vec_extend_to(&reader->readings, catalog->fields.count);
	each_row(field, &catalog->fields)
		vec_push(&reader->events.items[field->event],
			 (struct event_field){ row_id(&catalog->fields, field),
					       field->type == FIELD_CODE });
}

void sample_reader_free(struct sample_reader *reader)
{
	vec_each(fields, &reader->events)
		vec_free(fields);
	vec_free(&reader->events);
	vec_free(&reader->readings);
	vec_free(&reader->context.numbers);
}

static bool is_id(uint32_t id, size_t count)
{
	return id && id < count;
}

/* False if it is damaged. */
static bool read_sample(struct sample_reader *reader, struct cursor *block)
{
	const struct catalog *catalog = reader->database->catalog;
	const struct sample_row *row = &reader->context.last;
	uint64_t present = sample_unpack(block, &reader->context);
	if (!is_id(row->event, catalog->events.count) ||
	    !is_id(row->thread, catalog->threads.count) ||
	    !is_id(row->stack, reader->database->stacks.count) || row->time < NO_TIME ||
	    !isfinite(row->count + row->weight))
		return false;
	const struct event_fields *fields = &reader->events.items[row->event];
	for (size_t i = 0; i < fields->count; i++) {
		struct event_field field = fields->items[i];
		struct field_reading *reading = &reader->readings.items[field.id];
		if (i < present)
			sample_unpack_field(block, &reader->context, field.id, field.is_code,
					    reading);
		else
			*reading = (struct field_reading){ READING_ABSENT };
		if (reading->location >= catalog->locations.count)
			return false;
	}
	return present <= fields->count && !block->failed;
}

struct reading {
	struct sample_reader *reader;
	stored_sample_handler handle;
	void *context;
	int64_t last_id;
};

static struct error *read_block(void *context, sqlite3_value **columns)
{
	struct reading *reading = context;
	struct sample_reader *reader = reading->reader;
	struct cursor block = cursor_over(sql_bytes(columns[1]), false);
	struct stored_sample sample = { .row = &reader->context.last,
					.fields = reader->readings.items };
	if (sqlite3_value_int64(columns[0]) != reading->last_id + 1)
		return sql_damaged("sample_block", "some samples are missing");
	sample_context_next_block(&reader->context);
	while (cursor_left(&block)) {
		if (!read_sample(reader, &block))
			return sql_damaged("sample_block", "a sample has an impossible number");
		sample.id = ++reading->last_id;
		TRY(reading->handle(reading->context, &sample));
	}
	return NULL;
}

struct error *sample_reader_read(struct sample_reader *reader, const struct run *run,
				 stored_sample_handler handle, void *context)
{
	if (run->first_sample < 1 || run->first_sample > INT64_MAX / 2)
		return sql_damaged("run", "a row has samples that do not exist");
	struct reading reading = { reader, handle, context, run->first_sample - 1 };
	SCOPED(free_at) char *source =
		xasprintf("sample_block WHERE rowid BETWEEN %" PRId64 " AND %" PRId64,
			  run->first_sample, run->last_sample);
	TRY(sql_scan(reader->database->sql, "rowid, samples", source, read_block, &reading));
	return reading.last_id == run->last_sample
		       ? NULL
		       : sql_damaged("sample_block", "some samples are missing");
}
