#include "cli/summary.h"

#include "base/choices.h"
#include "base/text.h"
#include "cli/query.h"
#include "query/remedy.h"
#include "views/info/overview.h"

static void put_event_names(struct output *output, const struct catalog *catalog)
{
	SCOPED(choices_free) struct choices events = { 0 };
	each_row(row, &catalog->run_events) {
		if (row->samples != 0)
			choices_add(&events, catalog->events.items[row->event].name);
	}
	SCOPED(free_at) char *list = choices_list(&events);
	output_line(output, PLAIN, "  events   %s", *list ? list : "none with samples");
}

static void put_naming(struct output *output, const struct overview *overview,
		       const struct database *database)
{
	/* A trace of events alone has nothing to name. */
	if (overview->samples > 0 && !overview->has_frames) {
		output_line(output, PLAIN, "  stacks   none");
		return;
	}
	bool is_short = overview->named_frames < overview->frames ||
			overview->complete_dumps < overview->dumps;
	if (overview->frames > 0)
		output_line(output, PLAIN, "  named    %s of frames",
			    format_number(100 * overview->named_frames / overview->frames,
					  STYLE_PERCENT)
				    .text);
	if (overview->dumps)
		output_line(output, PLAIN, "  unwound  %s of stacks in full",
			    format_number(100 * (double)overview->complete_dumps /
						  (double)overview->dumps,
					  STYLE_PERCENT)
				    .text);
	if (is_short)
		output_line(output, DIM, "`%s` says what is missing, and how to get it.",
			    remedy_info(database));
}

struct error *summary_print(struct catalog *catalog, const char *path, const char *replaced,
			    size_t source_files)
{
	SCOPED(overview_free) struct overview overview;
	SCOPED(destination_close) struct destination destination = { 0 };
	SCOPED(free_at) char *name = xstrdup(path);
	const struct database *database = &(struct database){ .name = name, .catalog = catalog };
	overview_build(&overview, database);
	query_print_warnings(&overview.warnings);

	TRY(destination_open_tables(&destination, &(struct arguments){ 0 }));
	struct output *output = destination.output;
	size_t runs = catalog->runs.count - 1;
	output_line(output, BOLD, "Wrote %s", path);
	if (replaced)
		output_line(output, PLAIN, "  replaced %s", replaced);
	SCOPED(free_at) char *counters = overview_describe_counters(database);
	if (overview_is_of_logs(catalog)) {
		if (runs > 1)
			output_line(output, PLAIN, "  runs     %zu", runs);
		output_line(output, PLAIN, "  counters %s", counters);
		return destination_finish(&destination);
	}
	SCOPED(free_at) char *in_runs = runs > 1 ? xasprintf(" in %zu runs", runs) : xstrdup("");
	output_line(output, PLAIN, "  samples  %s%s%s%s",
		    format_number(overview.samples, STYLE_COUNT).text,
		    overview.seconds < 0 ? "" : " over ",
		    overview.seconds < 0
			    ? ""
			    : format_number(overview.seconds * 1e9, STYLE_NANOSECONDS).text,
		    in_runs);
	put_event_names(output, catalog);
	if (counters)
		output_line(output, PLAIN, "  counters %s", counters);
	each_row(fact, &catalog->facts) {
		if (text_equal(fact->key, FACT_LOG) || text_starts_with(fact->key, FACT_LOG " "))
			output_line(output, PLAIN, "  log      %s", fact->value);
	}
	if (overview.lost)
		output_line(output, YELLOW, "  lost     %s record%s",
			    format_number((double)overview.lost, STYLE_COUNT).text,
			    plural((double)overview.lost));
	else
		output_line(output, PLAIN, "  lost     no records");
	if (source_files)
		output_line(
			output, PLAIN,
			"  source   sampled functions of %zu file%s; --no-source leaves them out",
			source_files, plural((double)source_files));
	put_naming(output, &overview, database);
	return destination_finish(&destination);
}
