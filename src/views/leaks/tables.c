/* The table of leaking stacks, and that of single allocations. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "output/table_row.h"
#include "query/top.h"
#include "views/leaks/render.h"
#include "views/leaks/stacks.h"
#include "views/top/group_columns.h"
#include "views/trace/sample_values.h"

/* People see so many frames from the caller out, and so many more that tell rows apart. */
#define NEAR_FRAMES 3
#define DISTINGUISHING_FRAMES 3
#define NO_STACK "[no stack]"

static const struct value none = { 0 };

struct number_text leak_format_growth(const struct leaks *leaks, const struct leak_row *row)
{
	double seconds = (double)leaks->duration / 1e9;
	double scale = seconds < 120 ? 1 : seconds < 3600 ? 60 : 3600;
	struct number_text out, amount = format_number(row->bytes_per_second * scale, STYLE_BYTES);
	if (!leaks->plan.size)
		amount = format_number(row->count_per_second * scale, STYLE_COUNT);
	snprintf(out.text, sizeof(out.text), "+%.40s/%s", amount.text,
		 scale == 1    ? "s"
		 : scale == 60 ? "min"
			       : "h");
	return out;
}

struct number_text leak_format_growth_before(const struct leaks *leaks, const struct leak_row *row)
{
	return leak_format_growth(
		leaks, &(struct leak_row){ .bytes_per_second = row->before.bytes_per_second,
					   .count_per_second = row->before.count_per_second });
}

const char *leak_row_change(const struct leaks *leaks, const struct leak_row *row)
{
	if (!leaks->base || row->trend == TREND_GONE)
		return NULL;
	if (row->before.is_growing)
		return row->trend == TREND_GROWING ? "still" : NULL;
	return row->trend == TREND_GROWING || row->before.outstanding.count == 0 ? "new" : NULL;
}

/* A function without a name goes by its binary's. */
static char *caller_name(const struct stack_view *view, uint32_t node)
{
	if (!node)
		return xstrdup(NO_STACK);
	const struct function *function = node_function(view, node);
	const struct dso *dso = node_dso(view, node);
	return function->name || !*dso->path ? xstrdup(node_shown_name(view, node))
					     : xasprintf(UNKNOWN_NAME " in %s", dso->name);
}

char *leak_row_name(const struct leaks *leaks, const struct leak_row *row)
{
	leaks = leak_row_home(leaks, row);
	if (leaks->grouping == LEAKS_BY_PROCESS)
		return row->interrupt ? xstrdup(leak_interrupt_label(row->interrupt))
				      : top_task_label(row->process, row->pid);
	if (leaks->grouping == LEAKS_BY_FIELD)
		return xasprintf("%s=%s", leaks->field, row->value ? row->value : "[none]");
	if (leaks->grouping == LEAKS_BY_GROUP)
		return group_describe(leaks->shared_grouping, &row->group);
	return caller_name(&leaks->selection.view, row->caller);
}

/* With its line if that is known, and else in the form that faddr2line and gdb take. */
static void describe_frame(struct buffer *out, const struct stack_view *view, uint32_t node,
			   const char *call_site)
{
	const struct frame *frame = node_frame(view, node);
	const struct dso *dso = node_dso(view, node);
	const char *name = node_function(view, node)->name;
	uint64_t address = node_location(view, node)->address;
	if (!name && address)
		buffer_printf(out, "0x%" PRIx64, address);
	else if (name && call_site && text_starts_with(call_site, name) &&
		 call_site[strlen(name)] == '+')
		buffer_puts(out, call_site);
	else
		buffer_puts(out, node_shown_name(view, node));
	if (frame->file && frame->line) {
		buffer_printf(out, "  %s:%u", path_base_name(frame->file), frame->line);
		return;
	}
	if (name && leak_frame_offset(view, node))
		buffer_printf(out, "+0x%" PRIx64, leak_frame_offset(view, node));
	if (*dso->path && dso->kind != DSO_KERNEL)
		buffer_printf(out, "  %s", dso->name);
}

static struct value frames_for_people(struct table_row *line, const struct leak_report *report,
				      const struct leak_row *row)
{
	const struct stack_view *view = &report->leaks->selection.view;
	SCOPED(vec_free) VEC(struct value) lines = { 0 };
	SCOPED(vec_free) struct buffer text = { 0 };
	uint32_t node = report->whole_stacks ? row->node : row->caller;
	uint64_t distinguishing = row->distinguishing_frames;
	uint32_t program = leak_program_frame(view, node);
	bool has_gap = false;
	for (size_t depth = 0; node;
	     node = view->nodes.items[node].parent, depth++, distinguishing >>= 1) {
		if (!report->whole_stacks && depth >= NEAR_FRAMES && node != program &&
		    (!(distinguishing & 1) || lines.count >= NEAR_FRAMES + DISTINGUISHING_FRAMES)) {
			has_gap = true;
			continue;
		}
		text.count = 0;
		buffer_puts(&text, has_gap ? "… " : "");
		describe_frame(&text, view, node, row->call_site);
		vec_push(&lines, row_text(line, buffer_text(&text)));
		has_gap = false;
	}
	if (!lines.count)
		vec_push(&lines, text_value(NO_STACK));
	return list_value(arena_copy(&line->arena, lines.items, lines.count * sizeof(*lines.items)),
			  lines.count);
}

static struct value verdict_of(const struct leak_row *row)
{
	switch (row->trend) {
	case TREND_GROWING:
		return row->is_sure ? coloured(RED, text_value("steady growth"))
				    : coloured(YELLOW, text_value("may be growing"));
	case TREND_LEVELLED_OFF:
		return text_value("levelled off");
	case TREND_ONE_OFF:
		return text_value("one-off");
	case TREND_FREES_MISSED:
		return coloured(YELLOW, text_value("frees missed"));
	case TREND_LEFT_AT_EXIT:
		return coloured(YELLOW, text_value("left at exit"));
	case TREND_GONE:
		return coloured(GREEN, text_value("gone"));
	case TREND_IN_FLIGHT:
		return coloured(DIM, text_value("in flight"));
	default:
		return text_value("no times");
	}
}

/* Never rounded to all or nothing. */
static struct value freed_share(struct table_row *line, const struct leak_classes *classes)
{
	char text[sizeof("100%")];
	double percent = round(100 * classes->freed.count / MAX(classes->allocated.count, 1));
	snprintf(text, sizeof(text), "%.0f%%",
		 classes->freed.count > 0
			 ? MIN(MAX(percent, 1), classes->freed.count < classes->allocated.count ||
								classes->outstanding.count > 0
							? 99
							: 100)
			 : 0);
	return row_text(line, text);
}

static void add_run(struct table_row *line, const struct leaks *leaks, uint32_t run)
{
	bool has_many = selection_run_count(&leaks->selection) > 1;
	table_row_add(line,
		      (struct column){ .key = "run",
				       .heading = has_many ? "Run" : NULL,
				       .style = STYLE_PLAIN },
		      unsigned_value(run));
}

static void add_before(struct table_row *line, const struct leaks *leaks,
		       const struct leak_row *row)
{
	const struct leak_before *before = &row->before;
	struct value members[] = { keyed("count", number_value(before->outstanding.count)),
				   keyed("bytes", number_value(before->outstanding.bytes)),
				   keyed("bytes_per_second",
					 number_value(before->bytes_per_second)) };
	struct value all =
		object_value(arena_copy(&line->arena, members, sizeof(members)), COUNT_OF(members));
	table_row_add(line, (struct column){ .key = "before" }, leaks->base ? all : none);
	table_row_add(line,
		      (struct column){ .key = NULL,
				       .heading = "Before",
				       .style = leaks->plan.size ? STYLE_BYTES : STYLE_COUNT },
		      before->outstanding.count > 0 ? members[leaks->plan.size != NULL] : none);
	table_row_add(line, (struct column){ .key = NULL, .heading = "Grew", .style = STYLE_PLAIN },
		      before->is_growing
			      ? row_text(line, leak_format_growth_before(leaks, row).text)
			      : none);
}

static void add_amounts(struct table_row *line, const struct leaks *leaks,
			const struct leak_row *row)
{
	const struct leak_classes *classes = &row->classes;
	struct value verdict = verdict_of(row);
	bool is_growing = row->trend == TREND_GROWING,
	     has_times = row->trend != TREND_UNKNOWN && row->trend != TREND_GONE;
	if (leaks->is_compared)
		add_before(line, leaks, row);
	table_row_add(line,
		      (struct column){ .key = "bytes",
				       .heading = leaks->plan.size ? "Bytes" : NULL,
				       .style = STYLE_BYTES },
		      coloured(BOLD, number_value(classes->outstanding.bytes)));
	table_row_add(line,
		      (struct column){ .key = "count", .heading = "Count", .style = STYLE_COUNT },
		      number_value(classes->outstanding.count));
	table_row_add(line,
		      (struct column){ .key = NULL, .heading = "Freed", .style = STYLE_PLAIN },
		      classes->allocated.count > 0 ? freed_share(line, classes) : none);
	table_row_add(line, (struct column){ .key = "allocated" },
		      number_value(classes->allocated.count));
	table_row_add(line, (struct column){ .key = "freed" }, number_value(classes->freed.count));
	table_row_add(line, (struct column){ .key = "superseded" },
		      number_value(classes->superseded.count));
	table_row_add(line, (struct column){ .key = "imported" }, bool_value(row->is_imported));
	if (!leaks->has_times)
		return;
	table_row_add(line,
		      (struct column){ .key = NULL,
				       .heading = leaks->is_compared ? NULL : "Oldest",
				       .style = STYLE_AGE },
		      has_times ? signed_value(row->oldest_age) : none);
	table_row_add(line, (struct column){ .key = "oldest_seconds" },
		      has_times ? number_value((double)row->oldest_age / 1e9) : none);
	table_row_add(line,
		      (struct column){ .key = NULL, .heading = "Growth", .style = STYLE_PLAIN },
		      is_growing ? coloured(verdict.colour,
					    row_text(line, leak_format_growth(leaks, row).text))
				 : none);
	table_row_add(line, (struct column){ .key = "bytes_per_second" },
		      number_value(row->bytes_per_second));
	const char *change = leak_row_change(leaks, row);
	SCOPED(free_at) char *remarked =
		xasprintf("%s%s%s%s", verdict.text, change ? ", " : "", change ? change : "",
			  row->is_imported ? ", imported" : "");
	table_row_add(line, (struct column){ .key = NULL, .heading = "Verdict" },
		      coloured(verdict.colour, row_text(line, remarked)));
	table_row_add(line, (struct column){ .key = "trend" },
		      text_value(leak_trend_names[row->trend]));
	table_row_add(line, (struct column){ .key = "sure" }, bool_value(row->is_sure));
}

static void add_owner(struct table_row *line, const struct leaks *leaks, const struct leak_row *row)
{
	bool is_subject = leaks->grouping == LEAKS_BY_PROCESS;
	SCOPED(free_at) char *label = top_task_label(row->process, row->pid);
	struct value name =
		row_text(line, row->interrupt ? leak_interrupt_label(row->interrupt) : label);
	table_row_add(line,
		      (struct column){ .key = "pid",
				       .heading = is_subject ? "PID" : NULL,
				       .style = STYLE_PLAIN },
		      row->has_many_processes ? none : id_value(row->pid));
	table_row_add(line, (struct column){ .key = "process" },
		      row->has_many_processes || row->interrupt ? none : name);
	if (is_subject)
		table_row_add(line, (struct column){ .key = NULL, .heading = "Process" }, name);
	if (leaks->grouping != LEAKS_BY_STACK)
		return;
	SCOPED(free_at) char *with_pid = xasprintf("%s[%d]", label, row->pid);
	if (row->process && row->pid != NO_ID)
		name = row_text(line, with_pid);
	table_row_add(line, (struct column){ .key = NULL, .heading = "Process" },
		      row->has_many_processes ? coloured(DIM, text_value("several")) : name);
}

static void add_caller(struct table_row *line, const struct leak_report *report,
		       const struct leak_row *row)
{
	const struct stack_view *view = &report->leaks->selection.view;
	struct value function = text_value(function_name(node_function(view, row->caller)));
	const struct frame *frame = node_frame(view, row->caller);
	table_row_add(line, (struct column){ .key = "function" }, function);
	table_row_add(line, (struct column){ .key = "dso" },
		      text_value(row->caller ? node_dso(view, row->caller)->name : UNKNOWN_NAME));
	if (report->leaks->grouping == LEAKS_BY_FUNCTION) {
		SCOPED(free_at) char *name = caller_name(view, row->caller);
		table_row_add(
			line,
			(struct column){ .key = NULL, .heading = "Function", .style = STYLE_NAME },
			row_text(line, name));
		table_row_add(line, (struct column){ .key = "stack" },
			      list_value(arena_copy(&line->arena, &function, sizeof(function)), 1));
		return;
	}
	table_row_add(line, (struct column){ .key = "file" }, text_value(frame->file));
	table_row_add(line, (struct column){ .key = "line" },
		      frame->line ? unsigned_value(frame->line) : none);
	table_row_add(line, (struct column){ .key = "stack" },
		      sample_values_stack(&line->arena, view, row->node, false));
	table_row_add(line,
		      (struct column){ .key = NULL, .heading = "Stack", .style = STYLE_DETAIL },
		      frames_for_people(line, report, row));
}

static void add_origin(struct table_row *line, const struct leak_report *report,
		       enum interrupt_kind interrupt)
{
	table_row_add(line, (struct column){ .key = "interrupt" },
		      text_value(interrupt_kind_names[interrupt]));
	if (report->has_several)
		table_row_add(line, (struct column){ .key = "preset" },
			      text_value(report->leaks->plan.preset->name));
}

static void build_row(struct table_row *line, const struct leak_report *report, const void *item)
{
	const struct leaks *leaks = report->leaks;
	const struct leak_row *row = item;
	add_run(line, leaks, row->run);
	add_amounts(line, leaks, row);
	struct leak_report home = *report;
	home.leaks = leaks = leak_row_home(leaks, row);
	add_owner(line, leaks, row);
	if (leaks->grouping == LEAKS_BY_FIELD) {
		table_row_add(line, (struct column){ .key = "value" }, text_value(row->value));
		table_row_add(line, (struct column){ .key = NULL, .heading = leaks->field },
			      text_value(row->value ? row->value : "[none]"));
	} else if (leaks->grouping == LEAKS_BY_GROUP) {
		group_columns_add(line, leaks->shared_grouping, &row->group, GROUP_PID, true);
	} else if (leaks->grouping != LEAKS_BY_PROCESS) {
		add_caller(line, &home, row);
		if (leaks->shared_grouping)
			group_columns_add(line, leaks->shared_grouping, &row->group, GROUP_PID,
					  true);
	}
	add_origin(line, report, row->interrupt);
}

static struct value key_of(struct table_row *line, const struct leaks *leaks,
			   const struct allocation *allocation)
{
	const struct catalog *catalog = leaks->selection.catalog;
	const uint32_t *fields = leaks->plan.sources.items[allocation->event].key;
	struct value *items = arena_alloc(&line->arena, MAX_KEY_FIELDS * sizeof(*items));
	if (leaks->plan.preset->is_heap) {
		*items = keyed("ptr", address_value(allocation->key.fields[0]));
		return object_value(items, 1);
	}
	size_t count = 0;
	for (; count < MAX_KEY_FIELDS && fields[count]; count++) {
		uint64_t part = allocation->key.fields[count];
		struct field_reading number = { .kind = READING_NUMBER, .number = (int64_t)part };
		items[count] =
			keyed(catalog->fields.items[fields[count]].name,
			      allocation->key.space & KEY_IS_TEXT(count)
				      ? text_value(strpool_text(&leaks->texts, (uint32_t)part))
				      : sample_values_field(&line->arena, catalog, fields[count],
							    &number, false));
	}
	return object_value(items, count);
}

static void build_object(struct table_row *line, const struct leak_report *report, const void *item)
{
	const struct leaks *leaks = report->leaks;
	const struct catalog *catalog = leaks->selection.catalog;
	const struct leak_object *object = item;
	const struct allocation *is = object->is;
	const struct thread *thread = &catalog->threads.items[is->thread];
	SCOPED(free_at) char *comm = top_task_label(thread->name, thread->tid);
	add_run(line, leaks, object->run);
	table_row_add(line,
		      (struct column){ .key = "bytes",
				       .heading = leaks->plan.size ? "Bytes" : NULL,
				       .style = STYLE_BYTES },
		      coloured(BOLD, unsigned_value(is->size)));
	if (leaks->has_times) {
		table_row_add(
			line,
			(struct column){ .key = "time", .heading = "Time", .style = STYLE_SECONDS },
			number_value((double)is->time / 1e9));
		table_row_add(line,
			      (struct column){ .key = NULL, .heading = "Age", .style = STYLE_AGE },
			      signed_value(object->age));
		table_row_add(line, (struct column){ .key = "age_seconds" },
			      number_value((double)object->age / 1e9));
	}
	table_row_add(line, (struct column){ .key = "pid", .heading = "PID", .style = STYLE_PLAIN },
		      id_value(is->owner));
	table_row_add(line, (struct column){ .key = "tid" },
		      is->interrupt ? none : id_value(thread->tid));
	table_row_add(line, (struct column){ .key = "comm" },
		      is->interrupt ? none : row_text(line, comm));
	table_row_add(line, (struct column){ .key = NULL, .heading = "Thread" },
		      row_text(line, is->interrupt ? leak_interrupt_label(is->interrupt) : comm));
	table_row_add(line, (struct column){ .key = "event" },
		      text_value(catalog->events.items[is->event].name));
	table_row_add(line, (struct column){ .key = "key", .heading = "Key" },
		      key_of(line, leaks, is));
	table_row_add(line, (struct column){ .key = "stack" },
		      sample_values_stack(&line->arena, &leaks->selection.view, is->node, false));
	table_row_add(
		line, (struct column){ .key = NULL, .heading = "Stack", .style = STYLE_DETAIL },
		frames_for_people(line, report,
				  &(struct leak_row){ .node = is->node, .caller = is->caller }));
	add_origin(line, report, is->interrupt);
}

/* The items of a table, and a blank one from which to learn its columns. */
struct listing {
	void (*build)(struct table_row *line, const struct leak_report *report, const void *item);
	const void *blank, *items;
	size_t count, item_size;
};

static void put_listing(const struct leak_report *report, struct table table,
			struct listing listing)
{
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	listing.build(&header, report, listing.blank);
	table.columns = header.columns;
	table.column_count = header.count;
	table.is_hidden |= !listing.count;
	table.is_continued = report->is_later;
	output_begin_table(report->output, &table);
	for (size_t i = 0; i < listing.count; i++) {
		table_row_reset(&line);
		listing.build(&line, report, (const char *)listing.items + i * listing.item_size);
		output_row(report->output, line.values);
	}
	output_end_table(report->output);
}

void leak_put_rows(const struct leak_report *report, size_t count, bool is_main)
{
	size_t all;
	const struct leak_row *rows = leaks_listed_rows(report->leaks, &all);
	put_listing(report,
		    (struct table){ .key = "rows", .is_main = is_main, .is_hidden = !is_main },
		    (struct listing){ .build = build_row,
				      .blank = &(struct leak_row){ 0 },
				      .items = rows,
				      .count = MIN(count, all),
				      .item_size = sizeof(struct leak_row) });
}

void leak_put_objects(const struct leak_report *report, size_t count)
{
	put_listing(
		report, (struct table){ .key = "objects", .is_main = true },
		(struct listing){
			.build = build_object,
			.blank = &(struct leak_object){ .is = &(struct allocation){ .size = 0 } },
			.items = report->leaks->ranked_objects.items,
			.count = count,
			.item_size = sizeof(struct leak_object) });
}
