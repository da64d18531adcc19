#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/text.h"
#include "formats/reader.h"
#include "import/state.h"
#include "symbolize/code/code.h"

#define RECORDS_PER_PROGRESS_REPORT 4096
#define NANOSECONDS_PER_SECOND INT64_C(1000000000)

static void report_progress(const struct importer *importer, const char *stage, double fraction)
{
	const struct import_options *options = importer->options;
	if (options->report_progress)
		options->report_progress(options->context, stage, fraction,
					 importer->writer.sample_count);
}

void import_note(struct importer *importer, enum note_id id, uint64_t count, const char *format,
		 ...)
{
	if (!count)
		return;
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *message = xvasprintf(format, arguments);
	va_end(arguments);
	struct catalog *catalog = importer->catalog;
	catalog_add_note(catalog,
			 (struct note){ .run = last_id(&catalog->runs), .id = id, .count = count },
			 "%s", message);
}

static void set_fact(struct importer *importer, const char *key, const char *value)
{
	if (text_equal(key, FACT_ARCH)) {
		if (importer->options->arch)
			value = importer->options->arch;
		importer->arch = arch_from_name(value);
		locations_set_arch(&importer->locations, importer->arch);
	}
	catalog_set_fact(importer->catalog, last_id(&importer->catalog->runs), key, value);
}

static void accept_map(struct importer *importer, const struct record *record)
{
	uint32_t replaced = dsos_note_map(&importer->locations.dsos, &record->map);
	if (replaced) {
		symbolizer_start_over(importer->symbolizer, replaced);
		importer->last_replaced_dso = replaced;
		importer->replaced_files++;
	}
	tasks_apply(&importer->tasks, record);
}

static struct error *accept_record(void *context, const struct record *record)
{
	struct importer *importer = context;
	if (++importer->record_count % RECORDS_PER_PROGRESS_REPORT == 0)
		report_progress(importer, importer->capture_path, input_progress(importer->input));
	TRY(import_pending_sample(importer));
	switch (record->type) {
	case RECORD_SAMPLE:
		return import_sample(importer, record);
	case RECORD_EVENT:
		return import_event(importer, &record->event);
	case RECORD_SWITCH_IN:
		return off_cpu_resume(importer, tasks_find(&importer->tasks, record->tid),
				      record->time);
	case RECORD_FACT:
		set_fact(importer, record->fact.key, record->fact.value);
		return NULL;
	case RECORD_NOTE:
		import_note(importer, record->note.id, record->note.count, "%s",
			    record->note.message);
		return NULL;
	case RECORD_BUILD_ID:
		dsos_add_build_id(&importer->locations.dsos, &record->build_id);
		return NULL;
	case RECORD_SYMBOLS:
		recorded_symbols_add(&importer->locations.recorded, &record->symbols);
		return NULL;
	case RECORD_MAP:
		accept_map(importer, record);
		return NULL;
	default:
		tasks_apply(&importer->tasks, record);
		return NULL;
	}
}

static int64_t modification_time(const char *path)
{
	struct stat status;
	int failed = text_equal(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status);
	if (failed || !S_ISREG(status.st_mode))
		clock_gettime(CLOCK_REALTIME, &status.st_mtim);
	int64_t seconds =
		MIN(MAX(status.st_mtim.tv_sec, 0), INT64_MAX / NANOSECONDS_PER_SECOND - 1);
	return seconds * NANOSECONDS_PER_SECOND + status.st_mtim.tv_nsec;
}

static void begin_run(struct importer *importer, const char *path)
{
	struct catalog *catalog = importer->catalog;
	vec_push(&catalog->runs, (struct run){ NO_TIME, NO_TIME, modification_time(path),
					       importer->writer.sample_count + 1,
					       importer->writer.sample_count, true });
	importer->tasks = (struct tasks){ catalog, last_id(&catalog->runs) };
	importer->off_cpu = (struct off_cpu){ 0 };
	importer->arch = ARCH_UNKNOWN;
	importer->last_time = NO_TIME;
	locations_begin_run(&importer->locations);

	/* Absolute, so that `pdb symbolize` can look beside the capture from anywhere. */
	SCOPED(free_at) char *absolute = text_equal(path, "-") ? NULL : xrealpath(path);
	set_fact(importer, FACT_PATH, absolute ? absolute : path);
	if (importer->options->arch)
		set_fact(importer, FACT_ARCH, importer->options->arch);
}

static struct error *end_run(struct importer *importer)
{
	off_cpu_end_run(importer);
	user_stacks_end_run(importer);
	tasks_free(&importer->tasks);
	return db_end_run(&importer->writer);
}

static struct error *read_one(struct importer *importer, const char *path)
{
	struct stat status;
	struct read_options options = { .formats = importer->options->formats };
	SCOPED(free_at) char *inside = NULL;
	if (!text_equal(path, "-") && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
		options.directory = path;
		inside = xasprintf("%s/data", path);
		if (stat(inside, &status) != 0 || !S_ISREG(status.st_mode))
			return error_new("a directory, but not one from `perf record --threads`; "
					 "give a capture file");
	}
	SCOPED(input_close_at) struct input *input = NULL;
	TRY(input_open(inside ? inside : path, &input));
	importer->input = input;
	importer->capture_path = path;
	importer->events.count = 0;
	idmap_free(&importer->event_uses);
	TRY(read_capture(input, &options, &(struct record_sink){ accept_record, importer }));
	TRY(import_pending_sample(importer));
	locations_end_capture(&importer->locations);
	import_note(
		importer, NOTE_FILES_REPLACED, importer->replaced_files,
		"%" PRIu64
		" file%s replaced during the recording, such as %s; a recorded build id is only "
		"that of the last file at its path",
		importer->replaced_files, importer->replaced_files == 1 ? " was" : "s were",
		importer->catalog->dsos.items[importer->last_replaced_dso].path);
	importer->replaced_files = 0;
	return NULL;
}

/* A failed write surfaces in whichever record was being read, which is not to blame. */
static struct error *blame(struct importer *importer, struct error *error, const char *path)
{
	if (!error || !importer->writer.failure)
		return error_wrap(error, "%s", text_equal(path, "-") ? "standard input" : path);
	error_free(error);
	return error_new("%s", importer->writer.failure);
}

static void credit_locations(struct importer *importer)
{
	struct catalog *catalog = importer->catalog;
	vec_each(total, &importer->writer.totals.leaves) {
		if (!catalog->events.items[total->event].derived)
			catalog->locations.items[total->location].samples += total->samples;
	}
}

/* This leaves the catalog alone, and resolve_symbols() the database, so they can run at once. */
static struct error *write_totals(void *context)
{
	struct importer *importer = context;
	return db_write_totals(&importer->writer, importer->catalog);
}

static struct error *resolve_symbols(void *symbolizer)
{
	return symbolizer_resolve(symbolizer);
}

static struct error *run_import(struct importer *importer, const char *const *captures,
				size_t count, const char *path)
{
	const struct import_options *options = importer->options;
	TRY(symbolizer_new(&options->symbols, importer->catalog, &importer->symbolizer));
	TRY(db_writer_create(&importer->writer, path, options->symbols.jobs > 1));
	importer->fields = field_writer_new(&importer->writer, importer->catalog);
	for (size_t i = 0; i < count; i++) {
		if (!i || !options->concatenate)
			begin_run(importer, captures[i]);
		TRY(blame(importer, read_one(importer, captures[i]), captures[i]));
		if (i + 1 == count || !options->concatenate)
			TRY(end_run(importer));
	}
	idmap_free(&importer->stack_index);
	report_progress(importer, "symbols", -1);
	TRY(run_both(options->symbols.jobs, (struct chore){ resolve_symbols, importer->symbolizer },
		     (struct chore){ write_totals, importer }));
	credit_locations(importer);
	TRY(import_code(importer->symbolizer, &options->symbols, importer->catalog,
			&importer->writer));
	symbolizer_note_omissions(importer->symbolizer);
	return field_writer_finish(importer->fields);
}

static void importer_init(struct importer *importer, const struct import_options *options)
{
	*importer = (struct importer){ options, catalog_new() };
	locations_init(&importer->locations, importer->catalog);
	importer->location_cache =
		xcalloc(1 << LOCATION_CACHE_BITS, sizeof(struct cached_location));
}

static void importer_free(struct importer *importer)
{
	field_writer_free(importer->fields);
	db_writer_close(&importer->writer);
	user_stacks_free(&importer->user_stacks);
	symbolizer_free(importer->symbolizer);
	locations_free(&importer->locations);
	tasks_free(&importer->tasks);
	idmap_free(&importer->event_index);
	idmap_free(&importer->event_uses);
	idmap_free(&importer->stack_index);
	vec_free(&importer->named_steps);
	free(importer->location_cache);
	vec_free(&importer->events);
	arena_free(&importer->repaired_text);
	catalog_free(importer->catalog);
}

struct error *import_to_file(const char *const *captures, size_t count,
			     const struct import_options *options, const char *path,
			     struct catalog **out)
{
	SCOPED(importer_free) struct importer importer;
	importer_init(&importer, options);
	TRY(run_import(&importer, captures, count, path));
	TRY(db_writer_commit(&importer.writer, importer.catalog, true));
	*out = importer.catalog;
	importer.catalog = NULL;
	return NULL;
}

struct error *import_to_temporary(const char *capture, const struct import_options *options,
				  struct database **out)
{
	SCOPED(importer_free) struct importer importer;
	importer_init(&importer, options);
	TRY(run_import(&importer, &capture, 1, NULL));
	return db_writer_open_temporary(&importer.writer, importer.catalog, capture, out);
}

struct error *import_symbols(struct database *database, const struct symbol_sources *sources,
			     const char *path)
{
	SCOPED(symbolizer_free_at) struct symbolizer *symbolizer = NULL;
	SCOPED(db_writer_close) struct db_writer writer = { 0 };
	TRY(symbolizer_new(sources, database->catalog, &symbolizer));
	TRY(symbolizer_resolve(symbolizer));
	TRY(db_writer_copy(&writer, path, database));
	TRY(import_code(symbolizer, sources, database->catalog, &writer));
	/* Unlike an import, which may be of a pipe, this can always be run again. */
	TRY(symbolizer_read_fault(symbolizer));
	symbolizer_note_omissions(symbolizer);
	if (text_equal(path, database->name))
		TRY(error_wrap(database_check_in_place(database), "%s", path));
	return db_writer_commit(&writer, database->catalog, false);
}
