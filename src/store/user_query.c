#include "store/user_query.h"

#include "base/text.h"
#include "store/event_views.h"
#include "store/row_numbers.h"
#include "store/schema.h"
#include "store/tables.h"
#include "store/virtual_table.h"

/* A view of today's columns over the file's table, of whose rows each must meet `condition`. */
static struct error *shadow_table(const struct database *database, const char *name,
				  const struct db_table *table, const char *condition)
{
	SCOPED(vec_free) struct buffer columns = { 0 };
	bool is_there = schema_find_table(name, database->version);
	buffer_puts(&columns, is_there ? "rowid AS id" : "NULL AS id");
	each_column(column, table)
		buffer_printf(&columns,
			      is_there && column->since <= database->version ? ", %s"
									     : ", NULL AS %s",
			      column->name);
	if (!is_there)
		buffer_puts(&columns, " WHERE 0");
	else
		buffer_printf(&columns, " FROM main.%s", name);
	if (condition)
		buffer_printf(&columns, " WHERE CASE WHEN %s THEN 1 ELSE pdb_damaged('%s') END",
			      condition, name);
	return sql_run(database->sql, "CREATE TEMP VIEW IF NOT EXISTS %s AS SELECT %s", name,
		       buffer_text(&columns));
}

/* These are too large to check on opening, so their ids are checked as they are read. */
static struct error *shadow_large_tables(const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	SCOPED(free_at) char *of_totals = xasprintf(
		"run BETWEEN 1 AND %u AND event BETWEEN 1 AND %u AND location BETWEEN 1 AND %u",
		last_id(&catalog->runs), last_id(&catalog->events), last_id(&catalog->locations));
	SCOPED(free_at) char *of_samples = xasprintf(
		"event BETWEEN 1 AND %u AND thread BETWEEN 1 AND %u AND stack BETWEEN 1 AND %u",
		last_id(&catalog->events), last_id(&catalog->threads), database->stacks->last_id);
	if (database->version == 1)
		TRY(shadow_table(database, sample_table.view, &sample_table, of_samples));
	return shadow_table(database, leaf_total_table.name, &leaf_total_table, of_totals);
}

static bool has_grown_since(const struct db_table *table, unsigned version)
{
	each_column(column, table) {
		if (column->since > version)
			return true;
	}
	return table->since > version;
}

static struct error *shadow_tables(const struct database *database)
{
	const struct db_table *table;
	TRY(shadow_large_tables(database));
	each_table(table) {
		if (table->array && has_grown_since(table, database->version))
			TRY(shadow_table(database, table->name, table, NULL));
		/* Format 1 has rows under the names of two of the views. */
		if (table->view && !schema_find_table(table->view, database->version))
			TRY(virtual_table_create(database, table->view, table, 0));
	}
	return NULL;
}

static struct error *shadow_event_view(const struct database *database, uint32_t event)
{
	SCOPED(free_at) char *name = xasprintf(FIELD_TABLE_PREFIX "%u", event);
	SCOPED(free_at) char *rows =
		xasprintf("(SELECT * FROM %s v CROSS JOIN sample ON id = v.sample)", name);
	if (database->version == 1)
		return event_view_shadow(database->sql, database->catalog, event, rows);
	TRY(virtual_table_create(database, name, &sample_table, event));
	return event_view_shadow(database->sql, database->catalog, event, name);
}

static struct error *shadow_all(const struct database *database, const char *query)
{
	/* SQL would not notice a stack that is its own caller. */
	TRY(stacks_load(database, &(const struct stored_stacks *){ NULL }));
	TRY(shadow_tables(database));
	TRY(schema_shadow_views(database->sql));
	each_row(event, &database->catalog->events) {
		if (event->view && strcasestr(query, event->view))
			TRY(shadow_event_view(database, row_id(&database->catalog->events, event)));
	}
	return NULL;
}

struct read_tables {
	const struct db_table **items;
	size_t count, capacity;
};

static int note_table(void *context, int action, const char *name, const char *column,
		      const char *schema, const char *view)
{
	(void)column, (void)schema, (void)view;
	struct read_tables *tables = context;
	const struct db_table *table =
		action == SQLITE_READ ? schema_find_table(name, PDB_FORMAT_VERSION) : NULL;
	vec_each(known, tables) {
		if (*known == table)
			return SQLITE_OK;
	}
	if (table)
		vec_push(tables, table);
	return SQLITE_OK;
}

/* A checksum shows that a scan gives the right rows, but a join finds them through the tree's upper
 * pages, which a scan passes by. */
static struct error *check_table(const struct database *database, const struct db_table *table)
{
	SCOPED(sql_finalize_at) sqlite3_stmt *check = NULL;
	bool has_row;
	if (table == &row_number_table)
		TRY(row_numbers_check(
			database->sql,
			row_numbers_needed(block_index_row_count(&database->sample_index),
					   database->stacks->last_id)));
	else if (!table->array || table->is_copied) /* the rest were checked on opening */
		TRY(table_read_all(database, table, NULL, NULL));
	TRY(sql_prepare(database->sql, &check, "PRAGMA main.integrity_check(%s)", table->name));
	TRY(sql_step(check, &has_row));
	const char *verdict = has_row ? (const char *)sqlite3_column_text(check, 0) : NULL;
	return verdict && text_equal(verdict, "ok")
		       ? NULL
		       : sql_damaged(table->name, "its pages do not fit together");
}

struct error *user_query_prepare(const struct database *database, const char *query,
				 sqlite3_stmt **out)
{
	sqlite3 *sql = database->sql;
	sqlite3_db_config(sql, SQLITE_DBCONFIG_ENABLE_VIEW, 1, NULL);
	TRY(sql_run(sql, "PRAGMA cache_size = -65536"));
	TRY(error_wrap(shadow_all(database, query), "%s", database->name));

	const char *rest;
	SCOPED(sql_finalize_at) sqlite3_stmt *second = NULL;
	SCOPED(vec_free) struct read_tables tables = { 0 };
	sqlite3_set_authorizer(sql, note_table, &tables);
	bool is_prepared = sqlite3_prepare_v2(sql, query, -1, out, &rest) == SQLITE_OK &&
			   sqlite3_prepare_v2(sql, rest, -1, &second, NULL) == SQLITE_OK;
	struct error *error = is_prepared ? NULL : sql_error(sql);
	sqlite3_set_authorizer(sql, NULL, NULL);
	TRY(error);
	if (!*out || second)
		return error_usage("give exactly one SQL statement");
	if (!sqlite3_stmt_readonly(*out))
		return error_new("the database is read-only here; use the sqlite3 shell on a copy");
	for (size_t i = 0; database->version >= CHECKSUMS_SINCE && i < tables.count; i++)
		TRY(error_wrap(check_table(database, tables.items[i]), "%s", database->name));
	return NULL;
}
