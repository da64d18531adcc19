/* page/leaks.js describes what is written here. */
#include <inttypes.h>

#include "base/text.h"
#include "query/top.h"
#include "views/annotate/quote.h"
#include "views/leaks/render.h"
#include "views/leaks/stacks.h"
#include "views/report/pack.h"
#include "views/report/page.h"

#define MOST_QUOTES 2000

struct leak_packer {
	struct leak_packing *packing;
	const struct leaks *leaks;
	VEC(struct source_quote) quotes;
	struct idmap quote_index;
};

static void leak_packer_free(struct leak_packer *packer)
{
	vec_free(&packer->quotes);
	idmap_free(&packer->quote_index);
}

/* An index among the quotes, plus 1; or 0. */
static uint32_t quote_of(struct leak_packer *packer, const struct stack_view *view, uint32_t node)
{
	const struct frame *frame = node_frame(view, node);
	if (!packer->packing->sources || view != &packer->leaks->selection.view || !frame->file ||
	    !frame->line)
		return 0;
	uint32_t *id = idmap_at(&packer->quote_index, (uintptr_t)frame->file, frame->line);
	if (!*id && packer->quotes.count < MOST_QUOTES) {
		vec_push(&packer->quotes,
			 (struct source_quote){
				 .dso = row_id(&view->catalog->dsos, node_dso(view, node)),
				 .file = frame->file,
				 .line = frame->line });
		*id = (uint32_t)packer->quotes.count;
	}
	return *id;
}

static void put_quotes(struct output *output, const struct leak_packer *packer)
{
	BEGIN_JSON_TABLE(output, "quotes", { "first" }, { "lines" }, { "advice" });
	vec_each(quote, &packer->quotes) {
		struct value lines[COUNT_OF(quote->lines)];
		for (size_t i = 0; i < quote->count; i++)
			lines[i] = text_value(quote->lines[i]);
		output_row(output, (struct value[]){ unsigned_value(quote->first),
						     list_value(lines, quote->count),
						     text_value(quote->advice) });
	}
	output_end_table(output);
}

/* What an interrupt allocated is of no thread. */
static struct value cells_value(const struct leak_packer *packer, struct arena *arena,
				const struct leak_row *row)
{
	struct leak_cell {
		int64_t thread;
		uint32_t bucket;
		struct amount amount;
	};
	struct report *report = packer->packing->report;
	int64_t start = row->trend == TREND_GONE
				? 0
				: MAX(report->profile->catalog->runs.items[row->run].start_time, 0);
	SCOPED(vec_free) VEC(struct leak_cell) cells = { 0 };
	SCOPED(idmap_free) struct idmap index = { 0 };
	for (size_t i = 0; row->trend != TREND_GONE && i < row->object_count; i++) {
		const struct allocation *is =
			packer->leaks->objects.items[row->first_object + i].is;
		struct leak_cell cell = {
			.thread =
				is->interrupt ? -1 : (int64_t)report_thread_of(report, is->thread),
			.bucket = report_bucket_of(report, row->run, start + is->time)
		};
		uint32_t id = idmap_number(&index, (uint64_t)cell.thread, cell.bucket);
		vec_reserve(&cells, id);
		if (id > cells.count)
			vec_push(&cells, cell);
		amount_add(&cells.items[id - 1].amount,
			   (struct amount){ .count = 1, .bytes = (double)is->size });
	}
	struct value *values = arena_alloc(arena, (4 * cells.count + 1) * sizeof(*values));
	size_t count = 0;
	vec_each(cell, &cells) {
		values[count++] = signed_value(cell->thread);
		values[count++] = unsigned_value(cell->bucket);
		values[count++] = number_value(cell->amount.count);
		values[count++] = number_value(cell->amount.bytes);
	}
	return list_value(values, count);
}

/* Where no line tells calls apart, the offset in the function does. */
static struct value label_value(struct arena *arena, const struct stack_view *view, uint32_t node)
{
	const struct function *function = node_function(view, node);
	uint64_t address = node_location(view, node)->address;
	SCOPED(vec_free) struct buffer label = { 0 };
	if (!function->name && address)
		buffer_printf(&label, "0x%" PRIx64, address);
	else
		buffer_puts(&label, node_shown_name(view, node));
	if (function->name && !node_frame(view, node)->line && leak_frame_offset(view, node))
		buffer_printf(&label, "+0x%" PRIx64, leak_frame_offset(view, node));
	return text_value(arena_text(arena, buffer_text(&label), label.count));
}

/* How many steps up from `leaf` the node is. With node 0, the length of the stack. */
static size_t depth_of(const struct stack_view *view, uint32_t leaf, uint32_t node)
{
	size_t depth = 0;
	for (; leaf && leaf != node; leaf = view->nodes.items[leaf].parent)
		depth++;
	return depth;
}

static struct value stack_value(struct leak_packer *packer, struct arena *arena,
				const struct stack_view *view, uint32_t leaf)
{
	struct value *frames = arena_alloc(arena, (depth_of(view, leaf, 0) + 1) * sizeof(*frames));
	size_t count = 0;
	for (uint32_t node = leaf; node; node = view->nodes.items[node].parent) {
		const struct frame *frame = node_frame(view, node);
		struct value members[] = {
			text_value(node_shown_name(view, node)),
			text_value(node_dso(view, node)->name),
			text_value(frame->file ? path_base_name(frame->file) : NULL),
			unsigned_value(frame->line),
			label_value(arena, view, node),
			unsigned_value(quote_of(packer, view, node)),
		};
		frames[count++] =
			list_value(arena_copy(arena, members, sizeof(members)), COUNT_OF(members));
	}
	return list_value(frames, count);
}

static void put_row(struct output *output, struct leak_packer *packer, const struct leak_row *row)
{
	const struct leaks *leaks = packer->leaks;
	SCOPED(arena_free) struct arena arena = { 0 };
	SCOPED(free_at) char *name = leak_row_name(leaks, row);
	SCOPED(free_at) char *process = top_task_label(row->process, row->pid);
	struct number_text growth = leak_format_growth(leaks, row);
	struct number_text grew = leak_format_growth_before(leaks, row);
	const struct stack_view *view = &leak_row_home(leaks, row)->selection.view;
	uint32_t program = leak_program_frame(view, row->caller);
	output_row(output, (struct value[]){
				   number_value(row->classes.outstanding.bytes),
				   number_value(row->classes.outstanding.count),
				   number_value(row->classes.allocated.count),
				   number_value(row->classes.freed.count),
				   signed_value(row->oldest_age),
				   text_value(row->trend == TREND_GROWING ? growth.text : NULL),
				   number_value(row->bytes_per_second),
				   text_value(leak_trend_names[row->trend]),
				   bool_value(row->is_sure),
				   bool_value(row->is_imported),
				   text_value(name),
				   text_value(row->interrupt ? leak_interrupt_label(row->interrupt)
					      : row->has_many_processes ? NULL
									: process),
				   id_value(row->pid),
				   unsigned_value(row->run),
				   stack_value(packer, &arena, view, row->node),
				   unsigned_value(depth_of(view, row->node, row->caller)),
				   unsigned_value(program ? depth_of(view, row->node, program) : 0),
				   number_value(leaks->plan.size ? row->before.outstanding.bytes
								 : row->before.outstanding.count),
				   text_value(row->before.is_growing ? grew.text : NULL),
				   text_value(leak_row_change(leaks, row)),
				   cells_value(packer, &arena, row),
			   });
}

struct error *pack_leaks(struct leak_packing *packing, const struct leaks *leaks, const char *by)
{
	SCOPED(leak_packer_free) struct leak_packer packer = { .packing = packing, .leaks = leaks };
	struct json_part part;
	struct output *output = json_part_begin(&part);
	struct leak_report report = { .output = output, .leaks = leaks };
	SCOPED(free_at) char *heading = leak_heading(&report);
	SCOPED(free_at) char *id = xasprintf("leak-data-%zu", packing->part_count++);
	output_value(output, "by", text_value(by));
	output_value(output, "heading", text_value(heading));
	SCOPED(warnings_free) struct warnings lines = { 0 };
	SCOPED(vec_free) VEC(struct value) values = { 0 };
	leak_describe_base(leaks, &lines);
	vec_each(line, &lines)
		vec_push(&values, text_value(*line));
	output_value(output, "comparison", list_value(values.items, values.count));
	leak_put_summary(&report);
	leak_put_remarks(&report);
	BEGIN_JSON_TABLE(output, "rows", { "bytes" }, { "count" }, { "allocated" }, { "freed" },
			 { "oldest" }, { "growth" }, { "bytes_per_second" }, { "trend" },
			 { "sure" }, { "imported" }, { "name" }, { "process" }, { "pid" },
			 { "run" }, { "stack" }, { "caller" }, { "program" }, { "before" },
			 { "grew" }, { "change" }, { "cells" });
	size_t count;
	const struct leak_row *rows = leaks_listed_rows(leaks, &count);
	for (size_t i = 0; i < count; i++)
		put_row(output, &packer, &rows[i]);
	output_end_table(output);
	struct error *error = NULL;
	if (packer.quotes.count)
		error = quote_sources(leaks->selection.database, packing->sources,
				      packer.quotes.items, packer.quotes.count,
				      &packing->listings->quotes);
	put_quotes(output, &packer);
	json_part_end(&part, packing->parts, id);
	return error;
}
