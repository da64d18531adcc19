#include "query/top.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "views/top/events.h"
#include "views/top/group_columns.h"
#include "views/top/idle.h"
#include "views/top/moved.h"

#define DEFAULT_ROWS 30
#define HOT_PERCENT 5
#define WARM_PERCENT 0.5

static const struct option user_function_option = {
	.name = "user-function",
	.type = OPTION_FLAG,
	.help = "count what happens in the kernel and the runtime in the program's function that called them (the default for off-cpu, unless --by is given)",
};
static const struct option sort_option = {
	.name = "sort",
	.type = OPTION_CHOICE,
	.help = "order by own cost (the default), or with callees'",
	.choices = sort_names,
};

static const struct option events_option = {
	.name = "events",
	.type = OPTION_LIST,
	.placeholder = "NAME,...",
	.help = "show these events side by side, with their ratios",
	.excludes = "event",
};

static const struct option *const options[] = { &group_option, &sort_option, &events_option,
						&user_function_option, NULL };

static void add_shares(struct table_row *line, const struct profile *profile,
		       const struct top_row *row, bool has_callees)
{
	struct value self = share_value(row->self.weight, profile->sum.weight);
	self.colour = self.number >= HOT_PERCENT    ? RED
		      : self.number >= WARM_PERCENT ? YELLOW
						    : PLAIN;
	table_row_add(line, (struct column){ NULL, has_callees ? "Self" : "Share", STYLE_PERCENT },
		      self);
	if (has_callees)
		table_row_add(line, (struct column){ NULL, "Total", STYLE_PERCENT },
			      share_value(row->total.weight, profile->sum.weight));
	table_row_add(line, (struct column){ NULL, "Samples", STYLE_COUNT },
		      number_value(row->self.samples));
	if (profile->sum.weight != profile->sum.samples)
		table_row_add(line,
			      (struct column){ NULL, weight_heading(profile->unit),
					       style_of_unit(profile->unit) },
			      number_value(row->self.weight));
}

static void build_line(struct table_row *line, const struct profile *profile,
		       const struct top_row *row, const struct grouping *grouping,
		       const struct cpu_loads *loads)
{
	table_row_reset(line);
	add_shares(line, profile, row, grouping->is_of_frames);
	group_columns_add(line, grouping, &row->group, 0, true);
	idle_add_columns(line, loads, row->group.cpu, &row->self);
	table_row_add(line, (struct column){ "self_samples" }, number_value(row->self.samples));
	table_row_add(line, (struct column){ "self_weight" }, number_value(row->self.weight));
	table_row_add(line, (struct column){ "total_samples" }, number_value(row->total.samples));
	table_row_add(line, (struct column){ "total_weight" }, number_value(row->total.weight));
	group_columns_add_file(line, grouping, &row->group);
}

static void warn_if_unrecorded(struct output *output, const struct top_rows *rows,
			       const struct grouping *grouping)
{
	bool lacks_cpus = false, lacks_lines = false;
	for (size_t key = 0; key < grouping->key_count; key++) {
		const struct key_kind *kind = grouping->keys[key].kind;
		bool is_lacking = rows->count;
		vec_each(row, rows)
			is_lacking &= group_lacks_key(grouping, &row->group, key);
		lacks_cpus |= is_lacking && kind->parts & GROUP_CPU;
		lacks_lines |= is_lacking &&
			       (kind->source == KEY_OF_FILE || kind->source == KEY_OF_DIRECTORY);
	}
	if (lacks_cpus)
		output_warning(output, "the capture has no CPU numbers: record with --sample-cpu");
	if (lacks_lines)
		output_warning(
			output,
			"there are no source lines: they need binaries with debug information, "
			"imported without --no-lines");
}

struct side_by_side {
	struct database *database;
	struct arena names;
	struct profile *profiles[MAX_COMPARED_EVENTS];
	struct event_table table;
};

static void side_by_side_free(struct side_by_side *all)
{
	event_table_free(&all->table);
	for (size_t i = 0; i < MAX_COMPARED_EVENTS; i++)
		profile_close(all->profiles[i]);
	arena_free(&all->names);
	database_close(all->database);
}

/* A comma between slashes, as in cpu/event=0x3c,umask=1/, is part of the name. */
static size_t event_name_length(const char *list)
{
	size_t length = 0;
	for (bool is_inside = false; list[length] && (is_inside || list[length] != ','); length++)
		is_inside ^= list[length] == '/';
	return length;
}

static struct error *add_event(struct side_by_side *all, struct profile_request request)
{
	size_t count = all->table.event_count++;
	if (count == MAX_COMPARED_EVENTS)
		return error_usage("--events takes at most %d", MAX_COMPARED_EVENTS);
	/* The filters may leave nothing of a rare event. */
	request.filter.may_match_nothing = count > 0;
	TRY(profile_open(all->database, &request, &all->profiles[count]));
	TRY(grouping_check_profile(all->table.grouping, all->profiles[count]));
	for (size_t i = 0; i < count; i++) {
		if (text_equal(profile_event_name(all->profiles[i]),
			       profile_event_name(all->profiles[count])))
			return error_usage("--events has %s twice",
					   profile_event_name(all->profiles[i]));
	}
	return NULL;
}

static struct error *put_events(const struct side_by_side *all, const struct arguments *arguments)
{
	const struct event_table *table = &all->table;
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open_tables(&destination, arguments));
	struct output *output = destination.output;
	for (size_t i = 0; i < table->event_count; i++) {
		SCOPED(free_at) char *summary = query_describe_profile(all->profiles[i]);
		SCOPED(free_at) char *moved = moved_cost_describe(all->profiles[i]);
		output_line(output, BOLD, "%s", summary);
		if (moved)
			output_line(output, PLAIN, "%s", moved);
	}
	event_table_put_heading(output, table);
	SCOPED(free_at) char *filters = filter_describe(&all->profiles[0]->selection.filter);
	if (filters)
		output_line(output, PLAIN, "Shares are of what %s keeps", filters);
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	query_find_warnings(all->profiles[0], &warnings);
	query_put_warnings(output, &warnings);
	size_t shown = destination_rows_to_show(arguments, table->rows.count, DEFAULT_ROWS);
	event_table_put_rows(output, table, shown);
	destination_note_hidden_rows(output, shown, table->rows.count);
	return destination_finish(&destination);
}

static struct error *run_side_by_side(const struct arguments *arguments,
				      const struct grouping *grouping,
				      struct profile_request request)
{
	SCOPED(side_by_side_free) struct side_by_side all = {
		.table = { .profiles = all.profiles,
			   .grouping = grouping,
			   .by_total = option_choice(arguments, &sort_option, 0) }
	};
	TRY(sources_open_database(arguments, arguments_operand(arguments, 0), &all.database));
	struct name_list lists = option_list(arguments, &events_option);
	for (size_t i = 0; i < lists.count; i++) {
		for (const char *name = lists.items[i];; name++) {
			size_t length = event_name_length(name);
			request.event = arena_text(&all.names, name, length);
			TRY(add_event(&all, request));
			if (!*(name += length))
				break;
		}
	}
	for (size_t i = 0;
	     option_given(arguments, &user_function_option) && i < all.table.event_count; i++)
		top_count_in_user_frames(all.profiles[i]);
	event_table_build(&all.table);
	return put_events(&all, arguments);
}

static struct error *run(const struct arguments *arguments)
{
	SCOPED(free_at) struct grouping *grouping = NULL;
	TRY(grouping_parse(option_text(arguments, &group_option), &grouping));
	struct profile_request request;
	SCOPED(query_close) struct query query = { 0 };
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	request.filter.view.may_be_coarse = true;
	grouping_prepare_request(grouping, &request);
	if (option_given(arguments, &events_option))
		return run_side_by_side(arguments, grouping, request);
	TRY(query_load(&query, arguments, arguments_operand(arguments, 0), &request));
	TRY(grouping_check_profile(grouping, query.profile));
	/* Every wait ends in the scheduler, which tells nothing. */
	bool is_of_user = option_given(arguments, &user_function_option) ||
			  (!option_given(arguments, &group_option) &&
			   text_equal(profile_event_name(query.profile), OFF_CPU_NAME));
	if (is_of_user)
		top_count_in_user_frames(query.profile);
	SCOPED(vec_free) struct top_rows rows = top_rows(query.profile, grouping);
	top_sort(&rows, option_choice(arguments, &sort_option, 0));

	TRY(destination_open_tables(&query.destination, arguments));
	struct output *output = query.destination.output;
	query_put_heading(output, query.profile);
	if (is_of_user && !option_given(arguments, &user_function_option))
		output_line(
			output, DIM,
			"A wait counts in the program's own function; --by function shows the kernel's");
	warn_if_unrecorded(output, &rows, grouping);
	SCOPED(vec_free) struct cpu_loads loads = { 0 };
	if (grouping->key_count == 1)
		loads = idle_find_loads(query.profile);
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_line(&header, query.profile, &(struct top_row){ 0 }, grouping, &loads);
	struct table table = { "rows", NULL, header.columns, header.count, .is_main = true };
	size_t shown = destination_rows_to_show(arguments, rows.count, DEFAULT_ROWS);
	output_begin_table(output, &table);
	for (size_t i = 0; i < shown; i++) {
		build_line(&line, query.profile, &rows.items[i], grouping, &loads);
		output_row(output, line.values);
	}
	output_end_table(output);
	destination_note_hidden_rows(output, shown, rows.count);
	return destination_finish(&query.destination);
}

const struct command top_command = {
	.name = "top",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "list the hottest functions, binaries, threads or lines",
	.description =
		"Ranks what DB (default: " DEFAULT_DATABASE
		") spent its samples on. Self is the share taken\n"
		"in a function itself, and Total adds its callees; recursion counts once. DB may\n"
		"also be a capture.",
	.examples = "pdb top --limit 20\n"
		    "pdb top --by thread --time 2,5\n"
		    "pdb top --by context,function\n"
		    "pdb top --events cycles,instructions,cache-misses\n"
		    "pdb top --sort total --focus '^json_' --format json",
	.groups = { { "Options", options }, FILTER_OPTIONS, TABLE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
