/* Unpacks the code that was stored for annotate. */
#include "base/bounds.h"
#include "store/code.h"

enum { DSO, OFFSET, SIZE, QUALITY, ADDRESS, ORDER, DATA_ORDER, BYTES, FIRST_LIST };

struct error *code_reader_open(struct code_reader *reader, const struct database *database)
{
	*reader = (struct code_reader){ 0 };
	TRY(sql_prepare(database->sql, &reader->find,
			"SELECT id FROM code WHERE dso = ?1 AND offset BETWEEN ?2 - %d AND ?2 "
			"AND size > ?2 - offset ORDER BY offset DESC LIMIT 1",
			MAX_CODE_BYTES));
	TRY(sql_prepare(database->sql, &reader->load,
			"SELECT dso, offset, size, quality, address, big_endian, data_big_endian, "
			"bytes, ranges, places, lines, targets FROM code WHERE id = ?"));
	return sql_prepare(database->sql, &reader->name, "SELECT text FROM code_name WHERE id = ?");
}

void code_reader_close(struct code_reader *reader)
{
	sqlite3_finalize(reader->find);
	sqlite3_finalize(reader->load);
	sqlite3_finalize(reader->name);
}

struct error *code_reader_find(struct code_reader *reader, uint32_t dso, uint64_t offset,
			       int64_t *id)
{
	bool has_row;
	sqlite3_reset(reader->find);
	sqlite3_bind_int64(reader->find, 1, dso);
	sqlite3_bind_int64(reader->find, 2, (int64_t)offset);
	TRY(sql_step(reader->find, &has_row));
	*id = has_row ? sqlite3_column_int64(reader->find, 0) : 0;
	return NULL;
}

static struct error *select_row(sqlite3_stmt *statement, int64_t id, const char *table)
{
	bool has_row;
	sqlite3_reset(statement);
	sqlite3_bind_int64(statement, 1, id);
	TRY(sql_step(statement, &has_row));
	return has_row ? NULL : sql_damaged(table, "a row is missing");
}

struct error *code_reader_name(struct code_reader *reader, uint32_t id, const char **out)
{
	TRY(select_row(reader->name, id, "code_name"));
	*out = (const char *)sqlite3_column_text(reader->name, 0);
	if (!*out || sqlite3_column_bytes(reader->name, 0) > MAX_NAME_BYTES)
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
		vec_push(&code->ranges, (struct code_range){ offset, unpack(c, ISA_MIPS64) });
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
		vec_push(&code->lines, (struct code_line){ offset, unpack(c, code->places.count) });
	}
}

static void unpack_targets(struct cursor *c, struct code *code)
{
	while (cursor_left(c)) {
		struct code_target target = { unpack_offset(c, code, last_offset(&code->targets)) };
		target.name = unpack(c, UINT32_MAX);
		target.distance = unpack(c, UINT32_MAX);
		target.is_relocation = unpack(c, 1);
		c->failed |= !target.name;
		vec_push(&code->targets, target);
	}
}

static struct bytes column_bytes(sqlite3_stmt *statement, int column)
{
	const uint8_t *data = sqlite3_column_blob(statement, column);
	return data ? (struct bytes){ data, (size_t)sqlite3_column_bytes(statement, column) }
		    : (struct bytes){ (const uint8_t *)"", 0 };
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
	sqlite3_stmt *row = reader->load;
	*out = (struct code){ 0 };
	TRY(select_row(row, id, "code"));
	struct bytes bytes = column_bytes(row, BYTES);
	uint64_t address = (uint64_t)sqlite3_column_int64(row, ADDRESS);
	if (!bytes.size || bytes.size > MAX_CODE_BYTES || address > UINT64_MAX - bytes.size ||
	    sqlite3_column_int64(row, SIZE) != (int64_t)bytes.size)
		return sql_damaged("code", "a size is wrong");
	*out = (struct code){
		.dso = (uint32_t)sqlite3_column_int64(row, DSO),
		.offset = (uint64_t)sqlite3_column_int64(row, OFFSET),
		.address = address,
		.quality = MIN((unsigned)sqlite3_column_int(row, QUALITY), CODE_WITH_LINES),
		.big_endian = sqlite3_column_int(row, ORDER),
		.data_big_endian = sqlite3_column_int(row, DATA_ORDER),
		.bytes = { arena_copy(arena, bytes.data, bytes.size), bytes.size },
	};
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		struct cursor c = cursor_over(column_bytes(row, FIRST_LIST + (int)i), false);
		lists[i].unpack(&c, out);
		if (c.failed)
			return sql_damaged("code", lists[i].problem);
	}
	return NULL;
}
