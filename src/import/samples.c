#include "import/samples.h"

#include "base/text.h"

/* The field that an event's last sample had at some position. */
struct known_field {
	const char *name;
	size_t index; /* the field writer's */
};

struct known_fields {
	struct known_field *items;
	size_t count, capacity;
};

struct samples {
	struct catalog *catalog;
	struct events *events;
	struct db_writer *writer;
	struct field_writer *fields;
	VEC(struct capture_event) capture_events;
	VEC(struct known_fields) known_fields; /* by event */
	int64_t last_time;
	struct arena repaired_text;
};

struct samples *samples_new(struct catalog *catalog, struct events *events,
			    struct db_writer *writer, struct field_writer *fields)
{
	struct samples *samples = xmalloc(sizeof(*samples));
	*samples = (struct samples){
		.catalog = catalog, .events = events, .writer = writer, .fields = fields
	};
	return samples;
}

void samples_free(struct samples *samples)
{
	vec_each(known, &samples->known_fields)
		vec_free(known);
	vec_free(&samples->known_fields);
	vec_free(&samples->capture_events);
	arena_free(&samples->repaired_text);
	free(samples);
}

void samples_begin_run(struct samples *samples)
{
	samples->last_time = NO_TIME;
}

void samples_begin_capture(struct samples *samples)
{
	samples->capture_events.count = 0;
}

static void note_time(struct samples *samples, struct run *run, int64_t time)
{
	if (time == NO_TIME)
		return;
	run->in_time_order &= time >= samples->last_time;
	samples->last_time = time;
	run->start_time = run->start_time == NO_TIME ? time : MIN(run->start_time, time);
	run->end_time = MAX(run->end_time, time);
}

struct error *samples_add_row(struct samples *samples, const struct capture_event *event,
			      const struct sample_row *row)
{
	struct catalog *catalog = samples->catalog;
	struct run *run = vec_last(&catalog->runs);
	run->last_sample = samples->writer->sample_count + 1;
	if (!event->derived)
		note_time(samples, run, row->time);
	catalog->run_events.items[event->run_event].samples += row->count;
	catalog->run_events.items[event->run_event].weight += row->weight;
	return db_write_sample(samples->writer, row);
}

static struct cell cell_of_field(struct samples *samples, const struct field_value *field)
{
	if (!field->data.data)
		return integer_cell((int64_t)field->number);
	struct cell cell = { .type = field->type == FIELD_BYTES ? CELL_BLOB : CELL_TEXT,
			     .size = (uint32_t)field->data.size,
			     .data = field->data.data };
	if (cell.type == CELL_BLOB || utf8_is_valid(cell.data, cell.size))
		return cell;
	SCOPED(vec_free) struct buffer repaired = { 0 };
	utf8_append_repaired(&repaired, cell.data, cell.size);
	return text_cell(arena_text(&samples->repaired_text, repaired.items, repaired.count));
}

static struct error *write_fields(struct samples *samples, const struct batch_entry *entry)
{
	const struct sample_record *sample = &entry->record.sample;
	const struct code_field *code = entry->code_fields;
	uint32_t event = entry->event->id;
	arena_reset(&samples->repaired_text);
	vec_extend_to(&samples->known_fields, (size_t)event + 1);
	struct known_fields *known = &samples->known_fields.items[event];
	vec_extend_to(known, sample->field_count);
	for (size_t i = 0; i < sample->field_count; i++) {
		const struct field_value *field = &sample->fields[i];
		struct known_field *last = &known->items[i];
		/* The decode stage gives equal names one address. */
		if (last->name != field->name)
			TRY(field_writer_find(samples->fields, event, field->name, field->type, i,
					      &last->index));
		last->name = field->name;
		field_writer_set(samples->fields, event, last->index, cell_of_field(samples, field),
				 field->type == FIELD_CODE ? code++->location : 0);
	}
	return field_writer_write_row(samples->fields, event);
}

static struct error *store_sample(struct samples *samples, struct batch_entry *entry)
{
	const struct sample_record *sample = &entry->record.sample;
	entry->event = &samples->capture_events.items[sample->event];
	if (entry->event->is_tracepoint || sample->field_count)
		TRY(write_fields(samples, entry));
	return samples_add_row(samples, entry->event,
			       &(struct sample_row){ .event = entry->event->id,
						     .thread = entry->task.thread,
						     .stack = entry->stack,
						     .cpu = sample->cpu,
						     .context = sample->context,
						     .time = MAX(entry->record.time, NO_TIME),
						     .count = sample->count,
						     .weight = sample->weight });
}

static struct error *store_event(struct samples *samples, struct batch_entry *entry)
{
	const struct event_record *record = &entry->record.event;
	struct capture_event event;
	TRY(events_find(samples->events, record, &event));
	vec_push(&samples->capture_events, event);
	entry->event = vec_last(&samples->capture_events);
	if (record->is_tracepoint)
		field_writer_add_event(samples->fields, event.id);
	for (size_t i = 0, index; i < record->field_count; i++)
		TRY(field_writer_find(samples->fields, event.id, record->fields[i].name,
				      record->fields[i].type, i, &index));
	if (record->field_count)
		field_writer_fix_types(samples->fields, event.id);
	return NULL;
}

static void store_label(struct samples *samples, const struct label_record *label)
{
	struct catalog *catalog = samples->catalog;
	vec_push(&catalog->labels,
		 (struct label){ .run = last_id(&catalog->runs),
				 .event = samples->capture_events.items[label->event].id,
				 .field = catalog_text(catalog, label->field),
				 .value = label->value,
				 .text = catalog_text(catalog, label->text) });
}

struct error *samples_accept(struct samples *samples, struct batch_entry *entry)
{
	const struct record *record = &entry->record;
	if (record->type == RECORD_SAMPLE)
		return store_sample(samples, entry);
	if (record->type == RECORD_EVENT)
		return store_event(samples, entry);
	if (record->type == RECORD_LABEL)
		store_label(samples, &record->label);
	if (record->type == RECORD_NOTE)
		catalog_add_note(samples->catalog,
				 (struct note){ .run = last_id(&samples->catalog->runs),
						.id = record->note.id,
						.count = record->note.count },
				 "%s", record->note.message);
	return NULL;
}
