#include "store/views.h"

#include <ctype.h>

#include "store/schema.h"

char *identifier_from(const char *name)
{
	char *identifier =
		xasprintf("%s%s", isalpha((uint8_t)name[0]) || name[0] == '_' ? "" : "_", name);
	for (char *c = identifier; *c; c++) {
		if (!isalnum((uint8_t)*c))
			*c = '_';
	}
	return identifier;
}

void append_view_columns(struct buffer *columns, const struct catalog *catalog, uint32_t field)
{
	SCOPED(free_at) char *name = identifier_from(catalog->fields.items[field].name);
	buffer_printf(columns, ",\n\tv.value_%u AS \"%s\"", field, name);
	if (catalog->fields.items[field].type == FIELD_CODE)
		buffer_printf(columns,
			      ",\n\t(SELECT f.name FROM location l"
			      " JOIN frame r ON r.id = l.first_frame + l.frame_count - 1"
			      " JOIN function f ON f.id = r.function"
			      " WHERE l.id = v.location_%u) AS \"%s_function\"",
			      field, name);
}

char *event_view_query(uint32_t event, struct buffer *columns)
{
	return xasprintf("SELECT s.sample, s.run AS sample_run, s.time AS sample_time,"
			 " s.pid AS sample_pid,\n\ts.tid AS sample_tid, s.comm AS sample_comm,"
			 " s.cpu AS sample_cpu, s.stack AS sample_stack%s\n"
			 "FROM field_values_%u v CROSS JOIN samples s ON s.sample = v.sample",
			 buffer_text(columns), event);
}

static void fail_as_damaged(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	(void)count;
	const char *table = (const char *)sqlite3_value_text(arguments[0]);
	struct error *error =
		sql_damaged(table ? table : "", "a row refers to one that does not exist");
	sqlite3_result_error(call, error->message, -1);
	error_free(error);
}

/* These tables are too large to check on opening, so their rows are checked as they are read. */
static struct error *shadow_large_tables(const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	if (sqlite3_create_function(database->sql, "pdb_damaged", 1, SQLITE_UTF8, NULL,
				    fail_as_damaged, NULL, NULL) != SQLITE_OK)
		return sql_error(database->sql);
	TRY(sql_run(database->sql,
		    "CREATE TEMP VIEW IF NOT EXISTS sample AS SELECT * FROM main.sample WHERE CASE"
		    " WHEN event BETWEEN 1 AND %u AND thread BETWEEN 1 AND %u"
		    " AND stack BETWEEN 1 AND %u THEN 1 ELSE pdb_damaged('sample') END",
		    last_id(&catalog->events), last_id(&catalog->threads),
		    last_id(&database->stacks)));
	return sql_run(database->sql,
		       "CREATE TEMP VIEW IF NOT EXISTS leaf_total AS SELECT * FROM main.leaf_total"
		       " WHERE CASE WHEN run BETWEEN 1 AND %u AND event BETWEEN 1 AND %u"
		       " AND location BETWEEN 1 AND %u THEN 1 ELSE pdb_damaged('leaf_total') END",
		       last_id(&catalog->runs), last_id(&catalog->events),
		       last_id(&catalog->locations));
}

static struct error *shadow_event_view(const struct database *database, uint32_t event)
{
	const struct catalog *catalog = database->catalog;
	SCOPED(vec_free) struct buffer columns = { 0 };
	each_row(field, &catalog->fields) {
		if (field->event == event)
			append_view_columns(&columns, catalog, row_id(&catalog->fields, field));
	}
	SCOPED(free_at) char *query = event_view_query(event, &columns);
	return sql_run(database->sql, "CREATE TEMP VIEW IF NOT EXISTS \"%w\" AS %s",
		       catalog->events.items[event].view, query);
}

struct error *shadow_views(const struct database *database, const char *query)
{
	TRY(shadow_large_tables(database));
	TRY(schema_shadow(database->sql, database->version));
	each_row(event, &database->catalog->events) {
		if (event->view && strcasestr(query, event->view))
			TRY(shadow_event_view(database, row_id(&database->catalog->events, event)));
	}
	return NULL;
}
