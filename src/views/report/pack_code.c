/* page/code.js describes what is written here. */
#include "views/report/pack.h"
#include "views/report/page.h"

/* The values of one listing, which last until it is written. */
struct listing_writer {
	const struct annotation *annotation;
	struct arena arena;
	struct strpool names;
	struct idmap line_index;
};

static struct value kept_list(struct listing_writer *writer, const struct value *items,
			      size_t count)
{
	return list_value(count ? arena_copy(&writer->arena, items, count * sizeof(*items)) : NULL,
			  count);
}

static uint64_t file_key(struct listing_writer *writer, const char *function, const char *file)
{
	return pack_ids(function ? strpool_id(&writer->names, function, strlen(function)) : 0,
			file ? strpool_id(&writer->names, file, strlen(file)) : 0);
}

static struct value lines_value(struct listing_writer *writer)
{
	SCOPED(vec_free) VEC(struct value) lines = { 0 };
	vec_each(line, &writer->annotation->lines) {
		SCOPED(free_at) char *shown = annotation_name(writer->annotation, line->function);
		struct value members[] = { text_value(strpool_intern(&writer->names, shown)),
					   text_value(line->file), unsigned_value(line->line),
					   text_value(line->source) };
		vec_push(&lines, kept_list(writer, members, COUNT_OF(members)));
		*idmap_at(&writer->line_index, file_key(writer, line->function, line->file),
			  line->line) = (uint32_t)lines.count;
	}
	return kept_list(writer, lines.items, lines.count);
}

/* The indexes of a row's line, and of the calls that it was inlined at. */
static struct value places_value(struct listing_writer *writer, const struct annotated_row *row)
{
	static const struct annotated_place nowhere = { 0 };
	SCOPED(vec_free) VEC(struct value) indexes = { 0 };
	for (const struct annotated_place *place = row->place ? row->place : &nowhere; place;
	     place = place->caller) {
		uint32_t id =
			idmap_get(&writer->line_index,
				  file_key(writer, place->function, place->file), place->line);
		if (id)
			vec_push(&indexes, unsigned_value(id - 1));
	}
	return kept_list(writer, indexes.items, indexes.count);
}

static struct value rows_value(struct listing_writer *writer)
{
	const struct value none = { 0 };
	SCOPED(vec_free) VEC(struct value) rows = { 0 };
	vec_each(row, &writer->annotation->rows) {
		struct value members[] = {
			row->has_address ? address_value(row->address) : none,
			text_value(row->text),
			places_value(writer, row),
			row->target_row == NO_ROW ? none : unsigned_value(row->target_row),
			bool_value(row->follows_break),
		};
		vec_push(&rows, kept_list(writer, members, COUNT_OF(members)));
	}
	return kept_list(writer, rows.items, rows.count);
}

static struct value unread_files_value(struct listing_writer *writer)
{
	SCOPED(vec_free) VEC(struct value) files = { 0 };
	vec_each(file, &writer->annotation->files) {
		struct value members[] = { text_value(file->name), text_value(file->advice) };
		if (!file->path)
			vec_push(&files, kept_list(writer, members, COUNT_OF(members)));
	}
	return kept_list(writer, files.items, files.count);
}

void pack_listing(struct buffer *parts, const struct report_listing *listing)
{
	struct json_part part;
	struct output *output = json_part_begin(&part);
	struct listing_writer writer = { .annotation = &listing->annotation };
	SCOPED(free_at) char *id = xasprintf("code-data-%u", listing->function);
	output_value(output, "routine", unsigned_value(listing->function));
	output_value(output, "lines", lines_value(&writer));
	output_value(output, "rows", rows_value(&writer));
	output_value(output, "unread", unread_files_value(&writer));
	vec_each(text, &listing->annotation.warnings)
		output_warning(output, *text);
	json_part_end(&part, parts, id);
	arena_free(&writer.arena);
	strpool_free(&writer.names);
	idmap_free(&writer.line_index);
}
