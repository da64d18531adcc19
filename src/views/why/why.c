#include "views/why/why.h"
#include "query/record_advice.h"

#include "base/text.h"
#include "query/filter_table.h"
#include "views/why/walk.h"

/* Of the wall time. */
#define NOTABLE_SHARE 0.05

/* Whether some run with thread states lacks these. */
struct lacks {
	bool wakeups, stacks, samples;
};

static void explain_life(struct why *why, struct walk *walk, const struct life_history *life)
{
	const struct selection *selection = &why->selection;
	bool is_chosen = false;
	vec_each(interval, &life->intervals) {
		if (!selection->kept_threads.items[interval->thread] ||
		    !selection_keeps_cpu(selection, interval->cpu))
			continue;
		size_t count;
		const struct time_window *windows = selection_windows_from(
			selection, interval->thread, interval->start, &count);
		for (size_t i = 0; i < count && windows[i].from < interval->end; i++) {
			walk_interval(walk, interval, windows[i]);
			why->last_thread = interval->thread;
			is_chosen = true;
		}
	}
	why->thread_count += is_chosen;
}

static struct error *explain_run(struct why *why, struct interval_reader *reader, uint32_t run,
				 const struct event_set *clock, struct lacks *lacks)
{
	SCOPED(history_free) struct history history = { 0 };
	SCOPED(walk_free) struct walk walk = { .history = &history, .causes = &why->causes };
	TRY(history_load(&history, &why->selection, reader, run, clock));
	if (!history.has_states)
		return NULL;
	vec_push(&why->runs, run);
	lacks->wakeups |= !history.has_wakeups;
	lacks->stacks |= history.has_waits && !history.has_stacks;
	lacks->samples |= !clock;
	/* Until the rows are ranked, `wall` bounds every sum, so that none can overflow. */
	double total = (double)why->wall;
	vec_each(life, &history.lives) {
		if (life->intervals.count)
			total += (double)vec_last(&life->intervals)->end -
				 (double)life->intervals.items->start;
	}
	if (total >= 0x1p62)
		return error_new("its threads' times add up to more than the limit of 146 years");
	why->wall = (int64_t)total;
	vec_each(life, &history.lives)
		explain_life(why, &walk, life);
	excess_add_run(&why->excess, &why->selection, &history, run);
	return NULL;
}

struct ranked_cause {
	int64_t excess, weight;
	uint32_t id;
};

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_cause *a = left, *b = right;
	if (a->excess != b->excess)
		return COMPARE(b->excess, a->excess);
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->id, b->id);
}

static void rank_rows(struct why *why)
{
	SCOPED(vec_free) VEC(struct ranked_cause) ranks = { 0 };
	SCOPED(vec_free) struct cause_chain chain = { 0 };
	const struct cause *causes = why->causes.all.items;
	why->wall = 0;
	each_row(cause, &why->causes.all)
		cause->shown_node = selection_shown_node(&why->selection, cause->node);
	for (uint32_t id = 1; id < why->causes.all.count; id++) {
		if (!causes[id].weight)
			continue;
		causes_chain(&why->causes, id, &chain);
		bool has_context = !why->selection.filter.contexts;
		vec_each(link, &chain) {
			struct context_evidence evidence = { .thread = causes[*link].thread,
							     .node = causes[*link].node };
			has_context |=
				evidence.node && selection_keeps_context(&why->selection, evidence);
			*link = evidence.node;
		}
		if (has_context && selection_keeps_paths(&why->selection, chain.items, chain.count))
			vec_push(&ranks,
				 (struct ranked_cause){ .excess = excess_of(&why->excess, id),
							.weight = causes[id].weight,
							.id = id });
	}
	vec_sort(&ranks, compare_ranks);
	vec_each(rank, &ranks) {
		vec_push(&why->rows, rank->id);
		why->wall += rank->weight;
	}
}

/* Where nothing else waits for a CPU, a thread that is woken does not either. */
static void warn_of_hidden_delays(struct why *why)
{
	double unwoken = 0, runnable = 0, wall = (double)why->wall;
	vec_each(id, &why->rows) {
		const struct cause *cause = &why->causes.all.items[*id];
		unwoken += (double)cause->unwoken;
		runnable += cause->state == THREAD_RUNNABLE ? (double)cause->weight : 0;
	}
	if (unwoken > NOTABLE_SHARE * wall && runnable > NOTABLE_SHARE * wall)
		warnings_add(
			&why->warnings,
			"%.0f%% of the time is in sleeps whose wakeup was not recorded, so each includes the wait for a CPU that followed; add -a to the record command to tell them apart",
			100 * unwoken / wall);
}

static void warn_of_gaps(struct why *why, struct lacks lacks)
{
	static const char *const texts[CAUSE_GAPS] = {
		[GAP_STATE] =
			"falls where a thread's state is unknown, as before its first event or across lost records; start recording earlier and with a larger buffer, and give perf --switch-events",
		[GAP_WAKER] =
			"is in waits whose waker was not recorded, being another process or a timeout; add -a to the record command",
		[GAP_INTERRUPT] =
			"is in waits that a thread or an interrupt ended, and this text does not say which; import the perf.data itself, or record with -g",
		[GAP_CYCLE] =
			"is behind wakers that lead round in a circle, or through too many threads",
	};
	double gaps[CAUSE_GAPS] = { 0 }, unsampled = 0, wall = (double)why->wall;
	vec_each(id, &why->rows) {
		const struct cause *cause = &why->causes.all.items[*id];
		gaps[cause->gap] += (double)cause->weight;
		unsampled +=
			cause->state == THREAD_RUNNING && !cause->node ? (double)cause->weight : 0;
	}
	for (enum cause_gap gap = GAP_NONE + 1; gap < CAUSE_GAPS; gap++) {
		if (gaps[gap] > NOTABLE_SHARE * wall)
			warnings_add(&why->warnings, "%.0f%% of the time %s",
				     100 * gaps[gap] / wall, texts[gap]);
	}
	if (!lacks.samples && unsampled > NOTABLE_SHARE * wall)
		warnings_add(
			&why->warnings,
			"%.0f%% of the time is in bursts of running that no sample hit; a higher rate, as in -e cpu-clock/freq=20000/, names more of them",
			100 * unsampled / wall);
	SCOPED(vec_free) struct buffer missing = { 0 };
	if (lacks.wakeups)
		buffer_join(&missing, ", ", "no wakeups, so a wait is not followed to its cause");
	if (lacks.stacks)
		buffer_join(&missing, ", and ", "no stacks of waits");
	if (lacks.samples)
		buffer_join(&missing, ", and ", "no CPU samples");
	if (missing.count)
		warnings_add(&why->warnings,
			     "the recording has %s; for the whole answer, record with `%s`",
			     buffer_text(&missing), record_command_for_causes(&why->selection));
}

struct error *why_find(struct why *why, const struct database *database,
		       const struct profile_request *request)
{
	const struct catalog *catalog = database->catalog;
	struct filter filter = request->filter;
	filter.defers_frames = true;
	*why = (struct why){ .causes.view = &why->selection.view };
	if (filter_values(&filter, "field").count)
		return error_usage(
			"--field is about single events, and wall time is not made of those");
	TRY(filter_select(&filter, database, &why->selection));
	why->causes.hiding = why->selection.hiding;
	TRY(excess_prepare(&why->excess, &why->selection));
	SCOPED(event_sets_free) struct event_sets sets = event_sets_of(catalog);
	const struct event_set *clock = NULL;
	if (request->event)
		TRY(event_sets_find(&sets, request->event, &clock));
	struct lacks lacks = { 0 };
	SCOPED(interval_reader_close) struct interval_reader reader;
	TRY(error_wrap(interval_reader_open(&reader, database), "%s", database->name));
	for (uint32_t run = 1; run < catalog->runs.count; run++) {
		if (selection_keeps_run(&why->selection, run))
			TRY(error_wrap(explain_run(why, &reader, run,
						   clock ? clock : history_clock_of_run(&sets, run),
						   &lacks),
				       "%s", database->name));
	}
	excess_finish(&why->excess, &why->causes);
	if (why->excess.chosen_count && !excess_is_known(&why->excess))
		warnings_add(
			&why->warnings,
			"no other spans have these names, so nothing shows what is typical of them");
	rank_rows(why);
	if (!why->runs.count)
		return error_new(
			"%s has no thread states, which come from the scheduler's events; record with `%s`",
			database->name, record_command_for_causes(&why->selection));
	if (!why->rows.count && !filter.may_match_nothing)
		return selection_empty_error(&why->selection, "thread states");
	warn_of_gaps(why, lacks);
	if (!lacks.wakeups)
		warn_of_hidden_delays(why);
	return NULL;
}

void why_free(struct why *why)
{
	selection_free(&why->selection);
	causes_free(&why->causes);
	excess_free(&why->excess);
	vec_free(&why->rows);
	vec_free(&why->runs);
	warnings_free(&why->warnings);
}
