#include "store/sample_reader.h"

#include "store/format1_samples.h"
#include "store/sample_blocks.h"

void sample_reader_init(struct sample_reader *reader, const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	*reader = (struct sample_reader){ .database = database };
	vec_extend_to(&reader->events, catalog->events.count);
	vec_extend_to(&reader->wanted, catalog->events.count);
	reader->readings = xcalloc_apart(catalog->fields.count, sizeof(*reader->readings));
	vec_extend_to(&reader->field_blocks, catalog->fields.count);
	each_row(field, &catalog->fields)
		vec_push(&reader->events.items[field->event], row_id(&catalog->fields, field));
}

void sample_reader_free(struct sample_reader *reader)
{
	vec_each(block, &reader->field_blocks)
		block_free(block);
	vec_free(&reader->field_blocks);
	vec_each(fields, &reader->events)
		vec_free(fields);
	vec_free(&reader->events);
	vec_each(fields, &reader->wanted)
		vec_free(fields);
	vec_free(&reader->wanted);
	free(reader->readings);
}

static inline void read_field(const struct field_row *row, struct field_reading *out)
{
	struct cell value = row->value;
	if (value.type == CELL_INTEGER)
		*out = (struct field_reading){ .kind = READING_NUMBER, .number = value.integer };
	else if (value.type >= CELL_TEXT)
		*out = (struct field_reading){ .kind = value.type == CELL_TEXT ? READING_TEXT
									       : READING_BYTES,
					       .data = cell_as_bytes(value) };
	else
		*out = (struct field_reading){ .kind = READING_ABSENT };
	out->location = row->location;
}

struct scan {
	struct sample_reader *reader;
	const struct sample_query *query;
	stored_sample_handler handle;
	void *context;
};

/* `next` is the load's first block of fields that has not been taken. */
static void read_fields(struct sample_reader *reader, const struct sample_row *sample,
			struct block **next)
{
	static const struct field_row absent;
	const struct field_ids wanted = reader->wanted.items[sample->event];
	size_t place = field_row_place(sample->field_row);
	for (size_t i = 0; i < wanted.count; i++) {
		uint32_t field = wanted.items[i];
		struct block *block = &reader->field_blocks.items[field];
		if (sample->field_row && block->id != field_row_block(field, sample->field_row)) {
			struct block done = *block;
			*block = **next;
			*(*next)++ = done;
		}
		read_field(sample->field_row ? (const struct field_row *)block->rows.items + place
					     : &absent,
			   &reader->readings[field]);
	}
}

static struct error *read_load(const struct scan *scan, struct sample_load *load)
{
	struct sample_reader *reader = scan->reader;
	const struct sample_query *query = scan->query;
	struct block *next_fields = load->fields.items;
	for (const struct block *block = load->samples; block < load->samples + load->count;
	     block++) {
		struct sample_range range = sample_query_range(query, block);
		struct stored_sample sample = { .id = MAX(block->id, query->run->first_sample),
						.row = range.first,
						.fields = reader->readings };
		for (; sample.row < range.end; sample.row++, sample.id++) {
			if (!sample_query_wants(query, sample.row))
				continue;
			if (query->fields)
				read_fields(reader, sample.row, &next_fields);
			TRY(scan->handle(scan->context, &sample));
		}
	}
	return NULL;
}

static struct error *read_blocks(const struct scan *scan)
{
	struct sample_reader *reader = scan->reader;
	SCOPED(sample_blocks_close) struct sample_blocks blocks;
	TRY(sample_blocks_open(&blocks, reader->database, scan->query, reader->wanted.items));
	vec_each(block, &reader->field_blocks)
		block->id = 0;
	for (;;) {
		struct sample_load *load;
		TRY(sample_blocks_next(&blocks, &load));
		if (!load)
			return NULL;
		TRY(read_load(scan, load));
	}
}

static struct error *pass_if_wanted(void *context, const struct stored_sample *sample)
{
	const struct scan *scan = context;
	return sample_query_wants(scan->query, sample->row) ? scan->handle(scan->context, sample)
							    : NULL;
}

static void list_wanted_fields(struct sample_reader *reader, const bool *is_wanted)
{
	for (size_t event = 0; event < reader->events.count; event++) {
		reader->wanted.items[event].count = 0;
		vec_each(field, &reader->events.items[event]) {
			if (is_wanted[*field])
				vec_push(&reader->wanted.items[event], *field);
		}
	}
}

struct error *sample_reader_read(struct sample_reader *reader, const struct sample_query *query,
				 stored_sample_handler handle, void *context)
{
	struct scan scan = {
		.reader = reader, .query = query, .handle = handle, .context = context
	};
	if (query->fields)
		list_wanted_fields(reader, query->fields);
	if (query->run->first_sample < 1 || query->run->first_sample > MAX_SEQUENCE_ROWS)
		return sql_damaged("run", "a row has samples that do not exist");
	return db_table_is_in(&sample_table, reader->database->version)
		       ? read_blocks(&scan)
		       : format1_read_samples(reader, query->run, pass_if_wanted, &scan);
}
