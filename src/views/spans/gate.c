#include "views/spans/gate.h"

#include <math.h>

#include "views/diff/text.h"

/* Of a side's time in spans: a name with so much needs evidence of its own. */
#define MAIN_SHARE 0.1
#define MORE_RUNS "record five runs a side, in turns, and import each side's into one database"

static char *find_regression(const struct span_comparison *comparison, double threshold)
{
	vec_each(row, &comparison->rows) {
		for (enum duration_measure measure = 0; measure < DURATION_MEASURES; measure++) {
			const struct change *change = &row->changes[measure];
			const double *values = row->values[measure];
			if (change->verdict == VERDICT_SLOWER && change->size >= threshold)
				return xasprintf(
					"%s of %s: %s → %s, %s %s, slower",
					duration_measure_names[measure], row->name,
					format_number(values[BEFORE], STYLE_NANOSECONDS).text,
					format_number(values[AFTER], STYLE_NANOSECONDS).text,
					diff_format_change(change->size, true).text,
					diff_format_interval(change->interval).text);
		}
	}
	return NULL;
}

static char *doubt_of_main_row(const struct span_change *row, double limit)
{
	each_side(side) {
		if (!span_change_is_on(row, side))
			return xasprintf(
				"%s has finished spans only %s; choose names that both sides have with --span, or try --merge-numbers",
				row->name, side_names[!side]);
	}
	if (isnan(span_change_decisive(row)->interval.low))
		return xasprintf(
			"%s has too few spans to show a change; record more, or " MORE_RUNS,
			row->name);
	double rise = fmax(row->changes[MEASURE_MEDIAN].size, row->changes[MEASURE_MEAN].size);
	if (rise > limit)
		return xasprintf("%s rose by %.3g%%, but that may be noise; " MORE_RUNS, row->name,
				 100 * rise);
	return row->changes[MEASURE_MEDIAN].interval.high > fmax(limit, 1)
		       ? xasprintf("%s varies too much to show even a doubling; " MORE_RUNS,
				   row->name)
		       : NULL;
}

/* No regression was found. Says why that is no evidence against one, or returns NULL. */
static char *find_lack_of_evidence(const struct span_comparison *comparison, double limit)
{
	double wholes[SIDE_COUNT] = { 0 }, tested = 0, risen = 0;
	vec_each(row, &comparison->rows) {
		each_side(side)
			wholes[side] += row->totals[side];
		if (isnan(span_change_decisive(row)->interval.low))
			continue;
		tested += row->totals[BEFORE];
		risen += row->totals[BEFORE] * row->changes[MEASURE_MEAN].size;
	}
	vec_each(row, &comparison->rows) {
		/* The end of a recording leaves some of any name unfinished. */
		if (row->unfinished[AFTER] >
		    2 * row->unfinished[BEFORE] + 1 + MAIN_SHARE * row->counts[AFTER])
			return xasprintf("more spans of %s never end than before, so they may hang",
					 row->name);
		bool is_main = row->totals[BEFORE] > MAIN_SHARE * wholes[BEFORE] ||
			       row->totals[AFTER] > MAIN_SHARE * wholes[AFTER];
		char *doubt = is_main ? doubt_of_main_row(row, limit) : NULL;
		if (doubt)
			return doubt;
	}
	if (2 * tested <= wholes[BEFORE])
		return xstrdup(
			"most of the time is in names with too few spans to show a change; record more, or try --merge-numbers");
	return risen > limit * tested
		       ? xasprintf(
				 "all spans together rose by %.3g%%, but that may be noise; " MORE_RUNS,
				 100 * risen / tested)
		       : NULL;
}

struct diff_gate span_gate_check(const struct span_comparison *comparison, double threshold)
{
	struct diff_gate gate = { .threshold = threshold, .result = GATE_CANNOT_TELL };
	if (comparison->doubt)
		gate.reason = xstrdup(comparison->doubt);
	else if ((gate.reason = find_regression(comparison, threshold)))
		gate.result = GATE_FAILED;
	else if (comparison->basis != BASIS_IDENTICAL)
		gate.reason = find_lack_of_evidence(
			comparison, fmax(threshold, comparison->options.min_change));
	gate.result = gate.reason ? gate.result : GATE_PASSED;
	return gate;
}
