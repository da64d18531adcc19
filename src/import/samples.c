#include "import/samples.h"

/* The field writer's column for each field of an event's last sample. */
struct known_fields {
	VEC(size_t) columns;
	bool are_in_order; /* each has the column of its own position */
};

struct samples {
	struct catalog *catalog;
	struct events *events;
	struct db_writer *writer;
	struct field_writer *fields;
	VEC(struct capture_event) capture_events;
	VEC(struct known_fields) known_fields; /* like `capture_events` */
	int64_t last_time;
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
		vec_free(&known->columns);
	vec_free(&samples->known_fields);
	vec_free(&samples->capture_events);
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

static struct error *find_columns(struct samples *samples, const struct batch_entry *entry,
				  struct known_fields *known)
{
	const struct sample_record *sample = &entry->record.sample;
	vec_extend_to(&known->columns, sample->field_count);
	known->are_in_order = true;
	for (size_t i = 0; i < sample->field_count; i++) {
		TRY(field_writer_find(samples->fields, entry->event->id, sample->fields[i].name,
				      sample->fields[i].type, i, &known->columns.items[i]));
		known->are_in_order &= known->columns.items[i] == i;
	}
	return NULL;
}

static struct error *write_fields(struct samples *samples, const struct batch_entry *entry)
{
	const struct sample_record *sample = &entry->record.sample;
	struct known_fields *known = &samples->known_fields.items[sample->event];
	if (sample->fields)
		TRY(find_columns(samples, entry, known));
	if (known->are_in_order)
		return field_writer_add_row(samples->fields, entry->event->id, entry->values,
					    sample->field_count);
	for (size_t i = 0; i < sample->field_count; i++)
		field_writer_set(samples->fields, known->columns.items[i], entry->values[i].value,
				 entry->values[i].location);
	return field_writer_write_row(samples->fields, entry->event->id);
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
	vec_extend_to(&samples->known_fields, samples->capture_events.count);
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
