#include "store/field_writer.h"

#include "base/bounds.h"
#include "base/text.h"
#include "store/event_views.h"
#include "store/tables.h"

struct field_column {
	uint32_t field;
	const char *name; /* as the capture spells it */
	enum field_type type;
	bool is_declared, has_other_values;
	struct field_row next;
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
				   block_writer_add(values, &(struct field_row){ 0 })));
	return NULL;
}

void field_writer_fix_types(struct field_writer *fields, uint32_t event)
{
	vec_each(column, &fields->events.items[event].columns)
		column->is_declared = true;
}

void field_writer_set(struct field_writer *fields, uint32_t event, size_t index, struct cell value,
		      uint32_t location)
{
	struct field_column *column = &fields->events.items[event].columns.items[index];
	column->has_other_values |=
		value.type && value.type != (column->type == FIELD_TEXT ? CELL_TEXT : CELL_INTEGER);
	column->next = (struct field_row){ .value = block_writer_hold(&column->values, value),
					   .location = column->type == FIELD_CODE ? location : 0 };
}

struct error *field_writer_write_row(struct field_writer *fields, uint32_t event)
{
	field_writer_add_event(fields, event);
	struct event_fields *known = &fields->events.items[event];
	fields->writer->next_field_row = ++known->row_count;
	vec_each(column, &known->columns) {
		struct error *error = block_writer_add(&column->values, &column->next);
		if (error)
			return db_write_error(fields->writer, error);
		column->next = (struct field_row){ 0 };
	}
	return NULL;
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
