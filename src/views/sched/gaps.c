#include "views/sched/gaps.h"

#include "base/text.h"
#include "query/record_advice.h"
#include "query/remedy.h"

/* Of all threads' time. */
#define NOTABLE_SHARE 0.05

/* By run. The caller owns it. */
static bool *find_runs_with_states(const struct catalog *catalog,
				   const struct interval_reader *reader)
{
	bool *has_states = xcalloc(catalog->runs.count, sizeof(bool));
	vec_each(block, &reader->index) {
		if (block->key < catalog->threads.count)
			has_states[catalog_process_of(catalog, block->key)->run] = true;
	}
	return has_states;
}

/* By run: whether it recorded an event with this in its name. The caller owns it. */
static bool *find_runs_with_event(const struct catalog *catalog, const char *part)
{
	bool *has_event = xcalloc(catalog->runs.count, sizeof(bool));
	each_row(row, &catalog->run_events)
		has_event[row->run] |= strstr(catalog->events.items[row->event].name, part) != NULL;
	return has_event;
}

struct error *sched_check_states(const struct selection *selection,
				 const struct interval_reader *reader)
{
	const struct database *database = selection->database;
	SCOPED(free_at) bool *has_states = find_runs_with_states(database->catalog, reader);
	for (uint32_t run = 1; run < database->catalog->runs.count; run++) {
		if (selection_keeps_run(selection, run) && has_states[run])
			return NULL;
	}
	if (database->version < 2)
		return error_new(
			"%s is of format 1, which holds no thread states; if its capture has the scheduler's events, `%s` adds them",
			database->name, remedy_import(database, ""));
	SCOPED(free_at)
	char *what = reader->index.count
			     ? xasprintf("run %u of %s",
					 run_set_first(selection->runs, database->catalog),
					 database->name)
			     : xstrdup(database->name);
	return error_new(
		"%s has no thread states, which come from the scheduler's events; record with `%s`",
		what, record_command_for_states(selection));
}

/* Returns whether the notes explain much unknown time. */
static bool warn_of_notes(struct warnings *warnings, const struct selection *selection)
{
	bool is_thinned = false, lacks_returns = false;
	each_row(note, &selection->catalog->notes) {
		if (!selection_keeps_run(selection, note->run))
			continue;
		is_thinned |= note->id == NOTE_SWITCHES_SAMPLED;
		lacks_returns |=
			note->id == NOTE_WAITS_LEFT_OUT || note->id == NOTE_WAITS_WITHOUT_END;
		if (note->id == NOTE_WAITS_WITHOUT_STATE || note->id == NOTE_THREADS_OUTSIDE)
			warnings_add_note(warnings, selection->catalog, note);
	}
	if (is_thinned)
		warnings_add(
			warnings,
			"-F or -c left out switches, so most time is unknown and the counts are too low; record with `" PERF_RECORD_STATES
			"`");
	if (lacks_returns)
		warnings_add(
			warnings,
			"the ends of many waits were not recorded, so their lengths are unknown or estimated from CPU samples, and their delays are missing; record with --switch-events, and give `perf script` --show-switch-events");
	return is_thinned || lacks_returns;
}

static void warn_of_runs(struct warnings *warnings, const struct selection *selection,
			 const struct interval_reader *reader, const struct sched_summary *summary,
			 bool *lacks_wakeups)
{
	const struct catalog *catalog = selection->catalog;
	SCOPED(free_at) bool *has_states = find_runs_with_states(catalog, reader);
	SCOPED(free_at) bool *has_wakeups = find_runs_with_event(catalog, "sched_wak");
	size_t stateless = 0;
	for (uint32_t run = 1; run < catalog->runs.count; run++) {
		stateless += selection_keeps_run(selection, run) && !has_states[run];
		*lacks_wakeups |= selection_keeps_run(selection, run) && has_states[run] &&
				  !has_wakeups[run] && !summary->has_wakeups[run];
	}
	each_row(fact, &catalog->facts) {
		if (selection_keeps_run(selection, fact->run) &&
		    text_equal(fact->key, FACT_CPU_LIST)) {
			warnings_add(
				warnings,
				"only CPU %s was recorded, so a thread counts as waiting while it runs on another; record with -a unless the threads are pinned",
				fact->value);
			break;
		}
	}
	if (stateless)
		warnings_add(warnings, "%zu run%s with no scheduler events %s left out", stateless,
			     plural((double)stateless), stateless == 1 ? "is" : "are");
}

void sched_warn_of_gaps(struct warnings *warnings, const struct selection *selection,
			const struct interval_reader *reader, const struct sched_summary *summary)
{
	const struct catalog *catalog = selection->catalog;
	warnings_add_losses(warnings, catalog, selection->runs, 0);
	bool is_explained = warn_of_notes(warnings, selection);
	bool lacks_wakeups = false;
	warn_of_runs(warnings, selection, reader, summary, &lacks_wakeups);
	double whole = 0, unknown = (double)summary->whole.times[THREAD_UNKNOWN];
	for (int state = 0; state < THREAD_STATES; state++)
		whole += (double)summary->whole.times[state];
	if (lacks_wakeups)
		warnings_add(
			warnings,
			"the recording has no wakeups, so the wait for a CPU after a sleep counts as sleep, and only preemptions are delays; record with `%s`",
			record_command_for_states(selection));
	else if ((double)summary->unwoken > NOTABLE_SHARE * whole)
		warnings_add(
			warnings,
			"%.0f%% of the time is in sleeps whose wakeup was not recorded, and includes the wait for a CPU after them; a wakeup from outside the program needs `perf record -a`",
			100 * (double)summary->unwoken / whole);
	if (!is_explained && unknown > NOTABLE_SHARE * whole)
		warnings_add(
			warnings, "%.0f%% of the time is unknown, as a thread's state is %s",
			100 * unknown / whole,
			warnings_lost_records(catalog, selection->runs)
				? "before its first event and across lost records"
				: "before its first event; to see a program from its start, start it while recording");
}
