#include "views/counters/compare.h"

#include <math.h>

#include "base/text.h"
#include "query/ratios.h"
#include "views/counters/text.h"
#include "views/diff/frequency.h"
#include "views/diff/text.h"

#define RISK 0.05
#define PARTS 8
/* Stands for a variance that is assumed, and so has no uncertainty of its own. */
#define MANY_DOF 1000
/* perf stat -x gives a spread without the number of runs. Few people ask for fewer than 3. */
#define UNTOLD_REPEATS 3

/* One run's value, or one output's. */
struct measurement {
	uint32_t row;
	enum side side;
	uint32_t run;
	size_t output; /* its place among those that were appended to one file */
	double value;
	double variance, repeats; /* if perf repeated the run itself; else both are 0 */
	double wander;            /* the variance that the value has from its own ups and downs */
};

struct comparer {
	struct counter_comparison *out;
	struct strpool keys; /* numbers the rows */
	VEC(struct measurement) measurements;
};

static void comparer_free(struct comparer *comparer)
{
	strpool_free(&comparer->keys);
	vec_free(&comparer->measurements);
}

/* A process has another id in each run, so it goes by its name. The caller owns the result. */
static char *key_of(const char *name, const char *unit, const struct counter *counter)
{
	bool is_task = counter->scope == COUNTER_OF_PROCESS || counter->scope == COUNTER_OF_THREAD;
	return xasprintf("%s\n%s\n%s\n%d %d %s", name, unit ? unit : "",
			 counter->source ? counter->source : "", counter->scope,
			 is_task && counter->instance_name ? NO_ID : counter->instance,
			 counter->instance_name ? counter->instance_name : "");
}

static uint32_t find_row(struct comparer *comparer, const struct counter *counter)
{
	SCOPED(free_at) char *key = key_of(counter->name, counter->unit, counter);
	uint32_t number = strpool_id(&comparer->keys, key, strlen(key));
	if (number > comparer->out->rows.count)
		vec_push(&comparer->out->rows,
			 (struct counter_change){
				 .name = counter->name,
				 .unit = counter->unit,
				 .sides = { { .mean = NAN }, { .mean = NAN } },
			 });
	comparer->out->rows.items[number - 1].counter = counter;
	return number - 1;
}

/* Neighbouring points are alike, so the variance of their mean comes from the means of parts. */
static double wander_of(const struct counter_series *series, double mean)
{
	size_t count = series->pieces.count, parts = MIN(count, PARTS);
	double squares = 0;
	for (size_t part = 0; part < parts; part++) {
		struct counter_series some = *series;
		some.pieces.items += count * part / parts;
		some.pieces.count = count * (part + 1) / parts - count * part / parts;
		squares += pow(counter_series_totals(&some).mean - mean, 2);
	}
	return parts > 1 ? squares / (double)(parts * (parts - 1)) : 0;
}

static void add_series(struct comparer *comparer, enum side side,
		       const struct counter_series *series)
{
	const struct counter *counter = series->counter;
	struct measurement measurement = { .row = find_row(comparer, counter),
					   .side = side,
					   .run = counter->run };
	if (counter->kind == COUNTER_COUNT && !counter->has_times) {
		vec_each(piece, &series->pieces) {
			const struct counter_point *point = &piece->point;
			measurement.output = (size_t)(piece - series->pieces.items);
			measurement.value = point->value;
			measurement.variance = point->spread * point->spread;
			measurement.repeats = point->repeats > 1
						      ? point->repeats
						      : UNTOLD_REPEATS * (point->spread > 0);
			vec_push(&comparer->measurements, measurement);
		}
		return;
	}
	struct counter_totals totals = counter_series_totals(series);
	bool sums = counter->kind == COUNTER_COUNT || counter->kind == COUNTER_CUMULATIVE;
	measurement.value = sums ? totals.total : totals.mean;
	if (isnan(measurement.value))
		return;
	measurement.wander = sums ? 0 : wander_of(series, totals.mean);
	vec_push(&comparer->measurements, measurement);
}

static bool counts_events(const struct counter *counter)
{
	return !counter->unit &&
	       (counter->kind == COUNTER_COUNT || counter->kind == COUNTER_CUMULATIVE);
}

static struct counter_estimate estimate(const struct measurement *first, size_t count,
					const struct counter *counter, double noise)
{
	const struct measurement *end = first + count;
	double runs = 0, sum = 0, squares = 0, between = 0;
	for (const struct measurement *next = first; next < end; next++) {
		runs += fmax(next->repeats, 1);
		sum += fmax(next->repeats, 1) * next->value;
	}
	struct counter_estimate out = { .mean = sum / runs, .dof = runs - 1 };
	for (const struct measurement *next = first; next < end; next++) {
		squares += fmax(next->repeats, 1) * pow(next->value - out.mean, 2) +
			   next->variance * next->repeats * (next->repeats - 1);
		between += pow(next->value - out.mean, 2);
	}
	if (runs > 1) {
		out.variance = squares / (runs - 1) / runs;
		/* Batches of runs differ more than the runs within one. */
		if (count > 1)
			out.variance = fmax(out.variance, between / (double)(count * (count - 1)));
	} else {
		double assumed = pow(noise * out.mean, 2);
		out.is_assumed = true;
		out.variance = assumed + first->wander;
		out.dof = fmin(pow(out.variance / first->wander, 2) * (PARTS - 1), MANY_DOF);
	}
	/* A few events come by chance, even if each run happened to have as many. */
	double chance = counts_events(counter) ? fabs(out.mean) / runs : 0;
	if (chance > out.variance) {
		out.variance = chance;
		out.dof = fmax(out.dof, PARTS);
	}
	return out;
}

static int by_origin(const void *left, const void *right)
{
	const struct measurement *a = left, *b = right;
	if (a->row != b->row || a->side != b->side)
		return a->row != b->row ? COMPARE(a->row, b->row) : COMPARE(a->side, b->side);
	return a->run != b->run ? COMPARE(a->run, b->run) : COMPARE(a->output, b->output);
}

/* Processes of one name in one run are not repeats of each other, but add up. */
static void sum_namesakes(struct comparer *comparer)
{
	struct measurement *all = comparer->measurements.items;
	size_t kept = 0;
	for (size_t i = 0; i < comparer->measurements.count; i++) {
		if (!kept || by_origin(&all[kept - 1], &all[i])) {
			all[kept++] = all[i];
			continue;
		}
		all[kept - 1].value += all[i].value;
		all[kept - 1].variance += all[i].variance;
		all[kept - 1].wander += all[i].wander;
	}
	comparer->measurements.count = kept;
}

static void estimate_rows(struct comparer *comparer)
{
	vec_sort(&comparer->measurements, by_origin);
	sum_namesakes(comparer);
	const struct measurement *all = comparer->measurements.items;
	for (size_t start = 0, end = 0; start < comparer->measurements.count; start = end) {
		while (end < comparer->measurements.count && all[end].row == all[start].row &&
		       all[end].side == all[start].side)
			end++;
		struct counter_change *row = &comparer->out->rows.items[all[start].row];
		row->sides[all[start].side] = estimate(all + start, end - start, row->counter,
						       comparer->out->options.noise);
	}
}

/* Welch's interval, of the logarithms if both means are far enough above zero to have them. */
static struct interval interval_of(const struct counter_estimate *sides, double risk)
{
	const struct counter_estimate *before = &sides[BEFORE], *after = &sides[AFTER];
	bool is_relative = before->mean > 2 * sqrt(before->variance) &&
			   after->mean > 2 * sqrt(after->variance);
	double a = before->variance / (is_relative ? pow(before->mean, 2) : 1);
	double b = after->variance / (is_relative ? pow(after->mean, 2) : 1);
	double margin = 0;
	if (a + b > 0)
		margin = sqrt(a + b) *
			 distribution_student_limit(risk, 1 / (pow(a / (a + b), 2) / before->dof +
							       pow(b / (a + b), 2) / after->dof));
	if (is_relative)
		return (struct interval){ .low = after->mean / before->mean * exp(-margin) - 1,
					  .high = after->mean / before->mean * exp(margin) - 1 };
	double difference = after->mean - before->mean;
	return (struct interval){ .low = (difference - margin) / fabs(before->mean),
				  .high = (difference + margin) / fabs(before->mean) };
}

static bool has_moved(const struct counter_change *row)
{
	return counter_is_on_both(row) && row->sides[BEFORE].mean != row->sides[AFTER].mean;
}

static void test_row(struct counter_change *row, double risk, double least)
{
	const struct counter_estimate *sides = row->sides;
	struct change *change = &row->change;
	row->frequency_factor = (struct interval){ .low = 1, .high = 1 };
	*change = (struct change){ .size = (sides[AFTER].mean - sides[BEFORE].mean) /
					   fabs(sides[BEFORE].mean),
				   .interval = { NAN, NAN } };
	if (!counter_is_on_both(row))
		return;
	if (sides[BEFORE].mean == 0 && sides[AFTER].mean == 0) {
		change->verdict = VERDICT_SAME;
		return;
	}
	change->interval = interval_of(sides, RISK);
	if (change->interval.low > -least && change->interval.high < least) {
		change->verdict = VERDICT_SAME;
		return;
	}
	change->interval = interval_of(sides, risk);
	if (change->interval.low > 0 && change->size >= least)
		change->verdict = VERDICT_SLOWER;
	if (change->interval.high < 0 && change->size <= -least)
		change->verdict = VERDICT_FASTER;
}

static struct counter_estimate divide(struct counter_estimate top, struct counter_estimate bottom,
				      double scale)
{
	double mean = scale * top.mean / bottom.mean;
	return (struct counter_estimate){
		.mean = mean,
		.variance = (scale * scale * top.variance + mean * mean * bottom.variance) /
			    pow(bottom.mean, 2),
		.dof = fmin(top.dof, bottom.dof),
		.is_assumed = top.is_assumed || bottom.is_assumed,
	};
}

static void add_ratios(struct comparer *comparer, const struct counter_summary *summary)
{
	SCOPED(strpool_free) struct strpool seen = { 0 };
	struct counter_comparison *out = comparer->out;
	vec_each(ratio, &summary->ratios) {
		SCOPED(free_at) char *key = key_of(ratio->name, ratio->unit, ratio->numerator);
		if (strpool_id(&seen, key, strlen(key)) <= out->ratios.count)
			continue;
		struct counter_change row = { .name = ratio->name,
					      .unit = ratio->unit,
					      .counter = ratio->numerator,
					      .is_ratio = true };
		size_t top = find_row(comparer, ratio->numerator),
		       bottom = find_row(comparer, ratio->denominator);
		each_side(side)
			row.sides[side] = divide(out->rows.items[top].sides[side],
						 out->rows.items[bottom].sides[side], ratio->scale);
		vec_push(&out->ratios, row);
	}
}

bool counter_is_frequency(const struct counter_change *row)
{
	return row->is_ratio
		       ? text_starts_with(row->name, RATIO_GHZ)
		       : text_equal(row->name, "cpu_frequency") || text_ends_with(row->name, "MHz");
}

static bool is_time(const struct counter_change *row)
{
	static const char *const shares[] = { "%user", "%usr",  "%nice", "%system", "%sys",
					      "%CPU",  "%idle", "%irq",  "%soft",   NULL };
	return text_index(shares, row->name) >= 0 ||
	       (row->counter->kind == COUNTER_COUNT && ratios_nanoseconds_in(row->unit) > 0);
}

static void sum_frequencies(const struct counter_change *rows, size_t count,
			    double sums[SIDE_COUNT])
{
	for (size_t i = 0; i < count; i++) {
		if (!counter_is_frequency(&rows[i]) || !counter_is_on_both(&rows[i]))
			continue;
		each_side(side)
			sums[side] += rows[i].sides[side].mean;
	}
}

/* Cycles are left as they are: GHz is made of them, so they are what tells. */
static void discount_frequency(struct counter_comparison *out)
{
	double sums[SIDE_COUNT] = { 0 };
	sum_frequencies(out->ratios.items, out->ratios.count, sums);
	if (!(sums[BEFORE] > 0))
		sum_frequencies(out->rows.items, out->rows.count, sums);
	double ratio = sums[AFTER] / sums[BEFORE];
	if (!(ratio > 0 && isfinite(ratio)) || fabs(ratio - 1) <= DIFF_NOTABLE_FREQUENCY_CHANGE)
		return;
	warnings_add(
		&out->warnings,
		"the CPU's frequency changed by %s; a change of time that this may explain is unsure",
		diff_format_change(ratio - 1, true).text);
	vec_each(row, &out->rows) {
		if (!is_time(row))
			continue;
		row->frequency_factor =
			(struct interval){ .low = fmin(ratio, 1), .high = fmax(ratio, 1) };
		if (text_equal(row->name, "%idle"))
			row->change = (struct change){ .size = row->change.size,
						       .interval = { NAN, NAN } };
		else
			diff_widen_change(&row->change, row->frequency_factor,
					  out->options.min_change);
	}
}

static int findings_first(const void *left, const void *right)
{
	const struct counter_change *a = left, *b = right;
	double keys[][2] = { { verdict_is_finding(b->change.verdict),
			       verdict_is_finding(a->change.verdict) },
			     { has_moved(b), has_moved(a) },
			     { counter_is_on_both(b), counter_is_on_both(a) } };
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (keys[i][0] != keys[i][1])
			return COMPARE(keys[i][0], keys[i][1]);
	}
	return COMPARE(a->place, b->place);
}

static void test_rows(struct counter_change *rows, size_t count, double least)
{
	double tested = 0;
	for (size_t i = 0; i < count; i++)
		tested += has_moved(&rows[i]);
	for (size_t i = 0; i < count; i++) {
		rows[i].place = i;
		test_row(&rows[i], RISK / fmax(tested, 1), least);
		/* Two measurements do not agree in every digit of every counter, so it is one. */
		if (tested == 0 &&
		    rows[i].sides[BEFORE].variance == rows[i].sides[AFTER].variance &&
		    counter_is_on_both(&rows[i]))
			rows[i].change = (struct change){ .size = 0,
							  .interval = { NAN, NAN },
							  .verdict = VERDICT_SAME };
	}
}

static void check_side(struct counter_comparison *out, enum side side,
		       const struct counter_selection *selection)
{
	SCOPED(warnings_free) struct warnings losses = { 0 };
	warnings_add_losses(&losses, selection->catalog, selection->selection.runs, 0);
	vec_each(text, &losses)
		warnings_add(&out->warnings, "%s: %s", side_names[side], *text);
	each_row(note, &selection->catalog->notes) {
		if ((note->kind == NOTE_LOST || note->kind == NOTE_DAMAGED) &&
		    run_set_has(selection->selection.runs, note->run))
			out->damage = note->message;
	}
}

struct error *counter_compare(struct counter_comparison *out,
			      struct counter_selection *selections[SIDE_COUNT],
			      const struct counter_summary *summaries[SIDE_COUNT],
			      struct diff_options options)
{
	*out = (struct counter_comparison){ .options = options };
	SCOPED(comparer_free) struct comparer comparer = { .out = out };
	SCOPED(counter_series_free) struct counter_series series = { 0 };
	each_side(side) {
		check_side(out, side, selections[side]);
		vec_each(id, &selections[side]->counters) {
			TRY(counter_series_load(selections[side], *id, &series));
			if (series.counter->kind != COUNTER_STATE)
				add_series(&comparer, side, &series);
		}
	}
	estimate_rows(&comparer);
	add_ratios(&comparer, summaries[AFTER]);
	test_rows(out->rows.items, out->rows.count, options.min_change);
	test_rows(out->ratios.items, out->ratios.count, options.min_change);
	discount_frequency(out);
	vec_sort(&out->rows, findings_first);
	vec_each(row, &out->rows) {
		if (counter_is_on_both(row))
			return NULL;
	}
	return error_new(
		"the two sides have no counter in common; `pdb counters` lists each side's");
}

void counter_comparison_free(struct counter_comparison *comparison)
{
	vec_free(&comparison->rows);
	vec_free(&comparison->ratios);
	warnings_free(&comparison->warnings);
}
