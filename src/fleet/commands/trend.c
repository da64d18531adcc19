#include <math.h>

#include "base/text.h"
#include "cli/query.h"
#include "fleet/commands/commands.h"
#include "fleet/trend.h"

static const struct option by_option = {
	.name = "by",
	.type = OPTION_TEXT,
	.placeholder = "KEY",
	.help = "the label whose values are the rows (default: date)",
};

static const struct option *const options[] = { &by_option, &fleet_where_option, &event_option,
						NULL };

static struct value percent_value(double fraction)
{
	return isnan(fraction) ? (struct value){ 0 } : number_value(100 * fraction);
}

/* The caller owns it. */
static char *describe_interval(struct interval interval)
{
	return isnan(interval.low)
		       ? xstrdup("")
		       : xasprintf("[%.2f%%, %.2f%%]", 100 * interval.low, 100 * interval.high);
}

static void put_rows(struct output *output, const struct trend *trend, const char *key,
		     size_t shown)
{
	const struct column columns[] = {
		{ .heading = key },
		{ .key = "label" },
		{ .key = "captures", .heading = "Captures", .style = STYLE_COUNT },
		{ .key = "share", .heading = "Self", .style = STYLE_PERCENT },
		{ .heading = "Interval", .style = STYLE_PLAIN },
		{ .key = "share_low" },
		{ .key = "share_high" },
		{ .key = "total_share", .heading = "Total", .style = STYLE_PERCENT },
		{ .heading = "Interval", .style = STYLE_PLAIN },
		{ .key = "total_share_low" },
		{ .key = "total_share_high" },
	};
	struct table table = { .key = "rows",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	output_begin_table(output, &table);
	for (const struct trend_row *row = trend->rows.items; row < trend->rows.items + shown;
	     row++) {
		SCOPED(free_at) char *self = describe_interval(row->self.interval);
		SCOPED(free_at) char *total = describe_interval(row->total.interval);
		output_row(output,
			   (struct value[]){ text_value(row->label ? row->label : "(none)"),
					     text_value(row->label), unsigned_value(row->captures),
					     percent_value(row->self.value),
					     coloured(DIM, text_value(self)),
					     percent_value(row->self.interval.low),
					     percent_value(row->self.interval.high),
					     percent_value(row->total.value),
					     coloured(DIM, text_value(total)),
					     percent_value(row->total.interval.low),
					     percent_value(row->total.interval.high) });
	}
	output_end_table(output);
}

static void put_heading(struct output *output, const struct trend *trend, const char *function)
{
	output_line(output, BOLD, "%s: its share of %s", function, trend->event);
	output_value(output, "function", text_value(function));
	output_value(output, "event", text_value(trend->event));
	if (trend->functions.count > 1)
		output_line(output, PLAIN, "This sums %zu overloads", trend->functions.count);
	SCOPED(free_at) char *warning =
		xasprintf("%zu capture%s without this event left out", trend->without_event,
			  plural((double)trend->without_event));
	if (trend->without_event)
		output_warning(output, warning);
}

static struct error *run(const struct arguments *arguments)
{
	const char *by = option_text(arguments, &by_option);
	struct trend_request request = { .function = arguments_operand(arguments, 0),
					 .key = by ? by : "date",
					 .event = option_text(arguments, &event_option) };
	if (text_starts_with(request.key, FACT_LABEL_PREFIX))
		request.key += strlen(FACT_LABEL_PREFIX);
	SCOPED(choice_close) struct choice choice = { 0 };
	SCOPED(trend_free) struct trend trend = { 0 };
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(choice_open(&choice, arguments, false));
	TRY(trend_find(&trend, choice.client, &choice.captures, request));
	TRY(destination_open_tables(&destination, arguments));
	put_heading(destination.output, &trend, request.function);
	size_t shown = destination_rows_to_show(arguments, trend.rows.count, 0);
	put_rows(destination.output, &trend, request.key, shown);
	destination_note_hidden_rows(destination.output, shown, trend.rows.count);
	output_line(destination.output, DIM, "Intervals are 95%%, from how the captures vary.");
	return destination_finish(&destination);
}

const struct command fleet_trend_command = {
	.name = "fleet trend",
	.operands = "FUNCTION",
	.min_operands = 1,
	.max_operands = 1,
	.summary = "follow one function's share across the values of a label",
	.description = "Gives the share of the samples that FUNCTION took, by itself and with its\n"
		       "callees, for each value of a label.",
	.examples = "pdb fleet trend crc32_frame --by firmware",
	.groups = { { .title = "Options", .options = options }, TABLE_OPTIONS },
	.run = run,
};
