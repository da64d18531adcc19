#include "fleet/pull.h"
#include "base/text.h"
#include "cli/query.h"
#include "cli/replacing.h"
#include "fleet/commands/commands.h"

#define DEFAULT_RUNS 100

static const struct option database_option = {
	.name = "output",
	.type = OPTION_TEXT,
	.placeholder = "DB",
	.help = "the database to write (default: " DEFAULT_DATABASE ")",
	.letter = 'o',
};
static const struct option max_runs_option = {
	.name = "max-runs",
	.type = OPTION_COUNT,
	.placeholder = "N",
	.help = "with more captures than this, sum them into so many runs (default: 100; 0 for no limit)",
};
static const struct option keep_option = {
	.name = "keep",
	.type = OPTION_LIST,
	.placeholder = "KEY",
	.help = "never sum captures that differ in this label, even if that takes more runs",
};

static const struct option *const options[] = { &fleet_where_option, &database_option,
						&force_option,       &max_runs_option,
						&keep_option,        NULL };

static void warn_of_dropped_labels(const struct capture_groups *groups)
{
	SCOPED(vec_free) struct buffer keys = { 0 };
	vec_each(key, &groups->dropped_keys)
		buffer_join(&keys, ", ", *key);
	SCOPED(free_at) char *text = xasprintf(
		"the summed captures differ in these labels, so the runs lack them: %s; --keep KEY keeps one",
		buffer_text(&keys));
	if (keys.count)
		output_print_warning(text);
}

static struct error *run(const struct arguments *arguments)
{
	const char *path;
	SCOPED(free_at) char *replaced = NULL;
	SCOPED(choice_close) struct choice choice = { 0 };
	TRY(sources_output_database(arguments, DEFAULT_DATABASE, &path));
	TRY(replacing_check_database(arguments, path, &replaced));
	TRY(choice_open(&choice, arguments, false));
	size_t limit = option_count(arguments, &max_runs_option, DEFAULT_RUNS);
	SCOPED(groups_free) struct capture_groups groups = groups_make(
		&choice.captures, limit ? limit : SIZE_MAX, option_list(arguments, &keep_option));
	SCOPED(pull_free) struct pull pull = { .client = choice.client, .groups = &groups };
	struct run_source source = pull_source(&pull);
	struct import_options settings = { .symbols = sources_for_symbols(arguments),
					   .source = &source };
	SCOPED(catalog_free_at) struct catalog *catalog = NULL;
	TRY(import_to_file(NULL, 0, &settings, path, &catalog));

	SCOPED(free_at) char *text = xasprintf(
		"Wrote %s: %zu capture%s in %zu run%s", path, choice.captures.count,
		plural((double)choice.captures.count), groups.count, plural((double)groups.count));
	struct output *output = output_new((struct output_settings){ .stream = stdout });
	output_line(output, PLAIN, "%s", text);
	if (replaced)
		output_line(output, PLAIN, "It replaced %s", replaced);
	output_finish(output);
	output_free(output);
	warn_of_dropped_labels(&groups);
	return NULL;
}

const struct command fleet_pull_command = {
	.name = "fleet pull",
	.operands = "",
	.summary = "fetch captures as an ordinary database",
	.description =
		"Writes a database for top, flame, diff, outliers and report. Each capture is a\n"
		"run. If there are too many, the server sums them in groups, so that diff still\n"
		"sees how they vary.",
	.examples = "pdb fleet pull --where firmware=2.1 -o 2.1.db",
	.groups = { { .title = "Options", .options = options } },
	.run = run,
};
