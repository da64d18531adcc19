#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/annotate_query.h"
#include "cli/commands.h"
#include "cli/diff_query.h"
#include "query/run_filter.h"
#include "views/leaks/compare.h"
#include "views/report/page.h"

#define TERMINAL_OUTPUT "report.html"
#define DEFAULT_LISTINGS 100

static const struct option title_option = {
	.name = "title",
	.type = OPTION_TEXT,
	.placeholder = "TEXT",
	.help = "the page's heading (default: DB's name)",
};
static const struct option base_option = {
	.name = "base",
	.type = OPTION_TEXT,
	.placeholder = "BEFORE",
	.help = "add what changed since this database or capture",
};
static const struct option annotate_option = {
	.name = "annotate",
	.type = OPTION_COUNT,
	.placeholder = "N",
	.help = "hold the code of each event's N hottest functions (default: 100; 0: of none)",
};

static const struct option *const options[] = { &title_option, &base_option, &annotate_option,
						&include_private_option, NULL };

/* Those of `pdb info`, then those that only `pdb top` has. */
static void add_profile_warnings(struct overview *overview, const struct profile *profile)
{
	SCOPED(warnings_free) struct warnings own = { 0 };
	if (overview->samples != 0)
		query_find_warnings(profile, &own);
	vec_each(text, &own) {
		bool is_known = false;
		vec_each(known, &overview->warnings)
			is_known |= text_equal(*known, *text);
		if (!is_known)
			warnings_add(&overview->warnings, "%s", *text);
	}
}

/* Whoever passes the page on should know whose text is in it. */
static void tell_of_sources(const struct report_listings *listings)
{
	SCOPED(vec_free) struct buffer embedded = { 0 };
	size_t unread = 0;
	const struct annotated_file *first_unread = NULL;
	vec_each(file, &listings->files) {
		if (file->path)
			buffer_join(&embedded, ", ", file->path);
		else if (!unread++ || (file->is_refused && !first_unread->is_refused))
			first_unread = file;
	}
	if (embedded.count) {
		SCOPED(free_at) char *text = xasprintf(
			"the report holds source lines of %s; --annotate 0 leaves them out",
			buffer_text(&embedded));
		output_print_diagnostic(text);
	}
	if (first_unread) {
		SCOPED(free_at) char *text = xasprintf(
			"no source for %s: %s%s", first_unread->name, first_unread->advice,
			unread > 1 ? ". The Recording tab lists the other such files" : "");
		output_print_diagnostic(text);
	}
}

/* Those that `top` shares, but for the ones that the page has a control for. */
static void add_top_options(struct report_heading *heading, const struct arguments *arguments,
			    const struct profile *profile)
{
	const struct option_group shared[] = { CAPTURE_SYMBOL_OPTIONS, FILTER_OPTIONS };
	for (const struct option_group *group = shared; group < shared + COUNT_OF(shared);
	     group++) {
		each_option_in(option, group) {
			if (option == &inline_option || option == &no_inline_option ||
			    (option == &weight_option && profile->weighting != WEIGHT_SAMPLES))
				continue;
			struct name_list values = option_list(arguments, option);
			for (size_t i = 0; i < values.count; i++)
				vec_push(&heading->options,
					 (struct report_option){ .name = option->name,
								 .value = values.items[i],
								 .is_filter = group > shared });
		}
	}
}

static struct error *compare_leaks(struct leaks *leaks, const struct database *base,
				   struct leak_request request, struct leaks **before)
{
	request.filter.may_match_nothing = true;
	struct error *error = leaks_find(base, &request, before);
	if (database_is_at_fault(error))
		return error;
	if (error)
		warnings_add(&leaks->warnings, "there is no comparison with the base: %s",
			     error->message);
	else
		leaks_compare(leaks, *before);
	error_free(error);
	return NULL;
}

static struct error *add_grouping(struct leak_packing *packing, const struct database *base,
				  const struct leak_request *request, const char *by)
{
	SCOPED(leaks_free_at) struct leaks *before = NULL;
	SCOPED(leaks_free_at) struct leaks *leaks = NULL;
	TRY(leaks_find(packing->report->profile->selection.database, request, &leaks));
	if (base)
		TRY(compare_leaks(leaks, base, *request, &before));
	return pack_leaks(packing, leaks, by);
}

/* Only some drivers' events say what the memory is for. */
static struct error *add_family(struct leak_packing *packing, const struct database *base,
				struct leak_request request)
{
	TRY(add_grouping(packing, base, &request, "stack"));
	request.grouping = LEAKS_BY_FUNCTION;
	TRY(add_grouping(packing, base, &request, "function"));
	request.grouping = LEAKS_BY_PROCESS;
	TRY(add_grouping(packing, base, &request, "process"));
	request.grouping = LEAKS_BY_FIELD;
	request.field = "usage";
	struct error *error = add_grouping(packing, base, &request, request.field);
	if (database_is_at_fault(error))
		return error;
	error_free(error);
	return NULL;
}

/* Events that cannot be paired, such as sampled ones, still make a profile. */
static struct error *add_leaks(struct leak_packing *packing, const struct database *base,
			       const struct filter *filter, struct warnings *warnings)
{
	const struct database *database = packing->report->profile->selection.database;
	for (const struct leak_preset *preset = NULL;
	     (preset = leak_plan_next_preset(database->catalog, run_filter_choose(filter, database),
					     preset));) {
		struct error *error = add_family(
			packing, base,
			(struct leak_request){ .choice = { preset->name }, .filter = *filter });
		if (database_is_at_fault(error))
			return error;
		if (error)
			warnings_add(warnings, "%s leaks are left out: %s", preset->name,
				     error->message);
		error_free(error);
	}
	return NULL;
}

static struct error *add_diff(struct buffer *parts, const struct arguments *arguments,
			      struct database *before, struct database *after)
{
	struct profile_request request;
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	struct profile *profiles[SIDE_COUNT] = { 0 };
	struct diff diff = { 0 };
	struct error *error =
		diff_query_open((struct database *[]){ before, after }, request, profiles);
	if (!error)
		error = diff_build(&diff, profiles[BEFORE], profiles[AFTER],
				   diff_options_from(arguments, INFINITY));
	if (!error)
		pack_diff(parts, &diff);
	diff_free(&diff);
	each_side(side)
		profile_close(profiles[side]);
	return error;
}

static void add_profile(struct buffer *parts, const struct arguments *arguments,
			const struct report *report, struct report_heading heading)
{
	const char *title = option_text(arguments, &title_option);
	const char *path = arguments_operand(arguments, 0);
	heading.title = title ? title : path_base_name(report->profile->selection.database->name);
	heading.path = path ? path : DEFAULT_DATABASE;
	heading.counts_inlines_apart = option_given(arguments, &inline_option);
	add_top_options(&heading, arguments, report->profile);
	pack_profile(parts, report, &heading);
	vec_free(&heading.options);
}

static struct error *add_views(struct buffer *parts, const struct arguments *arguments,
			       const struct profile *profile, const struct database *base,
			       const struct filter *filter)
{
	SCOPED(overview_free) struct overview overview;
	overview_build(&overview, profile->selection.database);
	add_profile_warnings(&overview, profile);
	TRY(pack_info(parts, profile->selection.database, &overview));

	SCOPED(report_free) struct report report = { 0 };
	SCOPED(report_listings_free) struct report_listings listings = { 0 };
	struct annotate_options sources;
	size_t listing_count = option_count(arguments, &annotate_option, DEFAULT_LISTINGS);
	TRY(annotate_options_from(arguments, &sources));
	TRY(report_build(&report, profile, !option_given(arguments, &event_option)));
	TRY(report_annotate(&report, listing_count, &sources, &listings));
	vec_each(listing, &listings)
		pack_listing(parts, listing);
	report_merge_cells(&report);

	struct leak_packing leaks = { .parts = parts,
				      .report = &report,
				      .sources = listing_count ? &sources : NULL,
				      .listings = &listings };
	TRY(add_leaks(&leaks, base, filter, &overview.warnings));
	TRY(pack_history(parts, &report, &overview.warnings));
	query_print_warnings(&overview.warnings);
	report_gather_files(&listings);
	tell_of_sources(&listings);
	add_profile(parts, arguments, &report,
		    (struct report_heading){ .listings = &listings, .overview = &overview });
	return NULL;
}

static struct error *write_page(struct destination *destination, const struct arguments *arguments,
				const struct buffer *parts)
{
	const char *path = option_text(arguments, &output_option);
	bool spares_terminal = !path && isatty(STDOUT_FILENO);
	TRY(destination_open(destination, arguments, spares_terminal ? TERMINAL_OUTPUT : path));
	report_write(destination->stream, parts);
	TRY(destination_finish(destination));
	if (spares_terminal)
		output_print_diagnostic("wrote " TERMINAL_OUTPUT "; open it in a browser");
	return NULL;
}

static struct error *check_comparison_options(const struct arguments *arguments)
{
	for (const struct option *const *option = comparison_options; *option; option++) {
		if (option_given(arguments, *option) && !option_given(arguments, &base_option))
			return error_usage("--%s is only for --base", (*option)->name);
	}
	return NULL;
}

static struct error *run(const struct arguments *arguments)
{
	struct profile_request request;
	SCOPED(query_close) struct query query = { 0 };
	SCOPED(vec_free) struct buffer parts = { 0 };
	TRY(check_comparison_options(arguments));
	TRY(query_request(arguments, STACKS_SHOW_INLINES, &request));
	TRY(query_load(&query, arguments, arguments_operand(arguments, 0), &request));
	SCOPED(database_close_at) struct database *base = NULL;
	if (option_given(arguments, &base_option)) {
		TRY(sources_open_database(arguments, option_text(arguments, &base_option), &base));
		TRY(add_diff(&parts, arguments, base, query.database));
	}
	TRY(add_views(&parts, arguments, query.profile, base, &request.filter));
	return write_page(&query.destination, arguments, &parts);
}

const struct command report_command = {
	.name = "report",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "write an interactive report, as one HTML file",
	.description =
		"Writes a page about DB (default: " DEFAULT_DATABASE
		") that works offline: a flame graph, the\n"
		"functions with their callers and hot instructions, a timeline of thread states,\n"
		"spans and counters, and any leaks. It holds every event, unless --event names one.\n"
		"On a terminal, without -o, it writes " TERMINAL_OUTPUT ".",
	.examples =
		"pdb report -o report.html\n"
		"pdb report after.db --base before.db -o change.html\n"
		"pdb report --comm PreviewThread --time 1,2 --title 'Slow preview' -o preview.html",
	.groups = { { "Options", options },
		    { "Code", code_options },
		    { "Statistics, with --base", comparison_options },
		    FILTER_OPTIONS,
		    FILE_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
