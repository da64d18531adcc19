#include "store/table.h"

#include <strings.h>

static const char *sql_type(enum db_type type)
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
	default:
		return "INTEGER";
	}
}

size_t db_table_column_count(const struct db_table *table)
{
	size_t count = 0;
	each_column(column, table)
		count++;
	return count;
}

struct error *db_table_create(sqlite3 *sql, const struct db_table *table)
{
	SCOPED(vec_free) struct buffer columns = { 0 };
	each_column(column, table)
		buffer_printf(&columns, ", %s %s", column->name, sql_type(column->type));
	TRY(sql_run(sql, "CREATE TABLE %s (id INTEGER PRIMARY KEY%s)", table->name,
		    buffer_text(&columns)));
	return table->index ? sql_run(sql, "CREATE INDEX %s_index ON %s (%s)", table->name,
				      table->name, table->index)
			    : NULL;
}

static struct error *check_column(sqlite3 *sql, const char *table, const char *name,
				  const char *wanted_type, bool wanted_as_key)
{
	const char *type;
	int is_key;
	if (sqlite3_table_column_metadata(sql, "main", table, name, &type, NULL, NULL, &is_key,
					  NULL) == SQLITE_OK &&
	    type && strcasecmp(type, wanted_type) == 0 && is_key == wanted_as_key)
		return NULL;
	SCOPED(free_at) char *problem = xasprintf("its column %s is missing or changed", name);
	return sql_damaged(table, problem);
}

struct error *db_table_check(sqlite3 *sql, const struct db_table *table, unsigned version)
{
	if (sqlite3_table_column_metadata(sql, "main", table->name, NULL, NULL, NULL, NULL, NULL,
					  NULL) != SQLITE_OK)
		return sql_damaged(table->name, "it is missing");
	TRY(check_column(sql, table->name, "rowid", "INTEGER", true));
	if (table->id_since <= version)
		TRY(check_column(sql, table->name, "id", "INTEGER", true));
	each_column(column, table) {
		if (column->since <= version)
			TRY(check_column(sql, table->name, column->name, sql_type(column->type),
					 false));
	}
	return NULL;
}

char *db_table_select_list(const struct db_table *table, unsigned version)
{
	struct buffer list = { 0 };
	bool is_there = db_table_is_in(table, version);
	buffer_puts(&list, is_there ? "rowid" : "NULL");
	each_column(column, table)
		buffer_join(&list, ", ",
			    is_there && column->since <= version ? column->name : "NULL");
	return buffer_take(&list);
}
