#include "views/diff/text.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"

/* From here on a change reads better as a factor. */
#define LARGEST_PERCENT 999.5
#define LARGEST_FACTOR 1e6

static struct number_text format_fraction(double size)
{
	struct number_text out = { .text = "+∞" };
	double percent = 100 * size;
	if (percent < LARGEST_PERCENT)
		snprintf(out.text, sizeof(out.text), "%+.*f%%", fabs(percent) < 9.95,
			 fabs(percent) < 0.05 ? 0 : percent);
	else if (isfinite(size))
		snprintf(out.text, sizeof(out.text), size < LARGEST_FACTOR ? "×%.0f" : "×%.0e",
			 size + 1);
	return out;
}

struct number_text diff_format_change(double size, bool is_on_both)
{
	if (isnan(size))
		return (struct number_text){ .text = "" };
	if (is_on_both)
		return format_fraction(size);
	if (isinf(size))
		return (struct number_text){ .text = "new" };
	return size == -1 ? (struct number_text){ .text = "gone" } : format_fraction(size);
}

struct number_text diff_format_interval(struct interval interval)
{
	struct number_text out = { .text = "" };
	if (interval.low > -0.995 || isfinite(interval.high))
		snprintf(out.text, sizeof(out.text), "[%.16s, %.16s]",
			 format_fraction(interval.low).text, format_fraction(interval.high).text);
	return out;
}

struct number_text diff_format_cost(const struct diff *diff, double cost)
{
	if (cost == 0)
		return (struct number_text){ .text = "0" };
	return format_number(fabs(cost) >= 100 ? round(cost) : cost, style_of_unit(diff->unit));
}

char *diff_describe_row(const struct diff *diff, const struct diff_row *row)
{
	return group_describe(diff->options.grouping, &row->group);
}

char *diff_describe_measure(const struct diff *diff, const struct diff_measure *measure,
			    bool as_shares)
{
	struct buffer text = { 0 };
	each_side(side)
		buffer_join(&text, " → ",
			    as_shares
				    ? format_number(100 * measure->shares[side], STYLE_PERCENT).text
				    : diff_format_cost(diff, measure->costs[side]).text);
	struct number_text interval = diff_format_interval(measure->change.interval);
	if (!isnan(measure->change.size))
		buffer_join(&text, ", ", diff_format_change(measure->change.size, false).text);
	if (*interval.text)
		buffer_join(&text, " ", interval.text);
	buffer_join(&text, ", ", verdict_names[measure->change.verdict]);
	return buffer_take(&text);
}

double diff_samples_per_run(const struct diff *diff, enum side side)
{
	return diff->sides[side].profile->sum.samples / (double)diff->sides[side].runs.count;
}

char *diff_describe_side(const struct diff *diff, enum side side)
{
	const struct diff_side *source = &diff->sides[side];
	double runs = (double)source->runs.count, samples = round(diff_samples_per_run(diff, side));
	struct buffer text = { 0 };
	const struct database *database = source->profile->selection.database;
	buffer_puts(&text, database->name);
	for (size_t i = 0; i < database->labels.count; i++)
		buffer_printf(&text, " %s", database->labels.items[i]);
	buffer_printf(&text, ", %.0f run%s", runs, plural(runs));
	if (!source->counts_unknown && !diff->options.is_of_causes)
		buffer_printf(&text, " of %s%s sample%s", runs > 1 ? "about " : "",
			      format_number(samples, STYLE_COUNT).text, plural(samples));
	return buffer_take(&text);
}

char *diff_describe_move(const struct diff *diff, const struct diff_row *move)
{
	SCOPED(free_at) char *name = diff_describe_row(diff, move);
	SCOPED(free_at) char *text =
		diff_describe_measure(diff, &move->self, diff->options.normalize);
	return xasprintf("%s with what moved: %s", name, text);
}
