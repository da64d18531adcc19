#include "query/counter_series.h"
#include "views/export/export.h"
#include "views/export/trace_event/writer.h"
#include "views/sched/state_scan.h"

static void put_state(void *context, const struct state_piece *piece)
{
	struct trace_writer *writer = context;
	const struct thread_interval *interval = piece->interval;
	trace_writer_begin(writer, 'X', thread_state_names[interval->state], piece->start,
			   (struct trace_track){ .thread = interval->thread, .lane = "state" });
	trace_writer_json(writer, "state", "true");
	trace_writer_close(writer, "args");
	trace_writer_id(writer, "cpu", interval->cpu);
	if (piece->end == interval->end && interval->ending)
		trace_writer_text(writer, "ended_by", interval_ending_names[interval->ending]);
	if (piece->end == interval->end && interval->waker)
		trace_writer_id(writer, "waker",
				writer->catalog->threads.items[interval->waker].tid);
	trace_writer_close(writer, NULL);
	trace_writer_text(writer, "cat", "thread_state");
	trace_writer_time(writer, "dur", piece->end - piece->start);
	trace_writer_end(writer);
}

static struct error *put_states(struct trace_writer *writer)
{
	const struct selection *selection = &writer->profile->selection;
	SCOPED(interval_reader_close) struct interval_reader reader = { 0 };
	TRY(interval_reader_open(&reader, selection->database));
	return state_scan_read(selection, &reader,
			       &(struct state_scan){ .visit = put_state, .context = writer });
}

/* Viewers tell a process's counters apart only by name. The caller owns it. */
static char *shown_name(const struct counter *counter)
{
	SCOPED(vec_free) struct buffer name = { 0 };
	buffer_puts(&name, counter->name);
	if (counter->scope == COUNTER_OF_DEVICE && counter->instance_name)
		buffer_printf(&name, " of %s", counter->instance_name);
	else if (counter->scope == COUNTER_OF_CPU || counter->scope == COUNTER_OF_THREAD)
		buffer_printf(&name, " of %s %d", counter_scope_names[counter->scope],
			      counter->instance);
	if (counter->unit)
		buffer_printf(&name, " (%s)", counter->unit);
	return buffer_take(&name);
}

/* With the fewest digits that give the same number back. The caller owns it. */
static char *exact_text(double value)
{
	char *text = xasprintf("%.15g", value);
	if (strtod(text, NULL) == value)
		return text;
	free(text);
	return xasprintf("%.17g", value);
}

static void put_series(struct trace_writer *writer, const struct counter_series *series)
{
	const struct counter *counter = series->counter;
	SCOPED(free_at) char *name = shown_name(counter);
	vec_each(piece, &series->pieces) {
		bool is_count = counter->kind == COUNTER_COUNT;
		SCOPED(free_at) char *value =
			exact_text(piece->point.value * (is_count ? piece->part : 1));
		trace_writer_begin_in_process(
			writer, 'C', name, piece->point.time,
			counter->scope == COUNTER_OF_PROCESS ? counter->instance : NO_ID);
		trace_writer_text(writer, "name", counter->name);
		trace_writer_text(writer, "unit", counter->unit);
		trace_writer_text(writer, "source", counter->source);
		trace_writer_text(writer, "kind", counter_kind_names[counter->kind]);
		trace_writer_text(writer, "scope", counter_scope_names[counter->scope]);
		trace_writer_id(writer, "instance", counter->instance);
		trace_writer_text(writer, "instance_name", counter->instance_name);
		if (piece->point.interval)
			trace_writer_time(writer, "interval", piece->end - piece->start);
		trace_writer_close(writer, "args");
		trace_writer_json(writer, "value", value);
		trace_writer_close(writer, NULL);
		trace_writer_end(writer);
	}
}

static struct error *put_counters(struct trace_writer *writer, struct warnings *warnings)
{
	const struct selection *selection = &writer->profile->selection;
	struct filter filter = selection->filter;
	filter.may_match_nothing = true;
	SCOPED(counter_selection_close) struct counter_selection counters = { 0 };
	SCOPED(counter_series_free) struct counter_series series = { 0 };
	TRY(counter_selection_open(&counters, selection->database, &filter,
				   (struct name_list){ 0 }));
	size_t timeless = 0;
	vec_each(id, &counters.counters) {
		if (!writer->catalog->counters.items[*id].has_times) {
			timeless++;
			continue;
		}
		TRY(counter_series_load(&counters, *id, &series));
		put_series(writer, &series);
	}
	if (timeless)
		warnings_add(warnings, "%zu counter%s left out, having no times", timeless,
			     timeless == 1 ? " is" : "s are");
	return NULL;
}

/* A tracepoint without stacks is already there as the spans, states and counters made from it. */
static bool has_profile(const struct profile *profile)
{
	return !profile->catalog->events.items[profile->event].is_tracepoint ||
	       profile_event_totals(profile, profile->selection.runs).call_graph;
}

static struct error *nothing_written(const struct trace_writer *writer)
{
	const struct selection *selection = &writer->profile->selection;
	if (writer->catalog->runs.items[writer->run].start_time == NO_TIME)
		return error_new(
			"%s has no times, which trace events need; export it with --format "
			"speedscope or pprof",
			selection->database->name);
	return error_new("there are no spans, thread states, counters or stacks to export; see "
			 "whether the filters keep any, or choose samples with --event");
}

struct error *export_trace_events(FILE *stream, const struct profile *profile, bool is_chosen,
				  struct warnings *warnings)
{
	size_t runs = selection_run_count(&profile->selection);
	if (runs > 1)
		return error_new("a trace has one timeline; choose one of the %zu runs with --run",
				 runs);
	SCOPED(trace_writer_free) struct trace_writer writer;
	trace_writer_start(&writer, stream, profile,
			   run_set_first(profile->selection.runs, profile->catalog));
	TRY(trace_writer_put_spans(&writer));
	TRY(put_states(&writer));
	TRY(put_counters(&writer, warnings));
	if (profile->event && (is_chosen || has_profile(profile)))
		TRY(trace_writer_put_samples(&writer));
	if (!writer.written)
		return nothing_written(&writer);
	trace_writer_finish(&writer);
	return NULL;
}
