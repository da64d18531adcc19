#include "store/merge.h"

#include "base/parallel.h"
#include "store/counter_reader.h"
#include "store/counter_writer.h"
#include "store/interval_reader.h"
#include "store/sample_reader.h"
#include "store/span_reader.h"
#include "store/upgrade.h"

/* One database, while it is being added. */
struct source {
	struct merge *merge;
	const struct database *database;
	struct id_maps maps;
	const uint32_t *threads, *events, *locations;
	uint32_t *stacks;
	size_t *columns; /* by field: its place among those of its event */
	struct sample_reader samples;
};

static void source_free(struct source *source)
{
	id_maps_free(&source->maps);
	free(source->stacks);
	free(source->columns);
	sample_reader_free(&source->samples);
}

struct error *merge_open(struct merge *merge, const char *path)
{
	*merge = (struct merge){ .catalogs.catalog = catalog_new() };
	TRY(db_writer_create(&merge->writer, path, MAX_JOBS));
	merge->fields = field_writer_new(&merge->writer, merge->catalogs.catalog);
	return NULL;
}

struct error *merge_stack(struct merge *merge, uint32_t parent, uint32_t location, uint32_t *out)
{
	*out = idmap_get(&merge->stacks, parent, location);
	if (*out)
		return NULL;
	*out = parent;
	TRY(db_write_stack(&merge->writer, out, location));
	*idmap_at(&merge->stacks, parent, location) = *out;
	return NULL;
}

static struct error *add_stacks(struct source *source)
{
	const struct stored_stacks *stacks;
	TRY(stacks_load(source->database, &stacks));
	source->stacks = xcalloc(stacks->count, sizeof(*source->stacks));
	each_row(stack, stacks)
		TRY(merge_stack(source->merge, source->stacks[stack->parent],
				source->locations[stack->location],
				&source->stacks[row_id(stacks, stack)]));
	return NULL;
}

static struct error *add_fields(struct source *source)
{
	struct catalog *catalog = source->database->catalog;
	struct field_writer *fields = source->merge->fields;
	db_upgrade_field_types(source->database);
	each_row(event, &catalog->events) {
		if (event->view)
			field_writer_add_event(fields,
					       source->events[row_id(&catalog->events, event)]);
	}
	source->columns = xcalloc(catalog->fields.count, sizeof(*source->columns));
	each_row(field, &catalog->fields) {
		TRY(field_writer_find(fields, source->events[field->event], field->name,
				      field->type, 0,
				      &source->columns[row_id(&catalog->fields, field)]));
		if (field->is_typed)
			field_writer_fix_types(fields, source->events[field->event]);
	}
	return NULL;
}

static struct error *add_sample(void *context, const struct stored_sample *sample)
{
	struct source *source = context;
	struct sample_row row = *sample->row;
	const struct field_ids *ids = &source->samples.events.items[row.event];
	bool has_fields = source->database->catalog->events.items[row.event].is_tracepoint;
	row.event = source->events[row.event];
	row.thread = source->threads[row.thread];
	row.stack = source->stacks[row.stack];
	vec_each(id, ids) {
		const struct field_reading *reading = &sample->fields[*id];
		field_writer_set(source->merge->fields, source->columns[*id],
				 field_reading_cell(reading), source->locations[reading->location]);
		has_fields |= reading->kind != READING_ABSENT;
	}
	if (has_fields)
		TRY(field_writer_write_row(source->merge->fields, row.event));
	return db_write_sample(&source->merge->writer, &row);
}

static struct error *add_samples(struct source *source)
{
	const struct catalog *catalog = source->database->catalog;
	struct merge *merge = source->merge;
	SCOPED(free_at) bool *all =
		memset(xmalloc(catalog->fields.count), true, catalog->fields.count);
	each_row(run, &catalog->runs) {
		struct run *copy =
			&merge->catalogs.catalog->runs
				 .items[ID_MAP(&source->maps, runs)[row_id(&catalog->runs, run)]];
		struct sample_query query = sample_query_of_run(run);
		query.fields = all;
		/* That command would make a database of these runs alone. */
		copy->import_arguments = NULL;
		copy->first_sample = merge->writer.sample_count + 1;
		TRY(sample_reader_read(&source->samples, &query, add_sample, source));
		copy->last_sample = merge->writer.sample_count;
	}
	return NULL;
}

static struct error *add_intervals(struct source *source)
{
	SCOPED(interval_reader_close) struct interval_reader reader;
	TRY(interval_reader_open(&reader, source->database));
	for (uint32_t life = 1; life < source->database->catalog->threads.count; life++) {
		struct interval_cursor cursor =
			interval_cursor_at(&reader, life, INT64_MIN, INT64_MAX);
		for (bool has_more = true; has_more;) {
			struct thread_interval interval;
			TRY(interval_cursor_next(&cursor, &interval, &has_more));
			if (!has_more)
				break;
			interval.life = source->threads[interval.life];
			interval.thread = source->threads[interval.thread];
			interval.waker = source->threads[interval.waker];
			interval.stack = source->stacks[interval.stack];
			interval.waker_stack = source->stacks[interval.waker_stack];
			TRY(db_write_interval(&source->merge->writer, &interval));
		}
	}
	return NULL;
}

static struct error *add_span(void *context, const struct span *span)
{
	struct source *source = context;
	struct span copy = *span;
	copy.name = ID_MAP(&source->maps, span_names)[span->name];
	copy.thread = source->threads[span->thread];
	return db_write_span(&source->merge->writer, &copy);
}

static struct error *add_points(struct source *source)
{
	const struct catalog *catalog = source->database->catalog;
	SCOPED(vec_free) struct counter_points points = { 0 };
	SCOPED(counter_reader_close) struct counter_reader reader;
	TRY(counter_reader_open(&reader, source->database));
	each_row(counter, &catalog->counters) {
		uint32_t id = row_id(&catalog->counters, counter);
		TRY(counter_reader_load(&reader, id, &points));
		vec_each(point, &points)
			point->time =
				counter->has_times ? point->time - counter->time_shift : NO_TIME;
		for (size_t done = 0; done < points.count; done += BLOCK_ROWS)
			TRY(db_write_points(
				&source->merge->writer, ID_MAP(&source->maps, counters)[id],
				points.items + done, MIN(points.count - done, BLOCK_ROWS)));
	}
	return NULL;
}

static struct error *hold_name(struct merge *merge, struct code_reader *reader, uint32_t *name)
{
	const char *text;
	if (!*name)
		return NULL;
	TRY(code_reader_name(reader, *name, &text));
	*name = strpool_id(&merge->code_names, text, strlen(text));
	return NULL;
}

struct code_source {
	struct merge *merge;
	const struct database *database;
	const uint32_t *dsos;
	bool only_passed;
	struct strpool names;
};

/* The pieces that hold some location of the new catalog. */
static void find_passed(const struct code_source *source, struct code_reader *reader,
			struct idmap *out)
{
	SCOPED(idmap_free) struct idmap originals = { 0 };
	for (uint32_t id = 1; id < source->database->catalog->dsos.count; id++)
		*idmap_at(&originals, source->dsos[id], 0) = id;
	each_row(location, &source->merge->catalogs.catalog->locations) {
		int64_t piece = code_reader_find(reader, idmap_get(&originals, location->dso, 0),
						 sampled_offset(location));
		*idmap_at(out, (uint64_t)piece, 0) = true;
	}
}

static struct error *hold_code(const struct code_source *source)
{
	struct merge *merge = source->merge;
	SCOPED(code_reader_close) struct code_reader reader = { 0 };
	SCOPED(idmap_free) struct idmap passed = { 0 };
	TRY(code_reader_open(&reader, source->database));
	if (source->only_passed)
		find_passed(source, &reader, &passed);
	vec_each(entry, &reader.entries) {
		if (source->only_passed && !idmap_get(&passed, (uint64_t)entry->id, 0))
			continue;
		uint32_t dso = source->dsos[entry->dso];
		uint32_t number = idmap_number(&merge->code_index, entry->offset, dso);
		vec_extend_to(&merge->code, number);
		struct code *held = &merge->code.items[number - 1];
		if (held->dso && held->quality == CODE_WITH_LINES)
			continue;
		SCOPED(code_free) struct code code = { 0 };
		TRY(code_reader_load(&reader, entry->id, &merge->code_bytes, &code));
		if (held->dso &&
		    (held->quality != code.quality ? held->quality > code.quality
						   : held->bytes.size >= code.bytes.size))
			continue;
		code.dso = dso;
		vec_each(place, &code.places) {
			TRY(hold_name(merge, &reader, &place->function));
			TRY(hold_name(merge, &reader, &place->file));
		}
		vec_each(target, &code.targets)
			TRY(hold_name(merge, &reader, &target->name));
		struct code replaced = *held;
		*held = code;
		code = replaced;
	}
	return NULL;
}

static void hold_text(void *context, const struct source_text *text)
{
	struct code_source *source = context;
	struct merge *merge = source->merge;
	struct source_text copy = *text;
	copy.dso = source->dsos[text->dso];
	/* A file that the code does not name comes after all those that it does. */
	if (!copy.dso ||
	    (source->only_passed && strpool_id(&source->names, text->name, strlen(text->name)) >
					    merge->code_names.strings.count))
		return;
	copy.name = catalog_text(merge->catalogs.catalog, text->name);
	uint32_t number = idmap_number(&merge->text_index, (uintptr_t)copy.name, copy.dso);
	vec_extend_to(&merge->texts, number);
	source_text_combine(&merge->texts.items[number - 1], copy, &merge->code_bytes);
}

struct error *merge_add_code(struct merge *merge, const struct database *database,
			     const uint32_t *dsos, bool only_passed)
{
	struct code_source source = {
		.merge = merge, .database = database, .dsos = dsos, .only_passed = only_passed
	};
	TRY(hold_code(&source));
	vec_each(name, &merge->code_names.strings) {
		if (only_passed)
			strpool_intern(&source.names, name->text);
	}
	struct error *error = source_text_each(database, hold_text, &source);
	strpool_free(&source.names);
	return error;
}

static struct error *add_source(struct source *source)
{
	TRY(catalog_merger_add(&source->merge->catalogs, source->database->catalog, &source->maps));
	source->threads = ID_MAP(&source->maps, threads);
	source->events = ID_MAP(&source->maps, events);
	source->locations = ID_MAP(&source->maps, locations);
	TRY(add_stacks(source));
	TRY(add_fields(source));
	TRY(add_samples(source));
	TRY(add_intervals(source));
	TRY(span_reader_read(source->database,
			     &(struct span_query){ .from = INT64_MIN, .to = INT64_MAX }, add_span,
			     source));
	TRY(add_points(source));
	return merge_add_code(source->merge, source->database, ID_MAP(&source->maps, dsos), false);
}

struct error *merge_add(struct merge *merge, const struct database *database)
{
	SCOPED(source_free) struct source source = { .merge = merge, .database = database };
	sample_reader_init(&source.samples, database);
	struct error *error = add_source(&source);
	return merge->writer.failure ? error : error_wrap(error, "%s", database->name);
}

static struct error *write_code(struct merge *merge)
{
	SCOPED(code_writer_close) struct code_writer writer = { 0 };
	TRY(code_writer_open(&writer, &merge->writer));
	/* They get the ids that they have here. */
	vec_each(name, &merge->code_names.strings)
		code_writer_name(&writer, name->text);
	vec_each(code, &merge->code)
		TRY(code_writer_add(&writer, code));
	TRY(code_writer_finish(&writer));
	return source_text_write(&merge->writer, merge->texts.items, merge->texts.count);
}

struct error *merge_commit(struct merge *merge)
{
	TRY(db_write_totals(&merge->writer, merge->catalogs.catalog));
	location_totals_credit(&merge->writer.at_locations, merge->catalogs.catalog);
	TRY(db_write_error(&merge->writer, write_code(merge)));
	TRY(field_writer_finish(merge->fields));
	return db_writer_commit(&merge->writer, merge->catalogs.catalog, true);
}

void merge_close(struct merge *merge)
{
	field_writer_free(merge->fields);
	db_writer_close(&merge->writer);
	catalog_merger_free(&merge->catalogs);
	catalog_free(merge->catalogs.catalog);
	idmap_free(&merge->stacks);
	vec_each(code, &merge->code)
		code_free(code);
	vec_free(&merge->code);
	idmap_free(&merge->code_index);
	strpool_free(&merge->code_names);
	arena_free(&merge->code_bytes);
	vec_free(&merge->texts);
	idmap_free(&merge->text_index);
}
