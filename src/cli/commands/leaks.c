#include <math.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/quantity.h"
#include "cli/query.h"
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
	return leak_grouping_names[index];
}

static const char *suggest_moment(size_t index)
{
	return index ? NULL : "peak";
}

static const struct option pairing_options[] = {
	{ "preset", OPTION_TEXT, "NAME", "a known family (default: the one that DB holds)",
	  .suggest = suggest_preset },
	{ "list-presets", OPTION_FLAG, NULL,
	  "list the families, with the commands that record them" },
	{ "alloc", OPTION_LIST, "EVENT,...", "the events that allocate" },
	{ "free", OPTION_LIST, "EVENT,...", "the events that free" },
	{ "exact", OPTION_FLAG, NULL, "do not add the other events of their family" },
	{ "key", OPTION_TEXT, "FIELD,...", "the fields that pair a free with its allocation" },
	{ "free-key", OPTION_TEXT, "FIELD,...", "what the free calls them, if that differs" },
	{ "size", OPTION_TEXT, "FIELD", "the field with the bytes, or several as A+B" },
	{ "scope", OPTION_CHOICE, NULL,
	  "where keys are unique; with process, memory also dies with it (default: global)",
	  leak_scope_names },
	{ "page-size", OPTION_TEXT, "SIZE", "for pages in text, which does not give it" },
	{ 0 },
};

static const struct option report_options[] = {
	{ "by", OPTION_TEXT, "WHAT", "a row is a stack (the default), function, process or FIELD",
	  .suggest = suggest_grouping },
	{ "at", OPTION_TEXT, "TIME|peak", "what was live then, not at the end",
	  .suggest = suggest_moment },
	{ "min-age", OPTION_TEXT, "TIME",
	  "leave out younger allocations; such as 500ms, 10 or 2h" },
	{ "include-exited", OPTION_FLAG, NULL,
	  "count what a process still held at its exit as outstanding" },
	{ "list", OPTION_FLAG, NULL, "list the single allocations" },
	{ "full-stacks", OPTION_FLAG, NULL, "show every frame, the allocator's too" },
	{ "flame", OPTION_TEXT, "FILE", "also draw a flame graph of the outstanding bytes" },
	{ "fail-above", OPTION_TEXT, "SIZE",
	  "exit with status 3 if more is outstanding; such as 10M" },
	{ "event", OPTION_TEXT, "NAME", "only the allocations of this event", .letter = 'e' },
	{ "weight" },
	{ 0 },
};

static struct error *leak_request_from(const struct arguments *arguments, struct leak_request *out)
{
	struct profile_request shared;
	TRY(request_from(arguments, STACKS_SHOW_INLINES, &shared));
	const char *by = option_text(arguments, "by"), *at = option_text(arguments, "at");
	int grouping = by ? text_index(leak_grouping_names, by) : LEAKS_BY_STACK;
	*out = (struct leak_request){
		.choice = { .preset = option_text(arguments, "preset"),
			    .allocs = option_list(arguments, "alloc"),
			    .frees = option_list(arguments, "free"),
			    .key = option_text(arguments, "key"),
			    .free_key = option_text(arguments, "free-key"),
			    .size = option_text(arguments, "size"),
			    .has_scope = option_given(arguments, "scope"),
			    .scope = (enum leak_scope)option_choice(arguments, "scope", 0),
			    .is_exact = option_given(arguments, "exact") },
		.filter = shared.filter,
		.event = shared.event,
		.grouping = grouping < 0 ? LEAKS_BY_FIELD : (enum leak_grouping)grouping,
		.field = by,
		.exited_is_outstanding = option_given(arguments, "include-exited"),
	};
	if (at)
		out->moment = text_equal(at, "peak") ? AT_PEAK : AT_TIME;
	if (out->moment == AT_TIME)
		TRY(option_quantity(arguments, "at", QUANTITY_TIME, &out->seconds));
	double page_size = 0;
	TRY(option_quantity(arguments, "page-size", QUANTITY_SIZE, &page_size));
	out->page_size = (uint64_t)MIN(page_size, MAX_PAGE_SIZE + 1);
	if (option_given(arguments, "page-size") && __builtin_popcountll(out->page_size) != 1)
		return error_usage("--page-size takes a power of two, such as 4K or 16K");
	return option_quantity(arguments, "min-age", QUANTITY_TIME, &out->min_age);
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
	struct table table = { "rows", NULL, columns, COUNT_OF(columns), .is_main = true };
	output_begin_table(destination.output, &table);
	for (const struct leak_preset *preset = leak_presets; preset->name; preset++)
		output_row(destination.output,
			   (struct value[]){ text_value(preset->name), text_value(preset->summary),
					     text_value(preset->recording) });
	output_end_table(destination.output);
	return destination_finish(&destination);
}

/* The shared filters, and the two of this command's own. The caller owns it. */
static char *describe_leak_filters(const struct arguments *arguments)
{
	static const char *const own[] = { "event", "min-age" };
	SCOPED(free_at) char *shared = describe_filters(arguments);
	struct buffer text = { 0 };
	buffer_puts(&text, shared ? shared : "");
	for (size_t i = 0; i < COUNT_OF(own); i++) {
		if (option_given(arguments, own[i]))
			buffer_printf(&text, "%s--%s %s", text.count ? " " : "", own[i],
				      option_text(arguments, own[i]));
	}
	if (text.count)
		return buffer_take(&text);
	vec_free(&text);
	return NULL;
}

static struct error *write_flame_file(const struct leak_report *report, const char *path)
{
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open(&destination, path));
	write_leak_flame(destination.stream, report);
	return destination_finish(&destination);
}

static struct error *write_tables(struct leak_report report, const struct arguments *arguments)
{
	const struct leaks *leaks = report.leaks;
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open_tables(&destination, arguments));
	report.output = destination.output;
	put_leak_summary(&report);
	bool lists = option_given(arguments, "list");
	bool has_stacks = leaks->grouping == LEAKS_BY_STACK;
	size_t count = lists ? leaks->objects.count : leaks->rows.count;
	size_t shown = rows_to_show(arguments, count,
				    has_stacks && !lists ? DEFAULT_ROWS : DEFAULT_OBJECTS);
	put_leak_rows(&report, lists ? leaks->rows.count : shown, !lists);
	if (lists)
		put_leak_objects(&report, shown);
	remark_on_hidden_rows(report.output, shown, count);
	put_leak_remarks(&report);
	return destination_finish(&destination);
}

static struct error *run(const struct arguments *arguments)
{
	if (option_given(arguments, "list-presets"))
		return list_presets(arguments);
	struct leak_request request = { .moment = AT_END };
	double allowed = INFINITY;
	const char *flame = option_text(arguments, "flame");
	TRY(check_flame_option(arguments));
	TRY(leak_request_from(arguments, &request));
	TRY(option_quantity(arguments, "fail-above", QUANTITY_SIZE, &allowed));
	SCOPED(database_close_at) struct database *database = NULL;
	SCOPED(leaks_free_at) struct leaks *leaks = NULL;
	TRY(open_database(arguments, operand(arguments, 0), &database));
	TRY(leaks_find(database, &request, &leaks));
	if (option_given(arguments, "list"))
		leaks_rank_objects(leaks);
	if (!leaks->plan.size && isfinite(allowed))
		return error_usage("--fail-above counts bytes, so it needs --size");

	SCOPED(free_at) char *filters = describe_leak_filters(arguments);
	struct leak_report report = { .leaks = leaks,
				      .moment = request.moment == AT_PEAK ? "at the peak" : NULL,
				      .filters = filters,
				      .whole_stacks = option_given(arguments, "full-stacks") };
	if (flame)
		TRY(write_flame_file(&report, flame));
	if (!flame_displaces_tables(arguments))
		TRY(write_tables(report, arguments));
	double bytes = leaks->classes.outstanding.bytes;
	if (bytes <= allowed)
		return NULL;
	return error_of_kind(ERROR_THRESHOLD,
			     "%s bytes are outstanding, and --fail-above allows %s",
			     format_number(bytes, STYLE_COUNT).text,
			     format_number(floor(allowed), STYLE_COUNT).text);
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
		    "pdb leaks --min-age 10s --flame leaks.svg --fail-above 10M\n"
		    "pdb leaks --alloc buf_get --free buf_put --key dev,handle --size len",
	.groups = { { "Pairing", pairing_options },
		    { "Report", report_options },
		    FILTER_OPTIONS,
		    TABLE_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
