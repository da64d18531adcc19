#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "views/sched/gaps.h"
#include "views/sched/tables.h"

#define DEFAULT_ROWS 20
#define DEFAULT_INTERVALS 50
#define DEFAULT_DELAYS 5
/* Each is a search through every thread. */
#define MAX_DELAYS 1000

static const struct option by_option = {
	.name = "by",
	.type = OPTION_CHOICE,
	.help = "what a row is (default: thread)",
	.choices = sched_grouping_names,
	.excludes = "list",
};
static const struct option sort_option = {
	.name = "sort",
	.type = OPTION_CHOICE,
	.help = "what to order the rows by (default: running)",
	.choices = sched_order_names,
	.excludes = "list",
};
static const struct option delays_option = {
	.name = "delays",
	.type = OPTION_COUNT,
	.placeholder = "N",
	.help = "show the N longest waits for a CPU (default: 5)",
	.excludes = "list",
};
static const struct option list_option = {
	.name = "list",
	.type = OPTION_FLAG,
	.help = "list each stretch of time in one state, in time order",
};

static const struct option refused_field_option = { .name = "field" };

static const struct option *const options[] = { &by_option,   &sort_option,          &delays_option,
						&list_option, &refused_field_option, NULL };

struct answer {
	struct query query;
	struct selection selection;
	struct interval_reader reader;
	enum sched_grouping grouping;
	struct sched_summary summary;
	VEC(struct cpu_holders) holders;
	struct piece_ranking intervals;
};

static void answer_free(struct answer *answer)
{
	vec_free(&answer->intervals.pieces);
	vec_each(holders, &answer->holders)
		vec_free(&holders->threads);
	vec_free(&answer->holders);
	sched_summary_free(&answer->summary);
	interval_reader_close(&answer->reader);
	selection_free(&answer->selection);
	query_close(&answer->query);
}

static void offer_interval(void *ranking, const struct state_piece *piece)
{
	piece_ranking_offer(ranking, piece);
}

static struct error *read_states(struct answer *answer)
{
	struct piece_ranking *worst = &answer->summary.worst;
	TRY(sched_summary_find(&answer->summary, &answer->selection, &answer->reader,
			       answer->grouping));
	if (answer->intervals.limit) {
		TRY(state_scan_read(&answer->selection, &answer->reader,
				    &(struct state_scan){ .visit = offer_interval,
							  .context = &answer->intervals }));
		piece_ranking_settle(&answer->intervals);
	}
	vec_extend_to(&answer->holders, worst->pieces.count);
	return cpu_holders_find(answer->selection.catalog, &answer->reader, worst->pieces.items,
				worst->pieces.count, answer->holders.items);
}

static struct error *find_answer(struct answer *answer, const struct filter *filter)
{
	const struct database *database = answer->query.database;
	TRY(filter_select(filter, database, &answer->selection));
	TRY(error_wrap(interval_reader_open(&answer->reader, database), "%s", database->name));
	TRY(sched_check_states(&answer->selection, &answer->reader));
	TRY(error_wrap(read_states(answer), "%s", database->name));
	bool is_filtered = false;
	for (size_t i = 0; filter_option(i); i++)
		is_filtered |= filter->values[i].count > 0;
	return answer->summary.rows.count || !is_filtered
		       ? NULL
		       : selection_empty_error(&answer->selection, "thread states");
}

static void put_heading(struct output *output, const struct answer *answer)
{
	static const char *const nouns[][2] = { { "thread", "threads" },
						{ "process", "processes" },
						{ "CPU", "CPUs" } };
	const struct sched_summary *summary = &answer->summary;
	const int64_t *times = summary->whole.times;
	output_line(output, BOLD, "%s %s, %s switch%s: %s running, %s waiting for a CPU",
		    format_number((double)summary->rows.count, STYLE_COUNT).text,
		    nouns[answer->grouping][summary->rows.count != 1],
		    format_number((double)summary->whole.switches, STYLE_COUNT).text,
		    summary->whole.switches == 1 ? "" : "es",
		    format_number((double)times[THREAD_RUNNING], STYLE_NANOSECONDS).text,
		    format_number((double)times[THREAD_RUNNABLE], STYLE_NANOSECONDS).text);
	SCOPED(free_at) char *filters = filter_describe(&answer->selection.filter);
	if (filters)
		output_line(output, PLAIN, "Times are of what %s keeps", filters);
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	sched_warn_of_gaps(&warnings, &answer->selection, &answer->reader, summary);
	bool lacks_pids = false, lacks_cpus = false;
	vec_each(row, &summary->rows) {
		lacks_pids |=
			catalog_process_of(answer->selection.catalog, row->thread)->pid == NO_ID;
		lacks_cpus |= row->cpu == NO_ID;
	}
	if (answer->grouping == SCHED_BY_PROCESS && lacks_pids)
		warnings_add(
			&warnings,
			"a thread whose process the capture does not name has a row of its own; ftrace names it with the option record-tgid, and `perf script` with -F +pid");
	if (answer->grouping == SCHED_BY_CPU && lacks_cpus)
		warnings_add(&warnings, "some running has no CPU number: record with --sample-cpu");
	query_put_warnings(output, &warnings);
}

static struct error *run(const struct arguments *arguments)
{
	struct profile_request request;
	SCOPED(answer_free) struct answer answer = { .intervals.compare = piece_compare_times };
	bool lists = option_given(arguments, &list_option);
	answer.grouping =
		(enum sched_grouping)option_choice(arguments, &by_option, SCHED_BY_THREAD);
	if (lists)
		answer.intervals.limit =
			destination_rows_to_show(arguments, SIZE_MAX, DEFAULT_INTERVALS);
	else
		answer.summary.worst.limit =
			option_count(arguments, &delays_option, DEFAULT_DELAYS);
	if (answer.summary.worst.limit > MAX_DELAYS)
		return error_usage("--delays takes at most %d; --list has every wait", MAX_DELAYS);
	TRY(query_request(arguments, STACKS_SHOW_INLINES, &request));
	TRY(sources_open_database(arguments, arguments_operand(arguments, 0),
				  &answer.query.database));
	TRY(find_answer(&answer, &request.filter));
	sched_summary_sort(&answer.summary, option_choice(arguments, &sort_option, 0));

	TRY(destination_open_tables(&answer.query.destination, arguments));
	struct output *output = answer.query.destination.output;
	const struct catalog *catalog = answer.selection.catalog;
	put_heading(output, &answer);
	if (lists) {
		sched_put_intervals(output, catalog, &answer.intervals);
		destination_note_hidden_rows(output, answer.intervals.pieces.count,
					     answer.intervals.offered);
	} else {
		size_t count = answer.summary.rows.count;
		size_t shown = destination_rows_to_show(arguments, count, DEFAULT_ROWS);
		sched_put_rows(output, catalog, &answer.summary, answer.grouping, shown);
		destination_note_hidden_rows(output, shown, count);
		sched_put_worst_delays(output, catalog, &answer.summary.worst,
				       answer.holders.items);
	}
	return destination_finish(&answer.query.destination);
}

const struct command sched_command = {
	.name = "sched",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "show how long threads ran, slept and waited for a CPU",
	.description =
		"Splits each thread's time into running, waiting for a CPU, and sleeping. A delay is\n"
		"one wait for a CPU, and the longest are listed with what ran instead. DB (default:\n" DEFAULT_DATABASE
		") may also be a capture. Record with `perf sched record COMMAND`, or:\n"
		"\n"
		"  perf record -e sched:sched_switch -e sched:sched_waking \\\n"
		"      --switch-events COMMAND",
	.examples = "pdb sched --sort runnable\n"
		    "pdb sched --by cpu --time 0.1,0.5\n"
		    "pdb sched --list --format csv",
	.groups = { { .title = "Options", .options = options },
		    { .title = "Filters", .generate = filter_option },
		    TABLE_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
