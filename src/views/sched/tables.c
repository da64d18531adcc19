#include "views/sched/tables.h"

#include "output/table_row.h"
#include "query/top.h"

#define NAMED_HOLDERS 3

static void add_run(struct table_row *line, const struct catalog *catalog, uint32_t run)
{
	table_row_reset(line);
	table_row_add(line,
		      (struct column){ .key = "run",
				       .heading = catalog->runs.count > 2 ? "Run" : NULL,
				       .style = STYLE_PLAIN },
		      unsigned_value(run));
}

static void add_id(struct table_row *line, const char *key, const char *heading, int32_t id)
{
	table_row_add(line, (struct column){ .key = key, .heading = heading, .style = STYLE_PLAIN },
		      id_value(id));
}

static void add_duration(struct table_row *line, const char *key, const char *heading,
			 struct value value)
{
	table_row_add(line,
		      (struct column){ .key = key, .heading = heading, .style = STYLE_NANOSECONDS },
		      value);
}

static struct value label_of(struct table_row *line, const char *name, int32_t id)
{
	SCOPED(free_at) char *label = top_task_label(name, id);
	return row_text(line, label);
}

static void add_thread(struct table_row *line, const struct catalog *catalog, uint32_t id)
{
	const struct thread *thread = &catalog->threads.items[id];
	add_id(line, "pid", NULL, catalog_process_of(catalog, id)->pid);
	add_id(line, "tid", "TID", thread->tid);
	table_row_add(line, (struct column){ .key = "comm", .heading = "Thread" },
		      label_of(line, thread->name, thread->tid));
}

static void add_process(struct table_row *line, const struct catalog *catalog, uint32_t id)
{
	const struct process *process = catalog_process_of(catalog, id);
	const struct thread *thread = &catalog->threads.items[id];
	bool is_known = process->pid != NO_ID;
	add_id(line, "pid", "PID", process->pid);
	add_id(line, "tid", NULL, is_known ? NO_ID : thread->tid);
	table_row_add(line, (struct column){ .key = "comm", .heading = "Process" },
		      is_known ? label_of(line, process->name, process->pid)
			       : label_of(line, thread->name, thread->tid));
}

static struct value object_of(struct table_row *line, const struct value *items, size_t count)
{
	return object_value(arena_copy(&line->arena, items, count * sizeof(*items)), count);
}

/* JSON has one object, and the other formats a column for each of its members. */
static void add_delays(struct table_row *line, const struct sched_row *row,
		       enum output_format format)
{
	struct value members[] = {
		keyed("count", unsigned_value(row->delay.count)),
		keyed("p50", signed_value(row->delay.p50)),
		keyed("p99", signed_value(row->delay.p99)),
		keyed("max", signed_value(row->delay.max)),
	};
	for (size_t i = 1; i < COUNT_OF(members) && !row->delay.count; i++)
		members[i].kind = VALUE_NULL;
	if (format == FORMAT_JSON) {
		table_row_add(line, (struct column){ .key = "delay" },
			      object_of(line, members, COUNT_OF(members)));
		return;
	}
	table_row_add(line, (struct column){ .key = "delay_count" }, members[0]);
	add_duration(line, "delay_p50", "Delay p50", members[1]);
	add_duration(line, "delay_p99", "p99", members[2]);
	add_duration(line, "delay_max", "Max", members[3]);
}

struct row_layout {
	const struct catalog *catalog;
	enum sched_grouping grouping;
	enum output_format format;
	const char *headings[THREAD_STATES]; /* NULL where people need not see a state */
};

static void build_row(struct table_row *line, const struct row_layout *layout,
		      const struct sched_row *row)
{
	add_run(line, layout->catalog, row->run);
	if (layout->grouping == SCHED_BY_CPU)
		add_id(line, "cpu", "CPU", row->cpu);
	else if (layout->grouping == SCHED_BY_PROCESS)
		add_process(line, layout->catalog, row->thread);
	else
		add_thread(line, layout->catalog, row->thread);
	for (int i = 1; i <= THREAD_STATES; i++) {
		int state = i % THREAD_STATES; /* so that `unknown` comes last */
		add_duration(
			line, thread_state_names[state], layout->headings[state],
			coloured(row->times[state] ? PLAIN : DIM, signed_value(row->times[state])));
	}
	table_row_add(
		line,
		(struct column){ .key = "switches", .heading = "Switches", .style = STYLE_COUNT },
		unsigned_value(row->switches));
	add_delays(line, row, layout->format);
}

void sched_put_rows(struct output *output, const struct catalog *catalog,
		    const struct sched_summary *summary, enum sched_grouping grouping, size_t count)
{
	struct row_layout layout = {
		.catalog = catalog,
		.grouping = grouping,
		.format = output_format_of(output),
		.headings = { [THREAD_RUNNING] = "Running", [THREAD_RUNNABLE] = "Runnable" },
	};
	for (size_t i = 0; i < count && grouping != SCHED_BY_CPU; i++) {
		layout.headings[THREAD_SLEEPING] = "Sleeping";
		if (summary->rows.items[i].times[THREAD_UNINTERRUPTIBLE])
			layout.headings[THREAD_UNINTERRUPTIBLE] = "Uninterr.";
		if (summary->whole.times[THREAD_UNKNOWN])
			layout.headings[THREAD_UNKNOWN] = "Unknown";
	}
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_row(&header, &layout, &(struct sched_row){ 0 });
	struct table table = { .key = "rows",
			       .columns = header.columns,
			       .column_count = header.count,
			       .is_main = true };
	output_begin_table(output, &table);
	for (size_t i = 0; i < count; i++) {
		build_row(&line, &layout, &summary->rows.items[i]);
		output_row(output, line.values);
	}
	output_end_table(output);
}

static void add_piece(struct table_row *line, const struct catalog *catalog,
		      const struct ranked_piece *piece, const char *duration_heading)
{
	add_run(line, catalog, piece->run);
	table_row_add(line,
		      (struct column){ .key = "time", .heading = "Time", .style = STYLE_SECONDS },
		      number_value(run_seconds(&catalog->runs.items[piece->run], piece->is.start)));
	add_duration(line, "duration", duration_heading,
		     signed_value(piece->is.end - piece->is.start));
	add_thread(line, catalog, piece->is.thread);
	add_id(line, "cpu", "CPU", piece->is.cpu);
}

/* Whether a CPU that no recorded thread is on must be idle. */
static bool shows_every_thread(const struct catalog *catalog, uint32_t run)
{
	each_row(note, &catalog->notes) {
		if (note->run == run &&
		    (note->kind != NOTE_REMARK || note->id == NOTE_THREADS_OUTSIDE))
			return false;
	}
	each_row(thread, &catalog->threads) {
		if (!thread->tid && catalog->processes.items[thread->process].run == run)
			return true;
	}
	return false;
}

/* The caller owns it. */
static char *describe_thread(const struct thread *thread)
{
	return thread->name ? xasprintf("%s (%d)", thread->name, thread->tid)
			    : top_task_label(NULL, thread->tid);
}

static void join_share(struct buffer *text, const char *name, int64_t time)
{
	buffer_join(text, ", ", name);
	buffer_printf(text, " %s", format_number((double)time, STYLE_NANOSECONDS).text);
}

static struct value describe_holders(struct table_row *line, const struct catalog *catalog,
				     const struct cpu_holders *holders, const char *rest_name)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	int64_t others = 0;
	size_t count = holders->threads.count;
	size_t named = count <= NAMED_HOLDERS + 1 ? count : NAMED_HOLDERS;
	for (size_t i = 0; i < count; i++) {
		const struct cpu_holder *holder = &holders->threads.items[i];
		const struct thread *thread = &catalog->threads.items[holder->thread];
		if (i >= named) {
			others += holder->running;
			continue;
		}
		SCOPED(free_at) char *name = describe_thread(thread);
		join_share(&text, name, holder->running);
	}
	SCOPED(free_at) char *more = xasprintf("%zu others", count - named);
	if (others)
		join_share(&text, more, others);
	/* Switch records leave a moment between one thread and the next. */
	if (holders->rest > (count ? holders->threads.items->running / 100 : 0))
		join_share(&text, rest_name, holders->rest);
	return row_text(line, buffer_text(&text));
}

static struct value list_holders(struct table_row *line, const struct catalog *catalog,
				 const struct cpu_holders *holders)
{
	size_t count = holders->threads.count;
	struct value *items = arena_alloc(&line->arena, (count + 1) * sizeof(*items));
	for (size_t i = 0; i < count; i++) {
		const struct cpu_holder *holder = &holders->threads.items[i];
		const struct thread *thread = &catalog->threads.items[holder->thread];
		struct value members[] = {
			keyed("tid", id_value(thread->tid)),
			keyed("comm", label_of(line, thread->name, thread->tid)),
			keyed("running", signed_value(holder->running)),
		};
		items[i] = object_of(line, members, COUNT_OF(members));
	}
	return list_value(items, count);
}

static void build_delay(struct table_row *line, const struct catalog *catalog,
			const struct ranked_piece *wait, const struct cpu_holders *holders)
{
	add_piece(line, catalog, wait, "Delay");
	table_row_add(line, (struct column){ .key = "instead" },
		      list_holders(line, catalog, holders));
	bool is_idle = wait->is.cpu != NO_ID && shows_every_thread(catalog, wait->run);
	table_row_add(line, (struct column){ .heading = "Ran instead", .style = STYLE_WRAPPED },
		      describe_holders(line, catalog, holders, is_idle ? "idle" : "not recorded"));
}

void sched_put_worst_delays(struct output *output, const struct catalog *catalog,
			    const struct piece_ranking *waits, const struct cpu_holders *holders)
{
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_delay(&header, catalog, &(struct ranked_piece){ 0 }, &(struct cpu_holders){ 0 });
	struct table table = { .key = "worst_delays",
			       .title = "Longest waits for a CPU",
			       .columns = header.columns,
			       .column_count = header.count,
			       .is_hidden = !waits->pieces.count };
	output_begin_table(output, &table);
	for (size_t i = 0; i < waits->pieces.count; i++) {
		build_delay(&line, catalog, &waits->pieces.items[i], &holders[i]);
		output_row(output, line.values);
	}
	output_end_table(output);
}

static struct value describe_waker(struct table_row *line, const struct thread_interval *interval,
				   const struct thread *waker)
{
	if (interval->ending < WOKEN_BY_THREAD)
		return (struct value){ 0 };
	if (!waker)
		return text_value(interval_ending_names[interval->ending]);
	SCOPED(free_at) char *name = describe_thread(waker);
	SCOPED(free_at) char *text = xasprintf(
		"%s%s", name, interval->ending == WOKEN_BY_THREAD ? "" : " or an interrupt");
	return row_text(line, text);
}

static void build_interval(struct table_row *line, const struct catalog *catalog,
			   const struct ranked_piece *piece)
{
	const struct thread_interval *interval = &piece->is;
	bool by_thread = interval->ending == WOKEN_BY_THREAD ||
			 interval->ending == WOKEN_BY_THREAD_OR_INTERRUPT;
	const struct thread *waker =
		by_thread && interval->waker ? &catalog->threads.items[interval->waker] : NULL;
	add_piece(line, catalog, piece, "Duration");
	table_row_add(line, (struct column){ .key = "state", .heading = "State" },
		      text_value(thread_state_names[interval->state]));
	add_id(line, "waker", NULL, waker ? waker->tid : NO_ID);
	table_row_add(
		line, (struct column){ .key = "ended_by" },
		text_value(interval->ending ? interval_ending_names[interval->ending] : NULL));
	table_row_add(line, (struct column){ .heading = "Woken by" },
		      describe_waker(line, interval, waker));
}

void sched_put_intervals(struct output *output, const struct catalog *catalog,
			 const struct piece_ranking *intervals)
{
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_interval(&header, catalog, &(struct ranked_piece){ 0 });
	struct table table = { .key = "rows",
			       .columns = header.columns,
			       .column_count = header.count,
			       .is_main = true };
	output_begin_table(output, &table);
	vec_each(piece, &intervals->pieces) {
		build_interval(&line, catalog, piece);
		output_row(output, line.values);
	}
	output_end_table(output);
}
