#include "query/sample_scan.h"

#include "query/sample_sorter.h"

struct scanner {
	const struct selection *selection;
	const struct sample_scan *scan;
	uint32_t run;
	bool stopped;
};

static struct error *visit_sample(void *context, const struct stored_sample *stored)
{
	struct scanner *scanner = context;
	const struct selection *selection = scanner->selection;
	const struct sample_row *row = stored->row;
	bool is_kept = selection_keeps_stack(selection, row->thread, row->stack) &&
		       (!selection_needs_samples(selection) ||
			selection_keeps_moment(selection, row->thread, row->time, row->cpu));
	if (!is_kept && !scanner->scan->with_rejected)
		return NULL;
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
		.is_kept = is_kept,
		.fields = stored->fields,
	};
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
	SCOPED(sample_reader_free) struct sample_reader reader;
	sample_reader_init(&reader, selection->database);
	each_row(run, &selection->catalog->runs) {
		scanner->run = row_id(&selection->catalog->runs, run);
		if (selection->filter.run && selection->filter.run != scanner->run)
			continue;
		struct sample_query query = sample_query_of_run(run);
		query.events = scan->events;
		query.fields = scan->fields;
		if (!scan->with_rejected) {
			struct time_window window = selection_run_window(selection, scanner->run);
			query.first_time = window.from;
			query.last_time = window.to;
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
	struct scanner scanner = { .selection = selection, .scan = scan };
	struct error *error = scan_runs(&scanner);
	if (!scanner.stopped)
		return error_wrap(error, "%s", selection->database->name);
	error_free(error);
	return NULL;
}
