#include "store/sample_reader.h"

#include "store/format1_samples.h"
#include "store/tables.h"

#define ROWS_AHEAD 6

void sample_reader_init(struct sample_reader *reader, const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	*reader = (struct sample_reader){ .database = database };
	block_reader_init(&reader->samples, database, &sample_table);
	block_reader_init(&reader->fields, database, &field_table);
	vec_extend_to(&reader->events, catalog->events.count);
	vec_extend_to(&reader->readings, catalog->fields.count);
	vec_extend_to(&reader->field_blocks, catalog->fields.count);
	each_row(field, &catalog->fields)
		vec_push(&reader->events.items[field->event], row_id(&catalog->fields, field));
}

void sample_reader_free(struct sample_reader *reader)
{
	block_reader_close(&reader->samples);
	block_reader_close(&reader->fields);
	block_free(&reader->block);
	vec_each(block, &reader->field_blocks)
		block_free(block);
	vec_free(&reader->field_blocks);
	vec_each(fields, &reader->events)
		vec_free(fields);
	vec_free(&reader->events);
	vec_free(&reader->readings);
}

/* Every block of a field but its last is full, so no index is needed. */
struct error *sample_field_load(struct block_reader *fields, uint32_t field, int64_t field_row,
				struct block *block, const struct field_row **out)
{
	static const struct field_row absent;
	*out = &absent;
	if (!field_row)
		return NULL;
	if (field_row < 0 || field_row > MAX_SEQUENCE_ROWS)
		return sql_damaged(sample_table.name, "a row has an impossible field_row");
	size_t place = (size_t)((uint64_t)(field_row - 1) % BLOCK_ROWS);
	int64_t id = block_row_id(field, field_row - (int64_t)place);
	if (block->id != id || place >= block->row_count)
		TRY(block_reader_load(fields, id, place + 1, block));
	*out = (const struct field_row *)block->rows.items + place;
	return NULL;
}

static void read_field(const struct field_row *row, struct field_reading *out)
{
	bool is_number = row->value.type == CELL_INTEGER, has_bytes = row->value.type >= CELL_TEXT;
	out->kind = is_number                      ? READING_NUMBER
		    : !has_bytes                   ? READING_ABSENT
		    : row->value.type == CELL_TEXT ? READING_TEXT
						   : READING_BYTES;
	out->number = is_number ? row->value.integer : 0;
	out->data = has_bytes ? cell_as_bytes(row->value) : (struct bytes){ 0 };
	out->location = row->location;
}

struct scan {
	struct sample_reader *reader;
	const struct sample_query *query;
	stored_sample_handler handle;
	void *context;
};

static bool is_wanted(const struct sample_query *query, const struct sample_row *row)
{
	return (!query->events || query->events[row->event]) && row->time >= query->first_time &&
	       row->time <= query->last_time;
}

static struct error *read_fields(struct sample_reader *reader, const bool *wanted,
				 const struct sample_row *sample)
{
	size_t place = ((uint64_t)sample->field_row - 1) % BLOCK_ROWS;
	vec_each(field, &reader->events.items[sample->event]) {
		if (!wanted[*field])
			continue;
		struct block *block = &reader->field_blocks.items[*field];
		struct field_reading *reading = &reader->readings.items[*field];
		const struct field_row *row;
		TRY(sample_field_load(&reader->fields, *field, sample->field_row, block, &row));
		read_field(row, reading);
		if (sample->field_row && place + ROWS_AHEAD < block->row_count)
			reading->coming = row[ROWS_AHEAD].value.integer;
	}
	return NULL;
}

static struct error *read_block(const struct scan *scan, const struct block_entry *entry)
{
	struct sample_reader *reader = scan->reader;
	const struct sample_query *query = scan->query;
	TRY(block_reader_load(&reader->samples, entry->id, entry->row_count, &reader->block));
	struct stored_sample sample = { .id = MAX(entry->id, query->run->first_sample),
					.fields = reader->readings.items };
	int64_t last = MIN(entry->id + entry->row_count - 1, query->run->last_sample);
	for (; sample.id <= last; sample.id++) {
		sample.row = (const struct sample_row *)reader->block.rows.items +
			     (sample.id - entry->id);
		if (!is_wanted(query, sample.row))
			continue;
		if (query->fields)
			TRY(read_fields(reader, query->fields, sample.row));
		TRY(scan->handle(scan->context, &sample));
	}
	return NULL;
}

static struct error *read_blocks(const struct scan *scan)
{
	const struct sample_query *query = scan->query;
	const struct block_index *index = &scan->reader->database->sample_index;
	if (query->run->last_sample > block_index_row_count(index))
		return sql_damaged(sample_table.name, "some rows are missing");
	uint64_t events = 0;
	for (uint32_t event = 1; event < scan->reader->events.count; event++)
		events |= !query->events || query->events[event] ? block_key_bit(event) : 0;
	for (size_t i = block_index_find(index, query->run->first_sample);
	     i < index->count && index->items[i].id <= query->run->last_sample; i++) {
		const struct block_entry *entry = &index->items[i];
		if (entry->key_mask & events && entry->end_time >= query->first_time &&
		    entry->start_time <= query->last_time)
			TRY(read_block(scan, entry));
	}
	return NULL;
}

static struct error *pass_if_wanted(void *context, const struct stored_sample *sample)
{
	const struct scan *scan = context;
	return is_wanted(scan->query, sample->row) ? scan->handle(scan->context, sample) : NULL;
}

struct error *sample_reader_read(struct sample_reader *reader, const struct sample_query *query,
				 stored_sample_handler handle, void *context)
{
	struct scan scan = {
		.reader = reader, .query = query, .handle = handle, .context = context
	};
	if (query->run->first_sample < 1 || query->run->first_sample > MAX_SEQUENCE_ROWS)
		return sql_damaged("run", "a row has samples that do not exist");
	return db_table_is_in(&sample_table, reader->database->version)
		       ? read_blocks(&scan)
		       : format1_read_samples(reader, query->run, pass_if_wanted, &scan);
}
