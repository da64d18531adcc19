#include "arch/arch.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "query/event_sets.h"
#include "views/info/advice.h"
#include "views/info/frequencies.h"
#include "views/info/overview.h"
#include "views/labels/values.h"

#define DEFAULT_ROWS 12
#define DEFAULT_FREQUENCIES 40

struct info {
	const struct arguments *arguments;
	const struct database *database;
	const struct catalog *catalog;
	struct overview overview;
	struct output *output;
};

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

static char *describe_sampling(const struct event *event, const struct run_event *totals)
{
	if (event->derived)
		return xstrdup("derived");
	if (totals->frequency)
		return xasprintf("%s Hz",
				 format_number((double)totals->frequency, STYLE_COUNT).text);
	if (totals->period <= 1)
		return xstrdup(totals->period ? "every one" : "");
	return xasprintf("every %s",
			 format_number((double)totals->period, style_of_unit(event->unit)).text);
}

/* People see the parts of an event indented below it. Programs get the parts alone, so that the
 * rows add up. */
static void put_event(const struct info *info, const struct event_set *set)
{
	const struct catalog *catalog = info->catalog;
	uint32_t id = set->events.items[0];
	const struct event *event = &catalog->events.items[id];
	struct run_event totals = event_set_totals(catalog, set, ALL_RUNS);
	SCOPED(free_at) char *sampling = describe_sampling(event, &totals);
	SCOPED(vec_free) VEC(struct value) fields = { 0 };
	each_row(field, &catalog->fields) {
		if (field->event == id)
			vec_push(&fields, text_value(field->name));
	}
	struct value names = list_value(fields.items, fields.count);
	struct number_text weight = format_number(totals.weight, style_of_unit(event->unit));
	const char *whole = set->whole->is_sum && set != set->whole ? set->whole->name : NULL;
	SCOPED(free_at) char *label = xasprintf("%s%s", whole ? "  " : "", set->name);
	output_row(info->output,
		   (struct value[]){
			   text_value(set->name), text_value(label), number_value(totals.samples),
			   number_value(totals.weight), text_value(weight.text),
			   text_value(unit_names[event->unit]), bool_value(event->derived),
			   text_value(set->events.count == 1 ? sampling : ""),
			   text_value(call_graph_names[totals.call_graph]), text_value(event->view),
			   names, coloured(DIM, names), text_value(whole) });
}

static void put_events(const struct info *info)
{
	static const struct column columns[] = {
		{ "name" },
		{ NULL, "Event" },
		{ "samples", "Samples", STYLE_COUNT },
		{ "weight" },
		{ NULL, "Weight", STYLE_PLAIN },
		{ "unit" },
		{ "derived" },
		{ NULL, "Sampled" },
		{ "call_graph", "Stacks" },
		{ "view" },
		{ "fields" },
		{ NULL, "Fields", STYLE_PROSE },
		{ "part_of" },
	};
	SCOPED(event_sets_free) struct event_sets sets = event_sets_of(info->catalog);
	bool is_for_people = !output_is_for_programs(output_format_of(info->output));
	struct table table = { .key = "events",
			       .title = NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true,
			       .is_hidden = overview_is_of_logs(info->catalog) };
	output_begin_table(info->output, &table);
	for (uint32_t id = 1; id < info->catalog->events.count; id++) {
		const struct event_set *whole = event_sets_whole(&sets, id);
		if (!is_for_people || !whole->is_sum) {
			put_event(info, &sets.all.items[id]);
		} else if (id == whole->events.items[0]) {
			put_event(info, whole);
			vec_each(part, &whole->events)
				put_event(info, &sets.all.items[*part]);
		}
	}
	output_end_table(info->output);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct unwind_tally *a = left, *b = right;
	int order = COMPARE(b->samples, a->samples);
	order = order ? order : strcmp(a->outcome, b->outcome);
	return order ? order : COMPARE(a->dso, b->dso);
}

static void put_stacks(const struct info *info)
{
	static const struct column columns[] = {
		{ NULL, "Share", STYLE_PERCENT },
		{ "samples", "Samples", STYLE_COUNT },
		{ "outcome", "Outcome" },
		{ "dso", "Stopped in" },
	};
	const struct catalog *catalog = info->catalog;
	SCOPED(vec_free) VEC(struct unwind_tally) sums = { 0 };
	SCOPED(idmap_free) struct idmap index = { 0 };
	vec_reserve(&sums, catalog->unwind_tallies.count);
	each_row(tally, &catalog->unwind_tallies) {
		uint32_t *id = idmap_at(&index, (uintptr_t)tally->outcome, tally->dso);
		if (!*id) {
			vec_push(&sums, (struct unwind_tally){ .run = 0,
							       .outcome = tally->outcome,
							       .dso = tally->dso });
			*id = (uint32_t)sums.count;
		}
		sums.items[*id - 1].samples += tally->samples;
	}
	vec_sort(&sums, compare_tallies);

	struct table table = { .key = "stacks",
			       .title = "Stacks unwound from dumps",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_hidden = !sums.count };
	size_t shown = destination_rows_to_show(info->arguments, sums.count, DEFAULT_ROWS);
	output_begin_table(info->output, &table);
	for (const struct unwind_tally *sum = sums.items; shown && sum < sums.items + shown; sum++)
		output_row(info->output,
			   (struct value[]){
				   share_value((double)sum->samples, (double)info->overview.dumps),
				   unsigned_value(sum->samples), text_value(sum->outcome),
				   text_value(catalog->dsos.items[sum->dso].name) });
	output_end_table(info->output);
	destination_note_hidden_rows(info->output, shown, sums.count);
}

static void put_binary(const struct info *info, const struct binary_coverage *binary)
{
	const struct dso *dso = binary->dso;
	struct build_id_text build_id = build_id_hex(&dso->build_id);
	SCOPED(free_at) char *fix = advice_on_binary(info->database, binary);
	SCOPED(free_at) char *detail = xstrdup(dso->detail ? dso->detail : "");
	SCOPED(vec_free) VEC(struct value) looked = { 0 };
	for (char *rest = detail, *line; (line = strsep(&rest, "\n"));) {
		if (*line)
			vec_push(&looked, text_value(line));
	}
	const char *status =
		*dso->path || dso->status ? dso_status_names[dso->status] : "in no map";
	SCOPED(free_at) char *fix_line = fix ? xasprintf("Fix: %s", fix) : NULL;
	output_row(info->output,
		   (struct value[]){
			   number_value(binary->unnamed_samples), number_value(binary->samples),
			   text_value(dso->name), text_value(status), text_value(dso->source),
			   text_value(dso->path), text_value(dso_kind_names[dso->kind]),
			   text_value(dso->build_id.size ? build_id.text : NULL),
			   list_value(looked.items, looked.count), text_value(fix),
			   coloured(DIM, list_value(looked.items, binary->unnamed_addresses || fix
									  ? looked.count
									  : 0)),
			   coloured(CYAN, text_value(fix_line)) });
}

static void put_binaries(const struct info *info)
{
	static const struct column columns[] = {
		{ "unnamed_samples", "Unnamed", STYLE_COUNT },
		{ "samples", "Samples", STYLE_COUNT },
		{ "dso", "Binary" },
		{ "status", "Status" },
		{ "source", "Names from", STYLE_NAME },
		{ "path" },
		{ "kind" },
		{ "build_id" },
		{ "looked" },
		{ "fix" },
		{ NULL, "Looked", STYLE_DETAIL },
		{ NULL, "Fix", STYLE_PROSE },
	};
	size_t count = info->overview.binaries.count,
	       shown = destination_rows_to_show(info->arguments, count, DEFAULT_ROWS);
	struct table table = { .key = "binaries",
			       .title = "Binaries, by samples without a name",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_hidden = !count };
	output_begin_table(info->output, &table);
	for (size_t i = 0; i < shown; i++)
		put_binary(info, &info->overview.binaries.items[i]);
	output_end_table(info->output);
	destination_note_hidden_rows(info->output, shown, count);
}

static void put_heading(const struct info *info)
{
	const struct overview *overview = &info->overview;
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
	struct info info = { .arguments = arguments,
			     .database = query.database,
			     .catalog = query.database->catalog,
			     .output = query.destination.output };
	overview_build(&info.overview, info.database);
	put_heading(&info);
	put_runs(&info);
	put_events(&info);
	info_put_frequencies(info.output, info.catalog, &clocks,
			     destination_rows_to_show(arguments, SIZE_MAX, DEFAULT_FREQUENCIES));
	put_stacks(&info);
	put_binaries(&info);
	overview_free(&info.overview);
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
