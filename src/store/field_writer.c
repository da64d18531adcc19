#include "store/field_writer.h"

#include "base/bounds.h"
#include "base/text.h"
#include "store/event_views.h"
#include "store/tables.h"

static const struct field_row absent;

struct field_column {
	uint32_t field;
	const char *name; /* as the capture spells it */
	enum field_type type;
	bool is_declared, has_other_values;
	struct block_writer values;
};

struct event_fields {
	bool has_view;
	int64_t row_count;
	VEC(struct field_column) columns;
};

struct field_writer {
	struct db_writer *writer;
	struct catalog *catalog;
	VEC(struct event_fields) events;
	VEC(struct field_row) row; /* that is being set */
};

void field_writer_add_event(struct field_writer *fields, uint32_t event)
{
	vec_extend_to(&fields->events, event + 1);
	fields->events.items[event].has_view = true;
}

static void add_column(struct field_writer *fields, uint32_t id, const char *name)
{
	const struct field *field = &fields->catalog->fields.items[id];
	field_writer_add_event(fields, field->event);
	vec_push(&fields->events.items[field->event].columns,
		 (struct field_column){ .field = id,
					.name = name,
					.type = field->type,
					.is_declared = field->is_typed,
					.values = { .queue = fields->writer->queue,
						    .table = &field_table,
						    .sequence = id } });
}

struct field_writer *field_writer_new(struct db_writer *writer, struct catalog *catalog)
{
	struct field_writer *fields = xmalloc(sizeof(*fields));
	*fields = (struct field_writer){ .writer = writer, .catalog = catalog };
	each_row(event, &catalog->events) {
		if (event->view)
			field_writer_add_event(fields, row_id(&catalog->events, event));
	}
	each_row(field, &catalog->fields)
		add_column(fields, row_id(&catalog->fields, field), field->name);
	return fields;
}

void field_writer_free(struct field_writer *fields)
{
	if (!fields)
		return;
	vec_each(event, &fields->events) {
		vec_each(column, &event->columns)
			block_writer_free(&column->values);
		vec_free(&event->columns);
	}
	vec_free(&fields->events);
	vec_free(&fields->row);
	free(fields);
}

struct error *field_writer_find(struct field_writer *fields, uint32_t event, const char *name,
				enum field_type type, size_t position, size_t *index)
{
	field_writer_add_event(fields, event);
	struct event_fields *known = &fields->events.items[event];
	for (size_t i = 0; i < known->columns.count; i++) {
		*index = position + i < known->columns.count
				 ? position + i
				 : (position + i) % known->columns.count;
		if (text_equal(known->columns.items[*index].name, name))
			return NULL;
	}
	struct catalog *catalog = fields->catalog;
	if (known->columns.count == MAX_FIELDS)
		return error_new("event %s has more than the limit of %d fields",
				 catalog->events.items[event].name, MAX_FIELDS);
	vec_push(&catalog->fields, (struct field){ .event = event,
						   .name = catalog_text(catalog, name),
						   .type = type });
	*index = known->columns.count;
	add_column(fields, last_id(&catalog->fields), strpool_intern(&catalog->strings, name));
	/* The event's earlier samples lack it. */
	struct block_writer *values = &vec_last(&known->columns)->values;
	while (values->row_count < known->row_count)
		TRY(db_write_error(fields->writer,
				   block_writer_add(values, &absent, sizeof(absent))));
	return NULL;
}

void field_writer_fix_types(struct field_writer *fields, uint32_t event)
{
	vec_each(column, &fields->events.items[event].columns)
		column->is_declared = true;
}

struct error *field_writer_add_row(struct field_writer *fields, uint32_t event,
				   const struct field_row *values, size_t count)
{
	if (event >= fields->events.count)
		field_writer_add_event(fields, event);
	struct event_fields *known = &fields->events.items[event];
	known->has_view = true;
	fields->writer->next_field_row = ++known->row_count;
	for (size_t i = 0; i < known->columns.count; i++) {
		struct field_column *column = &known->columns.items[i];
		const struct field_row *given = i < count ? &values[i] : &absent;
		struct field_row *row = block_writer_next_row(&column->values, sizeof(*row));
		row->value = given->value;
		row->location = column->type == FIELD_CODE ? given->location : 0;
		if (given->value.type >= CELL_TEXT)
			block_writer_hold(&column->values, &row->value);
		column->has_other_values |=
			given->value.type &&
			given->value.type !=
				(column->type == FIELD_TEXT ? CELL_TEXT : CELL_INTEGER);
		struct error *error = block_writer_end_row(&column->values);
		if (error)
			return db_write_error(fields->writer, error);
	}
	return NULL;
}

void field_writer_set(struct field_writer *fields, size_t index, struct cell value,
		      uint32_t location)
{
	vec_extend_to(&fields->row, index + 1);
	fields->row.items[index] = (struct field_row){ .value = value, .location = location };
}

struct error *field_writer_write_row(struct field_writer *fields, uint32_t event)
{
	size_t count = fields->row.count;
	fields->row.count = 0;
	return field_writer_add_row(fields, event, fields->row.items, count);
}

static struct error *finish(struct field_writer *fields)
{
	struct catalog *catalog = fields->catalog;
	SCOPED(free_at) bool *has_view = xcalloc(catalog->events.count, sizeof(*has_view));
	vec_each(event, &fields->events) {
		has_view[row_id(&fields->events, event)] = event->has_view;
		vec_each(column, &event->columns) {
			catalog->fields.items[column->field].is_typed =
				column->is_declared && !column->has_other_values;
			TRY(block_writer_end_block(&column->values));
			block_writer_free(&column->values);
		}
	}
	TRY(block_queue_drain(fields->writer->queue));
	return event_views_create(fields->writer->sql, catalog, has_view);
}

struct error *field_writer_finish(struct field_writer *fields)
{
	return db_write_error(fields->writer, finish(fields));
}
