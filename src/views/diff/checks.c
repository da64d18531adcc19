#include "views/diff/checks.h"

#include <math.h>

#include "arch/arch.h"
#include "base/text.h"
#include "names/stable.h"
#include "query/events.h"
#include "query/remedy.h"
#include "views/diff/completeness.h"
#include "views/diff/measure.h"
#include "views/diff/stacks.h"
#include "views/leaks/presets.h"

#define NOTABLE_UNNAMED_SHARE 0.2
#define NOTABLE_COVERAGE_CHANGE 0.05
#define NOTABLE_RATE_CHANGE 0.05
#define NOTABLE_CORE_CHANGE 0.25
#define NOTABLE_SHIFT 0.1
#define SHIFT_DEVIATIONS 3

static const char *unit_of(const struct profile *profile)
{
	if (profile->unit != UNIT_COUNT)
		return profile->unit == UNIT_BYTES ? "bytes" : "nanoseconds";
	return "counts";
}

/* Input that does not name its event calls it "samples". */
static bool is_named_event(const struct profile *profile)
{
	return !profile->catalog->events.items[profile->event].counts_unknown &&
	       !text_equal(profile->events->name, "samples");
}

/* The modifiers of an event that measures running time, or NULL for another. */
static const char *clock_modifiers(const struct profile *profile)
{
	static const char *const clocks[] = { "cpu-clock", "task-clock", "cycles", NULL };
	const char *quantity = profile->events->parsed.quantity;
	SCOPED(free_at) char *name = xstrndup(quantity, strcspn(quantity, ":"));
	return text_index(clocks, name) >= 0 ? quantity + strlen(name) : NULL;
}

/* Whether events of different names may still count the same thing. */
static bool may_be_alike(const struct profile *a, const struct profile *b)
{
	const char *clocks[] = { clock_modifiers(a), clock_modifiers(b) };
	if (clocks[0] && clocks[1])
		return text_equal(clocks[0], clocks[1]);
	/* ftrace leaves out a tracepoint's system. */
	const struct event *event = &a->catalog->events.items[a->event];
	return !is_named_event(a) ||
	       (event->is_tracepoint && event_is_called(event, b->events->name));
}

/* Of the side's samples, those that were taken on this kind of core. */
static double share_on_core(const struct profile *profile, const char *core_pmu)
{
	struct run_set kept = profile->selection.runs;
	double all = 0, on_core = 0;
	each_row(row, &profile->catalog->run_events) {
		if (!event_set_has(profile->events, row->event) || !run_set_has(kept, row->run))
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
		warnings_add(&diff->warnings, "the events differ: %s before, %s after", first->name,
			     second->name);
		if (!may_be_alike(before, after) && !may_be_alike(after, before))
			diff_add_doubt(diff, "%s is not %s; record both sides with the same -e",
				       first->name, second->name);
		return;
	}
	if (!text_equal(first->name, second->name))
		diff->event = second->parsed.plain;
	if (!first->parsed.core_pmu || !second->parsed.core_pmu)
		return;
	const char *core = first->parsed.core_pmu;
	double shares[] = { share_on_core(before, core), share_on_core(after, core) };
	if (fabs(shares[AFTER] - shares[BEFORE]) > NOTABLE_CORE_CHANGE)
		warnings_add(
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
	const struct arch *before = arch_from_name(names[BEFORE]),
			  *after = arch_from_name(names[AFTER]);
	if (before != after || (!arch_is_known(before) && !text_equal(names[BEFORE], names[AFTER])))
		warnings_add(&diff->warnings, "the architectures differ: %s before, %s after",
			     names[BEFORE], names[AFTER]);
}

static bool has_debug_information(const struct catalog *catalog, bool needs_inlines)
{
	each_row(frame, &catalog->frames) {
		if (frame->inlined || (frame->file && !needs_inlines))
			return true;
	}
	return false;
}

/* Inlined functions would seem to have vanished into the ones that hold them. */
static void check_inlines(struct diff *diff)
{
	each_side(side) {
		const struct profile *profile = diff->sides[side].profile;
		if (!(diff->options.grouping->parts & GROUP_FUNCTION) ||
		    diff->options.grouping->is_of_source ||
		    !profile->selection.filter.view.inlines ||
		    has_debug_information(profile->catalog, false) ||
		    !has_debug_information(diff->sides[other_side(side)].profile->catalog, true))
			continue;
		diff->basis = BASIS_NONE;
		warnings_add(
			&diff->warnings,
			"%s: no inlined function is known, so with --inline there are no verdicts",
			side_names[side]);
		diff_add_doubt(diff, "only one side has inlined functions; leave out --inline");
	}
}

/* Periods make up for the sampling rate, but plain counts of samples do not. */
static void check_rates(struct diff *diff)
{
	double periods[SIDE_COUNT];
	each_side(side) {
		const struct profile *profile = diff->sides[side].profile;
		struct run_event totals = profile_event_totals(profile, profile->selection.runs);
		if (profile->weighting == WEIGHT_PERIOD || diff->sides[side].counts_unknown)
			return;
		periods[side] = totals.weight / totals.samples;
	}
	if (diff->options.normalize ||
	    !(fabs(periods[AFTER] / periods[BEFORE] - 1) > NOTABLE_RATE_CHANGE))
		return;
	warnings_add(&diff->warnings,
		     "the sampling periods differ (%.0f before, %.0f after), which only the "
		     "default --weight makes up for",
		     periods[BEFORE], periods[AFTER]);
	diff_add_doubt(
		diff,
		"the sampling periods differ; record both sides with the same -c, or leave out --weight");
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
		warnings_add(&diff->warnings,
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
	diff_check_stack_modes(diff);
	check_inlines(diff);
	check_rates(diff);
	diff_check_completeness(diff);
	return NULL;
}

static double unnamed_share(const struct profile *profile)
{
	double unnamed = 0;
	vec_each(entry, &profile->entries) {
		if (name_is_placeholder(function_name(node_function(profile->view, entry->node))))
			unnamed += entry->cost.samples;
	}
	return unnamed > 0 ? unnamed / profile->sum.samples : 0;
}

static void check_coverage(struct diff *diff, size_t hidden)
{
	double before = unnamed_share(diff->sides[BEFORE].profile),
	       after = unnamed_share(diff->sides[AFTER].profile);
	const struct profile *worse = diff->sides[after > before ? AFTER : BEFORE].profile;
	bool differs = fabs(after - before) >= NOTABLE_COVERAGE_CHANGE;
	if (differs)
		warnings_add(&diff->warnings,
			     "symbol coverage differs: %.0f%% of samples have no function name "
			     "before, and %.0f%% after; `%s` says why",
			     100 * before, 100 * after, remedy_info(worse->selection.database));
	else if (fmax(before, after) >= NOTABLE_UNNAMED_SHARE)
		warnings_add(&diff->warnings,
			     "%.0f%% of samples have no function name, and so no verdict; --by dso "
			     "compares whole binaries, and `%s` says why",
			     100 * fmax(before, after), remedy_info(worse->selection.database));
	if (hidden && differs)
		warnings_add(&diff->warnings,
			     "no verdict for %zu row%s that may only have gained or lost a name",
			     hidden, plural((double)hidden));
}

/* A leak and its fix allocate just as much. */
static void check_allocations(struct diff *diff)
{
	const struct profile *after = diff->sides[AFTER].profile;
	for (const struct leak_preset *preset = leak_presets; after->event && preset->name;
	     preset++) {
		bool is_return;
		const struct preset_event *known = leak_preset_event(
			preset, &after->catalog->events.items[after->event], &is_return);
		if (!known || !leak_role_allocates(known->role))
			continue;
		warnings_add(&diff->warnings,
			     "this compares what was allocated, freed or not; "
			     "`pdb leaks AFTER --base BEFORE` compares what was never freed");
		return;
	}
}

void diff_check_result(struct diff *diff, size_t hidden)
{
	check_allocations(diff);
	const struct typical_change *typical = &diff->model.typical;
	const struct grouping *grouping = diff->options.grouping;
	if (grouping->is_of_frames && (grouping->parts != GROUP_DSO || grouping->is_of_source))
		check_coverage(diff, hidden);
	if (grouping->parts & GROUP_LINE)
		warnings_add(&diff->warnings,
			     "lines are matched by number, so an edit above one makes it look new");
	if (diff->basis == BASIS_IDENTICAL)
		warnings_add(&diff->warnings, "both sides hold the same samples");
	double least = fmax(log1p(NOTABLE_SHIFT), SHIFT_DEVIATIONS * sqrt(typical->variance));
	if (!typical->exists || !(fabs(typical->shift) > least))
		return;
	if (diff->options.normalize)
		warnings_add(
			&diff->warnings,
			"most shares changed alike, by %+.0f%%, and those rows are taken to be the unchanged "
			"ones; shares alone cannot show that, so confirm it without --normalize",
			100 * expm1(typical->shift));
	else
		warnings_add(
			&diff->warnings,
			"most rows changed alike, by %+.0f%%; if the recordings differ in length "
			"or the machine in speed, compare shares with --normalize",
			100 * expm1(typical->shift));
}
