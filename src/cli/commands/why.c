#include "views/why/why.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "views/why/table.h"

#define DEFAULT_ROWS 12

static const struct option clock_option = {
	.name = "event",
	.type = OPTION_TEXT,
	.placeholder = "NAME",
	.help = "the event that shows what a running thread does (default: a clock or cycles)",
	.letter = 'e',
};
static const struct option refused_weight_option = { .name = "weight" };
static const struct option refused_field_option = { .name = "field" };

static const struct option *const options[] = { &clock_option, &refused_weight_option,
						&refused_field_option, NULL };

static void put_heading(struct output *output, const struct why *why)
{
	SCOPED(free_at) char *summary = why_describe(why);
	SCOPED(free_at) char *filters = filter_describe(&why->selection.filter);
	output_line(output, BOLD, "%s", summary);
	if (filters)
		output_line(output, PLAIN, "Shares are of what %s keeps", filters);
	else if (why->thread_count > 1)
		output_line(
			output, PLAIN,
			"Idle threads count too; --comm or --tid chooses the one that was slow");
	if (excess_is_known(&why->excess)) {
		output_line(
			output, PLAIN,
			"As many typical spans take %s; Excess is what a cause takes beyond its time in those",
			format_number((double)why->excess.typical_wall, STYLE_NANOSECONDS).text);
		output_value(output, "typical_wall", signed_value(why->excess.typical_wall));
	}
	if (why->selection.span_count)
		output_value(output, "spans", unsigned_value(why->selection.span_count));
	SCOPED(warnings_free) struct warnings losses = { 0 };
	warnings_add_losses(&losses, why->selection.catalog, why->selection.runs, 0);
	query_put_warnings(output, &losses);
	query_put_warnings(output, &why->warnings);
	output_value(output, "wall", signed_value(why->wall));
	output_value(output, "threads", unsigned_value(why->thread_count));
}

static struct error *run(const struct arguments *arguments)
{
	struct profile_request request;
	SCOPED(query_close) struct query query = { 0 };
	SCOPED(why_free) struct why why = { 0 };
	TRY(query_request(arguments, STACKS_SHOW_INLINES, &request));
	TRY(sources_open_database(arguments, arguments_operand(arguments, 0), &query.database));
	TRY(why_find(&why, query.database, &request));

	TRY(destination_open_tables(&query.destination, arguments));
	struct output *output = query.destination.output;
	put_heading(output, &why);
	size_t limit = destination_rows_to_show(arguments, SIZE_MAX, DEFAULT_ROWS);
	size_t count = output_is_for_programs(output_format_of(output))
			       ? why_put_causes(output, &why, limit)
			       : why_put_sentences(output, &why, limit);
	destination_note_hidden_rows(output, MIN(limit, count), count);
	return destination_finish(&query.destination);
}

const struct command why_command = {
	.name = "why",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "say what a thread's wall time was spent on, and whom it waited for",
	.description =
		"Gives every moment of the chosen threads to one cause. A wait is followed to the\n"
		"thread that ended it, and to what that thread was doing meanwhile, also in another\n"
		"process. DB (default: " DEFAULT_DATABASE ") may also be a capture. Record with:\n"
		"\n"
		"  perf record --call-graph dwarf,4096 -e cpu-clock -e sched:sched_switch \\\n"
		"      -e sched:sched_waking --switch-events --sample-cpu COMMAND",
	.examples = "pdb why --comm server\n"
		    "pdb why --comm server --time 0.1,0.5 --focus fetch_row",
	.groups = { { .title = "Options", .options = options },
		    FILTER_OPTIONS,
		    TABLE_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
