#include "views/diff/completeness.h"

#include "query/filter_table.h"
#include "query/remedy.h"
#include "views/diff/measure.h"

/* Of a side's samples. */
#define HEAVY_LOSS 0.1

/* At least how many samples the note says are missing. */
static double samples_missed(const struct note *note)
{
	bool misses = note->kind == NOTE_LOST || note->kind == NOTE_THROTTLED ||
		      note->id == NOTE_LINES_SKIPPED || note->id == NOTE_SAMPLES_WITHOUT_EVENT;
	return misses ? (double)note->count : 0;
}

/* Losses are not told apart by event, so this is of all of them. */
static double lost_share(const struct catalog *catalog, struct run_set runs)
{
	double kept = 0, lost = 0;
	each_row(row, &catalog->run_events) {
		if (run_set_has(runs, row->run) && !catalog->events.items[row->event].derived)
			kept += row->samples;
	}
	each_row(note, &catalog->notes) {
		if (run_set_has(runs, note->run))
			lost += samples_missed(note);
	}
	return lost > 0 ? lost / (lost + kept) : 0;
}

/* A side that lacks much of its recording only seems faster. Its shares may still be right. */
static void check_missing_parts(struct diff *diff, enum side side)
{
	const struct profile *profile = diff->sides[side].profile;
	const struct catalog *catalog = profile->catalog;
	struct run_set kept = profile->selection.runs;
	const struct note *cut = NULL;
	each_row(note, &catalog->notes) {
		if (!run_set_has(kept, note->run))
			continue;
		if (!cut && note->kind == NOTE_DAMAGED)
			cut = note;
		if (note->id == NOTE_UNCOUNTED_LOSSES)
			diff_add_doubt(
				diff,
				"%s lost an unknown number of records; record it again with a larger buffer",
				profile->selection.database->name);
	}
	double lost = diff->sides[side].lost_share = lost_share(catalog, kept);
	const char *name = profile->selection.database->name;
	if (cut) {
		const char *path =
			catalog->runs.count > 2 ? catalog_fact(catalog, cut->run, FACT_PATH) : NULL;
		diff_add_doubt(
			diff,
			"%s%s%s is incomplete; record it again, let the recorder finish, and copy all of it",
			path ? path : "", path ? " in " : "", name);
	} else if (lost >= HEAVY_LOSS) {
		diff_add_doubt(diff, "%s lacks %.0f%% of its samples; " DIFF_ADVICE_ON_LOSSES, name,
			       100 * lost);
	}
	if ((!cut && lost < HEAVY_LOSS) || diff->options.normalize)
		return;
	diff->basis = BASIS_NONE;
	warnings_add(
		&diff->warnings,
		"%s: part of the recording is missing, so there are no verdicts; --normalize compares the shares of what is left",
		side_names[side]);
}

/* One line for each kind of loss, however many runs had it. */
static void check_losses(struct diff *diff, enum side side)
{
	const struct profile *profile = diff->sides[side].profile;
	struct run_set kept = profile->selection.runs;
	for (enum note_kind kind = NOTE_LOST; kind < NOTE_REMARK; kind++) {
		const struct note *worst = NULL;
		size_t count = 0;
		each_row(note, &profile->catalog->notes) {
			if (note->kind != kind || !run_set_has(kept, note->run))
				continue;
			worst = worst && worst->count >= note->count ? worst : note;
			count++;
		}
		if (count == 1)
			warnings_add(&diff->warnings, "%s: %s", side_names[side], worst->message);
		else if (worst)
			warnings_add(&diff->warnings, "%s, run %u: %s (`%s` has %zu more like it)",
				     side_names[side], worst->run, worst->message,
				     remedy_info(profile->selection.database), count - 1);
	}
	size_t runs = run_set_count(kept, profile->catalog), used = diff->sides[side].runs.count;
	if (used < runs)
		warnings_add(&diff->warnings,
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
	bool is_blank = profile_event_totals(profile, profile->selection.runs).samples == 0;
	bool is_doubtful = is_blank || diff->options.normalize || filter_is_particular(filter);
	if (is_doubtful)
		diff->basis = BASIS_NONE;
	const char *name = profile->selection.database->name;
	if (is_blank)
		diff_add_doubt(
			diff, "%s has no samples of %s; `%s` may say why, and what to record", name,
			profile_event_name(profile), remedy_info(profile->selection.database));
	/* Even code that is gone may only have been renamed or inlined. */
	else if (is_doubtful || side == AFTER)
		diff_add_doubt(
			diff,
			"no sample of %s passes the filters; give filters that fit both sides",
			name);
	warnings_add(&diff->warnings, "%s: %s%s", side_names[side],
		     is_blank ? "there are no samples" : "no sample passes the filters",
		     is_doubtful ? ", so there are no verdicts" : "");
}

/* One name in a list may be there for the other side, but one that fits neither is a slip. */
static void check_filter_names(struct diff *diff)
{
	const struct selection *before = &diff->sides[BEFORE].profile->selection,
			       *after = &diff->sides[AFTER].profile->selection;
	SCOPED(strpool_free) struct strpool missing = { 0 };
	vec_each(name, &before->unmatched.strings)
		strpool_id(&missing, name->text, name->length);
	vec_each(name, &after->unmatched.strings) {
		if (strpool_id(&missing, name->text, name->length) >
		    before->unmatched.strings.count)
			continue;
		warnings_add(&diff->warnings, "neither side has the %s", name->text);
		diff_add_doubt(diff, "neither side has the %s; correct it, or leave it out",
			       name->text);
	}
}

void diff_check_completeness(struct diff *diff)
{
	check_filter_names(diff);
	each_side(side) {
		check_losses(diff, side);
		check_missing_parts(diff, side);
		check_emptiness(diff, side);
	}
}
