/* The samples that the filters keep, as a database of their own. */
#include "output/value.h"
#include "store/sample_reader.h"
#include "store/upgrade.h"
#include "views/export/export.h"
#include "views/export/extract.h"

/* Of one event in the run at hand. */
struct event_tally {
	struct cost kept;
	uint64_t dropped;
};

struct exporter {
	struct extract extract;
	struct merge merge;
	const struct catalog *source;
	struct event_tally *tallies;
	size_t *columns;              /* by field: its place among those of its event */
	VEC(struct field_ids) fields; /* by event */
};

static void exporter_free(struct exporter *exporter)
{
	extract_free(&exporter->extract);
	merge_close(&exporter->merge);
	free(exporter->tallies);
	free(exporter->columns);
	vec_each(ids, &exporter->fields)
		vec_free(ids);
	vec_free(&exporter->fields);
}

static struct error *add_events(struct exporter *exporter, const bool *events)
{
	const struct catalog *source = exporter->source;
	struct field_writer *fields = exporter->merge.fields;
	each_row(event, &source->events) {
		uint32_t id = row_id(&source->events, event);
		uint32_t copy = events[id] ? extract_event(&exporter->extract, id) : 0;
		if (copy && event->view)
			field_writer_add_event(fields, copy);
	}
	each_row(field, &source->fields) {
		uint32_t id = row_id(&source->fields, field);
		uint32_t event = exporter->extract.events[field->event];
		if (!event)
			continue;
		TRY(field_writer_find(fields, event, field->name, field->type, 0,
				      &exporter->columns[id]));
		if (field->is_typed)
			field_writer_fix_types(fields, event);
		vec_push(&exporter->fields.items[field->event], id);
	}
	return NULL;
}

static struct error *add_sample(void *context, const struct sample *sample, bool *stop)
{
	(void)stop;
	struct exporter *exporter = context;
	struct extract *extract = &exporter->extract;
	struct event_tally *tally = &exporter->tallies[sample->event];
	tally->dropped += !sample->is_kept;
	if (!sample->is_kept)
		return NULL;
	cost_add(&tally->kept,
		 &(struct cost){ .samples = sample->count, .weight = sample->weight });
	struct sample_row row = { .event = extract->events[sample->event],
				  .thread = extract_thread(extract, sample->thread),
				  .cpu = sample->cpu,
				  .time = sample->time,
				  .count = sample->count,
				  .weight = sample->weight,
				  .context = sample->context };
	TRY(extract_stack(extract, sample->node, &row.stack));
	const struct event *event = &exporter->source->events.items[sample->event];
	uint32_t leaf = exporter->merge.writer.written_stacks.items[row.stack].location;
	if (!event->derived)
		exporter->merge.catalogs.catalog->locations.items[leaf].samples += sample->count;
	bool has_fields = event->is_tracepoint;
	vec_each(id, &exporter->fields.items[sample->event]) {
		const struct field_reading *reading = &sample->fields[*id];
		field_writer_set(exporter->merge.fields, exporter->columns[*id],
				 field_reading_cell(reading),
				 extract_location(extract, reading->location));
		has_fields |= reading->kind != READING_ABSENT;
	}
	if (has_fields)
		TRY(field_writer_write_row(exporter->merge.fields, row.event));
	return db_write_sample(&exporter->merge.writer, &row);
}

static void describe_events(struct exporter *exporter, uint32_t run)
{
	const struct extract *extract = &exporter->extract;
	struct catalog *target = exporter->merge.catalogs.catalog;
	each_row(row, &exporter->source->run_events) {
		if (row->run != run || !extract->events[row->event])
			continue;
		const struct event_tally *tally = &exporter->tallies[row->event];
		const char *name = exporter->source->events.items[row->event].name;
		struct run_event copy = *row;
		copy.run = extract->run;
		copy.event = extract->events[row->event];
		copy.samples = tally->kept.samples;
		copy.weight = tally->kept.weight;
		vec_push(&target->run_events, copy);
		catalog_add_note(
			target,
			(struct note){ .run = extract->run,
				       .id = NOTE_SAMPLES_FILTERED,
				       .count = tally->dropped,
				       .subject = name },
			"this is an export, whose filters left out %s of the samples of %s",
			format_number((double)tally->dropped, STYLE_COUNT).text, name);
	}
	each_row(label, &exporter->source->labels) {
		if (label->run == run && extract->events[label->event])
			vec_push(&target->labels,
				 (struct label){ .run = extract->run,
						 .event = extract->events[label->event],
						 .field = catalog_text(target, label->field),
						 .value = label->value,
						 .text = catalog_text(target, label->text) });
	}
}

static struct error *add_run(struct exporter *exporter, uint32_t run, const bool *events)
{
	const struct catalog *source = exporter->source;
	struct db_writer *writer = &exporter->merge.writer;
	SCOPED(free_at) bool *all =
		memset(xmalloc(source->fields.count), true, source->fields.count);
	memset(exporter->tallies, 0, source->events.count * sizeof(*exporter->tallies));
	extract_run(&exporter->extract, run);
	int64_t first = writer->sample_count + 1;
	TRY(scan_samples(exporter->extract.selection,
			 &(struct sample_scan){ .events = events,
						.fields = all,
						.run = run,
						.with_rejected = true,
						.visit = add_sample,
						.context = exporter }));
	struct run *copy = vec_last(&exporter->merge.catalogs.catalog->runs);
	copy->first_sample = first;
	copy->last_sample = writer->sample_count;
	describe_events(exporter, run);
	return NULL;
}

struct error *export_database(const char *path, const struct profile *profile,
			      struct database_export what)
{
	const struct selection *selection = &profile->selection;
	const struct catalog *source = profile->catalog;
	db_upgrade_field_types(selection->database);
	SCOPED(exporter_free) struct exporter exporter = {
		.source = source,
		.tallies = xcalloc(source->events.count, sizeof(*exporter.tallies)),
		.columns = xcalloc(source->fields.count, sizeof(*exporter.columns)),
	};
	vec_extend_to(&exporter.fields, source->events.count);
	extract_init(&exporter.extract, selection, &exporter.merge, what.private_facts);
	TRY(merge_open(&exporter.merge, path));
	SCOPED(free_at) bool *events =
		memset(xmalloc(source->events.count), what.all_events, source->events.count);
	vec_each(event, &profile->events->events)
		events[*event] = true;
	TRY(add_events(&exporter, events));
	for (uint32_t run = 1; run < source->runs.count; run++) {
		if (selection_keeps_run(selection, run))
			TRY(add_run(&exporter, run, events));
	}
	if (exporter.merge.catalogs.catalog->threads.count == 1)
		return selection_empty_error(selection, "any event");
	if (what.code)
		TRY(merge_add_code(&exporter.merge, selection->database, exporter.extract.dsos,
				   true));
	return merge_commit(&exporter.merge);
}
