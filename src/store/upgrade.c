#include "store/upgrade.h"

#include "store/field_writer.h"
#include "store/sample_reader.h"
#include "store/schema.h"

/* Format 1 told whether a field keeps to its type by the type of its column. */
void db_upgrade_field_types(const struct database *database)
{
	struct catalog *catalog = database->catalog;
	sqlite3 *sql = database->sql;
	if (database->version > 1)
		return;
	each_row(field, &catalog->fields) {
		SCOPED(free_at) char *table = xasprintf(FIELD_TABLE_PREFIX "%u", field->event);
		SCOPED(free_at) char *column =
			xasprintf("value_%u", row_id(&catalog->fields, field));
		const char *type = NULL;
		sqlite3_table_column_metadata(sql, "main", table, column, &type, NULL, NULL, NULL,
					      NULL);
		field->is_typed = type && *type;
	}
}

static struct error *replace_schema(sqlite3 *sql, const struct database *original)
{
	each_row(event, &original->catalog->events) {
		if (event->view)
			TRY(sql_run(sql, "DROP VIEW IF EXISTS \"%w\"; DROP TABLE IF EXISTS %s%u",
				    event->view, FIELD_TABLE_PREFIX,
				    row_id(&original->catalog->events, event)));
	}
	TRY(schema_drop(sql, original->version));
	return schema_create(sql);
}

struct copier {
	struct db_writer *writer;
	struct field_writer *fields;
	const struct sample_reader *reader;
};

static struct error *copy_sample(void *context, const struct stored_sample *sample)
{
	const struct copier *copier = context;
	uint32_t event = sample->row->event;
	const struct field_ids *ids = &copier->reader->events.items[event];
	if (sample->id != copier->writer->sample_count + 1)
		return sql_damaged("run", "a row has samples that do not exist");
	bool has_fields = copier->writer->original->catalog->events.items[event].is_tracepoint;
	for (size_t i = 0; i < ids->count; i++) {
		const struct field_reading *reading = &sample->fields[ids->items[i]];
		field_writer_set(copier->fields, i, field_reading_cell(reading), reading->location);
		has_fields |= reading->kind != READING_ABSENT;
	}
	if (has_fields)
		TRY(field_writer_write_row(copier->fields, event));
	return db_write_sample(copier->writer, sample->row);
}

struct error *db_upgrade(struct db_writer *writer)
{
	const struct database *original = writer->original;
	struct catalog *catalog = original->catalog;
	if (original->version == PDB_FORMAT_VERSION)
		return NULL;
	db_upgrade_field_types(original);
	TRY(db_write_error(writer, replace_schema(writer->sql, original)));
	const struct stored_stacks *stacks;
	TRY(stacks_load(original, &stacks));
	each_row(stack, stacks)
		TRY(db_write_stack(writer, &(uint32_t){ stack->parent }, stack->location));

	SCOPED(field_writer_free_at) struct field_writer *fields =
		field_writer_new(writer, catalog);
	SCOPED(free_at) bool *all =
		memset(xmalloc(catalog->fields.count), true, catalog->fields.count);
	SCOPED(sample_reader_free) struct sample_reader reader;
	sample_reader_init(&reader, original);
	struct copier copier = { .writer = writer, .fields = fields, .reader = &reader };
	each_row(run, &catalog->runs) {
		struct sample_query query = sample_query_of_run(run);
		query.fields = all;
		TRY(error_wrap(sample_reader_read(&reader, &query, copy_sample, &copier), "%s",
			       original->name));
	}
	TRY(db_write_totals(writer, catalog));
	return field_writer_finish(fields);
}
