#include <inttypes.h>

#include "base/text.h"
#include "query/events.h"
#include "query/remedy.h"
#include "store/run_labels.h"
#include "views/leaks/replay.h"

/* Names the run if there are several, and makes every growth in it unsure. */
PRINTF_LIKE(2, 3) static void doubt(struct replay *replay, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	if (replay->leaks->selection.catalog->runs.count > 2)
		warnings_add(&replay->leaks->warnings, "run %u: %s", replay->run, text);
	else
		warnings_add(&replay->leaks->warnings, "%s", text);
	replay->frees_may_be_missing = true;
}

static void remark_once(struct leaks *leaks, const char *text)
{
	vec_each(known, &leaks->remarks) {
		if (text_equal(*known, text))
			return;
	}
	warnings_add(&leaks->remarks, "%s", text);
}

/* Allocations may be missing, so no gate can pass. The first reason is kept. */
static void note_gap(struct replay *replay, const char *reason, const char *advice)
{
	if (!replay->leaks->gap)
		replay->leaks->gap = xasprintf("%s; %s", reason, advice);
}

static bool hides_events(const struct note *note)
{
	bool ends_early = note->id == NOTE_CUT_OFF || note->id == NOTE_RECORDER_KILLED;
	return note->kind == NOTE_LOST || note->kind == NOTE_THROTTLED ||
	       (note->kind == NOTE_DAMAGED && !ends_early);
}

static void check_note(struct replay *replay, const struct note *note)
{
	if (note->id == NOTE_ROTATED_FILE_MISSING)
		note_gap(replay, "a rotated file seems to be missing",
			 "import them all, or with --concat if none is");
	else if (note->kind == NOTE_DAMAGED)
		note_gap(replay, "part of the recording is missing",
			 "let the recorder finish, and copy all that it wrote");
	else if (hides_events(note))
		note_gap(replay, "allocations may be among the lost records",
			 "record with a larger buffer: perf's -m, or ftrace's buffer_size_kb");
	else if (note->id == NOTE_LINES_SKIPPED || note->id == NOTE_SAMPLES_WITHOUT_EVENT ||
		 note->id == NOTE_SAMPLES_WITHOUT_FORMAT)
		note_gap(replay, "allocations may be among what could not be read",
			 "import the recorder's own file, unedited");
}

static void check_losses(struct replay *replay)
{
	const struct catalog *catalog = replay->leaks->selection.catalog;
	bool has_gaps = false;
	warnings_add_losses(&replay->leaks->warnings, catalog, ONE_RUN(replay->run), 0);
	each_row(note, &catalog->notes) {
		if (note->run != replay->run)
			continue;
		has_gaps |= hides_events(note);
		check_note(replay, note);
	}
	if (replay->unreadable)
		note_gap(replay, "some events have no usable key or size",
			 "record again with perf, whose files hold every field");
	if (replay->lost_calls)
		note_gap(replay, "some calls lack their entry or their return",
			 "record with both probes of each function, and a larger -m");
	if (has_gaps)
		doubt(replay, "frees may be among the lost records, so some of what is outstanding "
			      "may have been freed");
	if (replay->unreadable)
		doubt(replay,
		      "left out %" PRIu64 " event%s with a missing or impossible key or size",
		      replay->unreadable, plural((double)replay->unreadable));
	if (replay->ledger->pairing.ambiguous_frees)
		doubt(replay,
		      "%" PRIu64 " free%s on a timestamp fitted buffers of several processes, and "
		      "took the oldest",
		      replay->ledger->pairing.ambiguous_frees,
		      plural((double)replay->ledger->pairing.ambiguous_frees));
	if (replay->unjoined)
		warnings_add(&replay->leaks->warnings,
			     "left out %" PRIu64 " call%s whose entry or return was not recorded",
			     replay->unjoined, plural((double)replay->unjoined));
}

/* The recorder's own options end at "--", if not before. */
static bool has_option(const char *command, const char *option)
{
	const char *found = command ? strstr(command, option) : NULL;
	const char *end = found ? strstr(command, " -- ") : NULL;
	return found && (!end || found < end);
}

char *leak_limiting_options(const char *command)
{
	static const char *const options[] = { " -t ",    " --tid",  " -C ",
					       " --cpu ", " --cpu=", " --overwrite" };
	struct buffer text = { 0 };
	for (size_t i = 0; i < COUNT_OF(options); i++)
		buffer_puts(&text, has_option(command, options[i]) ? options[i] : "");
	return buffer_take(&text);
}

static void check_reach(struct replay *replay)
{
	struct leaks *leaks = replay->leaks;
	const struct catalog *catalog = leaks->selection.catalog;
	const char *scope = catalog_fact(catalog, replay->run, FACT_SCOPE);
	const char *command = catalog_fact(catalog, replay->run, FACT_COMMAND);
	const char *format = catalog_fact(catalog, replay->run, FACT_FORMAT);
	if (!command)
		command = catalog_fact(catalog, replay->run, FACT_LIMITING_OPTIONS);
	bool is_private = leaks->plan.preset->is_heap ||
			  (!leaks->plan.preset->name && leaks->plan.scope == SCOPE_PROCESS);
	if (scope && text_equal(scope, "tasks") && !is_private)
		doubt(replay,
		      "only some tasks were recorded, so frees by any other task, such as a "
		      "kworker, are missing: record with -a");
	if (is_private && (has_option(command, " -t ") || has_option(command, " --tid")))
		doubt(replay,
		      "only some threads were recorded, so frees by the others are missing: "
		      "record with -p");
	if (has_option(command, " -C ") || has_option(command, " --cpu ") ||
	    has_option(command, " --cpu=")) {
		doubt(replay, "only some CPUs were recorded, so frees on the others are missing");
		note_gap(replay, "only some CPUs were recorded", "record without -C");
	}
	if (has_option(command, " --overwrite"))
		note_gap(replay, "the recorder kept only the latest events",
			 "record without --overwrite");
	leaks->keys_may_collide |= replay->lacks_pids || replay->request->choice.key;
	if (replay->lacks_pids)
		doubt(replay,
		      "the text has no process ids, so all processes are taken for one: use "
		      "perf script -F +pid, or ftrace's record-tgid");
	if (!scope && !is_private)
		remark_once(leaks, "the capture does not say whether all tasks were recorded; if "
				   "not, frees are missing");
	if (leaks->plan.rules.dies_with_owner && !replay->ledger->ends.count && format &&
	    (text_equal(format, "ftrace") || text_equal(format, "perf script")))
		remark_once(leaks, "the text shows no exits, so memory that died with its process "
				   "counts as outstanding");
}

static bool is_recorded(const struct replay *replay, const struct preset_event *known)
{
	each_row(source, &replay->leaks->plan.sources) {
		uint32_t event = row_id(&replay->leaks->plan.sources, source);
		if (source->known == known && source->role &&
		    event_totals(replay->leaks->selection.catalog, event, ONE_RUN(replay->run))
			    .event)
			return true;
	}
	return false;
}

static void check_events(struct replay *replay)
{
	const struct leak_preset *preset = replay->leaks->plan.preset;
	SCOPED(vec_free) struct buffer missing = { 0 };
	bool frees = false, has_cache_allocations = false, has_cache_frees = false;
	for (const struct preset_event *known = preset->events; known->name; known++) {
		bool is_there = is_recorded(replay, known);
		if (is_there && text_starts_with(known->name, "kmem_cache_"))
			*(leak_role_frees(known->role) ? &has_cache_frees
						       : &has_cache_allocations) = true;
		frees |= is_there && leak_role_frees(known->role);
		if (!is_there && known->is_usual && !replay->request->choice.is_exact &&
		    !replay->request->choice.key)
			buffer_join(&missing, " or ", known->name);
	}
	if (preset->name && !frees && replay->step)
		doubt(replay,
		      "there is no free at all: either nothing was freed, or frees were not "
		      "recorded");
	else if (has_cache_allocations && !has_cache_frees)
		doubt(replay,
		      "without kmem_cache_free, the objects of caches seem never to be freed");
	if (missing.count && replay->step) {
		SCOPED(free_at) char *text =
			xasprintf("the capture has no %s", buffer_text(&missing));
		remark_once(replay->leaks, text);
	}
}

void leak_doubts_note_run(struct replay *replay)
{
	check_losses(replay);
	check_reach(replay);
	check_events(replay);
}

static void check_names(struct leaks *leaks)
{
	const struct stack_view *view = &leaks->selection.view;
	double unnamed = 0, bare = 0, all = leaks->classes.outstanding.count;
	if (leaks->grouping != LEAKS_BY_STACK && leaks->grouping != LEAKS_BY_FUNCTION)
		return;
	vec_each(row, &leaks->rows) {
		if (!row->caller)
			bare += row->classes.outstanding.count;
		else if (!node_function(view, row->caller)->name)
			unnamed += row->classes.outstanding.count;
	}
	if (2 * bare > all)
		remark_once(leaks, "the allocations have no stacks: record with -g");
	SCOPED(free_at) char *nameless =
		xasprintf("most callers have no function name; `%s` says why",
			  remedy_info(leaks->selection.database));
	if (2 * unnamed > all)
		remark_once(leaks, nameless);
}

/* Of what vmalloc hands out, only its own small records and page tables have events. */
static void check_bulk_growth(struct leaks *leaks)
{
	vec_each(row, &leaks->rows) {
		if (row->trend != TREND_GROWING ||
		    !leak_stack_has_kernel_function(&leaks->selection.view, row->node,
						    leaks->plan.preset->bulk_users))
			continue;
		warnings_add(
			&leaks->warnings,
			"memory from vmalloc keeps growing, and only its bookkeeping is counted "
			"here, so the leak is larger; /proc/vmallocinfo has its size");
		if (!leaks->gap)
			leaks->gap =
				xstrdup("memory from vmalloc keeps growing, and no event gives "
					"its size; compare VmallocUsed in /proc/meminfo");
		return;
	}
}

static bool has_companion(const struct catalog *catalog, struct run_set runs,
			  const struct leak_preset *preset)
{
	const struct leak_preset *other = leak_plan_next_preset(catalog, runs, preset);
	while (other && !text_equal(other->name, preset->companion))
		other = leak_plan_next_preset(catalog, runs, other);
	return other;
}

void leak_doubts_note_plan(struct leaks *leaks, const struct leak_request *request)
{
	const struct leak_preset *preset = leaks->plan.preset;
	const struct catalog *catalog = leaks->selection.catalog;
	double superseded = leaks->classes.superseded.count;
	if (superseded > 0)
		warnings_add(&leaks->warnings,
			     "frees are missing, since %.0f key%s allocated again without one%s%s",
			     superseded, superseded == 1 ? " was" : "s were",
			     request->choice.key ? "; or the key is not unique"
			     : preset->caveat    ? "; "
						 : "",
			     preset->caveat && !request->choice.key ? preset->caveat : "");
	else if (preset->caveat)
		remark_once(leaks, preset->caveat);
	if (leaks->plan.size_is_order && !leaks->plan.has_page_ranges)
		warnings_add(&leaks->warnings,
			     "without page numbers, a block counts as freed with its first page");
	if (selection_run_count(&leaks->selection) > 1)
		remark_once(leaks, "each run is paired by itself; for the rotated files of one "
				   "recording, import them with --concat");
	if (preset->unwatched)
		warnings_add(&leaks->remarks, "not watched: %s", preset->unwatched);
	if (preset->companion && !has_companion(catalog, leaks->selection.runs, preset))
		warnings_add(
			&leaks->remarks,
			"the %s preset watches some of that; --list-presets shows how to record it",
			preset->companion);
	check_bulk_growth(leaks);
	check_names(leaks);
}
