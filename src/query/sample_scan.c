#include "query/sample_scan.h"

#include <assert.h>

#include "base/text.h"
#include "query/sample_sorter.h"

/* Where the time that a sample weighs lies, if the sample is a wait. */
enum extent { EXTENT_NONE, EXTENT_FOLLOWS, EXTENT_PRECEDES };

struct scanner {
	const struct selection *selection;
	const struct sample_scan *scan;
	const enum extent *extents; /* by event */
	uint32_t run;
	bool stopped;
};

static enum extent extent_of(const struct event *event)
{
	if (event->unit != UNIT_NANOSECONDS)
		return EXTENT_NONE;
	if (event->derived && text_equal(event->name, OFF_CPU_NAME))
		return EXTENT_FOLLOWS;
	return text_starts_with(event->name, "offcpu-time") ? EXTENT_PRECEDES : EXTENT_NONE;
}

/* Cuts a wait to its thread's windows. False if none of it is left. */
static bool clip_wait(const struct selection *selection, enum extent extent, struct sample *sample)
{
	struct time_window wait = sample->wait;
	size_t count;
	const struct time_window *windows =
		selection_windows_from(selection, sample->thread, wait.from, &count);
	int64_t length = 0;
	for (size_t i = 0; i < count && windows[i].from < wait.to; i++) {
		sample->wait.to = MIN(wait.to, windows[i].to);
		length += sample->wait.to - MAX(wait.from, windows[i].from);
	}
	if (!length)
		return false;
	sample->wait.from = MAX(wait.from, windows->from);
	sample->time = extent == EXTENT_FOLLOWS ? sample->wait.from : sample->wait.to;
	if (length < wait.to - wait.from)
		sample->weight = (double)length;
	return selection_keeps_cpu(selection, sample->cpu);
}

static struct time_window wait_of(const struct sample_row *row, enum extent extent)
{
	if (!extent || row->time < 0 || !(row->weight >= 1))
		return (struct time_window){ 0 };
	int64_t length = (int64_t)MIN(row->weight, 0x1p62);
	if (extent == EXTENT_PRECEDES)
		return (struct time_window){ .from = row->time - length, .to = row->time };
	return (struct time_window){ .from = row->time,
				     .to = row->time + MIN(length, INT64_MAX - row->time) };
}

/* Every filter but those on threads. */
static bool passes(const struct selection *selection, enum extent extent, struct sample *sample)
{
	if (!selection->kept_stacks.items[sample->stack] ||
	    (selection->filter.contexts &&
	     !selection_keeps_context(selection, sample_evidence(selection, sample))))
		return false;
	if (!selection_needs_samples(selection))
		return true;
	if (selection->fields &&
	    !field_filter_keeps(selection->fields, sample->run, sample->event, sample->fields))
		return false;
	return sample->wait.from < sample->wait.to
		       ? clip_wait(selection, extent, sample)
		       : selection_keeps_moment(selection, sample->thread, sample->time,
						sample->cpu);
}

uint32_t sample_traits(const struct selection *selection, const struct sample *sample)
{
	const struct trait_request *request = &selection->filter.traits;
	if (!request->context && !trait_request_has_fields(request))
		return 0;
	enum work_context context =
		request->context
			? selection_context_of(selection, sample_evidence(selection, sample))
			: WORK_KERNEL;
	return trait_table_id(selection->traits, context, sample->run, sample->event,
			      sample->fields);
}

static struct error *visit_sample(void *context, const struct stored_sample *stored)
{
	struct scanner *scanner = context;
	const struct selection *selection = scanner->selection;
	const struct sample_row *row = stored->row;
	enum extent extent = scanner->extents[row->event];
	struct sample sample = {
		.id = stored->id,
		.time = row->time,
		.run = scanner->run,
		.event = row->event,
		.thread = row->thread,
		.stack = row->stack,
		.node = selection->view.leaves.items[row->stack],
		.cpu = row->cpu,
		.context = row->context,
		.count = row->count,
		.weight = row->weight,
		.wait = wait_of(row, extent),
		.fields = stored->fields,
	};
	bool keeps_thread = selection->kept_threads.items[row->thread];
	sample.is_kept_but_for_thread = (keeps_thread || scanner->scan->with_rejected) &&
					passes(selection, extent, &sample);
	sample.is_kept = keeps_thread && sample.is_kept_but_for_thread;
	if (!sample.is_kept && !scanner->scan->with_rejected)
		return NULL;
	TRY(scanner->scan->visit(scanner->scan->context, &sample, &scanner->stopped));
	return scanner->stopped ? error_new("stopped") : NULL;
}

/* A derived sample is stored once its weight is known, which may be much later. */
static bool is_in_time_order(const struct catalog *catalog, const struct run *run,
			     const bool *events)
{
	each_row(event, &catalog->events) {
		if (event->derived && events[row_id(&catalog->events, event)])
			return false;
	}
	return run->in_time_order;
}

static struct error *scan_runs(struct scanner *scanner)
{
	const struct selection *selection = scanner->selection;
	const struct sample_scan *scan = scanner->scan;
	const struct catalog *catalog = selection->catalog;
	SCOPED(free_at) enum extent *extents = xcalloc(catalog->events.count, sizeof(*extents));
	bool is_wanted[EXTENT_PRECEDES + 1] = { false };
	for (uint32_t id = 1; id < catalog->events.count; id++) {
		extents[id] = extent_of(&catalog->events.items[id]);
		is_wanted[extents[id]] |= scan->events[id];
	}
	scanner->extents = extents;
	SCOPED(free_at) bool *fields = xcalloc(catalog->fields.count, sizeof(*fields));
	if (scan->fields)
		memcpy(fields, scan->fields, catalog->fields.count * sizeof(*fields));
	if (selection->fields)
		field_filter_want(selection->fields, fields);
	trait_table_want(selection->traits, fields);
	SCOPED(sample_reader_free) struct sample_reader reader;
	sample_reader_init(&reader, selection->database);
	each_row(run, &selection->catalog->runs) {
		scanner->run = row_id(&selection->catalog->runs, run);
		if (!selection_keeps_run(selection, scanner->run) ||
		    (scan->run && scan->run != scanner->run))
			continue;
		struct sample_query query = sample_query_of_run(run);
		query.events = scan->events;
		query.reads_ahead = scan->reads_ahead;
		query.fields = memchr(fields, true, catalog->fields.count) ? fields : NULL;
		if (!scan->with_rejected) {
			struct time_window window = selection_run_window(selection, scanner->run);
			/* A wait may reach into the window from any distance. */
			query.first_time = is_wanted[EXTENT_FOLLOWS] ? INT64_MIN : window.from;
			query.last_time = is_wanted[EXTENT_PRECEDES] ? INT64_MAX : window.to;
		}
		if (scan->in_time_order && !is_in_time_order(selection->catalog, run, scan->events))
			TRY(sample_sorter_read(&reader, &query, visit_sample, scanner));
		else
			TRY(sample_reader_read(&reader, &query, visit_sample, scanner));
	}
	return NULL;
}

struct error *scan_samples(const struct selection *selection, const struct sample_scan *scan)
{
	assert(!selection->view.stacks->are_coarse);
	struct scanner scanner = { .selection = selection, .scan = scan };
	struct error *error = scan_runs(&scanner);
	if (!scanner.stopped)
		return error_wrap(error, "%s", selection->database->name);
	error_free(error);
	return NULL;
}
