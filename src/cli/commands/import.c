#include <math.h>
#include <time.h>
#include <unistd.h>

#include "base/read_set.h"
#include "base/text.h"
#include "cli/adding.h"
#include "cli/annotate_query.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/provenance.h"
#include "cli/replacing.h"
#include "cli/sources.h"
#include "cli/summary.h"
#include "store/run_labels.h"

#define MAX_OFFSET_SECONDS 1e8

static const struct option import_output_option = {
	.name = "output",
	.type = OPTION_TEXT,
	.placeholder = "DB",
	.help = "the database to write (default: " DEFAULT_DATABASE ")",
	.letter = 'o',
};
static const struct option concat_option = {
	.name = "concat",
	.type = OPTION_FLAG,
	.help = "make all the captures one run",
};
static const struct option separate_option = {
	.name = "separate",
	.type = OPTION_FLAG,
	.help = "make each capture a run, even the rotated files of one recording",
};
static const struct option offset_option = {
	.name = "offset",
	.type = OPTION_TEXT,
	.placeholder = "TIME",
	.help = "a log starts this long after its capture does, or with a minus before it",
	.excludes = "zone",
};
static const struct option zone_option = {
	.name = "zone",
	.type = OPTION_TEXT,
	.placeholder = "ZONE",
	.help = "the zone of a log's local times, such as +09:00 or UTC",
};
static const struct option add_option = {
	.name = "add",
	.type = OPTION_FLAG,
	.help = "add the runs to those of DB; the inputs may then be databases too",
};
static const struct option label_option = {
	.name = "label",
	.type = OPTION_LIST,
	.placeholder = "KEY=VALUE",
	.help = "give the runs this label, such as firmware=2.1; may be repeated",
};
static const struct option *const options[] = {
	&import_output_option, &add_option,      &label_option,   &force_option,
	&concat_option,        &separate_option, &offset_option,  &zone_option,
	&input_format_option,  &arch_option,     &formats_option, NULL
};

static struct error *check_captures(struct name_list captures)
{
	size_t from_stdin = 0;
	for (size_t i = 0; i < captures.count; i++) {
		from_stdin += text_equal(captures.items[i], "-");
		/* Now, so that a clash with the output shows before any work is done. */
		read_set_add(captures.items[i]);
	}
	if (from_stdin > 1)
		return error_usage("standard input can be read only once");
	if (from_stdin && isatty(STDIN_FILENO))
		return error_usage(
			"standard input is a terminal; pipe a capture in, or name a file");
	return NULL;
}

static struct error *log_clock_from(const struct arguments *arguments, struct log_clock *out)
{
	const char *offset = option_text(arguments, &offset_option);
	const char *zone = option_text(arguments, &zone_option);
	double seconds = 0;
	struct tm parsed = { 0 };
	if (offset && !(quantity_parse(offset + (*offset == '-'), QUANTITY_TIME, &seconds) &&
			seconds < MAX_OFFSET_SECONDS))
		return error_usage("--offset takes a time, such as 2.5, -500ms or 10m, not '%s'",
				   offset);
	if (zone && strcasecmp(zone, "UTC") != 0) {
		const char *end = strptime(zone, "%z", &parsed);
		if (!end || *end)
			return error_usage(
				"--zone takes UTC or a distance from it, such as +09:00, not '%s'",
				zone);
	}
	*out = (struct log_clock){
		.has_offset = offset,
		.offset = llround(1e9 * (offset && *offset == '-' ? -seconds : seconds)),
		.has_zone = zone,
		.zone = (int32_t)parsed.tm_gmtoff,
	};
	return NULL;
}

static struct error *run(const struct arguments *arguments)
{
	static const char *const default_captures[] = { DEFAULT_CAPTURE };
	struct name_list captures = { .items = arguments->operands.items,
				      .count = arguments->operands.count };
	if (!captures.count)
		captures = (struct name_list){ .items = default_captures, .count = 1 };
	const char *path;
	TRY(sources_output_database(arguments, DEFAULT_DATABASE, &path));
	struct import_options settings;
	TRY(sources_import_options(arguments, &settings));
	TRY(source_keeping_from(arguments, &settings.symbols));
	size_t source_files = 0;
	settings.symbols.kept_source_files = &source_files;
	settings.runs = option_given(arguments, &concat_option)     ? RUNS_CONCATENATED
			: option_given(arguments, &separate_option) ? RUNS_BY_FILE
								    : RUNS_BY_RECORDING;
	if (option_given(arguments, &concat_option) && option_given(arguments, &separate_option))
		return error_usage("give --concat or --separate, not both");
	TRY(log_clock_from(arguments, &settings.log_clock));
	settings.labels = option_list(arguments, &label_option);
	TRY(run_labels_check(settings.labels));
	TRY(check_captures(captures));
	SCOPED(free_at) char *replaced = NULL;
	TRY(replacing_check_database(arguments, path, &replaced));

	SCOPED(vec_free) struct buffer words = { 0 };
	provenance_add_captures(&words, captures);
	provenance_add_options(&words, arguments,
			       (const struct option *const[]){ &label_option, &concat_option,
							       &separate_option, &offset_option,
							       &zone_option, NULL });
	provenance_add_options(&words, arguments, lasting_options);
	provenance_add_options(&words, arguments, source_keeping_options);
	settings.arguments = buffer_text(&words);

	SCOPED(catalog_free_at) struct catalog *catalog = NULL;
	SCOPED(progress_clear) struct progress progress;
	progress_attach(&progress, &settings);
	size_t known_runs = 0;
	TRY(option_given(arguments, &add_option)
		    ? adding_import(captures, &settings, path, &catalog, &known_runs)
		    : import_to_file(captures.items, captures.count, &settings, path, &catalog));
	progress_clear(&progress);
	if (known_runs) {
		free(replaced);
		replaced = xasprintf("the database of the first %zu run%s, which is now %s.old",
				     known_runs, plural((double)known_runs), path);
	}
	return summary_print(catalog, path, replaced, source_files);
}

const struct command import_command = {
	.name = "import",
	.operands = "[CAPTURE...]",
	.max_operands = SIZE_MAX,
	.summary = "read captures into a database",
	.description =
		"Reads captures (default: " DEFAULT_CAPTURE
		"; - is standard input) into one SQLite file.\n"
		"The format is recognised by content: perf.data, simpleperf, perf script, ftrace,\n"
		"trace.dat, systrace, Perfetto, Trace Event JSON, folded stacks, pprof and more,\n"
		"plain or compressed. Each capture becomes a run, but the rotated files of one\n"
		"recording become one. The database that is replaced stays as DB.old. A log of\n"
		"counters, as from perf stat or sar, joins the run of the capture before it if\n"
		"their clocks can be related.",
	.examples = "pdb import perf.data\n"
		    "pdb import router.data --symfs staging_dir --kallsyms kallsyms -o router.db\n"
		    "ssh router perf record -g -o - sleep 10 | pdb import -",
	.groups = { { "Options", options },
		    { "Symbols", symbol_options },
		    { "Source", source_keeping_options } },
	.run = run,
};
