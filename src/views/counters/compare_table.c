#include "views/counters/compare_table.h"

#include "base/text.h"
#include "output/table_row.h"
#include "views/counters/text.h"
#include "views/diff/text.h"

/* More of what perf stat counts is more work. Of the rest, pdb can say only that it is more. */
static const char *verdict_word(const struct counter_change *row)
{
	const char *source = row->counter->source;
	bool is_cost = !row->is_ratio && source && text_equal(source, SOURCE_PERF_STAT);
	if (is_cost || !verdict_is_finding(row->change.verdict))
		return verdict_names[row->change.verdict];
	return row->change.verdict == VERDICT_SLOWER ? "higher" : "lower";
}

/* 1 if a rise is a regression, -1 if a fall is, and 0 if neither is. */
static int bad_direction(const struct counter_change *row)
{
	static const char *const spare[] = { "%idle",
					     "id",
					     "free",
					     "MemFree",
					     "MemAvailable",
					     "SwapFree",
					     "CmaFree",
					     "HighFree",
					     "LowFree",
					     "HugePages_Free",
					     "kbmemfree",
					     "kbavail",
					     "kbswpfree",
					     "kbhugfree",
					     "MBfsfree",
					     "Ifree",
					     "nr_free_pages",
					     "nr_free_cma",
					     NULL };
	if (row->is_ratio || counter_is_frequency(row))
		return 0;
	return text_index(spare, row->name) >= 0 ? -1 : 1;
}

static bool is_regression(const struct counter_change *row)
{
	return bad_direction(row) &&
	       row->change.verdict == (bad_direction(row) > 0 ? VERDICT_SLOWER : VERDICT_FASTER);
}

static char *describe_change(const struct counter_change *row, const char *ending)
{
	SCOPED(free_at) char *name = counter_describe(row->counter);
	struct number_text interval = diff_format_interval(row->change.interval);
	return xasprintf(
		"%s: %s → %s%s%s, %s%s%s, %s", name, counter_format(row->sides[BEFORE].mean).text,
		counter_format(row->sides[AFTER].mean).text, row->unit ? " " : "",
		row->unit ? row->unit : "", diff_format_change(row->change.size, true).text,
		*interval.text ? " " : "", interval.text, ending);
}

/* Among many counters some always rise by chance. Those that stand for the whole must not. */
static bool is_headline(const struct counter_change *row)
{
	static const char *const names[] = { "task-clock", "cpu-clock",  "time elapsed",
					     "cycles",     "cpu-cycles", "instructions",
					     "%user",      "%usr",       "us",
					     NULL };
	for (const char *const *name = names; *name; name++) {
		if (text_starts_with(row->name, *name) && strchr(":", row->name[strlen(*name)]))
			return row->counter->scope == COUNTER_OF_WHOLE;
	}
	return false;
}

static char *find_lack_of_evidence(const struct counter_comparison *comparison, double threshold)
{
	double limit = fmax(threshold, comparison->options.min_change);
	bool has_headline = false, has_gated = false;
	vec_each(row, &comparison->rows) {
		has_headline |= is_headline(row) && counter_is_on_both(row);
		has_gated |= bad_direction(row) && counter_is_on_both(row);
	}
	if (!has_gated)
		return xstrdup("no counter that both sides have is a cost");
	vec_each(row, &comparison->rows) {
		if (has_headline && !is_headline(row))
			continue;
		if (isfinite(row->sides[BEFORE].mean) && isnan(row->sides[AFTER].mean) &&
		    row->counter->scope == COUNTER_OF_WHOLE)
			return xasprintf(
				"%s has no value afterwards; count it on both sides, or choose others with --name",
				row->name);
		double most = bad_direction(row) > 0
				      ? (1 + row->change.size) * row->frequency_factor.high - 1
				      : bad_direction(row) * row->change.size;
		if (most > limit)
			return describe_change(
				row,
				row->frequency_factor.low < row->frequency_factor.high
					? "but the CPU's frequency changed; hold it still, or compare --name cycles"
					: "which may be noise; measure five runs a side, as perf stat -r 5 does, or choose counters with --name");
	}
	return NULL;
}

struct diff_gate counter_gate_check(const struct counter_comparison *comparison, double threshold)
{
	struct diff_gate gate = { .threshold = threshold, .result = GATE_CANNOT_TELL };
	if (comparison->damage) {
		gate.reason = xasprintf("a side is incomplete: %s", comparison->damage);
		return gate;
	}
	const struct counter_change *worst = NULL;
	vec_each(row, &comparison->rows) {
		double least = fabs((1 + row->change.size) * row->frequency_factor.low - 1);
		if (is_regression(row) && least >= threshold &&
		    (!worst || is_headline(row) > is_headline(worst)))
			worst = row;
	}
	gate.reason = worst ? describe_change(worst, verdict_word(worst))
			    : find_lack_of_evidence(comparison, threshold);
	gate.result = worst ? GATE_FAILED : gate.reason ? GATE_CANNOT_TELL : GATE_PASSED;
	return gate;
}

static bool is_any_assumed(const struct counter_comparison *comparison)
{
	vec_each(row, &comparison->rows) {
		if (counter_is_on_both(row) &&
		    (row->sides[BEFORE].is_assumed || row->sides[AFTER].is_assumed) &&
		    (is_headline(row) || !row->counter->source ||
		     !text_equal(row->counter->source, SOURCE_PERF_STAT)))
			return true;
	}
	return false;
}

static struct value percent_value(double fraction)
{
	return counter_value(round(fraction * 1e8) / 1e6);
}

void counter_comparison_put_heading(struct output *output,
				    const struct counter_comparison *comparison)
{
	static const char *const words[] = { "slower", "faster", "higher", "lower",
					     "same",   "unsure", NULL };
	size_t counts[COUNT_OF(words)] = { 0 };
	vec_each(row, &comparison->rows)
		counts[text_index(words, verdict_word(row))]++;
	SCOPED(vec_free) struct buffer line = { 0 };
	for (size_t i = 0; words[i]; i++) {
		if (counts[i])
			buffer_printf(&line, "%s%zu %s", line.count ? ", " : "", counts[i],
				      words[i]);
	}
	output_line(output, BOLD, "Counters: %s", buffer_text(&line));
	output_value(output, "min_change", percent_value(comparison->options.min_change));
	output_value(output, "noise", percent_value(comparison->options.noise));
	output_value(output, "basis", text_value(is_any_assumed(comparison) ? "assumed" : "runs"));
}

static void add_text(struct table_row *line, const char *heading, enum style style,
		     enum colour colour, const char *text)
{
	table_row_add(line, (struct column){ .heading = heading, .style = style },
		      coloured(colour, row_text(line, text)));
}

static void build_line(struct table_row *line, const struct counter_change *row, bool has_instances)
{
	static const char *const headings[] = { "Before", "After" };
	const struct change *change = &row->change;
	bool is_finding = verdict_is_finding(change->verdict);
	enum colour colour = !is_finding          ? DIM
			     : is_regression(row) ? RED
			     : bad_direction(row) ? GREEN
						  : PLAIN;
	SCOPED(free_at) char *instance = counter_instance(row->counter);
	SCOPED(free_at) char *described = counter_describe_instance(row->counter);
	table_row_reset(line);
	table_row_add(line, (struct column){ "name", row->is_ratio ? "Ratio" : "Counter" },
		      text_value(row->name));
	table_row_add(line, (struct column){ "instance" },
		      instance ? row_text(line, instance) : (struct value){ 0 });
	if (has_instances)
		add_text(line, "Of", STYLE_TEXT, PLAIN, described);
	each_side(side) {
		add_text(line, headings[side], STYLE_PLAIN, PLAIN,
			 isnan(row->sides[side].mean) ? "none"
						      : counter_format(row->sides[side].mean).text);
		table_row_add(line, (struct column){ side_names[side] },
			      counter_value(row->sides[side].mean));
	}
	table_row_add(line, (struct column){ "unit", "Unit" },
		      coloured(DIM, text_value(row->unit)));
	add_text(line, "Change", STYLE_PLAIN, colour, diff_format_change(change->size, true).text);
	add_text(line, "Interval", STYLE_PLAIN, is_finding ? PLAIN : DIM,
		 isfinite(change->size) ? diff_format_interval(change->interval).text : "");
	table_row_add(line, (struct column){ "change" }, percent_value(change->size));
	table_row_add(line, (struct column){ "change_low" }, percent_value(change->interval.low));
	table_row_add(line, (struct column){ "change_high" }, percent_value(change->interval.high));
	table_row_add(line, (struct column){ "verdict", "Verdict" },
		      coloured(colour, text_value(verdict_word(row))));
	table_row_add(line, (struct column){ "presence" },
		      text_value(isnan(row->sides[BEFORE].mean) == isnan(row->sides[AFTER].mean)
					 ? "both"
				 : isnan(row->sides[BEFORE].mean) ? "new"
								  : "vanished"));
}

void counter_comparison_put_rows(struct output *output, const struct counter_comparison *comparison,
				 bool of_ratios, size_t count)
{
	const struct counter_change *rows =
		of_ratios ? comparison->ratios.items : comparison->rows.items;
	bool has_instances = false;
	for (size_t i = 0; i < count; i++)
		has_instances |= rows[i].counter->scope != COUNTER_OF_WHOLE;
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_line(&header,
		   &(struct counter_change){
			   .name = "", .counter = &(struct counter){ 0 }, .is_ratio = of_ratios },
		   has_instances);
	struct table table = { .key = of_ratios ? "ratios" : "rows",
			       .columns = header.columns,
			       .column_count = header.count,
			       .is_main = !of_ratios,
			       .is_hidden = !count };
	output_begin_table(output, &table);
	for (size_t i = 0; i < count; i++) {
		build_line(&line, &rows[i], has_instances);
		output_row(output, line.values);
	}
	output_end_table(output);
}

void counter_comparison_put_footing(struct output *output,
				    const struct counter_comparison *comparison)
{
	output_line(output, PLAIN, "%s", "");
	output_line(output, DIM,
		    "Intervals are 95%%, corrected for the number of rows; same is within ±%g%%.",
		    100 * comparison->options.min_change);
	if (is_any_assumed(comparison))
		output_line(
			output, DIM,
			"With one run a side, a noise floor of %g%% between runs is assumed (--noise). To "
			"measure it, use perf stat -r 5, or: pdb import before*.log -o before.db",
			100 * comparison->options.noise);
}
