#include "import/importer.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/text.h"
#include "formats/reader.h"
#include "import/stages.h"
#include "store/run_labels.h"
#include "store/upgrade.h"
#include "symbolize/code/code.h"

#define RECORDS_PER_PROGRESS_REPORT 4096
#define NANOSECONDS_PER_SECOND INT64_C(1000000000)

struct importer {
	const struct import_options *options;
	struct catalog *catalog;
	struct symbolizer *symbolizer;
	struct db_writer writer;
	struct field_writer *fields;
	int64_t samples_read;
};

/* One capture, while it is being read. */
struct reading {
	struct importer *importer;
	struct stages *stages;
	const char *path;
	struct input *input;
	uint64_t record_count;
};

static void report_progress(const struct importer *importer, const char *stage, double fraction)
{
	const struct import_options *options = importer->options;
	if (options->report_progress)
		options->report_progress(options->context, stage, fraction, importer->samples_read);
}

static struct error *accept_record(void *context, const struct record *record)
{
	struct reading *reading = context;
	reading->importer->samples_read += record->type == RECORD_SAMPLE;
	if (++reading->record_count % RECORDS_PER_PROGRESS_REPORT == 0)
		report_progress(reading->importer, reading->path, input_progress(reading->input));
	return stages_accept(reading->stages, record);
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
	vec_push(&catalog->runs, (struct run){ .start_time = NO_TIME,
					       .end_time = NO_TIME,
					       .recorded_at = path ? modification_time(path) : 0,
					       .first_sample = importer->writer.sample_count + 1,
					       .last_sample = importer->writer.sample_count,
					       .in_time_order = true });
	if (!path)
		return;
	/* Absolute, so that `pdb symbolize` can look beside the capture from anywhere. */
	SCOPED(free_at) char *absolute = text_equal(path, "-") ? NULL : xrealpath(path);
	catalog_set_fact(catalog, last_id(&catalog->runs), FACT_PATH, absolute ? absolute : path);
}

static struct read_options read_options_of(const struct import_options *options)
{
	return (struct read_options){ .format = options->input_format,
				      .formats = options->formats };
}

static struct error *read_one(struct importer *importer, struct stages *stages,
			      const struct planned_capture *capture)
{
	const char *path = capture->path;
	struct stat status;
	struct read_options options = read_options_of(importer->options);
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
	struct reading reading = {
		.importer = importer, .stages = stages, .path = path, .input = input
	};
	struct record_sink sink = { .accept = accept_record, .context = &reading };
	if (capture->starts_run && importer->options->arch)
		TRY(sink_fact(&sink, FACT_ARCH, importer->options->arch));
	if (capture->gap)
		TRY(sink_note(&sink, capture->gap_id, 1, "%s", capture->gap));
	return capture_read(input, &options, &sink);
}

/* A failed write surfaces in whichever record was being read, which is not to blame. */
static struct error *blame(struct importer *importer, struct error *error, const char *path)
{
	if (!error || !importer->writer.failure)
		return error_wrap(error, "%s", text_equal(path, "-") ? "standard input" : path);
	error_free(error);
	return error_new("%s", importer->writer.failure);
}

static struct stages *start_stages(struct importer *importer)
{
	const struct import_options *options = importer->options;
	return stages_new((struct stages_setup){
		.catalog = importer->catalog,
		.symbolizer = importer->symbolizer,
		.writer = &importer->writer,
		.fields = importer->fields,
		.arch = options->arch,
		.jobs = options->symbols.jobs,
	});
}

static struct error *accept_from_source(void *stages, const struct record *record)
{
	return stages_accept(stages, record);
}

static struct error *read_source(struct importer *importer, const struct run_source *source)
{
	SCOPED(stages_free_at) struct stages *stages = start_stages(importer);
	struct record_sink sink = { .accept = accept_from_source, .context = stages };
	for (size_t i = 0; i < source->count; i++) {
		begin_run(importer, NULL);
		stages_begin_run(stages);
		stages_begin_capture(stages);
		TRY(stages_end_capture(stages, source->read(source->context, i, &sink)));
		TRY(stages_end_run(stages));
	}
	return NULL;
}

static struct error *read_captures(struct importer *importer, const char *const *paths,
				   size_t count)
{
	const struct import_options *options = importer->options;
	SCOPED(rotation_plan_free) struct capture_plan plan = { 0 };
	TRY(rotation_plan(&plan, paths, count, options->runs));
	bool joins_logs = options->runs != RUNS_BY_FILE, has_met_log = false;
	struct read_options reading = read_options_of(options);
	if (joins_logs)
		TRY(logs_arrange(&plan, &reading));
	SCOPED(stages_free_at) struct stages *stages = start_stages(importer);
	vec_each(capture, &plan.captures) {
		if (capture->starts_run) {
			begin_run(importer, capture->path);
			stages_begin_run(stages);
		}
		stages_begin_capture(stages);
		struct error *error =
			stages_end_capture(stages, read_one(importer, stages, capture));
		TRY(blame(importer, error, capture->path));
		if (!capture->ends_run)
			continue;
		TRY(stages_end_run(stages));
		has_met_log |= joins_logs && logs_join(importer->catalog, &options->log_clock);
	}
	if (!has_met_log && (options->log_clock.has_offset || options->log_clock.has_zone))
		return error_usage(
			"--offset and --zone place a log beside a capture, so give both, "
			"as in: pdb import perf.data cpu.log");
	return NULL;
}

static void credit_locations(struct importer *importer)
{
	struct catalog *catalog = importer->catalog;
	vec_each(total, &importer->writer.at_locations.leaves) {
		if (!catalog->events.items[total->event].derived)
			catalog->locations.items[total->location].samples += total->samples;
	}
	location_totals_credit(&importer->writer.at_locations, catalog);
}

/* This leaves the catalog alone, and the symbolizer the database, so they can run at once. */
static struct error *write_totals(void *context)
{
	struct importer *importer = context;
	return db_write_totals(&importer->writer, importer->catalog);
}

static struct error *run_import(struct importer *importer, const char *const *captures,
				size_t count, const char *path)
{
	const struct import_options *options = importer->options;
	TRY(symbolizer_new(&options->symbols, importer->catalog, &importer->symbolizer));
	TRY(db_writer_create(&importer->writer, path, options->symbols.jobs));
	importer->fields = field_writer_new(&importer->writer, importer->catalog);
	TRY(options->source ? read_source(importer, options->source)
			    : read_captures(importer, captures, count));
	run_labels_set(importer->catalog, NULL, options->labels);
	importer->catalog->runs.items[1].import_arguments =
		catalog_text(importer->catalog, options->arguments);
	report_progress(importer, "symbols", -1);
	return_freed_memory();
	TRY(symbolizer_resolve(
		importer->symbolizer,
		&(struct parallel_task){ .run = write_totals, .context = importer }));
	credit_locations(importer);
	report_progress(importer, "code", -1);
	TRY(code_import(importer->symbolizer, &importer->writer));
	symbolizer_note_omissions(importer->symbolizer);
	TRY(field_writer_finish(importer->fields));
	/* Freeing takes a while, which the disk can use. */
	TRY(db_writer_flush(&importer->writer));
	symbolizer_free(importer->symbolizer);
	importer->symbolizer = NULL;
	return NULL;
}

static void importer_free(struct importer *importer)
{
	field_writer_free(importer->fields);
	db_writer_close(&importer->writer);
	symbolizer_free(importer->symbolizer);
	catalog_free(importer->catalog);
}

struct error *import_to_file(const char *const *captures, size_t count,
			     const struct import_options *options, const char *path,
			     struct catalog **out)
{
	SCOPED(importer_free) struct importer importer = { .options = options,
							   .catalog = catalog_new() };
	TRY(run_import(&importer, captures, count, path));
	TRY(db_writer_commit(&importer.writer, importer.catalog, true));
	*out = importer.catalog;
	importer.catalog = NULL;
	return NULL;
}

struct error *import_to_temporary(const char *const *captures, size_t count,
				  const struct import_options *options, struct database **out)
{
	SCOPED(importer_free) struct importer importer = { .options = options,
							   .catalog = catalog_new() };
	TRY(run_import(&importer, captures, count, NULL));
	return db_writer_open_temporary(&importer.writer, importer.catalog, captures[0], out);
}

struct error *import_symbols(struct database *database, const struct symbol_sources *sources,
			     const char *path)
{
	SCOPED(symbolizer_free_at) struct symbolizer *symbolizer = NULL;
	SCOPED(db_writer_close) struct db_writer writer = { 0 };
	TRY(symbolizer_new(sources, database->catalog, &symbolizer));
	TRY(symbolizer_resolve(symbolizer, NULL));
	TRY(db_writer_copy(&writer, path, database));
	TRY(db_upgrade(&writer));
	location_totals_credit(&writer.at_locations, database->catalog);
	TRY(code_import(symbolizer, &writer));
	/* Unlike an import, which may be of a pipe, this can always be run again. */
	TRY(symbolizer_read_fault(symbolizer));
	symbolizer_note_omissions(symbolizer);
	if (text_equal(path, database->name))
		TRY(error_wrap(database_check_in_place(database), "%s", path));
	return db_writer_commit(&writer, database->catalog, false);
}
