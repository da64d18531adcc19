#include "views/report/report.h"

#include <math.h>

/* About the pixels of a wide screen, so that a drag hardly feels the snapping. */
#define MOST_BUCKETS 2500
#define BUCKET_BITS 16
#define SHORTEST_STEP 1000

struct collector {
	struct report *report;
	VEC(struct report_event) events; /* by the id of the first event of each set */
	VEC(struct idmap) cells;         /* likewise */
};

static struct report_clock choose_clock(const struct profile *profile)
{
	const struct catalog *catalog = profile->catalog;
	const struct filter *filter = &profile->selection.filter;
	double from = 0, to = 0;
	each_row(run, &catalog->runs) {
		if (selection_keeps_run(&profile->selection, row_id(&catalog->runs, run)))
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
uint32_t report_bucket_of(struct report *report, uint32_t run, int64_t time)
{
	struct report_clock *clock = &report->clock;
	int64_t start = MAX(report->profile->catalog->runs.items[run].start_time, 0);
	if (time < start)
		return 0;
	int64_t bucket = (time - start) / clock->step - clock->first + 1;
	if (bucket < 1 || bucket > (int64_t)4 * MOST_BUCKETS)
		return 0;
	clock->count = MAX(clock->count, (uint32_t)bucket);
	return (uint32_t)bucket;
}

void report_extend_clock(struct report *report, uint32_t run)
{
	const struct selection *selection = &report->profile->selection;
	report_bucket_of(report, run,
			 MIN(selection->catalog->runs.items[run].end_time,
			     selection_run_window(selection, run).to - 1));
}

uint32_t report_thread_of(struct report *report, uint32_t id)
{
	const struct catalog *catalog = report->profile->catalog;
	const struct thread *thread = &catalog->threads.items[id];
	uint32_t *known =
		idmap_at(&report->thread_index, (uintptr_t)thread->name, (uint32_t)thread->tid);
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

static void add_costs(struct report_cell *to, const struct report_cell *cell)
{
	to->samples += cell->samples;
	to->carried += cell->carried;
	to->weight += cell->weight;
}

static void add_cell(struct collector *collector, uint32_t event, struct report_cell cell)
{
	struct report_event *to = &collector->events.items[event];
	uint32_t *id = idmap_at(&collector->cells.items[event], pack_ids(cell.thread, cell.node),
				cell.bucket | cell.reach << BUCKET_BITS);
	if (*id) {
		add_costs(&to->cells.items[*id - 1], &cell);
		return;
	}
	vec_push(&to->cells, cell);
	*id = (uint32_t)to->cells.count;
}

/* A wait is a cell for the bucket in which it begins, one for those that it fills, and one for
 * that in which it ends. `cell` has the first and the whole weight. */
static void add_wait(struct collector *collector, uint32_t event, const struct sample *sample,
		     struct report_cell cell, uint32_t last)
{
	const struct report *report = collector->report;
	int64_t start = MAX(report->profile->catalog->runs.items[sample->run].start_time, 0);
	int64_t step = report->clock.step;
	struct time_window wait = sample->wait;
	/* Less than 1 if the filters keep only parts of it. */
	double density = sample->weight / (double)(wait.to - wait.from);
	bool is_timed = report->profile->weighting != WEIGHT_SAMPLES;
	double head = (double)(step - (wait.from - start) % step) * density;
	double middle = (double)(last - cell.bucket - 1) * (double)step * density;
	cell.weight = is_timed ? head : cell.weight;
	add_cell(collector, event, cell);
	cell.carried = cell.samples;
	cell.samples = 0;
	if (++cell.bucket < last) {
		cell.reach = last - cell.bucket - 1;
		cell.weight = is_timed ? middle : 0;
		add_cell(collector, event, cell);
	}
	cell.bucket = last;
	cell.reach = 0;
	cell.weight = is_timed ? sample->weight - head - middle : 0;
	add_cell(collector, event, cell);
}

static struct error *add_sample(void *context, const struct sample *sample)
{
	struct collector *collector = context;
	struct report *report = collector->report;
	uint32_t event = set_of(report->profile, sample->event)->events.items[0];
	bool is_wait = sample->wait.from < sample->wait.to;
	int64_t start = MAX(report->profile->catalog->runs.items[sample->run].start_time, 0);
	struct report_cell cell = { .thread = report_thread_of(report, sample->thread),
				    .node = sample->node,
				    .bucket = report_bucket_of(report, sample->run, sample->time),
				    .leaf = sample->node,
				    .samples = sample->count,
				    .weight = sample->weight };
	uint32_t last = is_wait ? report_bucket_of(report, sample->run, sample->wait.to - 1) : 0;
	if (is_wait && sample->wait.from >= start)
		cell.bucket = report_bucket_of(report, sample->run, sample->wait.from);
	if (cell.bucket && cell.bucket < last)
		add_wait(collector, event, sample, cell, last);
	else
		add_cell(collector, event, cell);
	cost_add(&collector->events.items[event].sum,
		 &(struct cost){ .samples = sample->count, .weight = sample->weight });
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
	if (a->row != b->row || a->bucket != b->bucket)
		return COMPARE(pack_ids(a->row, a->bucket), pack_ids(b->row, b->bucket));
	return COMPARE(a->reach, b->reach);
}

void report_merge_cells(struct report *report)
{
	vec_each(event, &report->events) {
		struct report_cell *last = NULL;
		size_t count = 0;
		vec_sort(&event->cells, compare_cells);
		vec_each(cell, &event->cells) {
			if (last && !compare_cells(last, cell)) {
				add_costs(last, cell);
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
	idmap_free(&report->thread_index);
}
