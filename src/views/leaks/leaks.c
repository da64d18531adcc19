#include <inttypes.h>

#include "base/text.h"
#include "query/events.h"
#include "query/filter_table.h"
#include "views/leaks/replay.h"

#define MAX_SECONDS 9e9

/* Where live bytes were at their most. */
struct peak_place {
	struct leak_point point;
	uint64_t step;
};

static int64_t nanoseconds(double seconds)
{
	return (int64_t)(MIN(seconds, MAX_SECONDS) * 1e9 + 0.5);
}

/* A lone name is first sought among the fields, which may be called pid or comm. */
static struct error *find_group_fields(struct leaks *leaks, uint32_t *fields)
{
	const struct catalog *catalog = leaks->selection.catalog;
	if (!leaks->field)
		return NULL;
	SCOPED(free_at) bool *allocates = xcalloc(catalog->events.count, sizeof(bool));
	uint32_t found = 0;
	for (uint32_t event = 1; event < catalog->events.count; event++) {
		allocates[event] = leak_role_allocates(leaks->plan.sources.items[event].role);
		if (allocates[event] && leaks->grouping == LEAKS_BY_FIELD)
			found |= fields[event] = event_field(catalog, event, leaks->field);
	}
	if (found) {
		free(leaks->shared_grouping);
		leaks->shared_grouping = NULL;
		return NULL;
	}
	if (leaks->grouping == LEAKS_BY_FIELD)
		leaks->grouping = LEAKS_BY_GROUP;
	return memchr(allocates, true, catalog->events.count)
		       ? error_wrap(grouping_check(leaks->shared_grouping, &leaks->selection,
						   allocates),
				    "--by takes stack, what it takes in top, or a field")
		       : NULL;
}

static struct error *prepare_grouping(struct leaks *leaks, const struct leak_request *request,
				      struct filter *filter)
{
	leaks->grouping = request->grouping;
	if (request->grouping != LEAKS_BY_FIELD && request->grouping != LEAKS_BY_STACK)
		return NULL;
	if (!(leaks->field = request->field))
		return NULL;
	TRY(grouping_parse(leaks->field, &leaks->shared_grouping));
	struct profile_request shared = { .filter = *filter,
					  .refuses_inlines = !filter->view.inlines };
	grouping_prepare_request(leaks->shared_grouping, &shared);
	filter->traits = shared.filter.traits;
	return NULL;
}

static struct error *check_request(const struct leaks *leaks, const struct leak_request *request)
{
	const struct catalog *catalog = leaks->selection.catalog;
	if (!leaks->has_times && (request->moment == AT_TIME || request->min_age > 0))
		return error_new("the capture has no times");
	if (request->moment == AT_PEAK && !leaks->plan.size)
		return error_usage("a peak is of bytes, so it needs --size");
	uint32_t event;
	if (!request->event)
		return NULL;
	TRY(events_find_by_name(catalog, request->event, &event));
	return leak_role_allocates(leaks->plan.sources.items[event].role)
		       ? NULL
		       : error_usage("--event chooses among allocations, and %s makes none here",
				     catalog->events.items[event].name);
}

/* With a `stop`, only its run counts, and only so far. */
static struct error *replay_runs(struct replay start, const struct peak_place *stop,
				 struct peak_place *peak)
{
	struct leaks *leaks = start.leaks;
	const struct leak_request *request = start.request;
	const struct catalog *catalog = leaks->selection.catalog;
	uint64_t rejected = 0;
	for (uint32_t id = 1; id < catalog->runs.count; id++) {
		if (stop ? id != stop->point.run : !selection_keeps_run(&leaks->selection, id))
			continue;
		const struct run *run = &catalog->runs.items[id];
		SCOPED(leak_replay_free) struct replay replay = start;
		replay.run = id;
		replay.end_time = MAX(MAX(run->end_time, 0) - MAX(run->start_time, 0), 0);
		if (request->moment == AT_TIME)
			replay.end_time = MIN(replay.end_time, nanoseconds(request->seconds));
		if (stop) {
			replay.end_time = stop->point.time;
			replay.last_step = stop->step;
		}
		replay.window_end = replay.end_time - nanoseconds(request->min_age);
		if (request->filter.has_time) {
			replay.window_start = nanoseconds(request->filter.from);
			replay.window_end = MIN(replay.window_end, nanoseconds(request->filter.to));
		}
		TRY(leak_replay_run(&replay));
		rejected += replay.rejected;
		leaks->duration = MAX(leaks->duration, replay.end_time);
		if (replay.ledger->peak.bytes > peak->point.bytes)
			*peak = (struct peak_place){ .point = replay.ledger->peak,
						     .step = replay.ledger->peak_step };
	}
	leaks->peak = peak->point;
	if (!leaks->mismatch && rejected && leaks->classes.allocated.count == 0 &&
	    request->moment != AT_TIME && request->min_age == 0 &&
	    !request->filter.may_match_nothing)
		leaks->mismatch = selection_empty_error(&leaks->selection, "an allocation");
	return NULL;
}

static struct error *check_match(struct leaks *leaks, const struct leak_request *request)
{
	struct error *error = request->is_one_of_several ? NULL : leaks->mismatch;
	if (error)
		leaks->mismatch = NULL;
	return error;
}

/* An allocation whose free was filtered out would look like a leak. */
static struct error *check_frees_were_exported(const struct leaks *leaks)
{
	const struct catalog *catalog = leaks->selection.catalog;
	each_row(note, &catalog->notes) {
		if (note->id != NOTE_SAMPLES_FILTERED ||
		    !selection_keeps_run(&leaks->selection, note->run))
			continue;
		each_row(event, &catalog->events) {
			enum leak_role role =
				leaks->plan.sources.items[row_id(&catalog->events, event)].role;
			if (event->name == note->subject && role >= ROLE_SIGNED)
				return error_new(
					"%s, so it cannot tell what was freed; export without "
					"filters, and give them to `pdb leaks`",
					note->message);
		}
	}
	return NULL;
}

static struct error *find(struct leaks *leaks, const struct database *database,
			  const struct leak_request *request, const struct peak_place *stop,
			  struct peak_place *peak)
{
	const struct catalog *catalog = database->catalog;
	struct filter filter = request->filter;
	filter.defers_frames = true; /* until the stacks have their call sites */
	TRY(prepare_grouping(leaks, request, &filter));
	TRY(filter_select(&filter, database, &leaks->selection));
	TRY(leak_plan_make(&leaks->plan, catalog, leaks->selection.runs, &request->choice));
	each_row(run, &catalog->runs)
		leaks->has_times |=
			selection_keeps_run(&leaks->selection, row_id(&catalog->runs, run)) &&
			run->start_time != NO_TIME;
	TRY(check_request(leaks, request));
	TRY(check_frees_were_exported(leaks));

	SCOPED(free_at) uint32_t *group_fields = xcalloc(catalog->events.count, sizeof(uint32_t));
	SCOPED(leak_stacks_free) struct leak_stacks stacks = { 0 };
	leaks->mismatch = find_group_fields(leaks, group_fields);
	TRY(check_match(leaks, request));
	leak_stacks_init(&stacks, &leaks->selection, leaks->plan.preset);
	TRY(replay_runs((struct replay){ .leaks = leaks,
					 .request = request,
					 .stacks = &stacks,
					 .group_fields = group_fields },
			stop, peak));
	TRY(check_match(leaks, request));
	leak_rows_rank(leaks);
	if (leaks->selection.hiding)
		warnings_add(&leaks->remarks,
			     "%" PRIu64 " allocation%s moved from hidden frames to callers",
			     leaks->moved, plural((double)leaks->moved));
	leak_doubts_note_plan(leaks, request);
	return NULL;
}

static struct error *find_peak(const struct database *database, struct leak_request request,
			       struct peak_place *peak)
{
	SCOPED(leaks_free_at) struct leaks *leaks = xcalloc(1, sizeof(*leaks));
	request.min_age = 0;
	return find(leaks, database, &request, NULL, peak);
}

struct error *leaks_find(const struct database *database, const struct leak_request *request,
			 struct leaks **out)
{
	struct peak_place stop = { 0 }, peak = { 0 };
	if (request->moment == AT_PEAK)
		TRY(find_peak(database, *request, &stop));
	SCOPED(leaks_free_at) struct leaks *leaks = xcalloc(1, sizeof(*leaks));
	TRY(find(leaks, database, request, stop.step ? &stop : NULL, &peak));
	*out = leaks;
	leaks = NULL;
	return NULL;
}

void leaks_free(struct leaks *leaks)
{
	if (!leaks)
		return;
	selection_free(&leaks->selection);
	free(leaks->shared_grouping);
	leak_plan_free(&leaks->plan);
	vec_free(&leaks->rows);
	vec_free(&leaks->settled_rows);
	vec_free(&leaks->compared_rows);
	free(leaks->untested);
	vec_free(&leaks->objects);
	vec_free(&leaks->ranked_objects);
	vec_each(pairing, &leaks->pairings)
		pairing_free(pairing);
	vec_free(&leaks->pairings);
	vec_free(&leaks->live_bytes);
	warnings_free(&leaks->warnings);
	warnings_free(&leaks->remarks);
	free(leaks->gap);
	error_free(leaks->mismatch);
	strpool_free(&leaks->texts);
	free(leaks);
}
