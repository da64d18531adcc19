#include "arch/arch.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "views/info/frequencies.h"
#include "views/info/tables.h"
#include "views/labels/values.h"

#define DEFAULT_ROWS 12
#define DEFAULT_FREQUENCIES 40

static void put_facts(const struct info *info, uint32_t run)
{
	static const struct column columns[] = { { NULL, "" }, { NULL, "" } };
	const struct catalog *catalog = info->catalog;
	SCOPED(free_at) char *title = xasprintf("Run %u", run);
	struct table table = { .key = NULL,
			       .title = catalog->runs.count > 2 ? title : NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns) };
	output_begin_table(info->output, &table);
	bool is_passed_on = output_format_of(info->output) == FORMAT_MARKDOWN;
	each_row(fact, &catalog->facts) {
		if (fact->run != run)
			continue;
		const char *value =
			is_passed_on ? redaction_of_fact(fact->key, fact->value) : fact->value;
		output_row(info->output, (struct value[]){ coloured(DIM, text_value(fact->key)),
							   text_value(value) });
	}
	output_end_table(info->output);
}

static void put_runs(const struct info *info)
{
	static const struct column columns[] = {
		{ "run" }, { "seconds" }, { "lost" }, { "facts" }, { "labels" }
	};
	const struct catalog *catalog = info->catalog;
	struct table table = { .key = "runs",
			       .title = NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_hidden = true };
	SCOPED(run_labels_free) struct labelled_runs labels =
		run_labels_load(info->database->catalog);
	SCOPED(arena_free) struct arena arena = { 0 };
	output_begin_table(info->output, &table);
	each_row(run, &catalog->runs) {
		uint32_t id = row_id(&catalog->runs, run);
		SCOPED(vec_free) VEC(struct value) facts = { 0 };
		each_row(fact, &catalog->facts) {
			if (fact->run == id)
				vec_push(&facts, keyed(fact->key, text_value(fact->value)));
		}
		struct value seconds = number_value(run_seconds(run, run->end_time));
		output_row(info->output,
			   (struct value[]){
				   unsigned_value(id),
				   run->start_time == NO_TIME ? (struct value){ 0 } : seconds,
				   unsigned_value(warnings_lost_records(catalog, ONE_RUN(id))),
				   object_value(facts.items, facts.count),
				   labels_value(&arena, &labels.items[id]) });
	}
	output_end_table(info->output);
	for (uint32_t run = 1; run < catalog->runs.count; run++)
		put_facts(info, run);
}

static void put_heading(const struct info *info)
{
	const struct overview *overview = info->overview;
	const char *arch = catalog_fact(info->catalog, 1, FACT_ARCH);
	SCOPED(vec_free) struct buffer line = { 0 };
	buffer_printf(&line, "%s: %s sample%s", info->database->name,
		      format_number(overview->samples, STYLE_COUNT).text,
		      plural(overview->samples));
	if (overview->seconds >= 0)
		buffer_printf(&line, " over %s",
			      format_number(overview->seconds * 1e9, STYLE_NANOSECONDS).text);
	if (overview->frames > 0)
		buffer_printf(&line, ", %s of frames named",
			      format_number(100 * overview->named_frames / overview->frames,
					    STYLE_PERCENT)
				      .text);
	output_line(info->output, BOLD, "%s", buffer_text(&line));
	SCOPED(free_at) char *counters = overview_describe_counters(info->database);
	if (counters)
		output_line(info->output, PLAIN, "Counters: %s", counters);
	output_value(info->output, "counters", unsigned_value(info->catalog->counters.count - 1));
	query_put_warnings(info->output, &overview->warnings);
	output_value(info->output, "arch", text_value(arch ? arch : arch_unknown.name));
	output_value(info->output, "samples", number_value(overview->samples));
	output_value(info->output, "named_samples", number_value(overview->named_samples));
	output_value(info->output, "frames", number_value(overview->frames));
	output_value(info->output, "named_frames", number_value(overview->named_frames));
	output_value(info->output, "lost", unsigned_value(overview->lost));
}

static struct error *run(const struct arguments *arguments)
{
	SCOPED(query_close) struct query query = { 0 };
	TRY(sources_open_database(arguments, arguments_operand(arguments, 0), &query.database));
	SCOPED(cpu_clocks_free) struct cpu_clocks clocks;
	TRY(cpu_clocks_load(&clocks, query.database, ALL_RUNS));
	TRY(destination_open_tables(&query.destination, arguments));
	SCOPED(overview_free) struct overview overview;
	overview_build(&overview, query.database);
	struct info info = { .database = query.database,
			     .catalog = query.database->catalog,
			     .overview = &overview,
			     .output = query.destination.output };
	size_t limit = destination_rows_to_show(arguments, SIZE_MAX, DEFAULT_ROWS);
	put_heading(&info);
	put_runs(&info);
	info_put_events(&info);
	info_put_frequencies(info.output, info.catalog, &clocks,
			     destination_rows_to_show(arguments, SIZE_MAX, DEFAULT_FREQUENCIES));
	destination_note_hidden_rows(info.output, limit, info_put_stacks(&info, limit));
	info_put_binaries(&info, limit);
	destination_note_hidden_rows(info.output, limit, overview.binaries.count);
	return destination_finish(&query.destination);
}

const struct command info_command = {
	.name = "info",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "say what was recorded, what is missing, and how to get it",
	.description =
		"Describes DB (default: " DEFAULT_DATABASE
		"): its runs and events, what was lost, how far\n"
		"stacks could be unwound, and for each binary with unnamed samples where pdb\n"
		"looked and what would fix it. DB may also be a capture.",
	.examples = "pdb info\n"
		    "pdb info router.db --format json",
	.groups = { TABLE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
