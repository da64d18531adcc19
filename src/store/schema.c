#include "store/schema.h"

#include <strings.h>

#include "base/text.h"
#include "base/vec.h"

#define FIELD_TABLE_PREFIX "field_values_"

static const unsigned char main_bytes[] = {
#include "store/schema.sql.inc"
};

static const unsigned char code_bytes[] = {
#include "store/code.sql.inc"
};

const char *const main_schema = (const char *)main_bytes, *const code_schema =
								  (const char *)code_bytes;

static bool take(const char **text, const char *start)
{
	bool is_there = text_starts_with(*text, start);
	*text += is_there ? strlen(start) : 0;
	return is_there;
}

bool schema_next_definition(const char **text, struct definition *out)
{
	for (const char *at = *text; (at = strstr(at, "\nCREATE "));) {
		take(&at, "\nCREATE ");
		bool is_view = take(&at, "VIEW ");
		if (!is_view && !take(&at, "TABLE "))
			continue;
		take(&at, "IF NOT EXISTS ");
		*out = (struct definition){ at, strcspn(at, " "), strcspn(at, ";"), is_view };
		*text = at + out->length;
		return true;
	}
	return false;
}

struct own_table {
	char *name, *statement;
	bool is_present;
};

struct own_tables {
	struct own_table *items;
	size_t count, capacity;
};

static void add_tables(struct own_tables *tables, const char *schema)
{
	for (struct definition next; schema_next_definition(&schema, &next);) {
		if (!next.is_view)
			vec_push(tables,
				 (struct own_table){ xstrndup(next.name, next.name_length),
						     xasprintf("CREATE TABLE %.*s",
							       (int)next.length, next.name) });
	}
}

static void own_tables_free(struct own_tables *tables)
{
	vec_each(table, tables) {
		free(table->name);
		free(table->statement);
	}
	vec_free(tables);
}

static struct own_table *own_table_named(const struct own_tables *tables, const char *name)
{
	vec_each(table, tables) {
		if (strcasecmp(table->name, name) == 0)
			return table;
	}
	return NULL;
}

static bool is_field_table(const char *name)
{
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
static struct error *check_entry(void *tables, sqlite3_value **columns)
{
	const char *type = text_or_empty(columns[0]), *name = text_or_empty(columns[1]),
		   *statement = text_or_empty(columns[2]);
	struct own_table *table = own_table_named(tables, name);
	/* Triggers never run here. */
	if ((!table && !is_field_table(name)) || strcasecmp(type, "trigger") == 0)
		return NULL;
	if (strcasecmp(type, "index") == 0)
		return computes_nothing(statement)
			       ? NULL
			       : sql_damaged(name, "it has an index on an expression");
	if (table)
		table->is_present = true;
	bool is_ours =
		table ? text_equal(statement, table->statement)
		      : text_starts_with(statement, "CREATE TABLE ") && computes_nothing(statement);
	return is_ours ? NULL : sql_damaged(name, "it is not defined as pdb defines it");
}

struct error *schema_check(sqlite3 *sql)
{
	SCOPED(own_tables_free) struct own_tables tables = { 0 };
	add_tables(&tables, main_schema);
	add_tables(&tables, code_schema);
	TRY(sql_scan(sql, "type, tbl_name, sql", "sqlite_master", check_entry, &tables));
	vec_each(table, &tables) {
		if (!table->is_present)
			return sql_damaged(table->name, "it is missing");
	}
	return NULL;
}
