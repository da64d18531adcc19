/* page/leaks.js describes what is written here. */
#include <inttypes.h>

#include "base/text.h"
#include "query/top.h"
#include "views/leaks/render.h"
#include "views/leaks/stacks.h"
#include "views/report/pack.h"
#include "views/report/page.h"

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

static struct value stack_value(struct arena *arena, const struct stack_view *view, uint32_t leaf)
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
		};
		frames[count++] =
			list_value(arena_copy(arena, members, sizeof(members)), COUNT_OF(members));
	}
	return list_value(frames, count);
}

static void put_row(struct output *output, const struct leaks *leaks, const struct leak_row *row)
{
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
				   stack_value(&arena, view, row->node),
				   unsigned_value(depth_of(view, row->node, row->caller)),
				   unsigned_value(program ? depth_of(view, row->node, program) : 0),
				   number_value(leaks->plan.size ? row->before.outstanding.bytes
								 : row->before.outstanding.count),
				   text_value(row->before.is_growing ? grew.text : NULL),
				   text_value(leak_row_change(leaks, row)),
			   });
}

void pack_leaks(struct buffer *parts, const struct leaks *leaks, size_t number)
{
	struct json_part part;
	struct output *output = json_part_begin(&part);
	struct leak_report report = { .output = output, .leaks = leaks };
	SCOPED(free_at) char *heading = leak_heading(&report);
	SCOPED(free_at) char *id = xasprintf("leak-data-%zu", number);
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
			 { "grew" }, { "change" });
	size_t count;
	const struct leak_row *rows = leaks_listed_rows(leaks, &count);
	for (size_t i = 0; i < count; i++)
		put_row(output, leaks, &rows[i]);
	output_end_table(output);
	json_part_end(&part, parts, id);
}
