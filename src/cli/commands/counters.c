#include "base/text.h"
#include "cli/commands.h"
#include "cli/counter_query.h"
#include "views/counters/plot.h"
#include "views/counters/tables.h"

#define DEFAULT_ROWS 30
#define DEFAULT_POINTS 50
#define DEFAULT_PANELS 8

static const struct option list_option = {
	.name = "list",
	.type = OPTION_FLAG,
	.help = "list each point",
};
static const struct option plot_option = {
	.name = "plot",
	.type = OPTION_TEXT,
	.placeholder = "FILE",
	.help = "also draw the first rows over time, as SVG",
};
static const struct option fail_growing_option = {
	.name = "fail-growing",
	.type = OPTION_FLAG,
	.help = "exit with 3 if a counter is rising, with 1 if pdb cannot tell",
};

static const struct option *const options[] = { &counter_name_option, &list_option, &plot_option,
						&fail_growing_option, NULL };

static const struct option *counter_filter_option(size_t index)
{
	for (size_t i = 0; filter_option(i); i++) {
		if (text_index(counter_filter_names, filter_option(i)->name) >= 0 && !index--)
			return filter_option(i);
	}
	return NULL;
}

static struct error *draw_plot(struct counter_answer *answer, const struct arguments *arguments)
{
	size_t limit = option_count(arguments, &limit_option, DEFAULT_PANELS);
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open(&destination, arguments, option_text(arguments, &plot_option)));
	TRY(counters_plot(destination.stream, &answer->selection, &answer->summary,
			  limit ? limit : SIZE_MAX));
	return destination_finish(&destination);
}

static void put_summary(struct output *output, const struct counter_summary *summary,
			const struct arguments *arguments)
{
	size_t shown = destination_rows_to_show(arguments, summary->rows.count, DEFAULT_ROWS);
	counters_put_rows(output, summary, shown);
	destination_note_hidden_rows(output, shown, summary->rows.count);
	shown = destination_rows_to_show(arguments, summary->ratios.count, DEFAULT_ROWS);
	counters_put_ratios(output, summary, shown);
	destination_note_hidden_rows(output, shown, summary->ratios.count);
	counters_put_advice(output, summary);
}

static struct error *put_tables(struct counter_answer *answer, const struct filter *filter,
				const struct growth_gate *gate, const struct arguments *arguments)
{
	const struct counter_summary *summary = &answer->summary;
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open_tables(&destination, arguments));
	struct output *output = destination.output;
	counters_put_heading(output, summary);
	SCOPED(free_at) char *filters = filter_describe(filter);
	if (filters)
		output_line(output, PLAIN, "Values are of what %s keeps", filters);
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	counter_query_find_warnings(answer, &warnings);
	query_put_warnings(output, &warnings);
	if (gate)
		counters_put_gate(output, gate);
	if (option_given(arguments, &list_option)) {
		size_t shown = destination_rows_to_show(arguments, summary->points, DEFAULT_POINTS);
		TRY(counters_put_points(output, &answer->selection, shown));
		destination_note_hidden_rows(output, shown, summary->points);
	} else {
		put_summary(output, summary, arguments);
	}
	return destination_finish(&destination);
}

static struct error *run(const struct arguments *arguments)
{
	struct profile_request request;
	SCOPED(database_close_at) struct database *database = NULL;
	SCOPED(counter_answer_free) struct counter_answer answer = { 0 };
	TRY(query_check_flame_option(arguments, &plot_option));
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	TRY(sources_open_database(arguments, arguments_operand(arguments, 0), &database));
	TRY(counter_query_load(&answer, arguments, database, &request.filter));
	if (option_given(arguments, &plot_option))
		TRY(draw_plot(&answer, arguments));
	bool has_gate = option_given(arguments, &fail_growing_option);
	struct growth_gate gate =
		has_gate ? growth_check(&answer.summary) : (struct growth_gate){ 0 };
	SCOPED(free_at) char *reason = gate.reason;
	if (!query_flame_displaces_tables(arguments, &plot_option))
		TRY(put_tables(&answer, &request.filter, has_gate ? &gate : NULL, arguments));
	if (gate.result == GROWTH_FAILED)
		return error_of_kind(ERROR_THRESHOLD, "--fail-growing: %s", reason);
	return reason ? error_new("--fail-growing cannot tell: %s", reason) : NULL;
}

const struct command counters_command = {
	.name = "counters",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "show how counters moved, and which keep rising",
	.description =
		"Shows each counter's range and trend, with what is rising first, and the ratios\n"
		"that they allow. DB (default: " DEFAULT_DATABASE
		") may also be a trace, or a log of perf stat,\n"
		"sar, mpstat, pidstat or vmstat, repeated dumps of files in /proc, or a table of\n"
		"times and values.",
	.examples = "pdb counters memory.log --plot memory.svg\n"
		    "pdb counters memory.log --name '^(SUnreclaim|kmalloc)' --fail-growing\n"
		    "pdb counters memory.log --name MemFree --list --format csv",
	.groups = { { .title = "Options", .options = options },
		    { .title = "Filters", .generate = counter_filter_option },
		    TABLE_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
