#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "views/export/export.h"
#include "views/export/folded.h"

#define TERMINAL_PPROF "profile.pb.gz"

enum export_format {
	EXPORT_FOLDED,
	EXPORT_PPROF,
	EXPORT_SPEEDSCOPE,
	EXPORT_CSV,
	EXPORT_TRACE_EVENT
};
static const char *const format_names[] = { "folded", "pprof",       "speedscope",
					    "csv",    "trace-event", NULL };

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

static const struct option *const options[] = { &export_format_option, &no_stacks_option, NULL };

static enum export_format format_of_path(const char *path)
{
	if (text_ends_with(path, ".pb.gz") || text_ends_with(path, ".pprof"))
		return EXPORT_PPROF;
	if (text_ends_with(path, ".trace.json"))
		return EXPORT_TRACE_EVENT;
	if (text_ends_with(path, ".json"))
		return EXPORT_SPEEDSCOPE;
	return text_ends_with(path, ".csv") ? EXPORT_CSV : EXPORT_FOLDED;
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
	enum export_format format = (enum export_format)option_choice(
		arguments, &format_option, (int)format_of_path(path ? path : ""));
	if (option_given(arguments, &no_stacks_option) && format != EXPORT_CSV)
		return error_usage("--no-stacks is only for --format csv");
	TRY(query_request(arguments, STACKS_SHOW_INLINES, &request));
	/* The filters may keep spans and states of a thread that has no samples. */
	request.may_be_empty = format == EXPORT_TRACE_EVENT;
	TRY(query_load(&query, arguments, arguments_operand(arguments, 0), &request));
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
		"              (*.trace.json)",
	.examples = "pdb export --format folded --weight samples > out.folded\n"
		    "pdb export --format pprof -o profile.pb.gz\n"
		    "pdb export --comm RenderThread -o render.speedscope.json\n"
		    "pdb export --format trace-event -o frames.json",
	.groups = { { "Options", options }, FILTER_OPTIONS, FILE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
