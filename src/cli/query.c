#include "cli/query.h"

#include "base/choices.h"
#include "base/text.h"
#include "query/filter_table.h"
#include "query/remedy.h"
#include "views/info/overview.h"
#include "views/top/idle.h"
#include "views/top/moved.h"

#define NOTABLE_UNNAMED_PERCENT 20

const char *const sort_names[] = { "self", "total", NULL };

static const char *suggest_weight(size_t index)
{
	return (const char *[]){ "period", "samples", NULL }[index];
}

const struct option group_option = {
	.name = "by",
	.type = OPTION_TEXT,
	.placeholder = "KEY,...",
	.help = "what a row is: function (the default), dso, thread, process, comm, cpu, context, file, line, directory, class, package, label:KEY or a tracepoint's FIELD",
	.suggest = grouping_key_name,
};
const struct option event_option = {
	.name = "event",
	.type = OPTION_TEXT,
	.placeholder = "NAME",
	.help = "this event (default: the first with samples)",
	.letter = 'e',
};
const struct option weight_option = {
	.name = "weight",
	.type = OPTION_TEXT,
	.placeholder = "WHAT",
	.help = "sum period (the default), samples, or a tracepoint's FIELD",
	.suggest = suggest_weight,
};
const struct option inline_option = {
	.name = "inline",
	.excludes = "no-inline",
	.type = OPTION_FLAG,
	.help = "count inlined functions apart (the default in stacks)",
};
const struct option no_inline_option = {
	.name = "no-inline",
	.type = OPTION_FLAG,
	.help = "count inlined functions in the one that holds them (the default in tables)",
};
static const struct option show_art_frames_option = {
	.name = "show-art-frames",
	.type = OPTION_FLAG,
	.help = "keep the frames of Android's Java interpreter",
};

const struct option *query_option(size_t index)
{
	static const struct option *const before[] = { &event_option, &weight_option };
	static const struct option *const after[] = { &inline_option, &no_inline_option,
						      &show_art_frames_option, &full_names_option,
						      NULL };
	if (index < COUNT_OF(before))
		return before[index];
	size_t filters = 0;
	while (filter_option(filters))
		filters++;
	index -= COUNT_OF(before);
	return index < filters ? filter_option(index) : after[index - filters];
}

struct error *query_request(const struct arguments *arguments, enum inlines inlines,
			    struct profile_request *out)
{
	*out = (struct profile_request){
		.event = option_text(arguments, &event_option),
		.weight = option_text(arguments, &weight_option),
		.filter.view.inlines = inlines == STACKS_SHOW_INLINES
					       ? !option_given(arguments, &no_inline_option)
					       : option_given(arguments, &inline_option),
		.refuses_inlines = option_given(arguments, &no_inline_option),
		.filter.view.art_frames = option_given(arguments, &show_art_frames_option),
		.filter.view.naming.full_names = destination_wants_full_names(arguments),
	};
	for (size_t i = 0; filter_option(i); i++) {
		/* A command's own option of that name means something else. */
		if (option_is_offered(arguments->command, filter_option(i)))
			TRY(filter_set(&out->filter, i, option_list(arguments, filter_option(i))));
	}
	return filter_check(&out->filter);
}

struct error *query_load(struct query *query, const struct arguments *arguments, const char *path,
			 const struct profile_request *request)
{
	TRY(sources_open_database(arguments, path, &query->database));
	return profile_open(query->database, request, &query->profile);
}

void query_close(struct query *query)
{
	destination_close(&query->destination);
	profile_close(query->profile);
	database_close(query->database);
}

struct error *query_check_flame_option(const struct arguments *arguments,
				       const struct option *flame_option)
{
	const char *flame = option_text(arguments, flame_option),
		   *output = option_text(arguments, &output_option);
	if (flame && output && text_equal(flame, output))
		return error_usage("--%s and -o name the same file", flame_option->name);
	return NULL;
}

bool query_flame_displaces_tables(const struct arguments *arguments,
				  const struct option *flame_option)
{
	const char *flame = option_text(arguments, flame_option);
	return flame && text_equal(flame, "-") && !option_given(arguments, &output_option);
}

char *query_describe_profile(const struct profile *profile)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s: %s sample%s", profile_event_name(profile),
		      format_number(profile->sum.samples, STYLE_COUNT).text,
		      plural(profile->sum.samples));
	if (profile->sum.weight != profile->sum.samples || profile->weighting == WEIGHT_FIELD)
		buffer_printf(&text, ", %s%s",
			      format_number(profile->sum.weight, style_of_unit(profile->unit)).text,
			      profile->unit == UNIT_COUNT && profile->weighting != WEIGHT_FIELD
				      ? " events"
				      : "");
	if (profile->weighting == WEIGHT_FIELD)
		buffer_printf(&text, " of %s", profile_weight_field(profile));
	if (selection_run_count(&profile->selection) > 1)
		buffer_printf(&text, ", over %zu runs", selection_run_count(&profile->selection));
	return buffer_take(&text);
}

char *query_describe_shares(const struct profile *profile)
{
	SCOPED(free_at) char *filters = filter_describe(&profile->selection.filter);
	if (!filters)
		return NULL;
	double samples = profile_event_totals(profile, ALL_RUNS).samples;
	return xasprintf("Shares are of what %s keeps, out of %s samples", filters,
			 format_number(samples, STYLE_COUNT).text);
}

static double unnamed_samples(const struct profile *profile)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(free_at) bool *is_unnamed = xcalloc(catalog->frames.count, sizeof(bool));
	each_row(frame, &catalog->frames)
		is_unnamed[row_id(&catalog->frames, frame)] =
			!function_is_named(&catalog->functions.items[frame->function]);
	double samples = 0;
	vec_each(entry, &profile->entries) {
		if (is_unnamed[profile->view->nodes.items[entry->node].frame] &&
		    node_location(profile->view, entry->node)->offset)
			samples += entry->cost.samples;
	}
	return samples;
}

void query_find_warnings(const struct profile *profile, struct warnings *warnings)
{
	warnings_add_losses(warnings, profile->catalog, profile->selection.runs, profile->event);
	if (overview_is_of_logs(profile->catalog))
		warnings_add(warnings, "there are no samples, only counters, which `%s` shows",
			     remedy_query(profile->selection.database, "counters", NULL));
	else if (profile->sum.samples == 0 && !profile->entries.count)
		warnings_add(warnings, "there are no samples of %s; `%s` may say why",
			     profile_event_name(profile), remedy_info(profile->selection.database));
	double unnamed = unnamed_samples(profile);
	if (unnamed > 0 && 100 * unnamed >= NOTABLE_UNNAMED_PERCENT * profile->sum.samples)
		warnings_add(warnings,
			     "%.0f%% of these samples have no function name; `%s` says why",
			     100 * unnamed / profile->sum.samples,
			     remedy_info(profile->selection.database));
}

void query_put_warnings(struct output *output, const struct warnings *warnings)
{
	vec_each(text, warnings)
		output_warning(output, *text);
}

void query_print_warnings(const struct warnings *warnings)
{
	vec_each(text, warnings)
		output_print_warning(*text);
}

static void put_other_events(struct output *output, const struct profile *profile)
{
	const struct catalog *catalog = profile->catalog;
	SCOPED(choices_free) struct choices parts = { 0 }, others = { 0 };
	each_row(row, &catalog->run_events) {
		if (row->samples == 0 || !selection_keeps_run(&profile->selection, row->run))
			continue;
		const struct event_set *whole = event_sets_whole(&profile->event_sets, row->event);
		choices_add(event_set_has(profile->events, row->event) ? &parts : &others,
			    whole == profile->events->whole ? catalog->events.items[row->event].name
							    : whole->name);
	}
	SCOPED(free_at) char *part_list = choices_list(&parts);
	SCOPED(free_at) char *other_list = choices_list(&others);
	if (parts.names.strings.count > 1)
		output_line(output, DIM, "Summed over kinds of core; --event takes each: %s",
			    part_list);
	if (*other_list)
		output_line(output, DIM, "Other events, for --event: %s", other_list);
}

static void put_moved(struct output *output, const struct profile *profile)
{
	SCOPED(free_at) char *moved = moved_cost_describe(profile);
	if (!moved)
		return;
	output_line(output, PLAIN, "%s", moved);
	output_value(output, "moved_samples",
		     number_value(profile->moved.samples + profile->moved_from_art.samples));
	output_value(output, "moved_weight",
		     number_value(profile->moved.weight + profile->moved_from_art.weight));
}

static void put_idle(struct output *output, const struct profile *profile)
{
	struct cost idle;
	if (!idle_find_cost(profile, &idle))
		return;
	if (idle.samples == 0)
		output_line(output, PLAIN, "No sample is of an idle CPU");
	else
		output_line(output, PLAIN, "%.1f%% of this was idle, in %s sample%s",
			    share_value(idle.weight, profile->sum.weight).number,
			    format_number(idle.samples, STYLE_COUNT).text, plural(idle.samples));
	output_value(output, "idle_samples", number_value(idle.samples));
	output_value(output, "idle_weight", number_value(idle.weight));
}

void query_put_heading(struct output *output, const struct profile *profile)
{
	SCOPED(free_at) char *summary = query_describe_profile(profile);
	SCOPED(free_at) char *shares = query_describe_shares(profile);
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	output_line(output, BOLD, "%s", summary);
	if (shares)
		output_line(output, PLAIN, "%s", shares);
	put_idle(output, profile);
	put_moved(output, profile);
	put_other_events(output, profile);
	query_find_warnings(profile, &warnings);
	query_put_warnings(output, &warnings);
	output_value(output, "event", text_value(profile_event_name(profile)));
	output_value(output, "unit", text_value(unit_names[profile->unit]));
	output_value(output, "samples", number_value(profile->sum.samples));
	output_value(output, "weight", number_value(profile->sum.weight));
}
