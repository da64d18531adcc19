#include "cli/counter_query.h"

#include "base/text.h"

/* Below this, perf's scaling is a large part of the value. */
#define WELL_COUNTED 0.5

const struct option counter_name_option = {
	.name = "name",
	.type = OPTION_LIST,
	.placeholder = "REGEX",
	.help = "only counters whose name matches; may be repeated",
};

struct error *counter_query_load(struct counter_answer *answer, const struct arguments *arguments,
				 const struct database *database, const struct filter *filter)
{
	const struct catalog *catalog = database->catalog;
	if (catalog->counters.count == 1)
		return error_new(
			"%s has no counters; give a log of perf stat, sar or /proc/meminfo, "
			"or record with -a -e power:cpu_frequency",
			database->name);
	TRY(counter_selection_open(&answer->selection, database, filter,
				   option_list(arguments, &counter_name_option)));
	TRY(counter_summary_build(&answer->summary, &answer->selection));
	if (answer->summary.points || !filter->has_time || filter->may_match_nothing)
		return NULL;
	double longest = 0;
	each_row(run, &catalog->runs)
		longest = MAX(longest, run_seconds(run, run->end_time));
	return error_new("no point passes the filters; times run from 0 to %.3f seconds", longest);
}

void counter_answer_free(struct counter_answer *answer)
{
	counter_summary_free(&answer->summary);
	counter_selection_close(&answer->selection);
}

void counter_query_find_warnings(const struct counter_answer *answer, struct warnings *warnings)
{
	const struct catalog *catalog = answer->summary.catalog;
	warnings_add_losses(warnings, catalog, answer->selection.selection.runs, 0);
	each_row(note, &catalog->notes) {
		if (note->id == NOTE_LOG_APART)
			warnings_add(warnings, "%s", note->message);
	}
	const struct counter_row *worst = NULL;
	vec_each(row, &answer->summary.rows) {
		if (row->totals.counted > 0 &&
		    row->totals.counted < (worst ? worst->totals.counted : WELL_COUNTED))
			worst = row;
	}
	if (worst)
		warnings_add(warnings,
			     "%s was counted for only %.0f%% of the time, and perf scaled it up; "
			     "fewer events at once give exact counts",
			     worst->counter->name, 100 * worst->totals.counted);
}
