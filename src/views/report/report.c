#include "views/report/report.h"

#include <math.h>

/* About the pixels of a wide screen, so that a drag hardly feels the snapping. */
#define MOST_BUCKETS 2500
#define SHORTEST_STEP 1000

struct collector {
	struct report *report;
	struct idmap thread_index;
	VEC(struct report_event) events; /* by the id of the first event of each set */
	VEC(struct idmap) cells;         /* likewise */
};

static struct report_clock choose_clock(const struct profile *profile)
{
	const struct catalog *catalog = profile->catalog;
	const struct filter *filter = &profile->selection.filter;
	double from = 0, to = 0;
	each_row(run, &catalog->runs) {
		if (!filter->run || filter->run == row_id(&catalog->runs, run))
			to = MAX(to, run_seconds(run, run->end_time));
	}
	if (filter->has_time) {
		to = MIN(to, filter->to);
		from = MIN(to, filter->from);
	}
	int64_t step = SHORTEST_STEP;
	for (int digit = 0; (to - from) * 1e9 > (double)step * MOST_BUCKETS; digit++)
		step = digit % 3 == 1 ? step / 2 * 5 : step * 2;
	return (struct report_clock){ .step = step,
				      .first = (int64_t)floor(from * 1e9 / (double)step) };
}

/* Only a damaged database has samples far beyond the end of their run. */
static uint32_t bucket_of(struct report *report, const struct sample *sample)
{
	struct report_clock *clock = &report->clock;
	int64_t start = MAX(report->profile->catalog->runs.items[sample->run].start_time, 0);
	if (sample->time < start)
		return 0;
	int64_t bucket = (sample->time - start) / clock->step - clock->first + 1;
	if (bucket < 1 || bucket > (int64_t)4 * MOST_BUCKETS)
		return 0;
	clock->count = MAX(clock->count, (uint32_t)bucket);
	return (uint32_t)bucket;
}

static uint32_t thread_of(struct collector *collector, uint32_t id)
{
	struct report *report = collector->report;
	const struct catalog *catalog = report->profile->catalog;
	const struct thread *thread = &catalog->threads.items[id];
	uint32_t *known =
		idmap_at(&collector->thread_index, (uintptr_t)thread->name, (uint32_t)thread->tid);
	if (!*known) {
		vec_push(&report->threads,
			 (struct report_thread){ .thread = thread,
						 .process = catalog_process_of(catalog, id) });
		*known = (uint32_t)report->threads.count;
	}
	return *known - 1;
}

static const struct event_set *set_of(const struct profile *profile, uint32_t event)
{
	const struct event_set *whole = event_sets_whole(&profile->event_sets, event);
	/* Once one part is chosen, its siblings stand alone too. */
	bool is_split = whole == profile->events->whole && whole != profile->events;
	return is_split ? &profile->event_sets.all.items[event] : whole;
}

static struct error *add_sample(void *context, const struct sample *sample)
{
	struct collector *collector = context;
	struct report *report = collector->report;
	uint32_t first = set_of(report->profile, sample->event)->events.items[0];
	struct report_event *event = &collector->events.items[first];
	struct report_cell cell = { .thread = thread_of(collector, sample->thread),
				    .node = sample->node,
				    .bucket = bucket_of(report, sample),
				    .leaf = sample->node };
	uint32_t *id = idmap_at(&collector->cells.items[first], pack_ids(cell.thread, cell.node),
				cell.bucket);
	if (!*id) {
		vec_push(&event->cells, cell);
		*id = (uint32_t)event->cells.count;
	}
	event->cells.items[*id - 1].samples += sample->count;
	event->cells.items[*id - 1].weight += sample->weight;
	cost_add(&event->sum, &(struct cost){ .samples = sample->count, .weight = sample->weight });
	return NULL;
}

static struct error *add_other_sample(void *context, const struct sample *sample, bool *stop)
{
	const struct collector *collector = context;
	struct sample weighed = *sample;
	if (collector->report->profile->weighting == WEIGHT_SAMPLES)
		weighed.weight = sample->count;
	*stop = false;
	return add_sample(context, &weighed);
}

static struct error *collect_other_events(struct collector *collector)
{
	const struct profile *profile = collector->report->profile;
	SCOPED(free_at) bool *wanted = xcalloc(profile->catalog->events.count, sizeof(*wanted));
	bool any = false;
	each_row(row, &profile->catalog->run_events) {
		if (!event_set_has(profile->events, row->event) && row->samples != 0)
			any = wanted[row->event] = true;
	}
	struct sample_scan scan = { .events = wanted,
				    .visit = add_other_sample,
				    .context = collector };
	return any ? scan_samples(&profile->selection, &scan) : NULL;
}

static void keep_event(struct report *report, uint32_t id, struct report_event event)
{
	const struct profile *profile = report->profile;
	const struct event *recorded = &profile->catalog->events.items[id];
	event.name = set_of(profile, id)->name;
	event.is_tracepoint = recorded->is_tracepoint;
	event.unit = profile->weighting == WEIGHT_SAMPLES ? UNIT_COUNT : recorded->unit;
	if (id == profile->event) {
		event.unit = profile->unit;
		event.field = profile_weight_field(profile);
		report->first_event = report->events.count;
	}
	if (id == profile->event || event.cells.count)
		vec_push(&report->events, event);
}

struct error *report_build(struct report *report, const struct profile *profile, bool all_events)
{
	struct collector collector = { .report = report };
	*report = (struct report){ .profile = profile, .clock = choose_clock(profile) };
	vec_extend_to(&collector.events, profile->catalog->events.count);
	vec_extend_to(&collector.cells, profile->catalog->events.count);
	struct error *error = profile_each_sample(profile, add_sample, &collector);
	if (!error && all_events)
		error = collect_other_events(&collector);
	for (uint32_t id = 0; id < collector.events.count; id++) {
		keep_event(report, id, collector.events.items[id]);
		idmap_free(&collector.cells.items[id]);
	}
	idmap_free(&collector.thread_index);
	vec_free(&collector.events);
	vec_free(&collector.cells);
	if (!error)
		report_build_tree(report);
	return error;
}

static int compare_cells(const void *left, const void *right)
{
	const struct report_cell *a = left, *b = right;
	if (a->thread != b->thread || a->node != b->node)
		return COMPARE(pack_ids(a->thread, a->node), pack_ids(b->thread, b->node));
	return COMPARE(pack_ids(a->row, a->bucket), pack_ids(b->row, b->bucket));
}

void report_merge_cells(struct report *report)
{
	vec_each(event, &report->events) {
		struct report_cell *last = NULL;
		size_t count = 0;
		vec_sort(&event->cells, compare_cells);
		vec_each(cell, &event->cells) {
			if (last && !compare_cells(last, cell)) {
				last->samples += cell->samples;
				last->weight += cell->weight;
			} else {
				last = &event->cells.items[count++];
				*last = *cell;
			}
		}
		event->cells.count = count;
	}
}

void report_free(struct report *report)
{
	vec_each(event, &report->events)
		vec_free(&event->cells);
	vec_free(&report->events);
	vec_free(&report->functions);
	vec_free(&report->nodes);
	vec_free(&report->threads);
}
