#include "cli/destination.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/read_set.h"
#include "base/text.h"
#include "cli/replacing.h"

#define DEFAULT_TERMINAL_WIDTH 80
#define NARROWEST_TERMINAL 20

const struct option limit_option = {
	.name = "limit",
	.type = OPTION_COUNT,
	.placeholder = "N",
	.help = "show at most N rows; 0 shows all, as JSON and CSV do by default",
	.letter = 'n',
};
const struct option format_option = {
	.name = "format",
	.type = OPTION_CHOICE,
	.help = "how to write the result (default: table)",
	.choices = output_format_names,
};
const struct option output_option = {
	.name = "output",
	.type = OPTION_TEXT,
	.placeholder = "FILE",
	.help = "write to FILE, not to standard output",
	.letter = 'o',
};

const struct option include_private_option = {
	.name = "include-private",
	.type = OPTION_FLAG,
	.help = "keep the recorded command, host names and home folders in Markdown, a report "
		"or a flame graph's heading",
};

const struct option full_names_option = {
	.name = "full-names",
	.type = OPTION_FLAG,
	.help = "show functions with their parameters, template arguments and hashes, uncut",
};

const struct option *const table_options[] = { &limit_option,           &format_option,
					       &include_private_option, &output_option,
					       &force_option,           NULL };
const struct option *const file_options[] = { &output_option, &force_option, NULL };

/* A pipe or a device is written to, not replaced; so is /dev/stdout, wherever it leads. */
static bool is_stream(const char *path)
{
	struct stat status;
	return !stat(path, &status) &&
	       (!S_ISREG(status.st_mode) || text_starts_with(path, "/dev/std") ||
		text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/"));
}

static struct error *open_file(struct destination *destination, const char *path)
{
	if (!is_stream(path))
		TRY(draft_begin(&destination->draft, path, DRAFT_FILE));
	/* Appending spares what /dev/stdout's file holds already. */
	destination->stream =
		fopen(destination->draft.path ? destination->draft.temporary_path : path, "ae");
	return destination->stream ? NULL : error_errno("cannot open");
}

static struct error *open_standard_output(struct destination *destination)
{
	struct stat status;
	if (!fstat(STDOUT_FILENO, &status) && S_ISREG(status.st_mode) && read_set_has(&status))
		return error_new("standard output is " ONE_OF_THE_INPUTS);
	*destination = (struct destination){ .stream = stdout };
	return NULL;
}

/* For a second output, such as --flame. */
static struct error *check_apart_from_output(const struct arguments *arguments, const char *path)
{
	const char *output = option_text(arguments, &output_option);
	if (!output || output == path || is_stream(path))
		return NULL;
	SCOPED(free_at) char *first = NULL;
	SCOPED(free_at) char *second = NULL;
	TRY(error_wrap(draft_target(output, &first), "%s", output));
	TRY(error_wrap(draft_target(path, &second), "%s", path));
	if (replacing_is_same_name(first, second))
		return error_usage("%s: two outputs cannot go to one file", path);
	return NULL;
}

struct error *destination_open_export(struct destination *destination,
				      const struct arguments *arguments, const char *path,
				      const char *format)
{
	if (!path || text_equal(path, "-"))
		return open_standard_output(destination);
	if (!*path)
		return error_usage("the name of an output is empty");
	TRY(check_apart_from_output(arguments, path));
	/* A draft's target is judged at the end, when there is a result to compare it with. */
	if (is_stream(path))
		TRY(replacing_check_result(arguments, path, format, NULL));
	*destination =
		(struct destination){ .arguments = arguments, .path = path, .format = format };
	return error_wrap(open_file(destination, path), "%s", path);
}

struct error *destination_open(struct destination *destination, const struct arguments *arguments,
			       const char *path)
{
	return destination_open_export(destination, arguments, path, NULL);
}

static size_t terminal_width(int fd)
{
	const char *columns = getenv("COLUMNS");
	long width = columns ? strtol(columns, NULL, 10) : 0;
	struct winsize size;
	if (width <= 0 && ioctl(fd, TIOCGWINSZ, &size) == 0)
		width = size.ws_col;
	return width > 0 ? (size_t)MAX(width, NARROWEST_TERMINAL) : DEFAULT_TERMINAL_WIDTH;
}

static enum output_format chosen_format(const struct arguments *arguments)
{
	return (enum output_format)option_choice(arguments, &format_option, FORMAT_TABLE);
}

bool destination_wants_full_names(const struct arguments *arguments)
{
	return option_given(arguments, &full_names_option) ||
	       output_is_for_programs(chosen_format(arguments));
}

struct error *destination_open_tables(struct destination *destination,
				      const struct arguments *arguments)
{
	bool may_hold_facts = destination->may_hold_facts;
	TRY(destination_open(destination, arguments, option_text(arguments, &output_option)));
	struct output_settings settings = { .stream = destination->stream,
					    .format = chosen_format(arguments) };
	if (settings.format == FORMAT_MARKDOWN)
		settings.redaction = may_hold_facts ? REDACT_FACTS_TOO : REDACT_PATHS;
	if (arguments->terminal) {
		settings.width = arguments->terminal->width;
		settings.colour = arguments->terminal->colour;
	} else if (isatty(fileno(settings.stream))) {
		const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
		if (!option_given(arguments, &full_names_option))
			settings.width = terminal_width(fileno(settings.stream));
		settings.colour =
			!(no_colour && *no_colour) && !(terminal && text_equal(terminal, "dumb"));
	}
	destination->output = output_new(settings);
	return NULL;
}

struct error *destination_finish(struct destination *destination)
{
	if (destination->output)
		output_finish(destination->output);
	const char *name = destination->path ? destination->path : "standard output";
	if (fflush(destination->stream) != 0 || ferror(destination->stream))
		return error_errno("cannot write to %s", name);
	if (!destination->draft.path)
		return NULL;
	TRY(replacing_check_result(destination->arguments, name, destination->format,
				   destination->draft.temporary_path));
	TRY(error_wrap(draft_sync(&destination->draft), "%s", name));
	struct error *error = error_wrap(draft_commit(&destination->draft, false), "%s", name);
	draft_end(&destination->draft);
	return error;
}

void destination_close(struct destination *destination)
{
	output_free(destination->output);
	if (destination->path && destination->stream)
		fclose(destination->stream);
	draft_end(&destination->draft);
	*destination = (struct destination){ 0 };
}

size_t destination_rows_to_show(const struct arguments *arguments, size_t count,
				size_t default_limit)
{
	size_t usual = output_is_for_programs(chosen_format(arguments)) ? 0 : default_limit;
	size_t limit = option_count(arguments, &limit_option, usual);
	return limit ? MIN(limit, count) : count;
}

void destination_note_hidden_rows(struct output *output, size_t shown, size_t count)
{
	if (shown < count)
		output_line(output, DIM, "%s more row%s; --limit 0 shows all.",
			    format_number((double)(count - shown), STYLE_COUNT).text,
			    plural((double)(count - shown)));
}
