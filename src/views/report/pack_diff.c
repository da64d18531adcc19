/* page/diff.js describes what is written here. */
#include "views/diff/callers.h"
#include "views/diff/table.h"
#include "views/diff/text.h"
#include "views/report/pack.h"
#include "views/report/page.h"

#define MOST_CALLERS 12

struct measure_values {
	struct number_text change, interval;
	struct value members[5];
};

/* The value points into *out. */
static struct value measure_value(const struct diff *diff, const struct diff_row *row, bool total,
				  struct measure_values *out)
{
	const struct diff_measure *measure = diff_row_measure(row, total);
	const double *sides = diff->options.normalize ? measure->shares : measure->costs;
	*out = (struct measure_values){
		.change = diff_format_change(measure->change.size,
					     row->is_on[BEFORE] && row->is_on[AFTER]),
		.interval = diff_format_interval(measure->change.interval),
		.members = { keyed("before", number_value(sides[BEFORE])),
			     keyed("after", number_value(sides[AFTER])),
			     keyed("change", text_value(out->change.text)),
			     keyed("interval", text_value(out->interval.text)),
			     keyed("verdict", text_value(verdict_names[measure->change.verdict])) },
	};
	return object_value(out->members, COUNT_OF(out->members));
}

struct caller_values {
	struct value members[MOST_CALLERS][3], callers[MOST_CALLERS];
};

/* Takes the calls of `row`, which start at *next. The value points into *out. */
static struct value callers_value(const struct diff_calls *calls, size_t *next, uint32_t row,
				  struct caller_values *out)
{
	size_t count = 0;
	for (; *next < calls->count && calls->items[*next].row == row; ++*next) {
		const struct diff_call *call = &calls->items[*next];
		if (count == MOST_CALLERS)
			continue;
		struct value *members = out->members[count];
		members[0] = signed_value(call->caller == NO_CALLER ? -1 : (int64_t)call->caller);
		members[1] = number_value(call->costs[BEFORE]);
		members[2] = number_value(call->costs[AFTER]);
		out->callers[count++] = list_value(members, COUNT_OF(out->members[0]));
	}
	return list_value(out->callers, count);
}

static void put_moves(struct output *output, const struct diff *diff)
{
	BEGIN_JSON_TABLE(output, "moves", { "text" }, { "verdict" });
	vec_each(move, &diff->moves) {
		SCOPED(free_at) char *text = diff_describe_move(diff, move);
		output_row(output, (struct value[]){
					   text_value(text),
					   text_value(verdict_names[move->self.change.verdict]) });
	}
	output_end_table(output);
}

void pack_diff(struct buffer *parts, const struct diff *diff)
{
	struct json_part part;
	struct output *output = json_part_begin(&part);
	SCOPED(free_at) char *before = diff_describe_side(diff, BEFORE);
	SCOPED(free_at) char *after = diff_describe_side(diff, AFTER);
	SCOPED(free_at) char *overall = diff_describe_measure(diff, &diff->overall, false);
	diff_put_heading(output, diff, NULL, false);
	output_value(output, "before_text", text_value(before));
	output_value(output, "after_text", text_value(after));
	output_value(output, "overall_text", text_value(overall));
	BEGIN_JSON_TABLE(output, "rows", { "name" }, { "shown" }, { "dso" }, { "self" },
			 { "total" }, { "callers" });
	SCOPED(vec_free) struct diff_calls calls = diff_find_calls(diff);
	size_t next = 0;
	vec_each(row, &diff->rows) {
		struct measure_values self, total;
		struct caller_values callers;
		output_row(output,
			   (struct value[]){ text_value(row->group.function),
					     text_value(group_shown_function(&row->group)),
					     text_value(row->group.dso),
					     measure_value(diff, row, false, &self),
					     measure_value(diff, row, true, &total),
					     callers_value(&calls, &next, row_id(&diff->rows, row),
							   &callers) });
	}
	output_end_table(output);
	put_moves(output, diff);
	json_part_end(&part, parts, "diff-data");
}
