#include "views/spans/table.h"

#include "base/text.h"
#include "output/table_row.h"
#include "query/filter_table.h"
#include "query/top.h"

/* A histogram has about so many buckets, or three for each power of ten. */
#define EVEN_BUCKETS 20
#define BAR_WIDTH 40

static void append_count(struct buffer *text, uint64_t count, const char *what)
{
	if (count)
		buffer_printf(text, "%s%s %s", text->count ? "; " : "",
			      format_number((double)count, STYLE_COUNT).text, what);
}

void spans_put_heading(struct output *output, const struct span_summary *summary)
{
	const struct selection *selection = &summary->selection;
	SCOPED(free_at) char *filters = filter_describe(&selection->filter);
	SCOPED(vec_free) struct buffer title = { 0 }, rest = { 0 };
	buffer_printf(&title, "%s span%s of %s name%s",
		      format_number((double)summary->finished, STYLE_COUNT).text,
		      plural((double)summary->finished),
		      format_number((double)summary->rows.count, STYLE_COUNT).text,
		      plural((double)summary->rows.count));
	if (selection_run_count(selection) > 1)
		buffer_printf(&title, ", over %zu runs", selection_run_count(selection));
	output_line(output, BOLD, "%s", buffer_text(&title));
	if (filters)
		output_line(output, PLAIN, "These are what %s keeps", filters);
	append_count(&rest, summary->clipped, "cut short by --time");
	append_count(&rest, summary->unfinished, "more unfinished");
	append_count(&rest, summary->unmatched_ends,
		     summary->unmatched_ends == 1 ? "end in the recording has no beginning"
						  : "ends in the recording have no beginning");
	if (rest.count)
		output_line(output, DIM, "%s", buffer_text(&rest));
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	span_summary_warn(summary, &warnings);
	vec_each(text, &warnings)
		output_warning(output, *text);
	output_value(output, "count", unsigned_value(summary->finished));
	output_value(output, "unfinished", unsigned_value(summary->unfinished));
	output_value(output, "unmatched_ends", unsigned_value(summary->unmatched_ends));
}

static void add_time(struct table_row *line, const char *key, const char *heading,
		     struct value value)
{
	table_row_add(line,
		      (struct column){ .key = key, .heading = heading, .style = STYLE_NANOSECONDS },
		      value);
}

static void add_count(struct table_row *line, const char *key, const char *heading, uint64_t count)
{
	table_row_add(line, (struct column){ .key = key, .heading = heading, .style = STYLE_COUNT },
		      unsigned_value(count));
}

/* People are spared the columns that say nothing. */
struct shown_columns {
	bool self, unfinished, source;
};

static void build_row(struct table_row *line, const struct span_row *row,
		      struct shown_columns shown)
{
	static const struct {
		const char *key, *heading;
		unsigned percent;
	} ranks[] = { { .key = "min", .heading = "Min", .percent = 0 },
		      { .key = "p50", .heading = "p50", .percent = 50 },
		      { .key = "p90", .heading = "p90", .percent = 90 },
		      { .key = "p99", .heading = "p99", .percent = 99 },
		      { .key = "max", .heading = "Max", .percent = 100 } };
	table_row_reset(line);
	table_row_add(line,
		      (struct column){ .key = "name", .heading = "Span", .style = STYLE_NAME },
		      text_value(row->name));
	add_count(line, "count", "Count", row->durations.count);
	add_time(line, "total", "Total", signed_value(row->total));
	add_time(line, "self", shown.self ? "Self" : NULL, signed_value(row->self));
	for (size_t i = 0; i < COUNT_OF(ranks); i++)
		add_time(line, ranks[i].key, ranks[i].heading,
			 row->durations.count ? signed_value(durations_percentile(&row->durations,
										  ranks[i].percent))
					      : (struct value){ 0 });
	add_count(line, "unfinished", shown.unfinished ? "Unfinished" : NULL, row->unfinished);
	add_count(line, "lost", NULL, row->lost);
	add_count(line, "clipped", NULL, row->clipped);
	table_row_add(line,
		      (struct column){ .key = "source", .heading = shown.source ? "Source" : NULL },
		      coloured(DIM, text_value(row->source)));
}

void spans_put_rows(struct output *output, const struct span_row *rows, size_t count, bool is_main)
{
	struct shown_columns shown = { 0 };
	for (size_t i = 0; i < count; i++) {
		shown.self |= rows[i].self != rows[i].total;
		shown.unfinished |= rows[i].unfinished != 0;
		shown.source |= rows[i].source != rows->source;
	}
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_row(&header, &(struct span_row){ 0 }, shown);
	struct table table = { .key = "rows",
			       .columns = header.columns,
			       .column_count = header.count,
			       .is_main = is_main };
	output_begin_table(output, &table);
	for (size_t i = 0; i < count; i++) {
		build_row(&line, &rows[i], shown);
		output_row(output, line.values);
	}
	output_end_table(output);
}

static void put_span(struct output *output, const struct selection *selection,
		     const struct named_span *span)
{
	const struct catalog *catalog = selection->catalog;
	const struct thread *thread = &catalog->threads.items[span->is.thread];
	struct time_window part = span_kept_part(selection, span);
	bool is_finished = span->is.status == SPAN_FINISHED;
	struct value length = is_finished ? signed_value(part.to - part.from) : (struct value){ 0 };
	SCOPED(free_at) char *comm = top_task_label(thread->name, thread->tid);
	output_row(output,
		   (struct value[]){
			   unsigned_value(span->run),
			   number_value(run_seconds(&catalog->runs.items[span->run], part.from)),
			   signed_value(part.from), length,
			   is_finished
				   ? length
				   : coloured(DIM, text_value(span_status_names[span->is.status])),
			   id_value(span->is.cpu),
			   id_value(catalog_process_of(catalog, span->is.thread)->pid),
			   id_value(thread->tid), text_value(comm), unsigned_value(span->is.depth),
			   text_value(span->name), text_value(span->source),
			   text_value(span_status_names[span->is.status]),
			   bool_value(is_finished && part.to - part.from != span_length(&span->is)),
			   text_value(catalog->span_names.items[span->is.name].track) });
}

void spans_put_list(struct output *output, const struct selection *selection,
		    const struct named_span *spans, size_t count)
{
	bool has_runs = selection->catalog->runs.count > 2;
	const struct column columns[] = {
		{ .key = "run", .heading = has_runs ? "Run" : NULL, .style = STYLE_PLAIN },
		{ .key = "time", .heading = "Time", .style = STYLE_SECONDS },
		{ .key = "timestamp" },
		{ .key = "duration" },
		{ .heading = "Duration", .style = STYLE_NANOSECONDS },
		{ .key = "cpu", .heading = "CPU", .style = STYLE_PLAIN },
		{ .key = "pid", .heading = "PID", .style = STYLE_PLAIN },
		{ .key = "tid", .heading = "TID", .style = STYLE_PLAIN },
		{ .key = "comm", .heading = "Thread" },
		{ .key = "depth", .heading = "Depth", .style = STYLE_PLAIN },
		{ .key = "name", .heading = "Span", .style = STYLE_NAME },
		{ .key = "source" },
		{ .key = "status" },
		{ .key = "clipped" },
		{ .key = "track" },
	};
	struct table table = { .key = "rows",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	output_begin_table(output, &table);
	for (size_t i = 0; i < count; i++)
		put_span(output, selection, &spans[i]);
	output_end_table(output);
}

/* The least of 1, 2, 5, 10, 20 and so on that is above `value`, or else the greatest number. */
static int64_t round_number_above(int64_t value)
{
	int64_t number = 1;
	for (int digit = 0; number <= value; digit++) {
		if (number > INT64_MAX / 3)
			return INT64_MAX;
		number = digit % 3 == 1 ? number / 2 * 5 : number * 2;
	}
	return number;
}

struct bucket {
	int64_t from, to;
	size_t count;
};

struct buckets {
	struct bucket *items;
	size_t count, capacity;
};

/* Even ones, unless the longest spans would leave most of the others in one. */
static struct buckets buckets_of(const struct durations *durations)
{
	int64_t least = durations->items[0], greatest = *vec_last(durations);
	bool is_even = greatest / 10 < least;
	int64_t step = round_number_above((greatest - least) / EVEN_BUCKETS);
	struct buckets buckets = { 0 };
	struct bucket bucket = { .to = is_even ? least - least % step : 0 };
	for (size_t next = 0; next < durations->count;) {
		bucket = (struct bucket){ .from = bucket.to,
					  .to = is_even ? bucket.to +
								  MIN(step, INT64_MAX - bucket.to)
							: round_number_above(bucket.to) };
		for (; next < durations->count &&
		       (durations->items[next] < bucket.to || bucket.to == INT64_MAX);
		     next++)
			bucket.count++;
		if (next)
			vec_push(&buckets, bucket);
	}
	return buckets;
}

void spans_put_histogram(struct output *output, const struct span_row *row)
{
	static const struct column columns[] = {
		{ .key = "from", .heading = "From", .style = STYLE_NANOSECONDS },
		{ .key = "to", .heading = "Below", .style = STYLE_NANOSECONDS },
		{ .key = "count", .heading = "Count", .style = STYLE_COUNT },
		{ .heading = "" },
	};
	SCOPED(vec_free) struct buckets buckets = buckets_of(&row->durations);
	size_t fullest = 1;
	vec_each(bucket, &buckets)
		fullest = MAX(fullest, bucket->count);
	struct table table = { .key = "histogram",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	output_begin_table(output, &table);
	vec_each(bucket, &buckets) {
		SCOPED(vec_free) struct buffer bar = { 0 };
		for (size_t i = 0; i < (bucket->count * BAR_WIDTH + fullest - 1) / fullest; i++)
			buffer_puts(&bar, "█");
		output_row(output,
			   (struct value[]){ signed_value(bucket->from), signed_value(bucket->to),
					     unsigned_value(bucket->count),
					     coloured(CYAN, text_value(buffer_text(&bar))) });
	}
	output_end_table(output);
}
