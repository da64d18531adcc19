#include "views/counters/tables.h"

#include <math.h>

#include "base/text.h"
#include "output/table_row.h"
#include "views/counters/text.h"

#define NAMED_RISES 5
/* A narrower terminal has no room for the least and the greatest value. */
#define ROOMY_WIDTH 110

/* People see only the columns that some row fills. */
struct layout {
	bool has_runs, has_instances, has_units, has_series, has_totals, has_trends, has_slopes;
	bool has_spreads, has_gaps, is_roomy;
};

static void add_text(struct table_row *line, const char *heading, enum style style,
		     enum colour colour, const char *text)
{
	table_row_add(line, (struct column){ .heading = heading, .style = style },
		      coloured(colour, row_text(line, text)));
}

static void add_key(struct table_row *line, const char *key, struct value value)
{
	table_row_add(line, (struct column){ .key = key }, value);
}

static void add_number(struct table_row *line, const char *heading, double value)
{
	add_text(line, heading, STYLE_PLAIN, PLAIN, counter_format(value).text);
}

static void add_identity(struct table_row *line, const struct layout *layout, const char *heading,
			 const char *name, const struct counter *counter)
{
	SCOPED(free_at) char *instance = counter_instance(counter);
	SCOPED(free_at) char *described = counter_describe_instance(counter);
	table_row_reset(line);
	table_row_add(line, (struct column){ "name", heading }, text_value(name));
	add_key(line, "instance", instance ? row_text(line, instance) : (struct value){ 0 });
	if (layout->has_instances)
		add_text(line, "Of", STYLE_TEXT, PLAIN, described);
	table_row_add(line, (struct column){ "run", layout->has_runs ? "Run" : NULL, STYLE_PLAIN },
		      unsigned_value(counter->run));
}

static void add_spark(struct table_row *line, const struct counter_row *row, enum colour colour)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	double low = INFINITY, high = -INFINITY;
	for (size_t i = 0; i < row->spark_count; i++) {
		low = fmin(low, row->spark[i]);
		high = fmax(high, row->spark[i]);
	}
	/* Averages are drawn on the scale of the points, so that mere noise stays level. */
	if (counter_kind_holds(row->counter->kind) || row->counter->kind == COUNTER_RATE) {
		low = fmin(low, row->totals.min);
		high = fmax(high, row->totals.max);
	}
	SCOPED(vec_free) struct buffer text = { 0 };
	for (size_t i = 0; i < row->spark_count; i++) {
		double share = high > low ? (row->spark[i] - low) / (high - low) : 0;
		buffer_puts(&text, isnan(row->spark[i]) ? " " : bars[MIN((size_t)(share * 8), 7)]);
	}
	add_text(line, "Over time", STYLE_TEXT, colour, buffer_text(&text));
}

static bool shows_slope(const struct series_trend *trend)
{
	return trend->verdict == TREND_RISING || trend->verdict == TREND_FALLING || trend->may_rise;
}

static double spread_percent(const struct counter_point *point)
{
	return point->spread > 0 || point->repeats > 1 ? 100 * point->spread / fabs(point->value)
						       : NAN;
}

static void add_percent(struct table_row *line, const char *heading, double percent)
{
	table_row_add(line, (struct column){ .heading = heading, .style = STYLE_PERCENT },
		      counter_value(percent));
}

static void add_for_people(struct table_row *line, const struct layout *layout,
			   const struct counter_row *row)
{
	const struct counter_totals *totals = &row->totals;
	const struct series_trend *trend = &row->trend;
	enum colour colour = trend->verdict == TREND_RISING ? RED
			     : trend->may_rise              ? YELLOW
							    : PLAIN;
	if (layout->has_series && layout->is_roomy)
		add_number(line, "Min", totals->min);
	add_text(line, layout->has_series ? "Mean" : "Value", STYLE_PLAIN,
		 row->points ? PLAIN : DIM,
		 row->points ? counter_format(totals->mean).text : "not counted");
	if (layout->has_series && layout->is_roomy)
		add_number(line, "Max", totals->max);
	if (layout->has_series && layout->has_totals)
		add_number(line, "Total", totals->total);
	if (layout->has_units)
		add_text(line, "Unit", STYLE_TEXT, DIM,
			 row->counter->unit ? row->counter->unit : "");
	if (layout->has_spreads)
		add_percent(line, "±", spread_percent(&row->only_point));
	if (layout->has_gaps)
		add_percent(line, "Counted", totals->counted > 0 ? 100 * totals->counted : NAN);
	if (layout->has_series)
		add_spark(line, row, colour);
	if (layout->has_trends)
		add_text(line, "Trend", STYLE_TEXT, shows_slope(trend) ? colour : DIM,
			 counter_trend_word(trend));
	SCOPED(free_at) char *slope =
		shows_slope(trend) ? counter_describe_slope(row, false) : NULL;
	if (layout->has_slopes && layout->is_roomy)
		add_text(line, "Rate", STYLE_PLAIN, colour, slope ? slope : "");
}

static void add_quality(struct table_row *line, const struct counter_point *point, double counted)
{
	add_key(line, "spread", counter_value(isnan(spread_percent(point)) ? NAN : point->spread));
	add_key(line, "repeats", counter_value(point->repeats ? (double)point->repeats : NAN));
	add_key(line, "counted", counter_value(counted > 0 ? 100 * counted : NAN));
}

static void add_for_programs(struct table_row *line, const struct counter_row *row)
{
	const struct counter *counter = row->counter;
	const struct series_trend *trend = &row->trend;
	double hour = trend->is_tested && counter->has_times ? 3600 : NAN;
	add_key(line, "unit", text_value(counter->unit));
	add_key(line, "points", unsigned_value(row->points));
	add_key(line, "min", counter_value(row->totals.min));
	add_key(line, "mean", counter_value(row->totals.mean));
	add_key(line, "max", counter_value(row->totals.max));
	add_key(line, "first", counter_value(row->totals.first));
	add_key(line, "last", counter_value(row->totals.last));
	add_key(line, "total", counter_value(row->totals.total));
	add_key(line, "trend", text_value(trend_verdict_names[trend->verdict]));
	add_key(line, "per_hour", counter_value(hour * trend->slope));
	add_key(line, "per_hour_low", counter_value(hour * trend->interval.low));
	add_key(line, "per_hour_high", counter_value(hour * trend->interval.high));
	add_key(line, "trend_from", counter_value(isnan(hour) ? NAN : trend->from));
	add_quality(line, &row->only_point, row->totals.counted);
	add_key(line, "kind", text_value(counter_kind_names[counter->kind]));
	add_key(line, "scope", text_value(counter_scope_names[counter->scope]));
	add_key(line, "instance_name", text_value(counter->instance_name));
	add_key(line, "source", text_value(counter->source));
}

static void build_row(struct table_row *line, const struct layout *layout,
		      const struct counter_row *row)
{
	add_identity(line, layout, "Counter", row->counter->name, row->counter);
	add_for_people(line, layout, row);
	add_for_programs(line, row);
}

static void widen_layout(struct layout *layout, const struct catalog *catalog,
			 const struct counter *counter)
{
	layout->has_runs |= counter->run != catalog->counters.items[1].run;
	layout->has_instances |= counter->scope != COUNTER_OF_WHOLE;
	layout->has_units |= counter->unit != NULL;
}

static void begin_table(struct output *output, struct table *table, const struct table_row *header)
{
	table->columns = header->columns;
	table->column_count = header->count;
	output_begin_table(output, table);
}

static const struct counter blank = { .name = "" };

void counters_put_rows(struct output *output, const struct counter_summary *summary, size_t count)
{
	size_t width = output_width_of(output);
	struct layout layout = { .is_roomy = !width || width >= ROOMY_WIDTH };
	for (const struct counter_row *row = summary->rows.items; row < summary->rows.items + count;
	     row++) {
		widen_layout(&layout, summary->catalog, row->counter);
		layout.has_series |= row->points > 1 || row->counter->kind == COUNTER_STATE;
		layout.has_totals |= !isnan(row->totals.total);
		layout.has_trends |= row->trend.is_tested;
		layout.has_slopes |= shows_slope(&row->trend);
		layout.has_spreads |= isfinite(spread_percent(&row->only_point));
		layout.has_gaps |= row->totals.counted > 0 && row->totals.counted < 1;
	}
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_row(&header, &layout, &(struct counter_row){ .counter = &blank });
	struct table table = { .key = "rows", .is_main = true };
	begin_table(output, &table, &header);
	for (size_t i = 0; i < count; i++) {
		build_row(&line, &layout, &summary->rows.items[i]);
		output_row(output, line.values);
	}
	output_end_table(output);
}

static void build_ratio(struct table_row *line, const struct layout *layout,
			const struct ratio_row *ratio)
{
	SCOPED(free_at) char *text =
		xasprintf("%.2f%s", ratio->value, ratio->unit ? ratio->unit : "");
	SCOPED(free_at) char *from =
		xasprintf("%s / %s", ratio->numerator->name, ratio->denominator->name);
	add_identity(line, layout, "Ratio", ratio->name, ratio->numerator);
	add_text(line, "Value", STYLE_PLAIN, PLAIN, text);
	add_text(line, "From", STYLE_TEXT, DIM, from);
	add_key(line, "value", number_value(ratio->value));
	add_key(line, "unit", text_value(ratio->unit));
	add_key(line, "numerator", text_value(ratio->numerator->name));
	add_key(line, "denominator", text_value(ratio->denominator->name));
}

void counters_put_ratios(struct output *output, const struct counter_summary *summary, size_t count)
{
	struct layout layout = { 0 };
	for (size_t i = 0; i < count; i++)
		widen_layout(&layout, summary->catalog, summary->ratios.items[i].numerator);
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_ratio(&header, &layout,
		    &(struct ratio_row){ .numerator = &blank, .denominator = &blank });
	struct table table = { .key = "ratios", .is_hidden = !count };
	begin_table(output, &table, &header);
	for (size_t i = 0; i < count; i++) {
		build_ratio(&line, &layout, &summary->ratios.items[i]);
		output_row(output, line.values);
	}
	output_end_table(output);
}

void counters_put_heading(struct output *output, const struct counter_summary *summary)
{
	double seconds = 0;
	vec_each(row, &summary->rows)
		seconds = fmax(seconds, row->counter->has_times ? row->end - row->start : 0);
	SCOPED(vec_free) struct buffer line = { 0 };
	buffer_printf(&line, "%s counter%s, %s point%s",
		      format_number((double)summary->rows.count, STYLE_COUNT).text,
		      plural((double)summary->rows.count),
		      format_number((double)summary->points, STYLE_COUNT).text,
		      plural((double)summary->points));
	if (seconds > 0)
		buffer_printf(&line, " over %s", counter_format_duration(seconds).text);
	if (summary->rising)
		buffer_printf(&line, ": %zu rising", summary->rising);
	else if (summary->tested)
		buffer_puts(&line, summary->rows.items->trend.may_rise ? ": none surely rising"
								       : ": none rising");
	output_line(output, BOLD, "%s", buffer_text(&line));
	for (size_t i = 0; i < MIN(summary->rising, NAMED_RISES); i++) {
		const struct counter_row *row = &summary->rows.items[i];
		SCOPED(free_at) char *name = counter_describe(row->counter);
		SCOPED(free_at) char *slope = counter_describe_slope(row, true);
		output_line(output, RED, "%s%s is rising by %s%s",
			    row->counter->kind == COUNTER_CUMULATIVE ? "The rate of " : "", name,
			    slope,
			    row->trend.has_daily_cycle ? ", apart from its daily cycle" : "");
	}
}

void counters_put_gate(struct output *output, const struct growth_gate *gate)
{
	struct value members[] = { keyed("result", text_value(growth_result_names[gate->result])),
				   keyed("reason", text_value(gate->reason)) };
	output_value(output, "gate", object_value(members, COUNT_OF(members)));
}

void counters_put_advice(struct output *output, const struct counter_summary *summary)
{
	SCOPED(leak_advice_free) struct leak_advice advice = leak_advice_find(summary);
	if (!advice.counter)
		return;
	struct value members[] = { keyed("name", text_value(advice.counter->name)),
				   keyed("cache", text_value(advice.cache)),
				   keyed("record", text_value(advice.record)),
				   keyed("then", text_value(advice.analyse)) };
	output_value(output, "leak", object_value(members, COUNT_OF(members)));
	output_line(output, PLAIN, "%s", "");
	output_line(output, PLAIN, "%s. To find the code, record while it grows:", advice.finding);
	for (const char *line = advice.record; *line; line += strspn(line, "\n")) {
		int length = (int)strcspn(line, "\n");
		output_line(output, CYAN, "  %.*s", length, line);
		line += length;
	}
	output_line(output, CYAN, "  %s perf.data", advice.analyse);
}

static void build_point(struct table_row *line, const struct layout *layout,
			const struct catalog *catalog, const struct counter *counter,
			const struct counter_piece *piece)
{
	const struct counter_point *point = &piece->point;
	add_identity(line, layout, "Counter", counter->name, counter);
	table_row_add(
		line, (struct column){ "time", layout->has_series ? "Time" : NULL, STYLE_SECONDS },
		counter_value(counter->has_times ? counter_seconds(catalog, counter, point->time)
						 : NAN));
	table_row_add(
		line, (struct column){ "value", "Value", STYLE_COUNT },
		number_value(point->value * (counter->kind == COUNTER_COUNT ? piece->part : 1)));
	table_row_add(line, (struct column){ "unit", layout->has_units ? "Unit" : NULL },
		      coloured(DIM, text_value(counter->unit)));
	add_key(line, "interval",
		counter_value(point->interval ? counter_piece_length(piece) : NAN));
	add_quality(line, point, point->counted);
}

struct error *counters_put_points(struct output *output, struct counter_selection *selection,
				  size_t limit)
{
	const struct catalog *catalog = selection->catalog;
	struct layout layout = { 0 };
	vec_each(id, &selection->counters) {
		widen_layout(&layout, catalog, &catalog->counters.items[*id]);
		layout.has_series |= catalog->counters.items[*id].has_times;
	}
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_point(&header, &layout, catalog, &blank, &(struct counter_piece){ 0 });
	struct table table = { .key = "rows", .is_main = true };
	begin_table(output, &table, &header);
	SCOPED(counter_series_free) struct counter_series series = { 0 };
	for (size_t next = 0; limit && next < selection->counters.count; next++) {
		TRY(counter_series_load(selection, selection->counters.items[next], &series));
		for (size_t i = 0; limit && i < series.pieces.count; i++, limit--) {
			build_point(&line, &layout, catalog, series.counter,
				    &series.pieces.items[i]);
			output_row(output, line.values);
		}
	}
	output_end_table(output);
	return NULL;
}
