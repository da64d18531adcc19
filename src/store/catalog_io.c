#include "store/catalog_io.h"

#include <math.h>

#include "base/bounds.h"
#include "base/text.h"
#include "store/catalog_copy.h"
#include "store/catalog_tables.h"
#include "store/format1_lives.h"
#include "store/format1_notes.h"
#include "store/table_reader.h"
#include "store/table_writer.h"
#include "store/tables.h"

struct saver {
	struct strpool files;
	struct build_id_text build_id;
	struct catalog_copier copier;
};

static struct cell cell_of(struct saver *saver, const struct db_column *column, const char *row)
{
	const void *member = row + column->offset;
	if (column->type == AS_BUILD_ID) {
		saver->build_id = build_id_hex(member);
		return text_cell(saver->build_id.text[0] ? saver->build_id.text : NULL);
	}
	if (column->type != AS_FILE)
		return db_column_cell(column, row);
	const char *path = *(const char *const *)member;
	return optional_cell(path ? strpool_id(&saver->files, path, strlen(path)) : 0, 0);
}

static struct error *save_table(struct saver *saver, const struct db_table *table,
				struct catalog_rows rows, sqlite3 *sql)
{
	SCOPED(table_writer_free_at) struct table_writer *writer = NULL;
	TRY(table_writer_new(sql, table, &writer));
	for (size_t id = 1; id < rows.count; id++) {
		struct cell cells[MAX_TABLE_COLUMNS], *next = cells;
		each_column(column, table)
			*next++ = cell_of(saver, column, rows.items + id * table->row_size);
		TRY(table_writer_add(writer, cells));
		if (table->is_copied)
			TRY(catalog_copy_add(&saver->copier, table, cells));
	}
	return table_writer_finish(writer);
}

static void saver_free(struct saver *saver)
{
	strpool_free(&saver->files);
	catalog_copier_free(&saver->copier);
}

struct error *catalog_save_places(const struct catalog *catalog, sqlite3 *sql)
{
	SCOPED(saver_free) struct saver saver = { 0 };
	SCOPED(table_writer_free_at) struct table_writer *files = NULL;
	TRY(table_writer_new(sql, &catalog_copy_table, &saver.copier.blocks));
	each_catalog_table(table) {
		if (table->is_copied)
			TRY(save_table(&saver, table, catalog_rows_at(catalog, table->array), sql));
	}
	TRY(catalog_copy_finish(&saver.copier));
	TRY(table_writer_new(sql, &source_file_table, &files));
	vec_each(file, &saver.files.strings)
		TRY(table_writer_add(files, (struct cell[]){ text_cell(file->text) }));
	return table_writer_finish(files);
}

struct error *catalog_save(const struct catalog *catalog, sqlite3 *sql)
{
	SCOPED(saver_free) struct saver saver = { 0 };
	each_catalog_table(table) {
		if (!table->is_copied)
			TRY(save_table(&saver, table, catalog_rows_at(catalog, table->array), sql));
	}
	return NULL;
}

struct loader {
	struct catalog *catalog;
	const struct db_table *table;
	unsigned version;
	VEC(const char *) files;
};

/* False unless it is an id below `count`, or NULL where that is allowed. */
static bool load_id(struct cell cell, size_t count, bool is_optional, uint32_t *out)
{
	uint64_t id = (uint64_t)cell_integer_or(cell, 0);
	*out = id < count ? (uint32_t)id : 0;
	return *out || (is_optional && cell.type == CELL_NULL);
}

/* False if the value is not one that pdb writes. */
static bool load_member(struct loader *loader, const struct db_column *column, struct cell cell,
			void *member)
{
	const char *text = cell_as_text(cell);
	switch (column->type) {
	case AS_BOOL:
		*(bool *)member = cell_integer_or(cell, 0);
		return true;
	case AS_U32:
		*(uint32_t *)member = (uint32_t)cell_integer_or(cell, 0);
		return true;
	case AS_ID:
	case AS_OPTIONAL_ID:
		return load_id(cell, catalog_rows_at(loader->catalog, column->target).count,
			       column->type == AS_OPTIONAL_ID, member);
	case AS_TASK_ID:
		*(int32_t *)member = (int32_t)cell_integer_or(cell, NO_ID);
		return true;
	case AS_64_BITS:
		*(int64_t *)member = cell_integer_or(cell, 0);
		return true;
	case AS_TIME:
		*(int64_t *)member = cell_integer_or(cell, NO_TIME);
		return *(int64_t *)member >= NO_TIME;
	case AS_AMOUNT:
		*(double *)member = cell.type ? cell_as_real(cell) : 0;
		return isfinite(*(double *)member);
	case AS_ENUM: {
		int index = text_index(column->names, text ? text : "");
		*(unsigned *)member = (unsigned)MAX(index, 0);
		return index >= 0;
	}
	case AS_BUILD_ID:
		*(struct build_id *)member = build_id_from_hex(text ? text : "");
		return true;
	case AS_FILE: {
		uint32_t file;
		bool exists = load_id(cell, loader->files.count, true, &file);
		*(const char **)member = loader->files.items[file];
		return exists;
	}
	default:
		*(const char **)member = catalog_text(loader->catalog, text);
		return text || column->type == AS_OPTIONAL_TEXT;
	}
}

static struct error *load_row(void *context, const struct cell *cells)
{
	struct loader *loader = context;
	const struct db_table *table = loader->table;
	size_t id = catalog_rows_at(loader->catalog, table->array).count;
	if (cells->integer != (int64_t)id)
		return sql_damaged(table->name, "its ids have a gap");
	char *row = catalog_add_row(loader->catalog, table);
	each_column(column, table) {
		if (!load_member(loader, column, *++cells, row + column->offset) &&
		    column->since <= loader->version) {
			SCOPED(free_at) char *problem =
				xasprintf("row %zu has an impossible %s", id, column->name);
			return sql_damaged(table->name, problem);
		}
	}
	return NULL;
}

static struct error *load_file(void *context, const struct cell *cells)
{
	struct loader *loader = context;
	if (cells[0].integer != (int64_t)loader->files.count)
		return sql_damaged(source_file_table.name, "its ids have a gap");
	vec_push(&loader->files, catalog_text(loader->catalog, cell_as_text(cells[1])));
	return NULL;
}

static struct error *load_tables(struct loader *loader, const struct database *database)
{
	vec_extend_to(&loader->files, 1);
	TRY(table_read_list(database, &source_file_table, load_file, loader));
	each_catalog_table(table) {
		loader->table = table;
		TRY(table->is_copied && database->version >= CATALOG_COPY_SINCE
			    ? catalog_copy_read(database, table, load_row, loader)
			    : table_read_list(database, table, load_row, loader));
	}
	return NULL;
}

struct error *catalog_load(struct catalog *catalog, const struct database *database)
{
	unsigned version = database->version;
	struct loader loader = { .catalog = catalog, .version = version };
	struct error *error = load_tables(&loader, database);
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
