#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "views/leaks/compare.h"
#include "views/leaks/render.h"

#define DEFAULT_ROWS 10
#define DEFAULT_OBJECTS 20

static const char *const leak_grouping_names[] = { "stack", "function", "process", NULL };

static const char *suggest_preset(size_t index)
{
	return leak_presets[index].name;
}

static const char *suggest_grouping(size_t index)
{
	return index ? grouping_key_name(index - 1) : leak_grouping_names[LEAKS_BY_STACK];
}

static const char *suggest_moment(size_t index)
{
	return index ? NULL : "peak";
}

static const struct option preset_option = {
	.name = "preset",
	.type = OPTION_TEXT,
	.placeholder = "NAME",
	.help = "a known family (default: all that DB holds)",
	.suggest = suggest_preset,
};
static const struct option list_presets_option = {
	.name = "list-presets",
	.type = OPTION_FLAG,
	.help = "list the families, with the commands that record them",
};
static const struct option alloc_option = {
	.name = "alloc",
	.type = OPTION_LIST,
	.placeholder = "EVENT,...",
	.help = "the events that allocate",
};
static const struct option free_option = {
	.name = "free",
	.type = OPTION_LIST,
	.placeholder = "EVENT,...",
	.help = "the events that free",
};
static const struct option exact_option = {
	.name = "exact",
	.type = OPTION_FLAG,
	.help = "do not add the other events of their family",
};
static const struct option key_option = {
	.name = "key",
	.type = OPTION_TEXT,
	.placeholder = "FIELD,...",
	.help = "the fields that pair a free with its allocation",
};
static const struct option free_key_option = {
	.name = "free-key",
	.type = OPTION_TEXT,
	.placeholder = "FIELD,...",
	.help = "what the free calls them, if that differs",
};
static const struct option size_option = {
	.name = "size",
	.type = OPTION_TEXT,
	.placeholder = "FIELD",
	.help = "the field with the bytes, or several as A+B",
};
static const struct option scope_option = {
	.name = "scope",
	.type = OPTION_CHOICE,
	.help = "where keys are unique; with process, memory also dies with it (default: global)",
	.choices = leak_scope_names,
};
static const struct option page_size_option = {
	.name = "page-size",
	.type = OPTION_TEXT,
	.placeholder = "SIZE",
	.help = "for pages in text, which does not give it",
};

static const struct option *const pairing_options[] = { &preset_option,
							&list_presets_option,
							&alloc_option,
							&free_option,
							&exact_option,
							&key_option,
							&free_key_option,
							&size_option,
							&scope_option,
							&page_size_option,
							NULL };

static const struct option by_option = {
	.name = "by",
	.type = OPTION_TEXT,
	.placeholder = "KEY,...",
	.help = "a row is a stack (the default), a FIELD, or as in top; stack may be the first of several",
	.suggest = suggest_grouping,
};
static const struct option at_option = {
	.name = "at",
	.type = OPTION_TEXT,
	.placeholder = "TIME|peak",
	.help = "what was live then, not at the end",
	.suggest = suggest_moment,
};
static const struct option min_age_option = {
	.name = "min-age",
	.type = OPTION_TEXT,
	.placeholder = "TIME",
	.help = "leave out younger allocations; such as 500ms, 10 or 2h",
};
static const struct option include_exited_option = {
	.name = "include-exited",
	.type = OPTION_FLAG,
	.help = "count what died with its process as outstanding and live",
};
static const struct option list_option = {
	.name = "list",
	.type = OPTION_FLAG,
	.help = "list the single allocations",
};
static const struct option full_stacks_option = {
	.name = "full-stacks",
	.type = OPTION_FLAG,
	.help = "show every frame, the allocator's too",
};
static const struct option flame_option = {
	.name = "flame",
	.type = OPTION_TEXT,
	.placeholder = "FILE",
	.help = "also draw a flame graph of the outstanding bytes",
};
static const struct option fail_above_option = {
	.name = "fail-above",
	.type = OPTION_TEXT,
	.placeholder = "SIZE",
	.help = "exit with status 3 if more of a family is outstanding; such as 10M",
};
static const struct option fail_growing_option = {
	.name = "fail-growing",
	.type = OPTION_FLAG,
	.help = "exit with status 3 if any stack is growing, however little",
};
static const struct option base_option = {
	.name = "base",
	.type = OPTION_TEXT,
	.placeholder = "BEFORE",
	.help = "compare each row with this earlier database or capture",
};
static const struct option leaks_event_option = {
	.name = "event",
	.type = OPTION_TEXT,
	.placeholder = "NAME",
	.help = "only the allocations of this event",
	.letter = 'e',
};
static const struct option refused_weight_option = { .name = "weight" };

static const struct option *const report_options[] = { &by_option,
						       &base_option,
						       &at_option,
						       &min_age_option,
						       &include_exited_option,
						       &list_option,
						       &full_stacks_option,
						       &flame_option,
						       &fail_above_option,
						       &fail_growing_option,
						       &leaks_event_option,
						       &refused_weight_option,
						       NULL };

static struct error *leak_request_from(const struct arguments *arguments, struct leak_request *out)
{
	struct profile_request shared;
	TRY(query_request(arguments, STACKS_SHOW_INLINES, &shared));
	const char *by = option_text(arguments, &by_option),
		   *at = option_text(arguments, &at_option);
	int grouping = by ? text_index(leak_grouping_names, by) : LEAKS_BY_STACK;
	const char *keys = grouping < 0 ? by : NULL;
	if (keys && text_starts_with(keys, "stack,")) {
		grouping = LEAKS_BY_STACK;
		keys += strlen("stack,");
	}
	*out = (struct leak_request){
		.choice = { .preset = option_text(arguments, &preset_option),
			    .allocs = option_list(arguments, &alloc_option),
			    .frees = option_list(arguments, &free_option),
			    .key = option_text(arguments, &key_option),
			    .free_key = option_text(arguments, &free_key_option),
			    .size = option_text(arguments, &size_option),
			    .has_scope = option_given(arguments, &scope_option),
			    .scope = (enum leak_scope)option_choice(arguments, &scope_option, 0),
			    .is_exact = option_given(arguments, &exact_option) },
		.filter = shared.filter,
		.event = shared.event,
		.grouping = grouping < 0 ? LEAKS_BY_FIELD : (enum leak_grouping)grouping,
		.field = keys,
		.exited_is_outstanding = option_given(arguments, &include_exited_option),
	};
	if (at)
		out->moment = text_equal(at, "peak") ? AT_PEAK : AT_TIME;
	if (out->moment == AT_TIME)
		TRY(option_quantity(arguments, &at_option, QUANTITY_TIME, &out->seconds));
	double page_size = 0;
	TRY(option_quantity(arguments, &page_size_option, QUANTITY_SIZE, &page_size));
	out->page_size = (uint64_t)MIN(page_size, MAX_PAGE_SIZE + 1);
	if (option_given(arguments, &page_size_option) && __builtin_popcountll(out->page_size) != 1)
		return error_usage("--page-size takes a power of two, such as 4K or 16K");
	return option_quantity(arguments, &min_age_option, QUANTITY_TIME, &out->min_age);
}

/* Commands are there to be copied, so they are never wrapped or shortened. */
static void print_presets(FILE *stream)
{
	for (const struct leak_preset *preset = leak_presets; preset->name; preset++) {
		SCOPED(free_at) char *copy = xstrdup(preset->recording);
		fprintf(stream, "%s%s: %s\n", preset == leak_presets ? "" : "\n", preset->name,
			preset->summary);
		for (char *rest = copy, *command; (command = strsep(&rest, "\n"));)
			fprintf(stream, "  %s\n", command);
	}
}

static struct error *list_presets(const struct arguments *arguments)
{
	static const struct column columns[] = { { "preset", "Preset" },
						 { "summary", "What it pairs" },
						 { "record", "How to record it" } };
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open_tables(&destination, arguments));
	if (output_format_of(destination.output) == FORMAT_TABLE) {
		print_presets(destination.stream);
		return destination_finish(&destination);
	}
	struct table table = { .key = "rows",
			       .title = NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	output_begin_table(destination.output, &table);
	for (const struct leak_preset *preset = leak_presets; preset->name; preset++)
		output_row(destination.output,
			   (struct value[]){ text_value(preset->name), text_value(preset->summary),
					     text_value(preset->recording) });
	output_end_table(destination.output);
	return destination_finish(&destination);
}

/* The shared filters, and the two of this command's own. The caller owns it. */
static char *describe_leak_filters(const struct arguments *arguments, const struct filter *filter)
{
	static const struct option *const own[] = { &event_option, &min_age_option };
	SCOPED(free_at) char *shared = filter_describe(filter);
	struct buffer text = { 0 };
	buffer_puts(&text, shared ? shared : "");
	for (size_t i = 0; i < COUNT_OF(own); i++) {
		if (option_given(arguments, own[i]))
			option_append(&text, own[i], option_text(arguments, own[i]));
	}
	if (text.count)
		return buffer_take(&text);
	vec_free(&text);
	return NULL;
}

/* What is needed to write any of the families. */
struct presentation {
	const struct arguments *arguments;
	const struct leak_families *families;
	struct leak_report report;
};

static struct error *write_flame_file(const struct presentation *presentation, const char *path)
{
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open(&destination, presentation->arguments, path));
	leak_write_flame(destination.stream, presentation->report, presentation->families);
	return destination_finish(&destination);
}

static void put_family(struct output *output, const struct presentation *presentation, size_t index)
{
	const struct arguments *arguments = presentation->arguments;
	const struct leaks *leaks = presentation->families->found.items[index];
	struct leak_report report = presentation->report;
	report.output = output;
	report.leaks = leaks;
	report.is_later = index > 0;
	leak_put_summary(&report);
	bool lists = option_given(arguments, &list_option);
	bool has_stacks = leaks->grouping == LEAKS_BY_STACK;
	size_t row_count;
	leaks_listed_rows(leaks, &row_count);
	size_t count = lists ? leaks->objects.count : row_count;
	size_t shown = destination_rows_to_show(
		arguments, count, has_stacks && !lists ? DEFAULT_ROWS : DEFAULT_OBJECTS);
	leak_put_rows(&report, lists ? row_count : shown, !lists);
	if (lists)
		leak_put_objects(&report, shown);
	destination_note_hidden_rows(output, shown, count);
	leak_put_remarks(&report);
}

static void put_other_family(struct output *output, size_t index, void *presentation)
{
	put_family(output, presentation, index + 1);
}

static struct error *write_tables(struct presentation *presentation)
{
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open_tables(&destination, presentation->arguments));
	put_family(destination.output, presentation, 0);
	output_subresults(destination.output, "other_families",
			  presentation->families->found.count - 1, put_other_family, presentation);
	return destination_finish(&destination);
}

/* Growth is judged by stack, since a coarser row may hide it behind memory that comes and goes. */
static struct error *check_growth(const struct database *database, const struct database *base,
				  struct leak_request request, const struct leak_families *shown)
{
	if (request.grouping == LEAKS_BY_STACK && !request.field)
		return leak_families_gate_growth(shown);
	struct error *error = leak_families_gate_growth(shown);
	if (error && error->kind == ERROR_THRESHOLD)
		return error;
	error_free(error);
	SCOPED(leak_families_free) struct leak_families before = { 0 };
	SCOPED(leak_families_free) struct leak_families stacks = { 0 };
	request.grouping = LEAKS_BY_STACK;
	request.field = NULL;
	TRY(base ? leak_families_find_both(database, base, &request, &stacks, &before)
		 : leak_families_find(database, &request, &stacks));
	return leak_families_gate_growth(&stacks);
}

/* A finding of either gate counts for more than the other's doubt. */
static struct error *worse_of(struct error *first, struct error *second)
{
	bool takes_second = !first || (second && first->kind != ERROR_THRESHOLD &&
				       second->kind == ERROR_THRESHOLD);
	error_free(takes_second ? first : second);
	return takes_second ? second : first;
}

static struct error *run(const struct arguments *arguments)
{
	bool has_gate = option_given(arguments, &fail_above_option);
	bool gates_growth = option_given(arguments, &fail_growing_option);
	const char *base_path = option_text(arguments, &base_option);
	if (option_given(arguments, &list_presets_option))
		return has_gate || gates_growth
			       ? error_usage("--list-presets checks nothing, so it takes no --%s",
					     has_gate ? fail_above_option.name
						      : fail_growing_option.name)
			       : list_presets(arguments);
	struct leak_request request = { .moment = AT_END };
	double allowed = 0;
	const char *flame = option_text(arguments, &flame_option);
	TRY(query_check_flame_option(arguments, &flame_option));
	TRY(leak_request_from(arguments, &request));
	request.omits_settled_rows = !base_path;
	TRY(option_quantity(arguments, &fail_above_option, QUANTITY_SIZE, &allowed));
	SCOPED(database_close_at) struct database *database = NULL;
	SCOPED(database_close_at) struct database *base = NULL;
	SCOPED(leak_families_free) struct leak_families before = { 0 };
	SCOPED(leak_families_free) struct leak_families families = { 0 };
	TRY(sources_open_database(arguments, arguments_operand(arguments, 0), &database));
	if (base_path)
		TRY(sources_open_database(arguments, base_path, &base));
	TRY(base ? leak_families_find_both(database, base, &request, &families, &before)
		 : leak_families_find(database, &request, &families));
	vec_each(leaks, &families.found) {
		if (option_given(arguments, &list_option))
			leaks_rank_objects(*leaks);
		if (has_gate && !(*leaks)->plan.size)
			return error_usage("--fail-above counts bytes, so it needs --size");
	}

	SCOPED(free_at) char *filters = describe_leak_filters(arguments, &request.filter);
	struct presentation presentation = {
		.arguments = arguments,
		.families = &families,
		.report = { .moment = request.moment == AT_PEAK ? "at the peak" : NULL,
			    .filters = filters,
			    .whole_stacks = option_given(arguments, &full_stacks_option),
			    .has_several = families.found.count > 1 },
	};
	if (flame)
		TRY(write_flame_file(&presentation, flame));
	if (!query_flame_displaces_tables(arguments, &flame_option))
		TRY(write_tables(&presentation));
	return worse_of(gates_growth ? check_growth(database, base, request, &families) : NULL,
			has_gate ? leak_families_gate(&families, allowed) : NULL);
}

const struct command leaks_command = {
	.name = "leaks",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "pair allocations with frees, and name the stacks that leak",
	.description =
		"Replays the allocations and frees of DB (default: " DEFAULT_DATABASE
		") in time order, and\n"
		"ranks the stacks whose allocations were never freed. Filters choose among the\n"
		"allocations and never hide a free. DB may also be a capture.",
	.examples = "pdb leaks\n"
		    "pdb leaks --alloc kgsl_mem_alloc --free kgsl_mem_free --by usage\n"
		    "pdb leaks after.db --base before.db --fail-growing\n"
		    "pdb leaks --min-age 1s --flame leaks.svg --fail-above 200M\n"
		    "pdb leaks --alloc buf_get --free buf_put --key dev,handle --size len",
	.groups = { { "Pairing", pairing_options },
		    { "Report", report_options },
		    FILTER_OPTIONS,
		    TABLE_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
