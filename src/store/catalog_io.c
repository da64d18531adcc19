#include "store/catalog_io.h"

#include <math.h>

#include "base/bounds.h"
#include "base/text.h"
#include "store/catalog_tables.h"
#include "store/format1_lives.h"
#include "store/format1_notes.h"

struct saver {
	struct strpool files;
	struct build_id_text build_id;
};

static struct cell cell_of(struct saver *saver, const struct db_column *column, const void *member)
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

static struct error *save_table(struct saver *saver, const struct db_table *table,
				struct catalog_rows rows, struct row_writer *writer)
{
	size_t count = db_table_column_count(table);
	struct table_writer *out = table_writer_new(writer, table->name, 1 + count);
	for (size_t id = 1; id < rows.count; id++) {
		struct cell cells[1 + MAX_TABLE_COLUMNS] = { 0 };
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
	each_catalog_table(table)
		TRY(sql_run(sql, "DELETE FROM %s", table->name));

	/* A NULL id is the next one, which in an emptied table is the row's index. */
	SCOPED(saver_free) struct saver saver = { 0 };
	each_catalog_table(table)
		TRY(save_table(&saver, table, catalog_rows_at(catalog, table->array), rows));
	struct table_writer *files = table_writer_new(rows, "source_file", 2);
	vec_each(file, &saver.files.strings)
		TRY(table_writer_add(files, (struct cell[]){ { 0 }, text_cell(file->text) }));
	return NULL;
}

struct loader {
	struct catalog *catalog;
	const struct db_table *table;
	unsigned version;
	VEC(const char *) files;
};

static const char *text_of(struct loader *loader, sqlite3_value *value)
{
	return catalog_text(loader->catalog, (const char *)sqlite3_value_text(value));
}

/* False if the value is not one that pdb writes. */
static bool load_member(struct loader *loader, const struct db_column *column, sqlite3_value *value,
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
		*(uint32_t *)member =
			sql_id(value, catalog_rows_at(loader->catalog, column->target).count);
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
		int index = (int)text_index(column->names, text ? text : "");
		*(unsigned *)member = (unsigned)MAX(index, 0);
		return index >= 0;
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
	const struct db_table *table = loader->table;
	size_t id = catalog_rows_at(loader->catalog, table->array).count;
	if (sqlite3_value_int64(*values) != (int64_t)id)
		return sql_damaged(table->name, "its ids have a gap");
	char *row = catalog_add_row(loader->catalog, table);
	each_column(column, table) {
		if (!load_member(loader, column, *++values, row + column->offset) &&
		    column->since <= loader->version) {
			SCOPED(free_at) char *problem =
				xasprintf("row %zu has an impossible %s", id, column->name);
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
	each_catalog_table(table) {
		SCOPED(free_at) char *columns = db_table_select_list(table, loader->version);
		loader->table = table;
		if (db_table_is_in(table, loader->version))
			TRY(sql_scan(sql, columns, table->name, load_row, loader));
	}
	return NULL;
}

struct error *catalog_load(struct catalog *catalog, sqlite3 *sql, unsigned version)
{
	struct loader loader = { .catalog = catalog, .version = version };
	struct error *error = load_tables(&loader, sql);
	vec_free(&loader.files);
	TRY(error);
	format1_identify_notes(catalog);
	if (version == 1)
		format1_infer_lives(catalog);
	each_row(location, &catalog->locations) {
		if (!location->frame_count || location->frame_count > MAX_STACK_DEPTH ||
		    location->frame_count > catalog->frames.count - location->first_frame)
			return sql_damaged("location", "a row has frames that do not exist");
	}
	return NULL;
}
