#include "store/schema.h"

#include <strings.h>

#include "base/text.h"
#include "store/catalog_tables.h"

#define FIELD_TABLE_PREFIX "field_values_"

/* The tables outside the catalog. */
static const struct db_table other_tables[] = {
	/* A parent's id is smaller than its child's, and 0 at a root. */
	{ .name = "stack", .since = 1, .columns = { { "parent", AS_ID }, { "location", AS_ID } } },
	{ .name = "sample",
	  .since = 1,
	  .columns = { { "event", AS_ID },
		       { "time", AS_TIME },
		       { "thread", AS_ID },
		       { "cpu", AS_TASK_ID },
		       { "stack", AS_ID },
		       { "count", AS_AMOUNT },
		       { "weight", AS_AMOUNT } } },
	/* The samples again, with their fields, by the id of the first. See sample_block.h. */
	{ .name = "sample_block",
	  .since = 1,
	  .id_since = 2,
	  .columns = { { "samples", AS_BLOB } } },
	/* The samples, summed by thread and stack. See total_block.h. */
	{ .name = "total_block",
	  .since = 1,
	  .id_since = 2,
	  .columns = { { "event", AS_ID }, { "totals", AS_BLOB } } },
	/* The samples, summed by where they were taken, for the view `functions`. */
	{ .name = "leaf_total",
	  .since = 1,
	  .id_since = 2,
	  .columns = { { "run", AS_ID },
		       { "event", AS_ID },
		       { "location", AS_ID },
		       { "samples", AS_AMOUNT },
		       { "weight", AS_AMOUNT } } },
	/* See code.h. The last four hold the members of their rows as LEB128 numbers, and each
	 * offset there counts from that of the row before. */
	{ .name = "code",
	  .since = 1,
	  .index = "dso, offset, size",
	  .columns = { { "dso", AS_ID },
		       { "offset", AS_64_BITS },
		       { "size", AS_U32 },
		       { "quality", AS_U32 },
		       { "address", AS_64_BITS },
		       { "big_endian", AS_BOOL },
		       { "data_big_endian", AS_BOOL },
		       { "bytes", AS_BLOB },
		       { "ranges", AS_BLOB },
		       { "places", AS_BLOB },
		       { "lines", AS_BLOB },
		       { "targets", AS_BLOB } } },
	/* Paths of source files, and mangled names. */
	{ .name = "code_name", .since = 1, .columns = { { "text", AS_TEXT } } },
};

static const unsigned char views[] = {
#include "store/views.sql.inc"
};

/* NULL after the last. */
static const struct db_table *nth_table(size_t index)
{
	each_catalog_table(table) {
		if (!index--)
			return table;
	}
	if (!index--)
		return &source_file_table;
	return index < COUNT_OF(other_tables) ? &other_tables[index] : NULL;
}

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
	for (size_t i = 0; (table = nth_table(i)); i++)
		TRY(db_table_create(sql, table));
	return run_for_each_view(sql, "CREATE VIEW %.*s%.*s");
}

static bool has_changed_since(const struct db_table *table, unsigned version)
{
	each_column(column, table) {
		if (column->since > version)
			return true;
	}
	return !db_table_is_in(table, version) || table->id_since > version;
}

static struct error *upgrade_table(sqlite3 *sql, const struct db_table *table, unsigned version)
{
	SCOPED(free_at) char *columns = db_table_select_list(table, version);
	if (!db_table_is_in(table, version))
		return db_table_create(sql, table);
	TRY(sql_run(sql, "CREATE TABLE pdb_old AS SELECT %s FROM %s; DROP TABLE %s", columns,
		    table->name, table->name));
	TRY(db_table_create(sql, table));
	return sql_run(sql, "INSERT INTO %s SELECT * FROM pdb_old; DROP TABLE pdb_old",
		       table->name);
}

struct error *schema_upgrade(sqlite3 *sql, unsigned version)
{
	const struct db_table *table;
	if (version == PDB_FORMAT_VERSION)
		return NULL;
	TRY(run_for_each_view(sql, "DROP VIEW IF EXISTS %.*s"));
	for (size_t i = 0; (table = nth_table(i)); i++) {
		if (has_changed_since(table, version))
			TRY(upgrade_table(sql, table, version));
	}
	return run_for_each_view(sql, "CREATE VIEW %.*s%.*s");
}

struct error *schema_shadow(sqlite3 *sql, unsigned version)
{
	each_catalog_table(table) {
		if (!has_changed_since(table, version))
			continue;
		SCOPED(free_at) char *values = db_table_select_list(table, version);
		SCOPED(vec_free) struct buffer names = { 0 };
		each_column(column, table)
			buffer_printf(&names, ", %s", column->name);
		TRY(sql_run(
			sql,
			db_table_is_in(table, version)
				? "CREATE TEMP VIEW IF NOT EXISTS %s (id%s) AS SELECT %s FROM main.%s"
				: "CREATE TEMP VIEW IF NOT EXISTS %s (id%s) AS SELECT %s WHERE 0",
			table->name, buffer_text(&names), values, table->name));
	}
	return run_for_each_view(sql, "CREATE TEMP VIEW IF NOT EXISTS %.*s%.*s");
}

static bool is_own_table(const char *name, unsigned version)
{
	const struct db_table *table;
	for (size_t i = 0; (table = nth_table(i)); i++) {
		if (db_table_is_in(table, version) && strcasecmp(table->name, name) == 0)
			return true;
	}
	return strncasecmp(name, FIELD_TABLE_PREFIX, strlen(FIELD_TABLE_PREFIX)) == 0;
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
	for (size_t i = 0; (table = nth_table(i)); i++) {
		if (db_table_is_in(table, version))
			TRY(db_table_check(sql, table, version));
	}
	return NULL;
}
