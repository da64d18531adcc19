/* Packs the code that annotate needs. */
#include "store/code.h"

/* The parameters of the statements, of which each uses the first few. */
enum { DSO = 1, OFFSET, SIZE, ID, QUALITY, BYTES, ADDRESS, ORDER, DATA_ORDER, FIRST_LIST };

static struct error *keep_name(void *context, sqlite3_value **columns)
{
	struct code_writer *writer = context;
	const char *text = (const char *)sqlite3_value_text(columns[1]);
	if (!text || code_writer_name(writer, text) != sqlite3_value_int64(columns[0]))
		return sql_damaged("code_name", "a name is missing or repeated");
	writer->old_names = writer->names.strings.count;
	return NULL;
}

static struct error *keep_last_id(void *context, sqlite3_value **columns)
{
	struct code_writer *writer = context;
	if (!sql_id(columns[0], UINT32_MAX))
		return sql_damaged("code", "an id is out of range");
	writer->last_id = writer->last_old_id =
		MAX(writer->last_id, sqlite3_value_int64(columns[0]));
	return NULL;
}

struct error *code_writer_open(struct code_writer *writer, struct db_writer *database)
{
	sqlite3 *sql = database->sql;
	*writer = (struct code_writer){ sql };
	TRY(row_writer_drain(database->rows));
	TRY(sql_scan(sql, "id, text", "code_name", keep_name, writer));
	TRY(sql_scan(sql, "id", "code", keep_last_id, writer));
	TRY(sql_prepare(sql, &writer->find_better,
			"SELECT 1 FROM code WHERE dso = ?1 AND offset <= ?2 "
			"AND offset + size >= ?2 + ?3 AND id <= ?4 AND quality > ?5 "
			"AND (?5 = %d OR substr(bytes, ?2 - offset + 1, ?3) = ?6)",
			CODE_FRAGMENT));
	TRY(sql_prepare(sql, &writer->remove,
			"DELETE FROM code WHERE dso = ?1 AND offset < ?2 + ?3 "
			"AND offset + size > ?2 AND id <= ?4"));
	return sql_prepare(sql, &writer->insert,
			   "INSERT INTO code (dso, offset, size, id, quality, bytes, address, "
			   "big_endian, data_big_endian, ranges, places, lines, targets) "
			   "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
}

void code_writer_close(struct code_writer *writer)
{
	sqlite3_finalize(writer->insert);
	sqlite3_finalize(writer->find_better);
	sqlite3_finalize(writer->remove);
	strpool_free(&writer->names);
	vec_free(&writer->packed);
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

static struct error *run(sqlite3_stmt *statement, bool *has_row)
{
	struct error *error = sql_step(statement, has_row);
	sqlite3_reset(statement);
	return error;
}

static void bind_extent(sqlite3_stmt *statement, const struct code *code, int64_t id)
{
	sqlite3_bind_int64(statement, DSO, code->dso);
	sqlite3_bind_int64(statement, OFFSET, (int64_t)code->offset);
	sqlite3_bind_int64(statement, SIZE, (int64_t)code->bytes.size);
	sqlite3_bind_int64(statement, ID, id);
}

static void bind_contents(sqlite3_stmt *statement, const struct code *code)
{
	sqlite3_bind_int(statement, QUALITY, code->quality);
	sqlite3_bind_blob64(statement, BYTES, code->bytes.data, code->bytes.size, SQLITE_STATIC);
}

static struct error *insert(struct code_writer *writer, const struct code *code)
{
	static void (*const packers[])(struct buffer *,
				       const struct code *) = { pack_ranges, pack_places,
								pack_lines, pack_targets };
	sqlite3_stmt *statement = writer->insert;
	bind_extent(statement, code, ++writer->last_id);
	bind_contents(statement, code);
	sqlite3_bind_int64(statement, ADDRESS, (int64_t)code->address);
	sqlite3_bind_int(statement, ORDER, code->big_endian);
	sqlite3_bind_int(statement, DATA_ORDER, code->data_big_endian);

	size_t starts[COUNT_OF(packers) + 1] = { 0 };
	writer->packed.count = 0;
	for (size_t i = 0; i < COUNT_OF(packers); i++) {
		packers[i](&writer->packed, code);
		starts[i + 1] = writer->packed.count;
	}
	for (size_t i = 0; i < COUNT_OF(packers); i++)
		sqlite3_bind_blob64(statement, FIRST_LIST + (int)i,
				    writer->packed.items + starts[i], starts[i + 1] - starts[i],
				    SQLITE_STATIC);
	bool has_row;
	return run(statement, &has_row);
}

struct error *code_writer_add(struct code_writer *writer, const struct code *code)
{
	if (writer->last_old_id) {
		bool has_row;
		bind_extent(writer->find_better, code, writer->last_old_id);
		bind_contents(writer->find_better, code);
		TRY(run(writer->find_better, &has_row));
		if (has_row)
			return NULL;
		bind_extent(writer->remove, code, writer->last_old_id);
		TRY(run(writer->remove, &has_row));
	}
	return insert(writer, code);
}

struct error *code_writer_finish(struct code_writer *writer)
{
	SCOPED(sql_finalize_at) sqlite3_stmt *statement = NULL;
	TRY(sql_prepare(writer->sql, &statement, "INSERT INTO code_name (text) VALUES (?)"));
	for (size_t i = writer->old_names; i < writer->names.strings.count; i++) {
		const struct pooled_string *name = &writer->names.strings.items[i];
		bool has_row;
		sqlite3_bind_text(statement, 1, name->text, (int)name->length, SQLITE_STATIC);
		TRY(run(statement, &has_row));
	}
	return NULL;
}
