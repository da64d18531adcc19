#include "store/schema.h"

#include <strings.h>

#include "base/text.h"
#include "store/block_views.h"
#include "store/tables.h"

static const unsigned char views[] = {
#include "store/views.sql.inc"
};

/* Runs `format` for each view, with the length and the text of its name, and then of its query. */
static struct error *run_for_each_view(sqlite3 *sql, const char *format)
{
	static const char start[] = "\nCREATE VIEW ";
	for (const char *at = (const char *)views; (at = strstr(at, start));) {
		const char *name = at + strlen(start), *rest = strchr(name, ' ');
		at = strchr(rest, ';');
		TRY(sql_run(sql, format, (int)(rest - name), name, (int)(at - rest), rest));
	}
	return NULL;
}

struct error *schema_create(sqlite3 *sql)
{
	const struct db_table *table;
	each_table(table) {
		if (!db_table_is_in(table, PDB_FORMAT_VERSION))
			continue;
		TRY(db_table_create(sql, table));
		TRY(sql_run(sql, "INSERT INTO %s (name, checksum) VALUES (%Q, 0)",
			    checksum_table.name, table->name));
		if (table->view)
			TRY(block_view_create(sql, table));
	}
	TRY(block_view_create_for_fields(sql));
	return run_for_each_view(sql, "CREATE VIEW %.*s%.*s");
}

struct error *schema_drop(sqlite3 *sql, unsigned version)
{
	const struct db_table *table;
	each_table(table) {
		if (db_table_is_in(table, version))
			TRY(sql_run(sql, "DROP TABLE %s", table->name));
	}
	return run_for_each_view(sql, "DROP VIEW IF EXISTS %.*s");
}

struct error *schema_shadow_views(sqlite3 *sql)
{
	return run_for_each_view(sql, "CREATE TEMP VIEW IF NOT EXISTS %.*s%.*s");
}

const struct db_table *schema_find_table(const char *name, unsigned version)
{
	const struct db_table *table;
	each_table(table) {
		if (db_table_is_in(table, version) && strcasecmp(table->name, name) == 0)
			break;
	}
	return table;
}

static bool is_own_table(const char *name, unsigned version)
{
	return schema_find_table(name, version) ||
	       (version == 1 &&
		strncasecmp(name, FIELD_TABLE_PREFIX, strlen(FIELD_TABLE_PREFIX)) == 0);
}

/* A call or a generated column needs a bracket, beside the one that opens the columns. */
static bool computes_nothing(const char *statement)
{
	return strchr(statement, '(') == strrchr(statement, '(');
}

static const char *text_or_empty(sqlite3_value *value)
{
	const char *text = (const char *)sqlite3_value_text(value);
	return text ? text : "";
}

/* SQLite has checked that the type and the names are those of the statement. */
static struct error *check_entry(void *version, sqlite3_value **columns)
{
	const char *type = text_or_empty(columns[0]), *name = text_or_empty(columns[1]),
		   *statement = text_or_empty(columns[2]);
	/* Triggers never run here. */
	if (strcasecmp(type, "trigger") == 0 || !is_own_table(name, *(unsigned *)version))
		return NULL;
	if (strcasecmp(type, "index") == 0)
		return computes_nothing(statement)
			       ? NULL
			       : sql_damaged(name, "it has an index on an expression");
	return text_starts_with(statement, "CREATE TABLE ") && computes_nothing(statement)
		       ? NULL
		       : sql_damaged(name, "it is not defined as pdb defines it");
}

struct error *schema_check(sqlite3 *sql, unsigned version)
{
	const struct db_table *table;
	TRY(sql_scan(sql, "type, tbl_name, sql", "sqlite_master", check_entry, &version));
	each_table(table) {
		if (db_table_is_in(table, version))
			TRY(db_table_check(sql, table, version));
	}
	return NULL;
}
