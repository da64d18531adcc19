/* Unpacks the code that was stored for annotate. */
#include "base/bounds.h"
#include "store/code.h"
#include "store/tables.h"

enum { ID, DSO, OFFSET, SIZE, QUALITY, ADDRESS, ORDER, DATA_ORDER, BYTES, FIRST_LIST };

static struct error *add_entry(void *context, const struct cell *row)
{
	struct code_reader *reader = context;
	vec_push(&reader->entries,
		 (struct code_entry){ .id = row[ID].integer,
				      .dso = (uint32_t)cell_integer_or(row[DSO], 0),
				      .offset = (uint64_t)cell_integer_or(row[OFFSET], 0),
				      .size = (uint64_t)cell_integer_or(row[SIZE], 0) });
	return NULL;
}

static int by_place(const void *left, const void *right)
{
	const struct code_entry *a = left, *b = right;
	if (a->dso != b->dso)
		return COMPARE(a->dso, b->dso);
	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(a->id, b->id);
}

struct error *code_reader_open(struct code_reader *reader, const struct database *database)
{
	*reader = (struct code_reader){ .pieces = { .database = database, .table = &code_table },
					.names = { .database = database,
						   .table = &code_name_table } };
	TRY(table_read_list(database, &code_table, add_entry, reader));
	vec_sort(&reader->entries, by_place);
	return NULL;
}

void code_reader_close(struct code_reader *reader)
{
	vec_free(&reader->entries);
	table_lookup_close(&reader->pieces);
	table_lookup_close(&reader->names);
}

size_t code_reader_count_up_to(const struct code_reader *reader, uint32_t dso, uint64_t offset)
{
	const struct code_entry *entries = reader->entries.items;
	return count_while(i, reader->entries.count,
			   entries[i].dso < dso ||
				   (entries[i].dso == dso && entries[i].offset <= offset));
}

int64_t code_reader_find(const struct code_reader *reader, uint32_t dso, uint64_t offset)
{
	for (size_t i = code_reader_count_up_to(reader, dso, offset); i--;) {
		const struct code_entry *entry = &reader->entries.items[i];
		if (entry->dso != dso || offset - entry->offset > MAX_CODE_BYTES)
			break;
		if (offset - entry->offset < entry->size)
			return entry->id;
	}
	return 0;
}

struct error *code_reader_name(struct code_reader *reader, uint32_t id, const char **out)
{
	TRY(table_lookup_row(&reader->names, id));
	*out = cell_as_text(reader->names.row[1]);
	if (!*out || reader->names.row[1].size > MAX_NAME_BYTES)
		return sql_damaged("code_name", "a name is missing or too long");
	return NULL;
}

/* Fails the cursor unless the number is at most `most`. */
static uint32_t unpack(struct cursor *c, uint64_t most)
{
	uint64_t number = cursor_uleb(c);
	c->failed |= number > most;
	return c->failed ? 0 : (uint32_t)number;
}

/* `last` is the offset of the row before, or NULL. */
static uint32_t unpack_offset(struct cursor *c, const struct code *code, const uint32_t *last)
{
	uint32_t base = last ? *last : 0, step = unpack(c, code->bytes.size - 1 - base);
	c->failed |= last && !step;
	return base + step;
}

#define last_offset(rows) ((rows)->count ? &vec_last(rows)->offset : NULL)

static void unpack_ranges(struct cursor *c, struct code *code)
{
	do {
		uint32_t offset = unpack_offset(c, code, last_offset(&code->ranges));
		vec_push(&code->ranges,
			 (struct code_range){ .offset = offset, .isa = unpack(c, ISA_MIPS64) });
	} while (cursor_left(c));
	c->failed |= code->ranges.items[0].offset != 0;
}

static void unpack_places(struct cursor *c, struct code *code)
{
	SCOPED(vec_free) VEC(size_t) depths = { 0 };
	vec_extend_to(&depths, 1);
	while (cursor_left(c)) {
		struct code_place place = { .caller = unpack(c, code->places.count) };
		place.function = unpack(c, UINT32_MAX);
		place.file = unpack(c, UINT32_MAX);
		place.line = unpack(c, UINT32_MAX);
		vec_push(&code->places, place);
		vec_push(&depths, depths.items[place.caller] + 1);
		c->failed |= *vec_last(&depths) > MAX_INLINE_DEPTH;
	}
}

static void unpack_lines(struct cursor *c, struct code *code)
{
	while (cursor_left(c)) {
		uint32_t offset = unpack_offset(c, code, last_offset(&code->lines));
		vec_push(&code->lines,
			 (struct code_line){ .offset = offset,
					     .place = unpack(c, code->places.count) });
	}
}

static void unpack_targets(struct cursor *c, struct code *code)
{
	while (cursor_left(c)) {
		struct code_target target = { .offset = unpack_offset(
						      c, code, last_offset(&code->targets)) };
		target.name = unpack(c, UINT32_MAX);
		target.distance = unpack(c, UINT32_MAX);
		target.is_relocation = unpack(c, 1);
		c->failed |= !target.name;
		vec_push(&code->targets, target);
	}
}

struct error *code_reader_load(struct code_reader *reader, int64_t id, struct arena *arena,
			       struct code *out)
{
	static const struct {
		void (*unpack)(struct cursor *c, struct code *code);
		const char *problem;
	} lists[] = {
		{ unpack_ranges, "a range is out of place" },
		{ unpack_places, "an inlined call is out of place" },
		{ unpack_lines, "a line is out of place" },
		{ unpack_targets, "a target is out of place" },
	};
	const struct cell *row = reader->pieces.row;
	*out = (struct code){ 0 };
	TRY(table_lookup_row(&reader->pieces, id));
	struct bytes bytes = cell_as_bytes(row[BYTES]);
	uint64_t address = (uint64_t)cell_integer_or(row[ADDRESS], 0);
	if (!bytes.size || bytes.size > MAX_CODE_BYTES || address > UINT64_MAX - bytes.size ||
	    cell_integer_or(row[SIZE], 0) != (int64_t)bytes.size)
		return sql_damaged("code", "a size is wrong");
	*out = (struct code){
		.dso = (uint32_t)cell_integer_or(row[DSO], 0),
		.offset = (uint64_t)cell_integer_or(row[OFFSET], 0),
		.address = address,
		.quality = MIN((unsigned)cell_integer_or(row[QUALITY], 0), CODE_WITH_LINES),
		.big_endian = cell_integer_or(row[ORDER], 0),
		.data_big_endian = cell_integer_or(row[DATA_ORDER], 0),
		.bytes = { arena_copy(arena, bytes.data, bytes.size), bytes.size },
	};
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		struct cursor c = cursor_over(cell_as_bytes(row[FIRST_LIST + i]), false);
		lists[i].unpack(&c, out);
		if (c.failed)
			return sql_damaged("code", lists[i].problem);
	}
	return NULL;
}
