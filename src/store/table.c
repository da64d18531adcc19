#include "store/table.h"

#include <strings.h>

#include "base/vocabulary.h"

const char *db_type_in_sql(enum db_type type)
{
	switch (type) {
	case AS_AMOUNT:
		return "NUMERIC";
	case AS_TEXT:
	case AS_OPTIONAL_TEXT:
	case AS_ENUM:
	case AS_BUILD_ID:
		return "TEXT";
	case AS_BLOB:
		return "BLOB";
	case AS_CELL:
		return "";
	default:
		return "INTEGER";
	}
}

struct cell db_column_cell(const struct db_column *column, const void *row)
{
	const void *member = (const char *)row + column->offset;
	switch (column->type) {
	case AS_BOOL:
		return integer_cell(*(const bool *)member);
	case AS_U32:
	case AS_ID:
	case AS_STACK:
		return integer_cell(*(const uint32_t *)member);
	case AS_OPTIONAL_ID:
	case AS_OPTIONAL_STACK:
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
	case AS_CELL:
		return *(const struct cell *)member;
	default:
		return text_cell(*(const char *const *)member);
	}
}

static void add_column(struct db_layout *layout, const char *name, const char *suffix,
		       enum db_type type, unsigned since)
{
	layout->columns[layout->count++] = (struct stored_column){
		.name = name, .suffix = suffix, .type = type, .since = since
	};
}

static void add_block_columns(struct db_layout *layout, const struct db_table *table)
{
	static const char *const names[] = {
		[BLOCK_ROW_COUNT] = "row_count", [BLOCK_START_TIME] = "start_time",
		[BLOCK_END_TIME] = "end_time",   [BLOCK_KEY] = "key",
		[BLOCK_KEY_MASK] = "key_mask",   [BLOCK_INDIRECT] = "indirect",
	};
	while (layout->count < BLOCK_FIRST_COLUMN)
		add_column(layout, names[layout->count], "", AS_64_BITS, 0);
	each_column(column, table) {
		add_column(layout, column->name, "_base", AS_64_BITS, column->since);
		add_column(layout, column->name, "_width", AS_U32, column->since);
		add_column(layout, column->name, "_digits", AS_BLOB, column->since);
	}
}

void db_table_layout(const struct db_table *table, struct db_layout *out)
{
	out->count = 0;
	add_column(out, "id", "", AS_64_BITS, table->id_since);
	if (table->kind == TABLE_PACKED) {
		add_block_columns(out, table);
		out->listed = BLOCK_INDIRECT;
	} else {
		each_column(column, table)
			add_column(out, column->name, "", column->type, column->since);
		out->listed = table->kind == TABLE_READ_WHOLE ? out->count : 1 + table->listed;
	}
	out->has_checksum = table->kind != TABLE_READ_WHOLE;
	if (out->has_checksum)
		add_column(out, "checksum", "", AS_64_BITS, CHECKSUMS_SINCE);
}

struct error *db_table_create(sqlite3 *sql, const struct db_table *table)
{
	SCOPED(vec_free) struct buffer columns = { 0 };
	SCOPED(vec_free) struct buffer listed = { 0 };
	struct db_layout layout;
	db_table_layout(table, &layout);
	for (size_t i = 1; i < layout.count; i++) {
		const struct stored_column *column = &layout.columns[i];
		buffer_printf(&columns, ", %s%s %s", column->name, column->suffix,
			      db_type_in_sql(column->type));
		if (i < layout.listed && layout.has_checksum)
			buffer_join(&listed, ", ", column->name);
	}
	TRY(sql_run(sql, "CREATE TABLE %s (id INTEGER PRIMARY KEY%s)", table->name,
		    buffer_text(&columns)));
	return listed.count ? sql_run(sql, "CREATE INDEX %s_index ON %s (%s)", table->name,
				      table->name, buffer_text(&listed))
			    : NULL;
}

static struct error *check_column(sqlite3 *sql, const char *table, const char *name,
				  enum db_type wanted_type, bool wanted_as_key)
{
	const char *type;
	int is_key;
	if (sqlite3_table_column_metadata(sql, "main", table, name, &type, NULL, NULL, &is_key,
					  NULL) == SQLITE_OK &&
	    strcasecmp(type ? type : "", db_type_in_sql(wanted_type)) == 0 &&
	    is_key == wanted_as_key)
		return NULL;
	SCOPED(free_at) char *problem = xasprintf("its column %s is missing or changed", name);
	return sql_damaged(table, problem);
}

struct error *db_table_check(sqlite3 *sql, const struct db_table *table, unsigned version)
{
	if (!sql_has_table(sql, "main", table->name))
		return sql_damaged(table->name, "it is missing");
	TRY(check_column(sql, table->name, "rowid", AS_64_BITS, true));
	struct db_layout layout;
	db_table_layout(table, &layout);
	for (size_t i = 0; i < layout.count; i++) {
		const struct stored_column *column = &layout.columns[i];
		SCOPED(free_at) char *name = xasprintf("%s%s", column->name, column->suffix);
		if (column->since <= version)
			TRY(check_column(sql, table->name, name, column->type, i == 0));
	}
	return NULL;
}

char *db_table_column_list(const struct db_table *table, unsigned version, size_t count)
{
	struct buffer list = { 0 };
	struct db_layout layout;
	db_table_layout(table, &layout);
	bool is_there = db_table_is_in(table, version);
	buffer_puts(&list, is_there ? "rowid" : "NULL");
	for (size_t i = 1; i < MIN(count, layout.count); i++) {
		const struct stored_column *column = &layout.columns[i];
		if (is_there && column->since <= version)
			buffer_printf(&list, ", %s%s", column->name, column->suffix);
		else
			buffer_puts(&list, ", NULL");
	}
	return buffer_take(&list);
}
