#include "views/diff/table.h"

#include <math.h>

#include "base/text.h"
#include "output/table_row.h"
#include "views/diff/text.h"
#include "views/top/group_columns.h"
#include "views/top/moved.h"

/* A narrower terminal has no room for shares and binaries beside the names. */
#define ROOMY_WIDTH 100

const char *const diff_basis_names[] = { "runs", "assumed", "none", "identical", NULL };

struct layout {
	const struct diff *diff;
	bool by_total, is_roomy, is_of_moves;
	struct idmap name_counts; /* how many rows have each name */
};

static void add_for_people(struct table_row *line, const char *heading, enum style style,
			   enum colour colour, const char *text)
{
	table_row_add(line, (struct column){ .heading = heading, .style = style },
		      coloured(colour, row_text(line, text)));
}

enum colour diff_verdict_colour(enum verdict verdict)
{
	return verdict == VERDICT_SLOWER   ? RED
	       : verdict == VERDICT_FASTER ? GREEN
	       : verdict == VERDICT_MOVED  ? CYAN
					   : DIM;
}

struct value diff_percent_value(double fraction)
{
	return isfinite(fraction) ? number_value(round(fraction * 1e8) / 1e6) : (struct value){ 0 };
}

enum { MEASURE_KEYS = 8 };
static const char *const self_keys[MEASURE_KEYS] = { "before",      "after",  "before_share",
						     "after_share", "change", "change_low",
						     "change_high", "verdict" };
static const char *const total_keys[MEASURE_KEYS] = { "total_before",       "total_after",
						      "total_before_share", "total_after_share",
						      "total_change",       "total_change_low",
						      "total_change_high",  "total_verdict" };

static void measure_values(const struct diff_measure *measure, const char *const *keys,
			   struct value out[MEASURE_KEYS])
{
	const struct change *change = &measure->change;
	struct value values[MEASURE_KEYS] = {
		number_value(measure->costs[BEFORE]),
		number_value(measure->costs[AFTER]),
		diff_percent_value(measure->shares[BEFORE]),
		diff_percent_value(measure->shares[AFTER]),
		diff_percent_value(change->size),
		diff_percent_value(change->interval.low),
		diff_percent_value(change->interval.high),
		text_value(verdict_names[change->verdict]),
	};
	for (size_t i = 0; i < MEASURE_KEYS; i++)
		out[i] = keyed(keys[i], values[i]);
}

static void add_for_programs(struct table_row *line, const struct layout *layout,
			     const struct diff_row *row)
{
	const struct diff *diff = layout->diff;
	const struct grouping *grouping = diff->options.grouping;
	group_columns_add(line, grouping, &row->group, GROUP_PID | GROUP_TID, false);
	struct value values[2 * MEASURE_KEYS];
	measure_values(&row->self, self_keys, values);
	measure_values(&row->total, total_keys, values + MEASURE_KEYS);
	for (size_t i = 0; i < (layout->is_of_moves ? MEASURE_KEYS : COUNT_OF(values)); i++)
		table_row_add(line, (struct column){ .key = values[i].key }, values[i]);
	if (layout->is_of_moves) {
		group_columns_add_file(line, grouping, &row->group);
		return;
	}
	table_row_add(line, (struct column){ .key = "presence" },
		      text_value(!row->is_on[BEFORE]  ? "new"
				 : !row->is_on[AFTER] ? "vanished"
						      : "both"));
	group_columns_add_file(line, grouping, &row->group);
	SCOPED(free_at) char *caller =
		row->move ? diff_describe_row(diff, &diff->moves.items[row->move - 1]) : NULL;
	table_row_add(line, (struct column){ .key = "judged_at" },
		      caller ? row_text(line, caller) : (struct value){ 0 });
}

static void add_name(struct table_row *line, const struct layout *layout,
		     const struct diff_row *row)
{
	const struct diff *diff = layout->diff;
	const struct grouping *grouping = diff->options.grouping;
	SCOPED(free_at) char *name = diff_describe_row(diff, row);
	bool has_binary = grouping->parts & GROUP_DSO && !diff->match.ignores_binaries;
	for (size_t i = 0; i < grouping->key_count; i++)
		has_binary &= grouping->keys[i].kind->parts != GROUP_DSO ||
			      grouping->keys[i].kind->source;
	bool is_ambiguous = text_equal(name, UNKNOWN_NAME) ||
			    idmap_get(&layout->name_counts, hash_bytes(name, strlen(name)), 0) > 1;
	SCOPED(free_at) char *placed =
		has_binary ? xasprintf("%s in %s", name, row->group.dso) : NULL;
	add_for_people(line, grouping->heading, STYLE_NAME, PLAIN,
		       has_binary && is_ambiguous && !layout->is_roomy ? placed : name);
	if (has_binary && layout->is_roomy)
		add_for_people(line, "Binary", STYLE_TEXT, DIM, row->group.dso);
}

static void add_measure(struct table_row *line, const struct layout *layout,
			const struct diff_row *row)
{
	static const char *const headings[] = { "Before", "After" };
	const struct diff_measure *measure = diff_row_measure(row, layout->by_total);
	const struct diff *diff = layout->diff;
	const struct change *change = &measure->change;
	each_side(side)
		add_for_people(
			line, headings[side], STYLE_PLAIN, PLAIN,
			diff->options.normalize
				? format_number(100 * measure->shares[side], STYLE_PERCENT).text
				: diff_format_cost(diff, measure->costs[side]).text);
	SCOPED(free_at) char *shares = xasprintf("%.1f%% → %4.1f%%", 100 * measure->shares[BEFORE],
						 100 * measure->shares[AFTER]);
	if (layout->is_roomy && !diff->options.normalize && !diff->options.is_of_causes)
		add_for_people(line, "Share", STYLE_PLAIN, DIM, shares);
	enum colour colour = diff_verdict_colour(change->verdict);
	add_for_people(
		line, "Change", STYLE_PLAIN, colour,
		diff_format_change(change->size, row->is_on[BEFORE] && row->is_on[AFTER]).text);
	if (diff->basis == BASIS_RUNS || diff->basis == BASIS_ASSUMED)
		add_for_people(line, "Interval", STYLE_PLAIN, colour == DIM ? DIM : PLAIN,
			       diff_format_interval(change->interval).text);
	add_for_people(line, "Verdict", STYLE_TEXT, colour, verdict_names[change->verdict]);
}

static void build_line(struct table_row *line, const struct layout *layout,
		       const struct diff_row *row)
{
	table_row_reset(line);
	bool is_of_causes = layout->diff->options.is_of_causes;
	if (!is_of_causes)
		add_name(line, layout, row);
	add_measure(line, layout, row);
	if (is_of_causes)
		add_for_people(line, "Cause", STYLE_WRAPPED, PLAIN,
			       row->group.function ? row->group.function : "");
	add_for_programs(line, layout, row);
}

static void put_table(struct output *output, const struct diff *diff, struct table table,
		      const struct diff_row *rows, size_t count, bool by_total)
{
	size_t width = output_width_of(output);
	struct layout layout = { .diff = diff,
				 .by_total = by_total,
				 .is_of_moves = rows && rows == diff->moves.items,
				 .is_roomy = !width || width >= ROOMY_WIDTH };
	for (size_t i = 0; !layout.is_roomy && i < diff->rows.count; i++) {
		SCOPED(free_at) char *name = diff_describe_row(diff, &diff->rows.items[i]);
		++*idmap_at(&layout.name_counts, hash_bytes(name, strlen(name)), 0);
	}
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_line(&header, &layout, &(struct diff_row){ .group = { .function = "", .dso = "" } });
	table.columns = header.columns;
	table.column_count = header.count;
	output_begin_table(output, &table);
	for (size_t i = 0; i < count; i++) {
		build_line(&line, &layout, &rows[i]);
		output_row(output, line.values);
	}
	output_end_table(output);
	idmap_free(&layout.name_counts);
}

static const char *title_of(const struct diff *diff, bool by_total)
{
	if (diff->options.normalize)
		return by_total ? "Share with callees" : "Own share";
	return by_total ? "Cost per run, with callees" : "Own cost per run";
}

void diff_put_rows(struct output *output, const struct diff *diff, size_t count, bool by_total)
{
	put_table(
		output, diff,
		(struct table){ .key = "rows", .title = title_of(diff, by_total), .is_main = true },
		diff->rows.items, count, by_total);
}

void diff_put_moves(struct output *output, const struct diff *diff)
{
	put_table(output, diff,
		  (struct table){
			  .key = "moves",
			  .title = "Moved cost, judged with the own cost of its nearest caller",
			  .is_hidden = !diff->moves.count },
		  diff->moves.items, diff->moves.count, false);
}

/* The verdict on the cost that is not shown, if it says something else. */
static enum verdict other_verdict(const struct diff_row *row, bool by_total)
{
	enum verdict other = diff_row_measure(row, !by_total)->change.verdict;
	return other != diff_row_measure(row, by_total)->change.verdict ? other : VERDICT_UNSURE;
}

void diff_put_other_findings(struct output *output, const struct diff *diff, size_t limit,
			     bool by_total)
{
	SCOPED(vec_free) VEC(struct diff_row) rows = { 0 };
	vec_each(row, &diff->rows) {
		if (verdict_is_finding(other_verdict(row, by_total)))
			vec_push(&rows, *row);
	}
	if (!rows.count)
		return;
	put_table(output, diff, (struct table){ .title = title_of(diff, !by_total) }, rows.items,
		  MIN(rows.count, limit), !by_total);
	if (rows.count > limit)
		output_line(output, DIM, "%zu more; --sort %s lists them.", rows.count - limit,
			    by_total ? "self" : "total");
}

void diff_put_gate(struct output *output, const struct diff_gate *gate)
{
	struct value members[] = {
		keyed("threshold", diff_percent_value(gate->threshold)),
		keyed("result", text_value(diff_gate_result_names[gate->result])),
		keyed("reason", text_value(gate->reason)),
	};
	output_value(output, "gate", object_value(members, COUNT_OF(members)));
}

/* Every finding below is counted here. */
static void put_counts(struct output *output, const struct diff *diff, bool by_total)
{
	size_t shown[VERDICT_MOVED + 1] = { 0 }, others[VERDICT_MOVED + 1] = { 0 };
	size_t moves[VERDICT_MOVED + 1] = { 0 };
	vec_each(move, &diff->moves)
		moves[move->self.change.verdict]++;
	vec_each(row, &diff->rows) {
		const struct diff_measure *measure = diff_row_measure(row, by_total);
		shown[measure->change.verdict] += diff_measure_has_cost(measure);
		others[other_verdict(row, by_total)]++;
	}
	SCOPED(vec_free) struct buffer line = { 0 };
	buffer_printf(&line, "%s: %zu slower, %zu faster, %zu same, %zu unsure", diff->event,
		      shown[VERDICT_SLOWER], shown[VERDICT_FASTER], shown[VERDICT_SAME],
		      shown[VERDICT_UNSURE]);
	if (shown[VERDICT_MOVED])
		buffer_printf(&line, ", %zu moved", shown[VERDICT_MOVED]);
	if (moves[VERDICT_SLOWER] || moves[VERDICT_FASTER])
		buffer_printf(&line, "; with what moved, %zu slower, %zu faster",
			      moves[VERDICT_SLOWER], moves[VERDICT_FASTER]);
	if (others[VERDICT_SLOWER] || others[VERDICT_FASTER])
		buffer_printf(&line, "; %s, %zu slower, %zu faster",
			      by_total ? "by own cost" : "with callees", others[VERDICT_SLOWER],
			      others[VERDICT_FASTER]);
	enum verdict overall = diff->overall.change.verdict;
	if (verdict_is_finding(overall) && !shown[overall] && !others[overall])
		buffer_printf(&line, "; the whole is %s", verdict_names[overall]);
	output_line(output, BOLD, "%s", buffer_text(&line));
}

static void put_side(struct output *output, const struct diff *diff, enum side side)
{
	const struct diff_side *source = &diff->sides[side];
	SCOPED(free_at) char *text = diff_describe_side(diff, side);
	output_line(output, PLAIN, "%s %s", side == BEFORE ? "Before: " : "After:  ", text);
	struct value facts[] = {
		keyed("name", text_value(source->profile->selection.database->name)),
		keyed("event", text_value(profile_event_name(source->profile))),
		keyed("runs", unsigned_value(source->runs.count)),
		keyed("samples", source->counts_unknown
					 ? (struct value){ 0 }
					 : number_value(diff_samples_per_run(diff, side))),
		keyed("weight", number_value(diff->overall.costs[side])),
	};
	output_value(output, side_names[side], object_value(facts, COUNT_OF(facts)));
}

static void put_overall(struct output *output, const struct diff *diff)
{
	struct value values[MEASURE_KEYS];
	measure_values(&diff->overall, self_keys, values);
	output_value(output, "overall", object_value(values, MEASURE_KEYS));
	SCOPED(free_at) char *text = diff_describe_measure(diff, &diff->overall, false);
	enum colour colour = diff_verdict_colour(diff->overall.change.verdict);
	if (!diff->options.normalize)
		output_line(output, colour == DIM ? PLAIN : colour, "Overall: %s", text);
}

void diff_put_heading(struct output *output, const struct diff *diff, const char *filters,
		      bool by_total)
{
	const struct match *match = &diff->match;
	put_counts(output, diff, by_total);
	output_value(output, "event", text_value(diff->event));
	output_value(output, "unit", text_value(unit_names[diff->unit]));
	output_value(output, "normalized", bool_value(diff->options.normalize));
	output_value(output, "min_change", diff_percent_value(diff->options.min_change));
	output_value(output, "noise", diff_percent_value(diff->options.noise));
	output_value(output, "basis", text_value(diff_basis_names[diff->basis]));
	each_side(side)
		put_side(output, diff, side);
	put_overall(output, diff);
	each_side(side) {
		SCOPED(free_at) char *moved = moved_cost_describe(diff->sides[side].profile);
		if (moved)
			output_line(output, PLAIN, "%s (%s)", moved, side_names[side]);
	}
	if (filters)
		output_line(output, PLAIN, "Both sides are what %s keeps", filters);
	if (match->is_renamed)
		output_line(output, DIM, "%s is taken to be %s, renamed",
			    match->sides[AFTER].executable, match->sides[BEFORE].executable);
	vec_each(warning, &diff->warnings)
		output_warning(output, *warning);
}

void diff_put_footing(struct output *output, const struct diff *diff)
{
	if (diff->basis != BASIS_RUNS && diff->basis != BASIS_ASSUMED)
		return;
	output_line(output, PLAIN, "%s", "");
	output_line(output, DIM,
		    "Intervals are 95%%, corrected for the number of rows; same is within ±%g%%.",
		    100 * diff->options.min_change);
	if (diff->options.normalize && diff->model.typical.exists)
		output_line(output, DIM,
			    "A share that only moved with all the others is no finding.");
	if (diff->basis == BASIS_ASSUMED)
		output_line(output, DIM,
			    "With one run a side, a noise floor of %g%% between runs is assumed "
			    "(--noise). To measure it, record each side several times: "
			    "pdb import before*.data -o before.db",
			    100 * diff->options.noise);
}
