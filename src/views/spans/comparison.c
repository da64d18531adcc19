#include "views/spans/comparison.h"

#include <math.h>

#include "base/text.h"
#include "views/diff/frequency.h"

/* Of any false finding in a comparison, with the rest of 5% as a margin. */
#define RISK 0.04
/* Of a side's spans. */
#define HEAVY_LOSS 0.1
/* One run cannot show how much the kernel's brief work varies with caches and other load. */
#define KERNEL_NOISE_FACTOR 4
#define BRIEF_NANOSECONDS 100000

const char *const duration_measure_names[] = { "p50", "mean", NULL };

void span_comparison_free(struct span_comparison *comparison)
{
	vec_each(row, &comparison->rows) {
		each_side(side)
			vec_free(&row->runs[side]);
	}
	vec_free(&comparison->rows);
	each_side(side)
		span_summary_free(&comparison->sides[side]);
	free(comparison->doubt);
	warnings_free(&comparison->warnings);
}

static void add_doubt(struct span_comparison *comparison, char *doubt)
{
	if (comparison->doubt)
		free(doubt);
	else
		comparison->doubt = doubt;
}

static size_t count_runs(const struct span_summary *summary)
{
	SCOPED(idmap_free) struct idmap runs = { 0 };
	vec_each(row, &summary->rows)
		idmap_number(&runs, row->run, 0);
	return runs.count;
}

static void match_rows(struct span_comparison *comparison)
{
	SCOPED(strpool_free) struct strpool names = { 0 };
	each_side(side) {
		double runs = (double)(comparison->run_counts[side] =
					       count_runs(&comparison->sides[side]));
		vec_each(part, &comparison->sides[side].rows) {
			SCOPED(free_at) char *key = xasprintf("%s %s", part->source, part->name);
			uint32_t id = strpool_id(&names, key, strlen(key));
			if (id > comparison->rows.count)
				vec_push(&comparison->rows,
					 (struct span_change){ .name = part->name,
							       .source = part->source });
			struct span_change *row = &comparison->rows.items[id - 1];
			if (part->durations.count)
				vec_push(&row->runs[side], &part->durations);
			row->counts[side] += (double)part->durations.count / runs;
			row->totals[side] += (double)part->total / runs;
			row->unfinished[side] += (double)(part->unfinished - part->lost) / runs;
		}
	}
}

static bool are_identical(const struct span_summary *a, const struct span_summary *b)
{
	bool are_equal = a->rows.count == b->rows.count && a->finished;
	for (size_t i = 0; are_equal && i < a->rows.count; i++) {
		const struct span_row *x = &a->rows.items[i], *y = &b->rows.items[i];
		are_equal = text_equal(x->name, y->name) && x->unfinished == y->unfinished &&
			    x->durations.count == y->durations.count &&
			    (!x->durations.count || !memcmp(x->durations.items, y->durations.items,
							    x->durations.count * sizeof(int64_t)));
	}
	return are_equal;
}

/* Losses hit long spans more often than short ones, so the side would seem faster. */
static void check_side(struct span_comparison *comparison, enum side side)
{
	const struct span_summary *summary = &comparison->sides[side];
	const struct selection *selection = &summary->selection;
	const char *name = selection->database->name;
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	span_summary_warn(summary, &warnings);
	vec_each(text, &warnings)
		warnings_add(&comparison->warnings, "%s: %s", side_names[side], *text);
	if (!summary->finished)
		add_doubt(comparison,
			  xasprintf("%s has no finished span that passes the filters", name));
	each_row(note, &selection->catalog->notes) {
		if (note->kind == NOTE_DAMAGED && selection_keeps_run(selection, note->run))
			add_doubt(
				comparison,
				xasprintf(
					"%s is incomplete; record it again, let the recorder finish, and copy all of it",
					name));
	}
	if ((double)summary->lost > HEAVY_LOSS * (double)(summary->lost + summary->finished)) {
		comparison->basis = BASIS_NONE;
		warnings_add(&comparison->warnings, "%s: too many spans were lost for any verdict",
			     side_names[side]);
	}
	if (summary->lost)
		add_doubt(
			comparison,
			xasprintf(
				"%s lost records, which may hide its longest spans; record it again with a larger buffer",
				name));
}

static bool is_compared(const struct span_change *row)
{
	return span_change_is_on(row, BEFORE) && span_change_is_on(row, AFTER);
}

/* Slower outranks faster, and a row is the same only if both measures are. */
static int rank_of(enum verdict verdict)
{
	static const int ranks[] = {
		[VERDICT_SAME] = 0, [VERDICT_UNSURE] = 1, [VERDICT_FASTER] = 2, [VERDICT_SLOWER] = 3
	};
	return ranks[verdict];
}

static bool is_brief_kernel_work(const struct span_change *row)
{
	int source = text_index(span_source_names, row->source);
	return source > SPAN_MARKER && source != SPAN_PROBE &&
	       durations_percentile(row->runs[BEFORE].items[0], 50) < BRIEF_NANOSECONDS;
}

static void test_row(const struct span_comparison *comparison, struct span_change *row, double risk)
{
	struct duration_test test = { .min_change = comparison->options.min_change,
				      .assumed_noise = comparison->options.noise,
				      .risk = risk / DURATION_MEASURES };
	if (is_brief_kernel_work(row) && row->runs[BEFORE].count + row->runs[AFTER].count < 4)
		test.assumed_noise *= KERNEL_NOISE_FACTOR;
	for (enum duration_measure measure = 0; measure < DURATION_MEASURES; measure++) {
		struct change *change = &row->changes[measure];
		*change = durations_compare(row->runs, measure, test, row->values[measure]);
		diff_widen_change(change, comparison->frequency_factor, test.min_change);
		if (comparison->basis == BASIS_NONE || comparison->basis == BASIS_IDENTICAL)
			*change = (struct change){ .size = change->size,
						   .interval = { .low = NAN, .high = NAN },
						   .verdict = comparison->basis == BASIS_NONE
								      ? VERDICT_UNSURE
								      : VERDICT_SAME };
	}
	const struct change *median = &row->changes[MEASURE_MEDIAN],
			    *mean = &row->changes[MEASURE_MEAN];
	row->decisive =
		rank_of(mean->verdict) > rank_of(median->verdict) ? MEASURE_MEAN : MEASURE_MEDIAN;
}

static void describe_lone_row(struct span_change *row)
{
	enum side side = span_change_is_on(row, BEFORE) ? BEFORE : AFTER;
	const struct duration_runs twice[SIDE_COUNT] = { row->runs[side], row->runs[side] };
	for (enum duration_measure measure = 0; measure < DURATION_MEASURES; measure++) {
		double values[SIDE_COUNT] = { NAN, NAN };
		if (span_change_is_on(row, side))
			durations_compare(twice, measure, (struct duration_test){ .risk = RISK },
					  values);
		row->values[measure][side] = values[side];
		row->values[measure][!side] = NAN;
		row->changes[measure] =
			(struct change){ .size = NAN, .interval = { .low = NAN, .high = NAN } };
	}
}

/* Half of the risk goes by time, so that rare names do not weaken the test of the main ones. */
static void test_rows(struct span_comparison *comparison)
{
	double count = 0, time = 1;
	vec_each(row, &comparison->rows) {
		count += is_compared(row);
		time += is_compared(row) * (row->totals[BEFORE] + row->totals[AFTER]);
	}
	vec_each(row, &comparison->rows) {
		if (is_compared(row))
			test_row(comparison, row,
				 RISK *
					 (1 / count +
					  (row->totals[BEFORE] + row->totals[AFTER]) / time) /
					 2);
		else
			describe_lone_row(row);
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct span_change *a = left, *b = right;
	int order = COMPARE(verdict_is_finding(span_change_decisive(b)->verdict),
			    verdict_is_finding(span_change_decisive(a)->verdict));
	order = order ? order
		      : COMPARE(fabs(b->totals[AFTER] - b->totals[BEFORE]),
				fabs(a->totals[AFTER] - a->totals[BEFORE]));
	order = order ? order : strcmp(a->name, b->name);
	return order ? order : strcmp(a->source, b->source);
}

static void check_filter_names(struct span_comparison *comparison)
{
	vec_each(before, &comparison->sides[BEFORE].selection.unmatched.strings) {
		vec_each(after, &comparison->sides[AFTER].selection.unmatched.strings) {
			if (text_equal(before->text, after->text))
				add_doubt(
					comparison,
					xasprintf(
						"neither side has the %s; correct it, or leave it out",
						after->text));
		}
	}
}

struct error *span_comparison_build(struct span_comparison *comparison,
				    struct database *const databases[SIDE_COUNT],
				    const struct filter *filter, struct diff_options options)
{
	struct filter lenient = *filter;
	struct span_summary *sides = comparison->sides;
	lenient.may_match_nothing = true;
	*comparison = (struct span_comparison){ .options = options };
	each_side(side)
		TRY(span_summary_find(&sides[side], databases[side], &lenient,
				      ROWS_BY_NAME_AND_RUN));
	if (!sides[BEFORE].rows.count && !sides[AFTER].rows.count)
		return span_scan_empty_error(&sides[BEFORE].scanner);
	match_rows(comparison);
	comparison->basis = are_identical(&sides[BEFORE], &sides[AFTER]) ? BASIS_IDENTICAL
			    : comparison->run_counts[BEFORE] + comparison->run_counts[AFTER] > 2
				    ? BASIS_RUNS
				    : BASIS_ASSUMED;
	check_filter_names(comparison);
	each_side(side)
		check_side(comparison, side);
	struct interval *factor = &comparison->frequency_factor;
	if (comparison->basis != BASIS_IDENTICAL)
		TRY(diff_frequency_factor(&sides[BEFORE].selection, &sides[AFTER].selection,
					  &comparison->warnings, factor));
	test_rows(comparison);
	bool is_slower = false;
	vec_each(row, &comparison->rows)
		is_slower |= span_change_decisive(row)->verdict == VERDICT_SLOWER;
	if (!is_slower && factor->high - factor->low > options.min_change)
		add_doubt(
			comparison,
			xstrdup("the CPU's frequency moved by enough to decide it; hold it still, as the governor `performance` does"));
	vec_sort(&comparison->rows, compare_rows);
	return NULL;
}
