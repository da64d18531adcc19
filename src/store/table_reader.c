#include "store/table_reader.h"

#include "store/database.h"
#include "store/tables.h"

static struct error *check_row(const struct database *database, const struct db_table *table,
			       const struct cell *row, size_t count)
{
	if (database->version < CHECKSUMS_SINCE ||
	    (row[count - 1].type == CELL_INTEGER &&
	     (uint64_t)row[count - 1].integer == cells_checksum(row, count - 1)))
		return NULL;
	return sql_damaged(table->name, "a row does not match its checksum");
}

static struct error *check_table(const struct database *database, const struct db_table *table,
				 uint64_t checksum)
{
	if (database->version < CHECKSUMS_SINCE || table == &checksum_table)
		return NULL;
	SCOPED(sql_finalize_at) sqlite3_stmt *query = NULL;
	bool matches;
	TRY(sql_prepare(database->sql, &query,
			"SELECT 1 FROM main.%s WHERE name = %Q AND checksum = %lld",
			checksum_table.name, table->name, (long long)checksum));
	TRY(sql_step(query, &matches));
	return matches ? NULL : sql_damaged(table->name, "it does not match its checksum");
}

struct scan {
	const struct database *database;
	const struct db_table *table;
	table_row_handler handle;
	void *context;
	size_t count, listed;
	uint64_t checksum;
};

static struct error *scan_row(void *context, sqlite3_value **values)
{
	struct scan *scan = context;
	struct cell row[MAX_STORED_COLUMNS];
	for (size_t i = 0; i < scan->count; i++)
		row[i] = cell_from_sql(values[i]);
	scan->checksum += cells_checksum(row, scan->listed);
	if (scan->count > scan->listed)
		TRY(check_row(scan->database, scan->table, row, scan->count));
	return scan->handle ? scan->handle(scan->context, row) : NULL;
}

static struct error *scan_table(struct scan scan, bool wants_all)
{
	const struct database *database = scan.database;
	if (!db_table_is_in(scan.table, database->version))
		return NULL;
	struct db_layout layout;
	db_table_layout(scan.table, &layout);
	scan.listed = layout.listed;
	scan.count = wants_all ? layout.count : layout.listed;
	SCOPED(free_at) char *columns =
		db_table_column_list(scan.table, database->version, scan.count);
	/* An index of the user's would give another order. */
	SCOPED(free_at) char *source = xasprintf("main.%s%s", scan.table->name,
						 scan.count == layout.count ? " NOT INDEXED" : "");
	TRY(sql_scan(database->sql, columns, source, scan_row, &scan));
	return check_table(database, scan.table, scan.checksum);
}

struct error *table_read_list(const struct database *database, const struct db_table *table,
			      table_row_handler handle, void *context)
{
	return scan_table((struct scan){ .database = database,
					 .table = table,
					 .handle = handle,
					 .context = context },
			  false);
}

struct error *table_read_all(const struct database *database, const struct db_table *table,
			     table_row_handler handle, void *context)
{
	return scan_table((struct scan){ .database = database,
					 .table = table,
					 .handle = handle,
					 .context = context },
			  true);
}

struct error *table_lookup_row(struct table_lookup *lookup, int64_t id)
{
	const struct database *database = lookup->database;
	if (!lookup->statement) {
		SCOPED(free_at) char *columns =
			db_table_column_list(lookup->table, database->version, SIZE_MAX);
		TRY(sql_prepare(database->sql, &lookup->statement,
				"SELECT %s FROM main.%s WHERE rowid = ?", columns,
				lookup->table->name));
	}
	bool has_row;
	sqlite3_reset(lookup->statement);
	sqlite3_bind_int64(lookup->statement, 1, id);
	TRY(sql_step(lookup->statement, &has_row));
	if (!has_row)
		return sql_damaged(lookup->table->name, "a row is missing");
	int count = sqlite3_column_count(lookup->statement);
	for (int i = 0; i < count; i++)
		lookup->row[i] = cell_from_sql(sqlite3_column_value(lookup->statement, i));
	return check_row(database, lookup->table, lookup->row, (size_t)count);
}

void table_lookup_close(struct table_lookup *lookup)
{
	sqlite3_finalize(lookup->statement);
	lookup->statement = NULL;
}
