#include "cli/diff_query.h"

#include <math.h>

#include "base/text.h"
#include "query/remedy.h"
#include "query/run_filter.h"
#include "store/run_labels.h"

static const struct option normalize_option = {
	.name = "normalize",
	.type = OPTION_FLAG,
	.help = "compare shares, for recordings of unequal length",
};
static const struct option min_change_option = {
	.name = "min-change",
	.type = OPTION_NUMBER,
	.placeholder = "PERCENT",
	.help = "the smallest change that is slower or faster (default: 5)",
};
static const struct option noise_option = {
	.name = "noise",
	.type = OPTION_NUMBER,
	.placeholder = "PERCENT",
	.help = "the noise between runs to assume until repeated runs show it (default: 5)",
};
static const struct option period_option = {
	.name = "period",
	.type = OPTION_NUMBER,
	.placeholder = "N",
	.help = "in folded input, one sample counts as N",
};

const struct option *const comparison_options[] = { &normalize_option, &min_change_option,
						    &noise_option, &period_option, NULL };

const struct option side_options[SIDE_COUNT] = {
	{ .name = "before",
	  .type = OPTION_LIST,
	  .placeholder = "KEY=VALUE",
	  .help = "the runs with this label are the first side; one DB may then hold both" },
	{ .name = "after",
	  .type = OPTION_LIST,
	  .placeholder = "KEY=VALUE",
	  .help = "likewise for the second side" },
};

static struct error *check_sides_apart(struct database *const databases[SIDE_COUNT])
{
	struct run_set before = run_filter_choose(&(struct filter){ 0 }, databases[BEFORE]);
	struct run_set after = run_filter_choose(&(struct filter){ 0 }, databases[AFTER]);
	for (uint32_t run = 1; run < databases[AFTER]->catalog->runs.count; run++) {
		if (run < databases[BEFORE]->catalog->runs.count && run_set_has(before, run) &&
		    run_set_has(after, run))
			return error_new("run %u has the labels of both --before and --after", run);
	}
	return NULL;
}

struct error *diff_query_open_sides(const struct arguments *arguments,
				    struct database *databases[SIDE_COUNT])
{
	const char *paths[] = { arguments_operand(arguments, BEFORE),
				arguments_operand(arguments, AFTER) };
	size_t labelled = option_given(arguments, &side_options[BEFORE]) +
			  option_given(arguments, &side_options[AFTER]);
	bool is_one = !paths[AFTER] && labelled == SIDE_COUNT;
	if (!paths[AFTER] && !is_one && (paths[BEFORE] || labelled))
		return error_usage("give two databases, or one with both --before and --after");
	if (!paths[BEFORE])
		paths[BEFORE] = is_one ? DEFAULT_DATABASE : DEFAULT_DATABASE ".old";
	if (!paths[AFTER])
		paths[AFTER] = is_one ? paths[BEFORE] : DEFAULT_DATABASE;
	if (text_equal(paths[BEFORE], "-") && text_equal(paths[AFTER], "-"))
		return error_usage("only one side can come from standard input");
	each_side(side) {
		struct name_list labels = option_list(arguments, &side_options[side]);
		TRY(run_labels_check(labels));
		TRY(sources_open_database(arguments, paths[side], &databases[side]));
		databases[side]->labels = labels;
	}
	return is_one ? check_sides_apart(databases) : NULL;
}

struct diff_options diff_options_from(const struct arguments *arguments, double gate)
{
	/* A gate lower than the default could otherwise never close. */
	double min_change = fmin(100 * DIFF_DEFAULT_MIN_CHANGE, gate);
	return (struct diff_options){
		.grouping = GROUPING_BY_FUNCTION,
		.normalize = option_given(arguments, &normalize_option),
		.min_change = option_number(arguments, &min_change_option, min_change) / 100,
		.noise = option_number(arguments, &noise_option, 100 * DIFF_DEFAULT_NOISE) / 100,
		.period = option_number(arguments, &period_option, 0),
	};
}

/* The wholes that have samples, in the order in which they were recorded. */
struct sampled_events {
	const struct event_set **items;
	size_t count, capacity;
};

static struct sampled_events sampled_events_of(const struct event_sets *sets)
{
	struct sampled_events sampled = { 0 };
	SCOPED(idmap_free) struct idmap seen = { 0 };
	each_row(row, &sets->catalog->run_events) {
		const struct event_set *whole = event_sets_whole(sets, row->event);
		if (row->samples != 0 && idmap_number(&seen, (uintptr_t)whole, 0) > sampled.count)
			vec_push(&sampled, whole);
	}
	return sampled;
}

static bool is_of_power(const struct event_set *set)
{
	const char *name = set->parsed.quantity;
	return text_ends_with(name, "cpu_frequency") || text_ends_with(name, "cpu_idle");
}

/* Each side's name for the first event that has samples on both, if there is one. The names differ
 * where a side ran on one kind of core only. */
static void find_shared_event(const struct event_sets *sets_before,
			      const struct event_sets *sets_after, const char *names[SIDE_COUNT])
{
	SCOPED(vec_free) struct sampled_events before = sampled_events_of(sets_before);
	SCOPED(vec_free) struct sampled_events after = sampled_events_of(sets_after);
	vec_each(ours, &before) {
		/* How often the CPU changed its pace says nothing of the code, so it comes last. */
		if (names[BEFORE] && is_of_power(*ours))
			continue;
		const struct event_set *best = NULL;
		vec_each(theirs, &after) {
			if (text_equal((*ours)->parsed.quantity, (*theirs)->parsed.quantity) &&
			    (!best || text_equal((*ours)->name, (*theirs)->name)))
				best = *theirs;
		}
		if (!best)
			continue;
		names[BEFORE] = (*ours)->name;
		names[AFTER] = best->name;
		if (!is_of_power(*ours))
			return;
	}
}

static struct error *open_profile(const struct database *database, struct profile_request request,
				  const char *event, struct profile **out)
{
	request.event = event;
	struct error *error = profile_open(database, &request, out);
	if (error && error->kind != ERROR_USAGE &&
	    !text_starts_with(error->message, database->name))
		error_prefix(error, "%s", database->name);
	return error;
}

struct error *diff_query_open(struct database *const databases[SIDE_COUNT],
			      struct profile_request request, struct profile *out[SIDE_COUNT])
{
	SCOPED(event_sets_free) struct event_sets before =
		event_sets_of(databases[BEFORE]->catalog);
	SCOPED(event_sets_free) struct event_sets after = event_sets_of(databases[AFTER]->catalog);
	request.filter.view.naming.joins_unnamed = true;
	const char *events[] = { request.event, request.event };
	/* Fields choose the event that has them. */
	if (!request.event && !trait_request_has_fields(&request.filter.traits) &&
	    !filter_values(&request.filter, "field").count)
		find_shared_event(&before, &after, events);
	request.filter.may_match_nothing = true;
	each_side(side) {
		TRY(open_profile(databases[side], request, events[side], &out[side]));
		profile_divide_by_captures(out[side]);
	}
	if (out[BEFORE]->entries.count || out[AFTER]->entries.count)
		return NULL;
	/* Asked strictly, a side says what there is instead. */
	request.filter.may_match_nothing = false;
	each_side(side) {
		SCOPED(profile_close_at) struct profile *strict = NULL;
		TRY(open_profile(databases[side], request, events[side], &strict));
	}
	return error_new("neither side has samples of %s; `%s` may say why",
			 profile_event_name(out[AFTER]), remedy_info(databases[AFTER]));
}
