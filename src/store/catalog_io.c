#include "store/catalog_io.h"

#include <math.h>
#include <stddef.h>

#include "base/bounds.h"
#include "base/text.h"
#include "store/format1_notes.h"

#define MAX_COLUMNS 16

enum column_type {
	AS_BOOL,
	AS_U32,
	AS_TASK_ID, /* int32_t; NO_ID is NULL */
	AS_64_BITS,
	AS_TIME, /* NO_TIME is NULL */
	AS_AMOUNT,
	AS_TEXT,
	AS_OPTIONAL_TEXT,
	AS_ENUM,
	AS_BUILD_ID,
	AS_FILE, /* a string, stored as an id in source_file */
	AS_ID,
	AS_OPTIONAL_ID,
};

struct column {
	const char *name;
	size_t offset;
	enum column_type type;
	const char *const *names; /* of an enum */
	size_t target;            /* of an id: where its array is in the catalog */
};

struct table {
	const char *name;
	size_t array, row_size;
	struct column columns[MAX_COLUMNS];
};

/* Any of the catalog's arrays. */
struct rows {
	char *items;
	size_t count, capacity;
};

#define TABLE(row, array) #row, offsetof(struct catalog, array), sizeof(struct row)
#define COLUMN(row, member, ...)                                                                   \
	{                                                                                          \
#member, offsetof(struct row, member), __VA_ARGS__                                 \
	}
#define IN(array) .target = offsetof(struct catalog, array)

/* Each table comes after those that it refers to. Columns are in the schema's order. */
static const struct table tables[] = {
	{ TABLE(run, runs),
	  { COLUMN(run, start_time, AS_TIME), COLUMN(run, end_time, AS_TIME),
	    COLUMN(run, recorded_at, AS_64_BITS), COLUMN(run, first_sample, AS_64_BITS),
	    COLUMN(run, last_sample, AS_64_BITS), COLUMN(run, in_time_order, AS_BOOL) } },
	{ TABLE(fact, facts),
	  { COLUMN(fact, run, AS_ID, IN(runs)), COLUMN(fact, key, AS_TEXT),
	    COLUMN(fact, value, AS_TEXT) } },
	{ TABLE(note, notes),
	  { COLUMN(note, run, AS_ID, IN(runs)), COLUMN(note, kind, AS_ENUM, note_kind_names),
	    COLUMN(note, count, AS_64_BITS), COLUMN(note, message, AS_TEXT) } },
	{ TABLE(event, events),
	  { COLUMN(event, name, AS_TEXT), COLUMN(event, unit, AS_ENUM, unit_names),
	    COLUMN(event, is_tracepoint, AS_BOOL), COLUMN(event, derived, AS_BOOL),
	    COLUMN(event, counts_unknown, AS_BOOL), COLUMN(event, view, AS_OPTIONAL_TEXT) } },
	{ TABLE(run_event, run_events),
	  { COLUMN(run_event, run, AS_ID, IN(runs)), COLUMN(run_event, event, AS_ID, IN(events)),
	    COLUMN(run_event, period, AS_64_BITS), COLUMN(run_event, frequency, AS_64_BITS),
	    COLUMN(run_event, call_graph, AS_ENUM, call_graph_names),
	    COLUMN(run_event, samples, AS_AMOUNT), COLUMN(run_event, weight, AS_AMOUNT) } },
	{ TABLE(field, fields),
	  { COLUMN(field, event, AS_ID, IN(events)), COLUMN(field, name, AS_TEXT),
	    COLUMN(field, type, AS_ENUM, field_type_names) } },
	{ TABLE(process, processes),
	  { COLUMN(process, run, AS_ID, IN(runs)), COLUMN(process, pid, AS_TASK_ID),
	    COLUMN(process, name, AS_OPTIONAL_TEXT), COLUMN(process, start_time, AS_TIME),
	    COLUMN(process, end_time, AS_TIME), COLUMN(process, ended_by_exec, AS_BOOL) } },
	{ TABLE(thread, threads),
	  { COLUMN(thread, process, AS_ID, IN(processes)), COLUMN(thread, tid, AS_TASK_ID),
	    COLUMN(thread, name, AS_OPTIONAL_TEXT) } },
	{ TABLE(dso, dsos),
	  { COLUMN(dso, run, AS_ID, IN(runs)), COLUMN(dso, kind, AS_ENUM, dso_kind_names),
	    COLUMN(dso, path, AS_TEXT), COLUMN(dso, name, AS_TEXT),
	    COLUMN(dso, build_id, AS_BUILD_ID), COLUMN(dso, inode, AS_64_BITS),
	    COLUMN(dso, inode_generation, AS_64_BITS), COLUMN(dso, pid, AS_TASK_ID),
	    COLUMN(dso, map_start, AS_64_BITS), COLUMN(dso, map_length, AS_64_BITS),
	    COLUMN(dso, map_offset, AS_64_BITS), COLUMN(dso, anchor_symbol, AS_OPTIONAL_TEXT),
	    COLUMN(dso, has_recorded_names, AS_BOOL),
	    COLUMN(dso, status, AS_ENUM, dso_status_names), COLUMN(dso, source, AS_OPTIONAL_TEXT),
	    COLUMN(dso, detail, AS_OPTIONAL_TEXT) } },
	{ TABLE(function, functions),
	  { COLUMN(function, dso, AS_ID, IN(dsos)), COLUMN(function, name, AS_OPTIONAL_TEXT),
	    COLUMN(function, address, AS_64_BITS), COLUMN(function, size, AS_64_BITS) } },
	{ TABLE(frame, frames),
	  { COLUMN(frame, function, AS_ID, IN(functions)), COLUMN(frame, file, AS_FILE),
	    COLUMN(frame, line, AS_U32), COLUMN(frame, inlined, AS_BOOL) } },
	{ TABLE(location, locations),
	  { COLUMN(location, dso, AS_ID, IN(dsos)), COLUMN(location, is_return, AS_BOOL),
	    COLUMN(location, has_offset, AS_BOOL), COLUMN(location, had_mode_bit, AS_BOOL),
	    COLUMN(location, offset, AS_64_BITS), COLUMN(location, address, AS_64_BITS),
	    COLUMN(location, first_frame, AS_ID, IN(frames)), COLUMN(location, frame_count, AS_U32),
	    COLUMN(location, samples, AS_AMOUNT) } },
	{ TABLE(unwind_tally, unwind_tallies),
	  { COLUMN(unwind_tally, run, AS_ID, IN(runs)), COLUMN(unwind_tally, outcome, AS_TEXT),
	    COLUMN(unwind_tally, dso, AS_OPTIONAL_ID, IN(dsos)),
	    COLUMN(unwind_tally, samples, AS_64_BITS) } },
};

static struct rows rows_at(const struct catalog *catalog, size_t array)
{
	struct rows rows;
	memcpy(&rows, (const char *)catalog + array, sizeof(rows));
	return rows;
}

static size_t column_count(const struct table *table)
{
	size_t count = 0;
	while (count < MAX_COLUMNS && table->columns[count].name)
		count++;
	return count;
}

struct saver {
	struct strpool files;
	struct build_id_text build_id;
};

static struct cell cell_of(struct saver *saver, const struct column *column, const void *member)
{
	switch (column->type) {
	case AS_BOOL:
		return integer_cell(*(const bool *)member);
	case AS_U32:
	case AS_ID:
		return integer_cell(*(const uint32_t *)member);
	case AS_OPTIONAL_ID:
		return optional_cell(*(const uint32_t *)member, 0);
	case AS_TASK_ID:
		return optional_cell(*(const int32_t *)member, NO_ID);
	case AS_64_BITS:
		return integer_cell(*(const int64_t *)member);
	case AS_TIME:
		return optional_cell(*(const int64_t *)member, NO_TIME);
	case AS_AMOUNT:
		return real_cell(*(const double *)member);
	case AS_ENUM:
		return text_cell(column->names[*(const unsigned *)member]);
	case AS_BUILD_ID:
		saver->build_id = build_id_hex(member);
		return text_cell(saver->build_id.text[0] ? saver->build_id.text : NULL);
	case AS_FILE: {
		const char *path = *(const char *const *)member;
		return optional_cell(path ? strpool_id(&saver->files, path, strlen(path)) : 0, 0);
	}
	default:
		return text_cell(*(const char *const *)member);
	}
}

static struct error *save_table(struct saver *saver, const struct table *table, struct rows rows,
				struct row_writer *writer)
{
	size_t count = column_count(table);
	struct table_writer *out = table_writer_new(writer, table->name, 1 + count);
	for (size_t id = 1; id < rows.count; id++) {
		struct cell cells[1 + MAX_COLUMNS] = { 0 };
		for (size_t i = 0; i < count; i++)
			cells[1 + i] = cell_of(saver, &table->columns[i],
					       rows.items + id * table->row_size +
						       table->columns[i].offset);
		TRY(table_writer_add(out, cells));
	}
	return NULL;
}

static void saver_free(struct saver *saver)
{
	strpool_free(&saver->files);
}

struct error *catalog_save(const struct catalog *catalog, sqlite3 *sql, struct row_writer *rows)
{
	TRY(row_writer_drain(rows));
	TRY(sql_run(sql, "DELETE FROM source_file"));
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		TRY(sql_run(sql, "DELETE FROM %s", tables[i].name));

	/* A NULL id is the next one, which in an emptied table is the row's index. */
	SCOPED(saver_free) struct saver saver = { 0 };
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		TRY(save_table(&saver, &tables[i], rows_at(catalog, tables[i].array), rows));
	struct table_writer *files = table_writer_new(rows, "source_file", 2);
	vec_each(file, &saver.files.strings)
		TRY(table_writer_add(files, (struct cell[]){ { 0 }, text_cell(file->text) }));
	return NULL;
}

struct loader {
	struct catalog *catalog;
	const struct table *table;
	size_t column_count;
	VEC(const char *) files;
};

static const char *text_of(struct loader *loader, sqlite3_value *value)
{
	return catalog_text(loader->catalog, (const char *)sqlite3_value_text(value));
}

/* False if the value is not one that pdb writes. */
static bool load_member(struct loader *loader, const struct column *column, sqlite3_value *value,
			void *member)
{
	const char *text;
	switch (column->type) {
	case AS_BOOL:
		*(bool *)member = sqlite3_value_int64(value);
		return true;
	case AS_U32:
		*(uint32_t *)member = (uint32_t)sqlite3_value_int64(value);
		return true;
	case AS_ID:
	case AS_OPTIONAL_ID:
		*(uint32_t *)member = sql_id(value, rows_at(loader->catalog, column->target).count);
		return *(uint32_t *)member ||
		       (column->type == AS_OPTIONAL_ID && !sqlite3_value_int64(value));
	case AS_TASK_ID:
		*(int32_t *)member = (int32_t)sql_integer_or(value, NO_ID);
		return true;
	case AS_64_BITS:
		*(int64_t *)member = sqlite3_value_int64(value);
		return true;
	case AS_TIME:
		*(int64_t *)member = sql_integer_or(value, NO_TIME);
		return *(int64_t *)member >= NO_TIME;
	case AS_AMOUNT:
		*(double *)member = sqlite3_value_double(value);
		return isfinite(*(double *)member);
	case AS_ENUM:
		text = text_of(loader, value);
		*(unsigned *)member = (unsigned)text_index(column->names, text ? text : "");
		return *(unsigned *)member != (unsigned)-1;
	case AS_BUILD_ID:
		text = text_of(loader, value);
		*(struct build_id *)member = build_id_from_hex(text ? text : "");
		return true;
	case AS_FILE:
		*(const char **)member = loader->files.items[sql_id(value, loader->files.count)];
		return *(const char **)member || !sqlite3_value_int64(value);
	default:
		*(const char **)member = text_of(loader, value);
		return *(const char **)member || column->type == AS_OPTIONAL_TEXT;
	}
}

static struct error *load_row(void *context, sqlite3_value **values)
{
	struct loader *loader = context;
	const struct table *table = loader->table;
	struct rows rows = rows_at(loader->catalog, table->array);
	if (sqlite3_value_int64(values[0]) != (int64_t)rows.count)
		return sql_damaged(table->name, "its ids have a gap");
	if (rows.count == rows.capacity)
		rows.items = vec_grow(rows.items, &rows.capacity, rows.count + 1, table->row_size);
	char *row = memset(rows.items + rows.count++ * table->row_size, 0, table->row_size);
	memcpy((char *)loader->catalog + table->array, &rows, sizeof(rows));

	for (size_t i = 0; i < loader->column_count; i++) {
		const struct column *column = &table->columns[i];
		if (!load_member(loader, column, values[1 + i], row + column->offset)) {
			SCOPED(free_at) char *problem = xasprintf("row %zu has an impossible %s",
								  rows.count - 1, column->name);
			return sql_damaged(table->name, problem);
		}
	}
	return NULL;
}

static struct error *load_file(void *context, sqlite3_value **values)
{
	struct loader *loader = context;
	if (sqlite3_value_int64(values[0]) != (int64_t)loader->files.count)
		return sql_damaged("source_file", "its ids have a gap");
	vec_push(&loader->files, text_of(loader, values[1]));
	return NULL;
}

static struct error *load_tables(struct loader *loader, sqlite3 *sql)
{
	vec_extend_to(&loader->files, 1);
	TRY(sql_scan(sql, "id, path", "source_file", load_file, loader));
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		SCOPED(vec_free) struct buffer columns = { 0 };
		loader->table = &tables[i];
		loader->column_count = column_count(&tables[i]);
		buffer_puts(&columns, "id");
		for (size_t column = 0; column < loader->column_count; column++)
			buffer_join(&columns, ", ", tables[i].columns[column].name);
		TRY(sql_scan(sql, buffer_text(&columns), tables[i].name, load_row, loader));
	}
	return NULL;
}

struct error *catalog_load(struct catalog *catalog, sqlite3 *sql)
{
	struct loader loader = { catalog };
	struct error *error = load_tables(&loader, sql);
	vec_free(&loader.files);
	TRY(error);
	format1_identify_notes(catalog);
	each_row(location, &catalog->locations) {
		if (!location->frame_count || location->frame_count > MAX_STACK_DEPTH ||
		    location->frame_count > catalog->frames.count - location->first_frame)
			return sql_damaged("location", "a row has frames that do not exist");
	}
	return NULL;
}
