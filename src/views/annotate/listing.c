/* The listings as tables, for every format but the terminal's. */
#include "base/text.h"
#include "views/annotate/layout.h"

static struct value line_value(uint32_t line)
{
	return line ? unsigned_value(line) : (struct value){ 0 };
}

/* For people: of the function's total, and blank where there are no samples. */
static struct value share_of(const struct cost *cost, const struct annotation *annotation)
{
	return cost->samples != 0 ? share_value(cost->weight, annotation->total.weight)
				  : (struct value){ 0 };
}

static struct value share_or_zero(const struct cost *cost, const struct cost *whole)
{
	return cost->samples != 0 ? share_value(cost->weight, whole->weight) : number_value(0);
}

/* The inlined calls that lead to a place, innermost first, ending with the function itself. */
static struct value frames_value(struct arena *arena, const struct annotated_place *place)
{
	size_t count = place && place->caller ? place->depth + 1 : 0;
	struct value *frames = arena_alloc(arena, (count + 1) * sizeof(*frames));
	for (size_t i = 0; i < count; i++, place = place->caller) {
		struct value members[] = { keyed("function", text_value(place->function)),
					   keyed("file", text_value(place->file)),
					   keyed("line", line_value(place->line)) };
		frames[i] = object_value(arena_copy(arena, members, sizeof(members)),
					 COUNT_OF(members));
	}
	return list_value(frames, count);
}

static void put_instruction(struct output *output, const struct annotation *annotation,
			    const struct annotated_row *row, struct arena *arena)
{
	static const struct annotated_place nowhere = { 0 };
	const struct annotated_place *place = row->place ? row->place : &nowhere;
	SCOPED(vec_free) struct buffer bytes = { 0 };
	SCOPED(vec_free) struct buffer where = { 0 };
	buffer_append_hex(&bytes, row->bytes.data, row->bytes.size);
	if (place->file)
		buffer_printf(&where, "%s:%u", path_base_name(place->file), place->line);
	output_row(output,
		   (struct value[]){
			   share_of(&row->cost, annotation),
			   share_of(&row->total, annotation),
			   row->has_address ? address_value(row->address) : (struct value){ 0 },
			   text_value(row->text),
			   number_value(row->cost.samples),
			   number_value(row->cost.weight),
			   share_or_zero(&row->cost, &annotation->cost),
			   text_value(buffer_text(&bytes)),
			   row->has_target ? address_value(row->target) : (struct value){ 0 },
			   text_value(row->target_name),
			   text_value(buffer_text(&where)),
			   text_value(place->file),
			   line_value(place->line),
			   text_value(place->source),
			   frames_value(arena, row->place),
			   number_value(row->total.samples),
			   number_value(row->total.weight),
			   share_or_zero(&row->total, &annotation->total),
		   });
	arena_reset(arena);
}

static void put_gap(struct output *output, size_t column_count)
{
	SCOPED(free_at) struct value *values = xcalloc(column_count, sizeof(*values));
	values[0] = text_value("⋮");
	output_row(output, values);
}

bool listing_put_instructions(struct output *output, const struct annotation *annotation,
			      size_t limit)
{
	const struct column columns[] = {
		{ NULL, annotation_has_callees(annotation) ? "Self" : "Share", STYLE_PERCENT },
		{ NULL, annotation_has_callees(annotation) ? "Total" : NULL, STYLE_PERCENT },
		{ "address", "Address", STYLE_PLAIN },
		{ "text", "Instruction" },
		{ "samples", "Samples", STYLE_COUNT },
		{ "weight" },
		{ "share" },
		{ "bytes" },
		{ "target" },
		{ "target_name" },
		{ NULL, annotation->lines.count ? "Line" : NULL },
		{ "file" },
		{ "line" },
		{ "source" },
		{ "inlined" },
		{ "total_samples" },
		{ "total_weight" },
		{ "total_share" },
	};
	size_t count = annotation->rows.count;
	SCOPED(free_at) bool *shown = layout_choose_rows(
		annotation, output_is_for_programs(output_format_of(output)) ? 0 : limit);
	if (output_format_of(output) == FORMAT_TABLE) {
		layout_draw_instructions(output, annotation, shown);
		return memchr(shown, false, count);
	}
	SCOPED(arena_free) struct arena arena = { 0 };
	struct table table = { .key = "rows",
			       .title = NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	output_begin_table(output, &table);
	for (size_t i = 0; i < count; i++) {
		if (shown[i])
			put_instruction(output, annotation, &annotation->rows.items[i], &arena);
		else if (!i || shown[i - 1])
			put_gap(output, COUNT_OF(columns));
	}
	output_end_table(output);
	return memchr(shown, false, count);
}

static void put_line(struct output *output, const struct annotation *annotation,
		     const struct annotated_line *line)
{
	SCOPED(free_at) char *shown = annotation_name(annotation, line->function);
	output_row(output, (struct value[]){
				   share_of(&line->cost, annotation),
				   share_of(&line->total, annotation),
				   text_value(line->function),
				   text_value(shown),
				   text_value(line->file ? path_base_name(line->file) : NULL),
				   text_value(line->file),
				   line_value(line->line),
				   text_value(line->source),
				   number_value(line->cost.samples),
				   number_value(line->cost.weight),
				   share_or_zero(&line->cost, &annotation->cost),
				   number_value(line->inlined.samples),
				   number_value(line->inlined.weight),
				   number_value(line->total.samples),
				   number_value(line->total.weight),
				   share_or_zero(&line->total, &annotation->total),
			   });
}

bool listing_put_source_lines(struct output *output, const struct annotation *annotation,
			      size_t limit)
{
	const struct column columns[] = {
		{ NULL, annotation_has_callees(annotation) ? "Self" : "Share", STYLE_PERCENT },
		{ NULL, annotation_has_callees(annotation) ? "Total" : NULL, STYLE_PERCENT },
		{ "function" },
		{ NULL, "Function", STYLE_NAME },
		{ NULL, "File" },
		{ "file" },
		{ "line", "Line", STYLE_PLAIN },
		{ "source", "Source" },
		{ "samples", "Samples", STYLE_COUNT },
		{ "weight" },
		{ "share" },
		{ "inlined_samples", "Inlined", STYLE_COUNT },
		{ "inlined_weight" },
		{ "total_samples" },
		{ "total_weight" },
		{ "total_share" },
	};
	size_t count = annotation->lines.count;
	SCOPED(free_at) bool *shown = layout_choose_lines(
		annotation, output_is_for_programs(output_format_of(output)) ? 0 : limit);
	if (output_format_of(output) == FORMAT_TABLE) {
		layout_draw_source_lines(output, annotation, shown);
		return memchr(shown, false, count);
	}
	struct table table = { .key = "rows",
			       .title = NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	output_begin_table(output, &table);
	for (size_t i = 0; i < count; i++) {
		if (shown[i])
			put_line(output, annotation, &annotation->lines.items[i]);
	}
	output_end_table(output);
	return memchr(shown, false, count);
}
