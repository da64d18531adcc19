/* Packs the code that annotate needs. */
#include "store/code.h"
#include "store/tables.h"

static struct error *keep_old_name(void *writer, const struct cell *row)
{
	const char *text = cell_as_text(row[1]);
	return text && code_writer_name(writer, text) == row[0].integer
		       ? NULL
		       : sql_damaged("code_name", "a name is missing or repeated");
}

struct error *code_writer_open(struct code_writer *writer, struct db_writer *database)
{
	*writer = (struct code_writer){ .sql = database->sql };
	TRY(block_queue_drain(database->queue));
	if (database->original) {
		TRY(code_reader_open(&writer->old, database->original));
		TRY(table_read_all(database->original, &code_name_table, keep_old_name, writer));
		vec_extend_to(&writer->is_replaced, writer->old.entries.count);
	}
	return table_writer_new(writer->sql, &code_table, &writer->pieces);
}

void code_writer_close(struct code_writer *writer)
{
	table_writer_free(writer->pieces);
	strpool_free(&writer->names);
	vec_free(&writer->packed);
	code_reader_close(&writer->old);
	vec_free(&writer->is_replaced);
}

uint32_t code_writer_name(struct code_writer *writer, const char *name)
{
	return name ? strpool_id(&writer->names, name, strlen(name)) : 0;
}

static void pack_ranges(struct buffer *out, const struct code *code)
{
	vec_each(range, &code->ranges) {
		buffer_append_uleb(
			out, range->offset - (range > code->ranges.items ? range[-1].offset : 0));
		buffer_append_uleb(out, range->isa);
	}
}

static void pack_places(struct buffer *out, const struct code *code)
{
	vec_each(place, &code->places) {
		buffer_append_uleb(out, place->caller);
		buffer_append_uleb(out, place->function);
		buffer_append_uleb(out, place->file);
		buffer_append_uleb(out, place->line);
	}
}

static void pack_lines(struct buffer *out, const struct code *code)
{
	vec_each(line, &code->lines) {
		buffer_append_uleb(out,
				   line->offset - (line > code->lines.items ? line[-1].offset : 0));
		buffer_append_uleb(out, line->place);
	}
}

static void pack_targets(struct buffer *out, const struct code *code)
{
	vec_each(target, &code->targets) {
		buffer_append_uleb(out,
				   target->offset -
					   (target > code->targets.items ? target[-1].offset : 0));
		buffer_append_uleb(out, target->name);
		buffer_append_uleb(out, target->distance);
		buffer_append_uleb(out, target->is_relocation);
	}
}

static struct error *insert(struct code_writer *writer, const struct code *code)
{
	static void (*const packers[])(struct buffer *,
				       const struct code *) = { pack_ranges, pack_places,
								pack_lines, pack_targets };
	enum { FIRST_LIST = 8 };
	struct cell cells[FIRST_LIST + COUNT_OF(packers)] = {
		integer_cell(code->dso),
		integer_cell((int64_t)code->offset),
		integer_cell((int64_t)code->bytes.size),
		integer_cell(code->quality),
		integer_cell((int64_t)code->address),
		integer_cell(code->big_endian),
		integer_cell(code->data_big_endian),
		blob_cell(code->bytes.data, code->bytes.size),
	};
	size_t starts[COUNT_OF(packers) + 1] = { 0 };
	writer->packed.count = 0;
	for (size_t i = 0; i < COUNT_OF(packers); i++) {
		packers[i](&writer->packed, code);
		starts[i + 1] = writer->packed.count;
	}
	for (size_t i = 0; i < COUNT_OF(packers); i++)
		cells[FIRST_LIST + i] =
			blob_cell(writer->packed.items + starts[i], starts[i + 1] - starts[i]);
	return table_writer_add(writer->pieces, cells);
}

/* Whether an old piece has all of this code, and knows more about it. */
static struct error *is_better(struct code_writer *writer, const struct code_entry *entry,
			       const struct code *code, bool *out)
{
	SCOPED(arena_free) struct arena arena = { 0 };
	SCOPED(code_free) struct code old = { 0 };
	uint64_t start = code->offset - entry->offset;
	*out = false;
	if (entry->offset > code->offset)
		return NULL;
	TRY(code_reader_load(&writer->old, entry->id, &arena, &old));
	*out = old.quality > code->quality && start <= old.bytes.size &&
	       code->bytes.size <= old.bytes.size - start &&
	       (code->quality == CODE_FRAGMENT ||
		memcmp(old.bytes.data + start, code->bytes.data, code->bytes.size) == 0);
	return NULL;
}

struct error *code_writer_add(struct code_writer *writer, const struct code *code)
{
	SCOPED(vec_free) VEC(size_t) overlapping = { 0 };
	uint64_t last = code->offset + code->bytes.size - 1;
	for (size_t i = code_reader_count_up_to(&writer->old, code->dso, last); i--;) {
		const struct code_entry *entry = &writer->old.entries.items[i];
		uint64_t start = code->offset - MIN(entry->offset, code->offset);
		if (entry->dso != code->dso || start > MAX_CODE_BYTES)
			break;
		if (writer->is_replaced.items[i] || start >= entry->size)
			continue;
		bool stays;
		TRY(is_better(writer, entry, code, &stays));
		if (stays)
			return NULL;
		vec_push(&overlapping, i);
	}
	vec_each(place, &overlapping)
		writer->is_replaced.items[*place] = true;
	return insert(writer, code);
}

static struct error *keep_old_piece(struct code_writer *writer, int64_t id)
{
	SCOPED(arena_free) struct arena arena = { 0 };
	SCOPED(code_free) struct code old = { 0 };
	TRY(code_reader_load(&writer->old, id, &arena, &old));
	return insert(writer, &old);
}

struct error *code_writer_finish(struct code_writer *writer)
{
	for (size_t i = 0; i < writer->old.entries.count; i++) {
		if (!writer->is_replaced.items[i])
			TRY(keep_old_piece(writer, writer->old.entries.items[i].id));
	}
	TRY(table_writer_finish(writer->pieces));
	SCOPED(table_writer_free_at) struct table_writer *names = NULL;
	TRY(table_writer_new(writer->sql, &code_name_table, &names));
	vec_each(name, &writer->names.strings)
		TRY(table_writer_add(names, (struct cell[]){ text_cell(name->text) }));
	return table_writer_finish(names);
}
