#include "views/trace/sample_values.h"

#include <inttypes.h>

#include "base/text.h"

void sample_values_put_origin(struct value values[SAMPLE_ORIGIN_COLUMNS],
			      const struct catalog *catalog, const struct sample *sample)
{
	struct value none = { 0 };
	bool has_time = sample->time != NO_TIME;
	values[0] = unsigned_value(sample->run);
	values[1] =
		has_time
			? number_value(run_seconds(&catalog->runs.items[sample->run], sample->time))
			: none;
	values[2] = has_time ? signed_value(sample->time) : none;
	values[3] = id_value(sample->cpu);
	values[4] = id_value(catalog_process_of(catalog, sample->thread)->pid);
	values[5] = id_value(catalog->threads.items[sample->thread].tid);
}

static struct value keep(struct arena *arena, const struct buffer *text)
{
	return text_value(arena_text(arena, text->items, text->count));
}

struct value sample_values_field(struct arena *arena, const struct catalog *catalog, uint32_t field,
				 const struct field_reading *reading, bool as_name)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	if (reading->kind == READING_ABSENT)
		return (struct value){ 0 };
	if (reading->kind == READING_TEXT)
		return text_value(
			arena_text(arena, (const char *)reading->data.data, reading->data.size));
	if (reading->kind == READING_BYTES) {
		buffer_append_hex(&text, reading->data.data, reading->data.size);
		return keep(arena, &text);
	}
	const struct function *function =
		&catalog->functions
			 .items[reading->location ? catalog_holder(catalog, reading->location) : 0];
	if (as_name && function->name) {
		buffer_printf(&text, "%s+0x%" PRIx64, function->name,
			      catalog->locations.items[reading->location].address -
				      function->address);
		return keep(arena, &text);
	}
	switch (catalog->fields.items[field].type) {
	case FIELD_POINTER:
	case FIELD_CODE:
		return address_value((uint64_t)reading->number);
	case FIELD_UNSIGNED:
		return unsigned_value((uint64_t)reading->number);
	default:
		return signed_value(reading->number);
	}
}

static struct value place_of(struct arena *arena, const struct stack_view *view, uint32_t node)
{
	const struct frame *frame = node_frame(view, node);
	const struct function *function = node_function(view, node);
	const struct dso *dso = node_dso(view, node);
	SCOPED(vec_free) struct buffer text = { 0 };
	if (!function->name && node_location(view, node)->address)
		buffer_printf(&text, "0x%" PRIx64, node_location(view, node)->address);
	else
		buffer_puts(&text, node_shown_name(view, node));
	if (frame->inlined)
		buffer_puts(&text, " (inlined)");
	else if (*dso->path)
		buffer_printf(&text, dso->name[0] == '[' ? " %s" : " (%s)", dso->name);
	if (frame->file)
		buffer_printf(&text, " %s:%u", path_base_name(frame->file), frame->line);
	return keep(arena, &text);
}

struct value sample_values_stack(struct arena *arena, const struct stack_view *view, uint32_t node,
				 bool with_places)
{
	size_t depth = 0;
	for (uint32_t at = node; at; at = view->nodes.items[at].parent)
		depth++;
	if (depth == 1 && !node_function(view, node)->name && !node_location(view, node)->offset)
		depth = 0;
	struct value *frames = arena_alloc(arena, depth * sizeof(*frames));
	for (size_t i = 0; i < depth; i++, node = view->nodes.items[node].parent)
		frames[i] = with_places ? place_of(arena, view, node)
					: text_value(function_name(node_function(view, node)));
	return list_value(frames, depth);
}
