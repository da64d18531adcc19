#include "views/diff/warnings.h"

#include <math.h>

#include "base/text.h"
#include "query/filter_table.h"
#include "views/diff/names.h"

#define NOTABLE_UNNAMED_SHARE 0.2
#define NOTABLE_COVERAGE_CHANGE 0.05
#define NOTABLE_RATE_CHANGE 0.05
#define NOTABLE_CORE_CHANGE 0.25
#define NOTABLE_SHIFT 0.1
#define SHIFT_DEVIATIONS 3
#define COUNTED_DEPTH 8
#define NOTABLE_DEPTH_RATIO 1.5

static const char *const side_names[] = { "before", "after" };

static const char *unit_of(const struct profile *profile)
{
	if (profile->unit != UNIT_COUNT)
		return profile->unit == UNIT_BYTES ? "bytes" : "nanoseconds";
	return "counts";
}

static struct run_event recording_of(const struct diff_side *side, size_t run)
{
	return profile_event_totals(side->profile, side->runs.items[run]);
}

/* Of the side's samples, those that were taken on this kind of core. */
static double share_on_core(const struct profile *profile, const char *core_pmu)
{
	uint32_t only = profile->selection.filter.run;
	double all = 0, on_core = 0;
	each_row(row, &profile->catalog->run_events) {
		if (!event_set_has(profile->events, row->event) || (only && row->run != only))
			continue;
		all += row->samples;
		if (text_equal(profile->event_sets.all.items[row->event].parsed.core_pmu, core_pmu))
			on_core += row->samples;
	}
	return on_core / all;
}

static void check_events(struct diff *diff)
{
	const struct profile *before = diff->sides[BEFORE].profile,
			     *after = diff->sides[AFTER].profile;
	const struct event_set *first = before->events, *second = after->events;
	diff->event = second->name;
	if (!text_equal(first->parsed.quantity, second->parsed.quantity)) {
		add_warning(&diff->warnings, "the events differ: %s before, %s after", first->name,
			    second->name);
		return;
	}
	if (!text_equal(first->name, second->name))
		diff->event = second->parsed.plain;
	if (!first->parsed.core_pmu || !second->parsed.core_pmu)
		return;
	const char *core = first->parsed.core_pmu;
	double shares[] = { share_on_core(before, core), share_on_core(after, core) };
	if (fabs(shares[AFTER] - shares[BEFORE]) > NOTABLE_CORE_CHANGE)
		add_warning(
			&diff->warnings,
			"the kinds of core differ: %s has %.0f%% of the samples before, and %.0f%% after; taskset keeps a program on one kind",
			core, 100 * shares[BEFORE], 100 * shares[AFTER]);
}

static void check_architectures(struct diff *diff)
{
	const char *names[SIDE_COUNT];
	each_side(side)
		names[side] = catalog_fact(diff->sides[side].profile->catalog,
					   diff->sides[side].runs.items[0], FACT_ARCH);
	if (!names[BEFORE] || !names[AFTER])
		return;
	enum arch before = arch_from_name(names[BEFORE]), after = arch_from_name(names[AFTER]);
	if (before != after || (!before && !text_equal(names[BEFORE], names[AFTER])))
		add_warning(&diff->warnings, "the architectures differ: %s before, %s after",
			    names[BEFORE], names[AFTER]);
}

static void check_call_graphs(struct diff *diff)
{
	enum call_graph first = recording_of(&diff->sides[BEFORE], 0).call_graph;
	each_side(side) {
		for (size_t run = 0; run < diff->sides[side].runs.count; run++) {
			struct run_event recording = recording_of(&diff->sides[side], run);
			if (recording.call_graph == first || !recording.event ||
			    diff->stacks_differ)
				continue;
			diff->stacks_differ = true;
			add_warning(
				&diff->warnings,
				"the call-graph modes differ (%s and %s), so totals get no verdicts",
				call_graph_names[first], call_graph_names[recording.call_graph]);
		}
	}
}

/* Of user frames, and only the first few, so that recursion counts for little. */
static double mean_depth(const struct profile *profile)
{
	const struct stack_view *view = profile->view;
	SCOPED(free_at) uint8_t *depths = xcalloc(view->nodes.count, sizeof(*depths));
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		bool counts = !node_frame(view, node)->inlined &&
			      !dso_kind_is_kernel(node_dso(view, node)->kind);
		depths[node] = (uint8_t)MIN(depths[view->nodes.items[node].parent] + counts,
					    COUNTED_DEPTH);
	}
	double sum = 0;
	vec_each(entry, &profile->entries)
		sum += depths[entry->node] * entry->cost.samples;
	return sum / profile->sum.samples;
}

/* A build without frame pointers loses callers, whose totals would then seem to have changed. */
static void check_depths(struct diff *diff)
{
	double before = mean_depth(diff->sides[BEFORE].profile),
	       after = mean_depth(diff->sides[AFTER].profile);
	if (diff->stacks_differ ||
	    !(fmax(before, after) > NOTABLE_DEPTH_RATIO * fmin(before, after) &&
	      fabs(after - before) >= 1))
		return;
	diff->stacks_differ = true;
	add_warning(
		&diff->warnings,
		"stacks are much %s after, as if frame pointers or unwind tables had changed, so totals get no verdicts",
		after > before ? "deeper" : "shallower");
}

/* Periods make up for the sampling rate, but plain counts of samples do not. */
static void check_rates(struct diff *diff)
{
	double periods[SIDE_COUNT];
	each_side(side) {
		const struct profile *profile = diff->sides[side].profile;
		struct run_event totals = profile_event_totals(profile, 0);
		if (profile->weighting == WEIGHT_PERIOD || diff->sides[side].counts_unknown)
			return;
		periods[side] = totals.weight / totals.samples;
	}
	if (!diff->options.normalize &&
	    fabs(periods[AFTER] / periods[BEFORE] - 1) > NOTABLE_RATE_CHANGE)
		add_warning(&diff->warnings,
			    "the sampling periods differ (%.0f before, %.0f after), which only the "
			    "default --weight makes up for",
			    periods[BEFORE], periods[AFTER]);
}

/* One line for each kind of loss, however many runs had it. */
static void check_losses(struct diff *diff, enum side side)
{
	const struct profile *profile = diff->sides[side].profile;
	uint32_t only = profile->selection.filter.run;
	for (enum note_kind kind = NOTE_LOST; kind < NOTE_REMARK; kind++) {
		const struct note *worst = NULL;
		size_t count = 0;
		each_row(note, &profile->catalog->notes) {
			if (note->kind != kind || (only && note->run != only))
				continue;
			worst = worst && worst->count >= note->count ? worst : note;
			count++;
		}
		if (count == 1)
			add_warning(&diff->warnings, "%s: %s", side_names[side], worst->message);
		else if (worst)
			add_warning(&diff->warnings,
				    "%s, run %u: %s (`pdb info` has %zu more like it)",
				    side_names[side], worst->run, worst->message, count - 1);
	}
	size_t runs = profile->catalog->runs.count - 1, used = diff->sides[side].runs.count;
	if (!only && used < runs)
		add_warning(&diff->warnings,
			    "%s: %zu of %zu runs are left out, having no samples of %s",
			    side_names[side], runs - used, runs, profile_event_name(profile));
}

/* Code can vanish; but a missing thread, id or time more likely means a filter that fits only
 * the other side. */
static void check_emptiness(struct diff *diff, enum side side)
{
	const struct profile *profile = diff->sides[side].profile;
	const struct filter *filter = &profile->selection.filter;
	if (profile->entries.count)
		return;
	bool is_blank = profile_event_totals(profile, filter->run).samples == 0;
	bool is_doubtful = is_blank || diff->options.normalize || filter_is_particular(filter);
	if (is_doubtful)
		diff->basis = BASIS_NONE;
	add_warning(&diff->warnings, "%s: %s%s", side_names[side],
		    is_blank ? "there are no samples" : "no sample passes the filters",
		    is_doubtful ? ", so there are no verdicts" : "");
}

static void choose_basis(struct diff *diff)
{
	bool is_repeated = false, counts_unknown = false;
	each_side(side) {
		is_repeated |= diff->sides[side].runs.count > 1;
		counts_unknown |= diff->sides[side].counts_unknown && !(diff->options.period > 0);
	}
	diff->basis = is_repeated ? BASIS_RUNS : counts_unknown ? BASIS_NONE : BASIS_ASSUMED;
	if (counts_unknown)
		add_warning(&diff->warnings,
			    "the sample count is unknown, as folded counts may be periods; %s",
			    is_repeated ? "verdicts rest on the variance between runs"
					: "for verdicts, import several runs a side, or give "
					  "--period 1 if the counts are samples");
}

struct error *diff_check_recordings(struct diff *diff)
{
	const struct profile *before = diff->sides[BEFORE].profile,
			     *after = diff->sides[AFTER].profile;
	const char *events[] = { profile_event_name(before), profile_event_name(after) };
	if (before->unit != after->unit && before->event && after->event)
		return error_new("cannot compare different units: %s is in %s before, and %s in %s "
				 "after; --weight samples --normalize compares shares of samples",
				 events[BEFORE], unit_of(before), events[AFTER], unit_of(after));
	diff->unit = before->event ? before->unit : after->unit;
	check_events(diff);
	choose_basis(diff);
	check_architectures(diff);
	check_call_graphs(diff);
	check_depths(diff);
	check_rates(diff);
	each_side(side) {
		check_losses(diff, side);
		check_emptiness(diff, side);
	}
	return NULL;
}

static double unnamed_share(const struct profile *profile)
{
	double unnamed = 0;
	vec_each(entry, &profile->entries) {
		if (is_placeholder_name(function_name(node_function(profile->view, entry->node))))
			unnamed += entry->cost.samples;
	}
	return unnamed > 0 ? unnamed / profile->sum.samples : 0;
}

static void check_coverage(struct diff *diff, size_t hidden)
{
	double before = unnamed_share(diff->sides[BEFORE].profile),
	       after = unnamed_share(diff->sides[AFTER].profile);
	bool differs = fabs(after - before) >= NOTABLE_COVERAGE_CHANGE;
	if (differs)
		add_warning(&diff->warnings,
			    "symbol coverage differs: %.0f%% of samples have no function name "
			    "before, and %.0f%% after; `pdb info` says why",
			    100 * before, 100 * after);
	else if (fmax(before, after) >= NOTABLE_UNNAMED_SHARE)
		add_warning(&diff->warnings,
			    "%.0f%% of samples have no function name, and so no verdict; --by dso "
			    "compares whole binaries, and `pdb info` says why",
			    100 * fmax(before, after));
	if (hidden && differs)
		add_warning(&diff->warnings,
			    "no verdict for %zu row%s that may only have gained or lost a name",
			    hidden, plural((double)hidden));
}

void diff_check_result(struct diff *diff, size_t hidden)
{
	const struct crowd *crowd = &diff->judge.crowd;
	enum grouping grouping = diff->options.grouping;
	if (grouping == BY_FUNCTION || grouping == BY_FILE || grouping == BY_LINE)
		check_coverage(diff, hidden);
	if (grouping == BY_LINE)
		add_warning(&diff->warnings,
			    "lines are matched by number, so an edit above one makes it look new");
	if (diff->basis == BASIS_IDENTICAL)
		add_warning(&diff->warnings, "both sides hold the same samples");
	double least = fmax(log1p(NOTABLE_SHIFT), SHIFT_DEVIATIONS * sqrt(crowd->variance));
	if (!crowd->exists || !(fabs(crowd->shift) > least))
		return;
	if (diff->options.normalize)
		add_warning(
			&diff->warnings,
			"most shares changed alike, by %+.0f%%, and those rows are taken to be the unchanged "
			"ones; shares alone cannot show that, so confirm it without --normalize",
			100 * expm1(crowd->shift));
	else
		add_warning(
			&diff->warnings,
			"most rows changed alike, by %+.0f%%; if the recordings differ in length "
			"or the machine in speed, compare shares with --normalize",
			100 * expm1(crowd->shift));
}
