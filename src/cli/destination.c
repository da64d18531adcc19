#include "cli/destination.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "formats/perf/reader.h"
#include "store/database.h"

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

const struct option *const table_options[] = { &limit_option, &format_option, &output_option,
					       NULL };
const struct option *const file_options[] = { &output_option, NULL };

/* A file that cannot be read may well be a capture: root's, for one. */
static struct error *check_replaceable(const char *path)
{
	uint8_t start[256];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof(start));
	struct error *error = size < 0 ? error_errno("cannot read what it would replace") : NULL;
	if (fd >= 0)
		close(fd);
	TRY(error);
	struct bytes bytes = { start, (size_t)size };
	if (bytes_start_with(bytes, SQLITE_MAGIC, sizeof(SQLITE_MAGIC)) || perf_recognise(bytes))
		return error_new("is a database or a capture, which a report will not replace");
	return NULL;
}

static struct error *open_file(struct destination *destination, const char *path)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;
	/* A pipe or a device is written to, not replaced; so is /dev/stdout, wherever it leads. */
	if (exists && (!S_ISREG(status.st_mode) || text_starts_with(path, "/dev/std") ||
		       text_starts_with(path, "/dev/fd/"))) {
		destination->stream = fopen(path, "we");
	} else {
		if (exists)
			TRY(check_replaceable(path));
		TRY(draft_begin(&destination->draft, path));
		destination->stream = fopen(destination->draft.temporary_path, "we");
	}
	return destination->stream ? NULL : error_errno("cannot open");
}

struct error *destination_open(struct destination *destination, const char *path)
{
	if (!path || text_equal(path, "-")) {
		*destination = (struct destination){ stdout };
		return NULL;
	}
	*destination = (struct destination){ .path = path };
	return error_wrap(open_file(destination, path), "%s", path);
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

struct error *destination_open_tables(struct destination *destination,
				      const struct arguments *arguments)
{
	TRY(destination_open(destination, option_text(arguments, &output_option)));
	struct output_settings settings = { destination->stream, chosen_format(arguments) };
	if (isatty(fileno(settings.stream))) {
		const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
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

size_t rows_to_show(const struct arguments *arguments, size_t count, size_t default_limit)
{
	size_t usual = is_for_programs(chosen_format(arguments)) ? 0 : default_limit;
	size_t limit = option_count(arguments, &limit_option, usual);
	return limit ? MIN(limit, count) : count;
}

void remark_on_hidden_rows(struct output *output, size_t shown, size_t count)
{
	if (shown < count)
		output_line(output, DIM, "%s more row%s; --limit 0 shows all.",
			    format_number((double)(count - shown), STYLE_COUNT).text,
			    plural((double)(count - shown)));
}
