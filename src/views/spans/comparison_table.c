#include "views/spans/comparison_table.h"

#include <math.h>

#include "base/text.h"
#include "output/table_row.h"
#include "query/filter_table.h"
#include "views/diff/table.h"
#include "views/diff/text.h"

static void put_side(struct output *output, const struct span_comparison *comparison,
		     enum side side)
{
	const struct span_summary *summary = &comparison->sides[side];
	const char *name = summary->selection.database->name;
	size_t runs = comparison->run_counts[side];
	output_line(output, PLAIN, "%-8s %s, %zu run%s, %s span%s",
		    side == BEFORE ? "Before:" : "After:", name, runs, plural((double)runs),
		    format_number((double)summary->finished, STYLE_COUNT).text,
		    plural((double)summary->finished));
	struct value members[] = { keyed("name", text_value(name)),
				   keyed("runs", unsigned_value(runs)),
				   keyed("count", unsigned_value(summary->finished)),
				   keyed("unfinished", unsigned_value(summary->unfinished)) };
	output_value(output, side_names[side], object_value(members, COUNT_OF(members)));
}

void span_comparison_put_heading(struct output *output, const struct span_comparison *comparison)
{
	size_t counts[VERDICT_FASTER + 1] = { 0 };
	vec_each(row, &comparison->rows)
		counts[span_change_decisive(row)->verdict]++;
	output_line(output, BOLD, "Spans: %zu slower, %zu faster, %zu same, %zu unsure",
		    counts[VERDICT_SLOWER], counts[VERDICT_FASTER], counts[VERDICT_SAME],
		    counts[VERDICT_UNSURE]);
	each_side(side)
		put_side(output, comparison, side);
	SCOPED(free_at) char *filters = filter_describe(&comparison->sides[AFTER].selection.filter);
	if (filters)
		output_line(output, PLAIN, "These are what %s keeps", filters);
	vec_each(text, &comparison->warnings)
		output_warning(output, *text);
	output_value(output, "unit", text_value(unit_names[UNIT_NANOSECONDS]));
	output_value(output, "min_change", diff_percent_value(comparison->options.min_change));
	output_value(output, "noise", diff_percent_value(comparison->options.noise));
	output_value(output, "basis", text_value(diff_basis_names[comparison->basis]));
}

static struct value time_value(double nanoseconds)
{
	return isnan(nanoseconds) ? (struct value){ 0 } : number_value(round(nanoseconds));
}

static void add(struct table_row *line, const char *key, const char *heading, enum style style,
		struct value value)
{
	table_row_add(line, (struct column){ .key = key, .heading = heading, .style = style },
		      value);
}

static void add_measure(struct table_row *line, const char *prefix, const struct span_change *row,
			enum duration_measure measure)
{
	const struct change *change = &row->changes[measure];
	const struct value values[] = {
		keyed("before", time_value(row->values[measure][BEFORE])),
		keyed("after", time_value(row->values[measure][AFTER])),
		keyed("change", diff_percent_value(change->size)),
		keyed("change_low", diff_percent_value(change->interval.low)),
		keyed("change_high", diff_percent_value(change->interval.high)),
		keyed("verdict", text_value(verdict_names[change->verdict])),
	};
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		SCOPED(free_at) char *key = xasprintf("%s%s", prefix, values[i].key);
		add(line, row_text(line, key).text, NULL, STYLE_TEXT, values[i]);
	}
}

static void build_line(struct table_row *line, const struct span_change *row)
{
	const struct change *change = span_change_decisive(row);
	enum colour colour = diff_verdict_colour(change->verdict);
	bool is_on[SIDE_COUNT];
	each_side(side)
		is_on[side] = row->counts[side] + row->unfinished[side] > 0;
	table_row_reset(line);
	SCOPED(free_at) char *counts =
		xasprintf("%s → %s", format_number(round(row->counts[BEFORE]), STYLE_COUNT).text,
			  format_number(round(row->counts[AFTER]), STYLE_COUNT).text);
	add(line, "name", "Span", STYLE_NAME, text_value(row->name));
	add(line, "source", NULL, STYLE_TEXT, text_value(row->source));
	add(line, NULL, "Per run", STYLE_PLAIN, coloured(DIM, row_text(line, counts)));
	add(line, "measure", "Of", STYLE_TEXT,
	    coloured(DIM, text_value(duration_measure_names[row->decisive])));
	add(line, NULL, "Before", STYLE_NANOSECONDS,
	    time_value(row->values[row->decisive][BEFORE]));
	add(line, NULL, "After", STYLE_NANOSECONDS, time_value(row->values[row->decisive][AFTER]));
	add(line, NULL, "Change", STYLE_PLAIN,
	    coloured(colour,
		     row_text(line, !is_on[BEFORE] ? "new"
				    : !is_on[AFTER]
					    ? "gone"
					    : diff_format_change(change->size, true).text)));
	add(line, NULL, "Interval", STYLE_PLAIN,
	    coloured(colour == DIM ? DIM : PLAIN,
		     row_text(line, diff_format_interval(change->interval).text)));
	add(line, NULL, "Verdict", STYLE_TEXT,
	    coloured(colour, text_value(verdict_names[change->verdict])));
	add_measure(line, "", row, row->decisive);
	add_measure(line, "p50_", row, MEASURE_MEDIAN);
	add_measure(line, "mean_", row, MEASURE_MEAN);
	add(line, "before_count", NULL, STYLE_TEXT, number_value(row->counts[BEFORE]));
	add(line, "after_count", NULL, STYLE_TEXT, number_value(row->counts[AFTER]));
	add(line, "presence", NULL, STYLE_TEXT,
	    text_value(!is_on[BEFORE]  ? "new"
		       : !is_on[AFTER] ? "vanished"
				       : "both"));
}

void span_comparison_put_rows(struct output *output, const struct span_comparison *comparison,
			      size_t count)
{
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_line(&header, &(struct span_change){ 0 });
	struct table table = { .key = "rows",
			       .columns = header.columns,
			       .column_count = header.count,
			       .is_main = true };
	output_begin_table(output, &table);
	for (size_t i = 0; i < count; i++) {
		build_line(&line, &comparison->rows.items[i]);
		output_row(output, line.values);
	}
	output_end_table(output);
}

void span_comparison_put_footing(struct output *output, const struct span_comparison *comparison)
{
	if (comparison->basis == BASIS_ASSUMED)
		output_line(
			output, DIM,
			"With one run a side, the noise between runs is assumed. Import three to five a side to measure it.");
}
