/* page/profile.js describes what is written here. */
#include "query/filter_table.h"
#include "query/top.h"
#include "views/flame/style.h"
#include "views/report/pack.h"
#include "views/report/page.h"
#include "views/top/moved.h"

enum { CELL_KEYS = 4, CELL_COLUMNS = 8 };

struct packer {
	const struct report *report;
	struct output *output;
	struct buffer columns;
	struct numbers numbers;
};

static void put_clock(const struct packer *packer)
{
	const struct report_clock *clock = &packer->report->clock;
	const struct filter *filter = &packer->report->profile->selection.filter;
	struct value members[] = {
		keyed("step", signed_value(clock->step)),
		keyed("first", signed_value(clock->first)),
		keyed("count", unsigned_value(clock->count)),
		keyed("from", number_value(filter->from)),
		keyed("to", filter->has_time ? number_value(filter->to) : (struct value){ 0 }),
	};
	output_value(packer->output, "clock", object_value(members, COUNT_OF(members)));
}

static void put_facts(struct output *output, const struct profile *profile)
{
	BEGIN_JSON_TABLE(output, "facts", { "run" }, { "key" }, { "value" });
	each_row(fact, &profile->catalog->facts) {
		if (selection_keeps_run(&profile->selection, fact->run))
			output_row(output,
				   (struct value[]){
					   unsigned_value(fact->run), text_value(fact->key),
					   text_value(redaction_of_fact(fact->key, fact->value)) });
	}
	output_end_table(output);
}

static void put_command(struct output *output, const struct report_heading *heading)
{
	output_value(output, "path", text_value(heading->path));
	BEGIN_JSON_TABLE(output, "options", { "name" }, { "value" }, { "is_filter" });
	vec_each(option, &heading->options)
		output_row(output,
			   (struct value[]){ text_value(option->name), text_value(option->value),
					     bool_value(option->is_filter) });
	output_end_table(output);
}

static void put_sources(struct output *output, const struct report_listings *listings)
{
	BEGIN_JSON_TABLE(output, "sources", { "name" }, { "path" }, { "advice" });
	vec_each(file, &listings->files)
		output_row(output, (struct value[]){ text_value(file->name), text_value(file->path),
						     text_value(file->advice) });
	output_end_table(output);
}

static void put_threads(struct output *output, const struct report *report)
{
	BEGIN_JSON_TABLE(output, "threads", { "name" }, { "tid" }, { "process" }, { "pid" });
	vec_each(row, &report->threads) {
		SCOPED(free_at) char *name = top_task_label(row->thread->name, row->thread->tid);
		SCOPED(free_at) char *process =
			top_task_label(row->process->name, row->process->pid);
		output_row(output,
			   (struct value[]){ text_value(name), id_value(row->thread->tid),
					     text_value(process), id_value(row->process->pid) });
	}
	output_end_table(output);
}

static void put_kinds(struct output *output)
{
	BEGIN_JSON_TABLE(output, "kinds", { "name" }, { "colour" }, { "is_inlined" });
	for (enum call_kind kind = 0; kind < CALL_KINDS; kind++)
		output_row(output, (struct value[]){ text_value(call_kind_name(kind)),
						     unsigned_value(flame_colour_of_kind(kind)),
						     bool_value(kind == CALL_INLINED) });
	output_end_table(output);
}

static void put_functions(struct output *output, const struct report *report)
{
	BEGIN_JSON_TABLE(output, "functions", { "name" }, { "dso" }, { "kind" }, { "colour" },
			 { "forms" });
	SCOPED(short_names_free) struct short_names names = { 0 };
	vec_each(function, &report->functions) {
		struct call_label label = { .name = function->name,
					    .dso = function->dso,
					    .shown = function->shown,
					    .kind = function->kind };
		short_names_set(&names, &label);
		struct value forms[SHORT_NAMES];
		size_t count = 0;
		for (size_t i = 0; i < SHORT_NAMES; i++) {
			if (!i || names.forms[i] != names.forms[i - 1])
				forms[count++] = text_value(names.forms[i]);
		}
		output_row(output, (struct value[]){ text_value(label.name), text_value(label.dso),
						     unsigned_value(label.kind),
						     unsigned_value(flame_colour_of_label(&label)),
						     list_value(forms, count) });
	}
	output_end_table(output);
}

static void put_nodes(struct packer *packer)
{
	const struct report_node *nodes = packer->report->nodes.items;
	struct packed_column packed[2];
	struct value members[2];
	vec_push(&packer->numbers, 0);
	for (uint32_t id = 1; id < packer->report->nodes.count; id++) {
		uint32_t rise = 0;
		for (uint32_t above = id - 1; above != nodes[id].parent;
		     above = nodes[above].parent)
			rise++;
		vec_push(&packer->numbers, rise);
	}
	members[0] = keyed("rise", pack_column(&packer->columns, &packer->numbers, &packed[0]));
	vec_each(node, &packer->report->nodes)
		vec_push(&packer->numbers, 2.0 * node->function + node->inlined);
	members[1] = keyed("frame", pack_column(&packer->columns, &packer->numbers, &packed[1]));
	output_value(packer->output, "nodes", object_value(members, COUNT_OF(members)));
}

static double member_of(const struct report_cell *cell, size_t column)
{
	return (double[CELL_COLUMNS]){
		cell->thread,  cell->node,   cell->row,   cell->bucket,
		cell->samples, cell->weight, cell->reach, cell->carried
	}[column];
}

/* The cells are sorted, so a key mostly is a small step from the one before. */
static double packed_member(const struct report_cell *cell, const struct report_cell *before,
			    size_t column)
{
	bool is_step = before && column < CELL_KEYS;
	for (size_t earlier = 0; is_step && earlier < column; earlier++)
		is_step = member_of(cell, earlier) == member_of(before, earlier);
	return member_of(cell, column) - (is_step ? member_of(before, column) : 0);
}

static bool weighs_uniformly(const struct report_event *event)
{
	const struct report_cell *first = event->cells.items;
	vec_each(cell, &event->cells) {
		if (cell->weight * first->samples != first->weight * cell->samples)
			return false;
	}
	return true;
}

static void put_event(struct packer *packer, const struct report_event *event)
{
	static const char *const names[CELL_COLUMNS] = { "thread",  "node",   "row",   "bucket",
							 "samples", "weight", "reach", "carried" };
	struct packed_column packed[CELL_COLUMNS];
	struct value cells[CELL_COLUMNS];
	for (size_t column = 0; column < CELL_COLUMNS; column++) {
		vec_each(cell, &event->cells)
			vec_push(&packer->numbers,
				 packed_member(cell, cell > event->cells.items ? cell - 1 : NULL,
					       column));
		cells[column] = keyed(names[column], pack_column(&packer->columns, &packer->numbers,
								 &packed[column]));
	}
	output_row(packer->output,
		   (struct value[]){ text_value(event->name), text_value(unit_names[event->unit]),
				     text_value(event->field), number_value(event->sum.samples),
				     number_value(event->sum.weight),
				     bool_value(event->is_tracepoint),
				     bool_value(weighs_uniformly(event)),
				     object_value(cells, CELL_COLUMNS) });
}

static void put_events(struct packer *packer)
{
	BEGIN_JSON_TABLE(packer->output, "events", { "name" }, { "unit" }, { "field" },
			 { "samples" }, { "weight" }, { "is_tracepoint" }, { "is_uniform" },
			 { "cells" });
	vec_each(event, &packer->report->events)
		put_event(packer, event);
	output_end_table(packer->output);
	output_value(packer->output, "first_event", unsigned_value(packer->report->first_event));
}

void pack_profile(struct buffer *parts, const struct report *report,
		  const struct report_heading *heading)
{
	struct json_part part;
	struct output *output = json_part_begin(&part);
	struct packer packer = { .report = report, .output = output };
	output_value(output, "title", text_value(heading->title));
	SCOPED(free_at) char *filters = filter_describe(&report->profile->selection.filter);
	output_value(output, "filters", text_value(filters));
	SCOPED(free_at) char *moved = moved_cost_describe(report->profile);
	output_value(output, "moved", text_value(moved));
	put_command(output, heading);
	put_sources(output, heading->listings);
	output_value(output, "inline", bool_value(heading->counts_inlines_apart));
	vec_each(warning, &heading->overview->warnings)
		output_warning(output, *warning);
	put_facts(output, report->profile);
	put_clock(&packer);
	put_threads(output, report);
	put_kinds(output);
	put_functions(output, report);
	put_nodes(&packer);
	put_events(&packer);
	json_part_end(&part, parts, "profile-data");
	pack_element(parts, "column-data", packer.columns.items, packer.columns.count);
	vec_free(&packer.columns);
	vec_free(&packer.numbers);
}
