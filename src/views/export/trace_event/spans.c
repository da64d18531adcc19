#include <inttypes.h>

#include "query/span_scan.h"
#include "views/export/trace_event/writer.h"

/* Of a span that is written as two events, whose order matters where their times are equal. */
struct edge {
	int64_t time;
	int64_t order; /* ends, the innermost first; then beginnings, the outermost first */
	const struct named_span *span;
	bool is_end;
	uint64_t id;
};

/* The asynchronous spans that have one process, category and key. */
struct keyed_nest {
	int64_t end; /* of the last to end */
	uint64_t id; /* of the latest that is in no other */
};

struct span_export {
	struct trace_writer *writer;
	struct named_spans spans;
	VEC(struct edge) edges;
	struct idmap nest_index;
	VEC(struct keyed_nest) nests;
	/* For each life, the source that has the thread's own track, plus one. */
	VEC(uint8_t) own_sources;
};

static const struct span_name *name_of(const struct span_export *export,
				       const struct named_span *span)
{
	return &export->writer->catalog->span_names.items[span->is.name];
}

static bool is_of_cpu(const struct span_export *export, const struct named_span *span)
{
	enum span_source source = name_of(export, span)->source;
	return !span->is_asynchronous && span->is.cpu != NO_ID &&
	       (source == SPAN_IRQ || source == SPAN_SOFTIRQ ||
		export->writer->catalog->threads.items[span->is.thread].tid <= 0);
}

static uint8_t *own_source(const struct span_export *export, const struct named_span *span)
{
	return &export->own_sources
			.items[export->writer->catalog->threads.items[span->is.thread].life];
}

static void begin_event(const struct span_export *export, const struct named_span *span, char phase,
			int64_t time)
{
	struct trace_writer *writer = export->writer;
	enum span_source source = name_of(export, span)->source;
	struct trace_track track = { .thread = span->is.thread,
				     .is_of_cpu = is_of_cpu(export, span),
				     .cpu = span->is.cpu };
	if (track.is_of_cpu || (!span->is_asynchronous && *own_source(export, span) != source + 1))
		track.lane = span_source_names[source];
	trace_writer_begin(writer, phase, span->name, time, track);
	trace_writer_text(writer, "source",
			  source == SPAN_MARKER ? NULL : span_source_names[source]);
	trace_writer_id(writer, "cpu", span->is.cpu);
}

static const char *category_of(const struct span_export *export, const struct named_span *span)
{
	const char *track = name_of(export, span)->track;
	return !span->is_asynchronous ? span->source : track ? track : span->name;
}

/* Asynchronous events pair by their process, category and id. That is the span's key, unless it
 * would put the span in one that it was not in, as when markers name other processes. */
static uint64_t choose_id(struct span_export *export, const struct named_span *span)
{
	if (!span->is_asynchronous)
		return 0;
	int32_t pid = catalog_process_of(export->writer->catalog, span->is.thread)->pid;
	uint32_t number = idmap_number(
		&export->nest_index, hash_pair(span->is.key, (uintptr_t)category_of(export, span)),
		(uint32_t)pid);
	vec_extend_to(&export->nests, number);
	struct keyed_nest *nest = &export->nests.items[number - 1];
	if (span->is.start >= nest->end)
		nest->id = span->is.key;
	else if (!span->is.depth)
		nest->id = hash_pair(span->is.key, (uint64_t)(span - export->spans.items));
	nest->end = MAX(nest->end, span->is.end);
	return nest->id;
}

static void put_identity(const struct span_export *export, const struct named_span *span,
			 uint64_t id)
{
	trace_writer_text(export->writer, "cat", category_of(export, span));
	if (!span->is_asynchronous)
		return;
	SCOPED(free_at) char *local = xasprintf("{\"local\":\"0x%" PRIx64 "\"}", id);
	trace_writer_json(export->writer, "id2", local);
}

static void put_whole(struct span_export *export, const struct named_span *span,
		      struct time_window part)
{
	bool is_instant = span->is.status == SPAN_MOMENT;
	begin_event(export, span, (span->is_asynchronous ? "Xn" : "Xi")[is_instant], part.from);
	trace_writer_close(export->writer, NULL);
	put_identity(export, span, choose_id(export, span));
	if (!is_instant)
		trace_writer_time(export->writer, "dur", part.to - part.from);
	else if (!span->is_asynchronous)
		trace_writer_text(export->writer, "s", "t");
	trace_writer_end(export->writer);
}

static void put_edge(const struct span_export *export, const struct edge *edge)
{
	struct trace_writer *writer = export->writer;
	const struct named_span *span = edge->span;
	bool is_gap = edge->is_end && span->is.status != SPAN_FINISHED;
	begin_event(export, span, (span->is_asynchronous ? "be" : "BE")[edge->is_end], edge->time);
	if (is_gap) {
		trace_writer_json(writer, "gap", "true");
		trace_writer_close(writer, "args");
		trace_writer_text(writer, "end", "not recorded");
	}
	trace_writer_close(writer, NULL);
	put_identity(export, span, edge->id);
	trace_writer_end(writer);
}

static void add_edges(struct span_export *export, const struct named_span *span,
		      struct time_window part)
{
	int64_t order = 2 * (span - export->spans.items + 1);
	int64_t run_end = export->writer->catalog->runs.items[span->run].end_time;
	struct edge edge = {
		.time = part.from, .order = order, .span = span, .id = choose_id(export, span)
	};
	vec_push(&export->edges, edge);
	/* Viewers draw a span that has no end up to the end of the trace. */
	if (span->is.status == SPAN_UNFINISHED && span->is.end >= run_end)
		return;
	edge.time = part.to;
	edge.order = part.to > part.from ? -order : order + 1;
	edge.is_end = true;
	vec_push(&export->edges, edge);
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

/* The run's first and last events may be of no span, and times count from the first. */
static void put_extent(struct trace_writer *writer, uint32_t thread)
{
	const struct run *run = &writer->catalog->runs.items[writer->run];
	struct time_window kept = selection_run_window(&writer->profile->selection, writer->run);
	int64_t start = MAX(run->start_time, kept.from);
	trace_writer_begin(writer, 'M', "recording", start,
			   (struct trace_track){ .thread = thread });
	trace_writer_time(writer, "length", MIN(run->end_time, kept.to) - start);
	trace_writer_close(writer, "args");
	trace_writer_close(writer, NULL);
	trace_writer_end(writer);
}

static void put_spans(struct span_export *export)
{
	vec_extend_to(&export->own_sources, export->writer->catalog->threads.count);
	vec_each(span, &export->spans) {
		uint8_t *own = own_source(export, span), source = name_of(export, span)->source + 1;
		if (!span->is_asynchronous && !is_of_cpu(export, span) && (!*own || source < *own))
			*own = source;
	}
	vec_each(span, &export->spans) {
		struct time_window part = span_kept_part(&export->writer->profile->selection, span);
		if (span->is.status == SPAN_MOMENT ||
		    (span->is.status == SPAN_FINISHED && !span->is_asynchronous))
			put_whole(export, span, part);
		else
			add_edges(export, span, part);
	}
	if (export->spans.count)
		put_extent(export->writer, export->spans.items->is.thread);
	vec_sort(&export->edges, compare_edges);
	vec_each(edge, &export->edges)
		put_edge(export, edge);
}

struct error *trace_writer_put_spans(struct trace_writer *writer)
{
	struct span_export export = { .writer = writer };
	SCOPED(span_scanner_free) struct span_scanner scanner =
		span_scanner_of(&writer->profile->selection);
	scanner.choice.is_listed = true;
	struct error *error = span_scan_into(&scanner, &export.spans);
	if (!error)
		put_spans(&export);
	vec_free(&export.spans);
	vec_free(&export.edges);
	vec_free(&export.nests);
	idmap_free(&export.nest_index);
	vec_free(&export.own_sources);
	return error;
}
