#include <math.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/counter_diff.h"
#include "cli/diff_query.h"
#include "views/diff/flame.h"
#include "views/diff/table.h"
#include "views/diff/text.h"
#include "views/spans/comparison_table.h"
#include "views/spans/gate.h"
#include "views/why/profile.h"

#define DEFAULT_ROWS 10
#define MOST_DEFAULT_ROWS 50
#define OTHER_FINDINGS 10

static const struct option sort_option = {
	.name = "sort",
	.type = OPTION_CHOICE,
	.help = "show own cost (the default), or with callees'",
	.choices = sort_names,
};
static const struct option fail_above_option = {
	.name = "fail-above",
	.type = OPTION_NUMBER,
	.placeholder = "PERCENT",
	.help = "exit with 3 if the whole or a row is slower by this much, with 1 if pdb cannot tell",
};
static const struct option why_option = {
	.name = "why",
	.type = OPTION_FLAG,
	.help = "compare wall time by its causes, as `pdb why` finds them",
	.excludes = "by",
};
static const struct option spans_option = {
	.name = "spans",
	.type = OPTION_FLAG,
	.help = "compare how long spans take, as `pdb spans` finds them",
};
static const struct option flame_option = {
	.name = "flame",
	.type = OPTION_TEXT,
	.placeholder = "FILE",
	.help = "also draw a differential flame graph, as SVG",
};

static const struct option counters_option = {
	.name = "counters",
	.type = OPTION_FLAG,
	.help = "compare counters, not samples (the default for logs)",
	.excludes = "spans",
};

static const struct option *const options[] = { &group_option,
						&sort_option,
						&fail_above_option,
						&why_option,
						&spans_option,
						&flame_option,
						&counters_option,
						&counter_name_option,
						&side_options[BEFORE],
						&side_options[AFTER],
						NULL };

struct comparison {
	struct database *databases[SIDE_COUNT];
	struct profile *profiles[SIDE_COUNT], *stacks[SIDE_COUNT];
	struct grouping *grouping;
	struct diff diff;
	struct warnings warnings; /* from loading the sides */
};

static void comparison_close(struct comparison *comparison)
{
	diff_free(&comparison->diff);
	warnings_free(&comparison->warnings);
	each_side(side) {
		profile_close(comparison->stacks[side]);
		profile_close(comparison->profiles[side]);
		database_close(comparison->databases[side]);
	}
	free(comparison->grouping);
}

static struct error *open_sides(struct comparison *comparison, const struct arguments *arguments,
				struct profile_request request, enum why_frames frames,
				struct profile *out[SIDE_COUNT])
{
	request.filter.spans.is_slowest_by_run = true;
	if (!option_given(arguments, &why_option))
		return diff_query_open(comparison->databases, request, out);
	each_side(side) {
		SCOPED(warnings_free) struct warnings warnings = { 0 };
		TRY(why_open_profile(comparison->databases[side], &request, frames, &warnings,
				     &out[side]));
		vec_each(text, &warnings)
			warnings_add(&comparison->warnings, "%s: %s", side_names[side], *text);
	}
	return NULL;
}

static struct error *compare(struct comparison *comparison, const struct arguments *arguments)
{
	struct diff_options settings = diff_options_from(
		arguments, option_number(arguments, &fail_above_option, INFINITY));
	TRY(grouping_parse(option_text(arguments, &group_option), &comparison->grouping));
	settings.grouping = comparison->grouping;
	settings.is_of_causes = option_given(arguments, &why_option);
	struct profile_request request;
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	grouping_prepare_request(settings.grouping, &request);
	TRY(open_sides(comparison, arguments, request, WHY_SENTENCES, comparison->profiles));
	each_side(side)
		TRY(error_wrap(
			grouping_check_profile(settings.grouping, comparison->profiles[side]), "%s",
			comparison->profiles[side]->selection.database->name));
	TRY(diff_build(&comparison->diff, comparison->profiles[BEFORE], comparison->profiles[AFTER],
		       settings));
	vec_each(text, &comparison->warnings)
		warnings_add(&comparison->diff.warnings, "%s", *text);
	return NULL;
}

static bool has_inline_frames(const struct catalog *catalog)
{
	each_row(frame, &catalog->frames) {
		if (frame->inlined)
			return true;
	}
	return false;
}

static struct error *draw_flame(struct comparison *comparison, const struct arguments *arguments)
{
	struct profile_request request;
	TRY(query_request(arguments, STACKS_SHOW_INLINES, &request));
	/* Debug information on one side only would make its stacks look new. */
	each_side(side)
		request.filter.view.inlines &=
			has_inline_frames(comparison->diff.sides[side].profile->catalog);
	TRY(open_sides(comparison, arguments, request, WHY_STACKS, comparison->stacks));
	SCOPED(diff_tree_free) struct diff_tree tree;
	diff_tree_build(&tree, &comparison->diff, comparison->stacks[BEFORE],
			comparison->stacks[AFTER]);
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open(&destination, arguments, option_text(arguments, &flame_option)));
	diff_write_flame(destination.stream, &comparison->diff, &tree);
	return destination_finish(&destination);
}

/* People are spared the rows that only call others, and by default see every finding. */
static void put_rows(struct output *output, const struct diff *diff,
		     const struct arguments *arguments, bool by_total)
{
	enum output_format format = output_format_of(output);
	size_t findings = 0, count = 0, worthwhile = 0;
	vec_each(row, &diff->rows) {
		const struct diff_measure *measure = diff_row_measure(row, by_total);
		findings += verdict_is_finding(measure->change.verdict) ||
			    measure->change.verdict == VERDICT_MOVED;
		count += output_is_for_programs(format) || diff_measure_has_cost(measure);
		worthwhile +=
			!diff_measure_is_slight(diff, measure) && diff_measure_has_cost(measure);
	}
	size_t usual = MIN(MAX(findings, DEFAULT_ROWS), MOST_DEFAULT_ROWS);
	size_t shown = destination_rows_to_show(arguments, count,
						worthwhile ? MIN(usual, worthwhile) : usual);
	diff_put_rows(output, diff, shown, by_total);
	destination_note_hidden_rows(output, shown, count);
}

static struct error *put_tables(struct diff *diff, const struct diff_gate *gate,
				const struct arguments *arguments)
{
	bool by_total = option_choice(arguments, &sort_option, 0);
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open_tables(&destination, arguments));
	struct output *output = destination.output;
	SCOPED(free_at) char *filters =
		filter_describe(&diff->sides[AFTER].profile->selection.filter);
	diff_put_heading(output, diff, filters, by_total);
	if (gate)
		diff_put_gate(output, gate);

	diff_sort(diff, by_total);
	put_rows(output, diff, arguments, by_total);
	diff_put_moves(output, diff);
	diff_sort(diff, !by_total);
	diff_put_other_findings(output, diff,
				destination_rows_to_show(arguments, SIZE_MAX, OTHER_FINDINGS),
				by_total);
	diff_put_footing(output, diff);
	return destination_finish(&destination);
}

static struct error *error_of_gate(const struct diff_gate *gate)
{
	if (gate->result == GATE_FAILED)
		return error_of_kind(ERROR_THRESHOLD, "over --fail-above %g%%: %s",
				     100 * gate->threshold, gate->reason);
	return gate->reason ? error_new("--fail-above cannot tell: %s", gate->reason) : NULL;
}

static struct error *check_span_options(const struct arguments *arguments)
{
	static const char *const of_samples[] = { "by",        "sort",    "why",      "flame",
						  "normalize", "period",  "event",    "weight",
						  "dso",       "kernel",  "user",     "focus",
						  "ignore",    "through", "context",  "field",
						  "hide",      "show",    "show-dso", NULL };
	vec_each(given, &arguments->options) {
		if (text_index(of_samples, given->option->name) >= 0)
			return error_usage("--%s is about samples, and does not go with --spans",
					   given->option->name);
	}
	return NULL;
}

static struct error *compare_spans(const struct arguments *arguments)
{
	struct profile_request request;
	SCOPED(comparison_close) struct comparison sides = { 0 };
	SCOPED(span_comparison_free) struct span_comparison comparison = { 0 };
	double threshold = option_number(arguments, &fail_above_option, INFINITY);
	TRY(check_span_options(arguments));
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	request.filter.spans.is_slowest_by_run = true;
	TRY(diff_query_open_sides(arguments, sides.databases));
	TRY(span_comparison_build(&comparison, sides.databases, &request.filter,
				  diff_options_from(arguments, threshold)));

	SCOPED(destination_close) struct destination destination = { 0 };
	SCOPED(diff_gate_free) struct diff_gate gate = { 0 };
	TRY(destination_open_tables(&destination, arguments));
	span_comparison_put_heading(destination.output, &comparison);
	if (option_given(arguments, &fail_above_option)) {
		gate = span_gate_check(&comparison, threshold / 100);
		diff_put_gate(destination.output, &gate);
	}
	size_t findings = 0;
	vec_each(row, &comparison.rows)
		findings += verdict_is_finding(span_change_decisive(row)->verdict);
	size_t shown =
		destination_rows_to_show(arguments, comparison.rows.count,
					 MIN(MAX(findings, DEFAULT_ROWS), MOST_DEFAULT_ROWS));
	span_comparison_put_rows(destination.output, &comparison, shown);
	destination_note_hidden_rows(destination.output, shown, comparison.rows.count);
	span_comparison_put_footing(destination.output, &comparison);
	TRY(destination_finish(&destination));
	return error_of_gate(&gate);
}

static struct error *compare_counters(struct comparison *comparison,
				      const struct arguments *arguments)
{
	double threshold = option_number(arguments, &fail_above_option, INFINITY);
	SCOPED(diff_gate_free) struct diff_gate gate = { .threshold = threshold / 100 };
	TRY(counter_diff_run(arguments, comparison->databases,
			     diff_options_from(arguments, threshold),
			     option_given(arguments, &fail_above_option) ? &gate : NULL));
	return error_of_gate(&gate);
}

static struct error *run(const struct arguments *arguments)
{
	if (option_given(arguments, &spans_option) && option_given(arguments, &counter_name_option))
		return error_usage("--name chooses counters; --span chooses spans");
	if (option_given(arguments, &spans_option))
		return compare_spans(arguments);
	TRY(query_check_flame_option(arguments, &flame_option));
	SCOPED(comparison_close) struct comparison comparison = { 0 };
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &(struct profile_request){ 0 }));
	TRY(diff_query_open_sides(arguments, comparison.databases));
	if (option_given(arguments, &counters_option) ||
	    option_given(arguments, &counter_name_option) ||
	    (!option_given(arguments, &why_option) && counter_diff_is_meant(comparison.databases)))
		return compare_counters(&comparison, arguments);
	TRY(compare(&comparison, arguments));
	if (option_given(arguments, &flame_option))
		TRY(draw_flame(&comparison, arguments));
	bool has_gate = option_given(arguments, &fail_above_option);
	SCOPED(diff_gate_free) struct diff_gate gate = { 0 };
	if (has_gate)
		gate = diff_gate_check(&comparison.diff,
				       option_number(arguments, &fail_above_option, 0) / 100);
	if (!query_flame_displaces_tables(arguments, &flame_option))
		TRY(put_tables(&comparison.diff, has_gate ? &gate : NULL, arguments));
	return error_of_gate(&gate);
}

const struct command diff_command = {
	.name = "diff",
	.operands = "[BEFORE [AFTER]]",
	.max_operands = 2,
	.summary = "say what got slower or faster, and how sure that is",
	.description =
		"Compares the cost per run of each function in two databases or captures, matched\n"
		"by name. A row is slower or faster if its change is significant and at least\n"
		"--min-change, same if it is shown to be within that, and otherwise unsure.\n"
		"Import three to five runs into each database, so that noise is measured and not\n"
		"assumed. Two logs, such as those of perf stat or sar, are compared by counter.\n"
		"With no operands, it compares the last two imports: perf.db.old and perf.db.",
	.examples = "pdb diff before.db after.db\n"
		    "pdb diff before.data after.data --flame diff.svg\n"
		    "pdb diff main.db branch.db --fail-above 10 --format markdown",
	.groups = { { "Options", options },
		    { "Statistics", comparison_options },
		    FILTER_OPTIONS,
		    TABLE_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
