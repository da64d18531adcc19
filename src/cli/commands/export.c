#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "cli/replacing.h"
#include "views/export/export.h"
#include "views/export/folded.h"

#define TERMINAL_PPROF "profile.pb.gz"

enum export_format {
	EXPORT_FOLDED,
	EXPORT_PPROF,
	EXPORT_SPEEDSCOPE,
	EXPORT_CSV,
	EXPORT_TRACE_EVENT,
	EXPORT_DATABASE
};
static const char *const format_names[] = { "folded",      "pprof", "speedscope", "csv",
					    "trace-event", "db",    NULL };

static const struct option export_format_option = {
	.name = "format",
	.type = OPTION_CHOICE,
	.help = "what to write (default: by the ending of -o FILE, else folded)",
	.choices = format_names,
};
static const struct option no_stacks_option = {
	.name = "no-stacks",
	.type = OPTION_FLAG,
	.help = "leave the stack column out of CSV",
};

static const struct option keep_private_option = {
	.name = "include-private",
	.type = OPTION_FLAG,
	.help = "keep the recorded command, host names and home folders in a database",
};
static const struct option include_code_option = {
	.name = "include-code",
	.type = OPTION_FLAG,
	.help = "keep the functions' code and source in a database, for `pdb annotate`",
};

static const struct option *const options[] = { &export_format_option, &no_stacks_option,
						&keep_private_option, &include_code_option, NULL };

/* The first that fits counts. An ending with advice is of no format that is exported. */
static const struct {
	const char *ending;
	enum export_format format;
	const char *advice;
} endings[] = {
	{ ".pb.gz", EXPORT_PPROF },
	{ ".pprof", EXPORT_PPROF },
	{ ".trace.json", EXPORT_TRACE_EVENT },
	{ ".json", EXPORT_SPEEDSCOPE },
	{ ".csv", EXPORT_CSV },
	{ ".db", EXPORT_DATABASE },
	{ ".sqlite", EXPORT_DATABASE },
	{ ".sqlite3", EXPORT_DATABASE },
	{ ".svg", .advice = "`pdb flame` draws that" },
	{ ".html", .advice = "`pdb report` writes that" },
	{ ".htm", .advice = "`pdb report` writes that" },
	{ ".md", .advice = "`pdb top --format markdown` writes that" },
};
static const char *const foreign_endings[] = { ".gz",        ".xz",   ".zst",     ".bz2",
					       ".zip",       ".tar",  ".pb",      ".png",
					       ".pdf",       ".data", ".dat",     ".tsv",
					       ".xml",       ".xlsx", ".pftrace", ".perfetto-trace",
					       ".speedscope" };

static bool has_ending(const char *path, const char *ending)
{
	return strlen(path) >= strlen(ending) &&
	       !strcasecmp(path + strlen(path) - strlen(ending), ending);
}

static struct error *format_of_path(const char *path, enum export_format *out)
{
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		if (!has_ending(path, endings[i].ending))
			continue;
		*out = endings[i].format;
		return endings[i].advice ? error_usage("%s: %s", path, endings[i].advice) : NULL;
	}
	for (size_t i = 0; i < COUNT_OF(foreign_endings); i++) {
		if (has_ending(path, foreign_endings[i]))
			return error_usage(
				"%s: no export has that ending; --format says what to write", path);
	}
	return NULL;
}

static struct error *choose_format(const struct arguments *arguments, const char *path,
				   enum export_format *out)
{
	*out = (enum export_format)option_choice(arguments, &format_option, EXPORT_FOLDED);
	if (path && !option_given(arguments, &format_option))
		TRY(format_of_path(path, out));
	if (option_given(arguments, &no_stacks_option) && *out != EXPORT_CSV)
		return error_usage("--no-stacks is only for --format csv");
	if (*out == EXPORT_DATABASE)
		return path && *path && !text_equal(path, "-")
			       ? NULL
			       : error_usage("a database needs a file; give -o FILE");
	if (option_given(arguments, &keep_private_option) ||
	    option_given(arguments, &include_code_option))
		return error_usage("--include-private and --include-code are only for --format db");
	return NULL;
}

static struct error *write_database(const struct arguments *arguments, const struct query *query,
				    const char *path)
{
	TRY(replacing_check_database(arguments, path, NULL));
	TRY(export_database(path, query->profile,
			    (struct database_export){
				    .all_events = !option_given(arguments, &event_option),
				    .private_facts = option_given(arguments, &keep_private_option),
				    .code = option_given(arguments, &include_code_option) }));
	const struct catalog *catalog = query->profile->catalog;
	if (catalog->counters.count > 1 || catalog->span_names.count > 1)
		output_print_warning("only samples are exported, and not spans or counters");
	return NULL;
}

static struct error *write_export(const struct arguments *arguments, const struct query *query,
				  enum export_format format, struct warnings *warnings)
{
	FILE *stream = query->destination.stream;
	if (format == EXPORT_PPROF)
		return export_pprof(stream, query->profile, warnings);
	if (format == EXPORT_TRACE_EVENT)
		return export_trace_events(stream, query->profile,
					   option_given(arguments, &event_option), warnings);
	if (format == EXPORT_CSV)
		return export_sample_csv(stream, query->profile,
					 !option_given(arguments, &no_stacks_option));
	if (format == EXPORT_SPEEDSCOPE) {
		SCOPED(free_at) char *name = query_describe_profile(query->profile);
		return export_speedscope(stream, query->profile, name);
	}
	export_folded(stream, query->profile);
	return NULL;
}

static struct error *run(const struct arguments *arguments)
{
	struct profile_request request;
	SCOPED(query_close) struct query query = { 0 };
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	const char *path = option_text(arguments, &output_option);
	enum export_format format;
	TRY(choose_format(arguments, path, &format));
	TRY(query_request(arguments, STACKS_SHOW_INLINES, &request));
	/* The filters may keep spans and states of a thread that has no samples. */
	request.may_be_empty = format == EXPORT_TRACE_EVENT || format == EXPORT_DATABASE;
	request.filter.view.may_be_coarse = format == EXPORT_FOLDED;
	TRY(query_load(&query, arguments, arguments_operand(arguments, 0), &request));
	if (format == EXPORT_DATABASE)
		return write_database(arguments, &query, path);
	if (format == EXPORT_TRACE_EVENT && !query.profile->entries.count)
		warnings_add_losses(&warnings, query.profile->catalog,
				    query.profile->selection.runs, 0);
	else
		query_find_warnings(query.profile, &warnings);

	bool spares_terminal = format == EXPORT_PPROF && !path && isatty(STDOUT_FILENO);
	/* Chromium's traces are of the same format, and must not be replaced as an export may. */
	const char *replaceable = format == EXPORT_TRACE_EVENT ? NULL : format_names[format];
	TRY(destination_open_export(&query.destination, arguments,
				    spares_terminal ? TERMINAL_PPROF : path, replaceable));
	TRY(write_export(arguments, &query, format, &warnings));
	TRY(destination_finish(&query.destination));
	query_print_warnings(&warnings);
	if (spares_terminal)
		output_print_diagnostic("wrote " TERMINAL_PPROF);
	return NULL;
}

const struct command export_command = {
	.name = "export",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "write a profile for other tools",
	.description =
		"Writes one event of DB (default: " DEFAULT_DATABASE
		"). DB may also be a capture.\n"
		"\n"
		"  folded      a line for each stack; kernel, JIT and inlined frames end in _[k],\n"
		"              _[j] and _[i]\n"
		"  pprof       gzipped, for pprof, Parca and Pyroscope (*.pb.gz, *.pprof)\n"
		"  speedscope  each thread's samples in time order (*.json)\n"
		"  csv         a row for each sample (*.csv)\n"
		"  trace-event spans, thread states, counters and samples, for Perfetto's UI\n"
		"              (*.trace.json)\n"
		"  db          the samples of all events, as a database to pass on (*.db)",
	.examples = "pdb export --format folded --weight samples > out.folded\n"
		    "pdb export --format pprof -o profile.pb.gz\n"
		    "pdb export --comm RenderThread -o render.speedscope.json\n"
		    "pdb export --format trace-event -o frames.json\n"
		    "pdb export --comm RenderThread --time 1,2 -o render.db",
	.groups = { { "Options", options }, FILTER_OPTIONS, FILE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
