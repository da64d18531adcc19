#include "cli/counter_diff.h"

#include "views/counters/compare_table.h"
#include "views/diff/table.h"

#define DEFAULT_ROWS 30

bool counter_diff_is_meant(struct database *const databases[SIDE_COUNT])
{
	each_side(side) {
		const struct catalog *catalog = databases[side]->catalog;
		if (catalog->counters.count > 1 && !vec_last(&catalog->runs)->last_sample)
			return true;
	}
	return false;
}

struct sides {
	struct counter_answer answers[SIDE_COUNT];
	struct counter_comparison comparison;
};

static void sides_free(struct sides *sides)
{
	counter_comparison_free(&sides->comparison);
	each_side(side)
		counter_answer_free(&sides->answers[side]);
}

static struct error *put_tables(const struct arguments *arguments,
				struct database *const databases[SIDE_COUNT],
				const struct counter_comparison *comparison,
				const struct diff_gate *gate)
{
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open_tables(&destination, arguments));
	struct output *output = destination.output;
	counter_comparison_put_heading(output, comparison);
	each_side(side) {
		struct value name = keyed("name", text_value(databases[side]->name));
		output_line(output, PLAIN, "%s %s",
			    side == BEFORE ? "Before:" : "After: ", name.text);
		output_value(output, side_names[side], object_value(&name, 1));
	}
	query_put_warnings(output, &comparison->warnings);
	if (gate)
		diff_put_gate(output, gate);
	size_t counts[] = { comparison->rows.count, comparison->ratios.count };
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		size_t shown = destination_rows_to_show(arguments, counts[i], DEFAULT_ROWS);
		counter_comparison_put_rows(output, comparison, i == 1, shown);
		destination_note_hidden_rows(output, shown, counts[i]);
	}
	counter_comparison_put_footing(output, comparison);
	return destination_finish(&destination);
}

struct error *counter_diff_run(const struct arguments *arguments,
			       struct database *const databases[SIDE_COUNT],
			       struct diff_options options, struct diff_gate *gate)
{
	static const char *const of_samples[] = { "by",        "sort",     "why",   "flame",
						  "normalize", "period",   "event", "weight",
						  "inline",    "no-inline" };
	struct profile_request request;
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	const char *refused = filter_keep_only(&request.filter, counter_filter_names);
	for (size_t i = 0; i < COUNT_OF(of_samples); i++) {
		if (option_given(arguments, &(struct option){ .name = of_samples[i] }))
			refused = of_samples[i];
	}
	if (refused)
		return error_usage(
			"--%s is for samples, and these are counters; --name chooses among them",
			refused);
	SCOPED(sides_free) struct sides sides = { 0 };
	struct counter_answer *answers = sides.answers;
	each_side(side)
		TRY(counter_query_load(&answers[side], arguments, databases[side],
				       &request.filter));
	TRY(counter_compare(&sides.comparison,
			    (struct counter_selection *[]){ &answers[BEFORE].selection,
							    &answers[AFTER].selection },
			    (const struct counter_summary *[]){ &answers[BEFORE].summary,
								&answers[AFTER].summary },
			    options));
	if (gate)
		*gate = counter_gate_check(&sides.comparison, gate->threshold);
	return put_tables(arguments, databases, &sides.comparison, gate);
}
