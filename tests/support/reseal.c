#include "tests/support/reseal.h"

#include "store/tables.h"

struct sealer {
	const struct db_table *table;
	struct db_layout layout;
	uint64_t checksum;
	struct buffer updates;
};

static struct error *seal_row(void *context, sqlite3_value **values)
{
	struct sealer *sealer = context;
	struct cell row[MAX_STORED_COLUMNS] = { 0 };
	size_t last = sealer->layout.count - 1;
	for (size_t i = 0; i <= last; i++)
		row[i] = cell_from_sql(values[i]);
	sealer->checksum += cells_checksum(row, sealer->layout.listed);
	int64_t checksum = (int64_t)cells_checksum(row, last);
	if (sealer->layout.has_checksum && cell_integer_or(row[last], ~checksum) != checksum)
		buffer_printf(&sealer->updates, "UPDATE %s SET checksum = %lld WHERE id = %lld;",
			      sealer->table->name, (long long)checksum, (long long)row[0].integer);
	return NULL;
}

static struct error *seal_table(sqlite3 *sql, const struct db_table *table)
{
	struct sealer sealer = { .table = table };
	db_table_layout(table, &sealer.layout);
	SCOPED(free_at) char *columns = db_table_column_list(table, PDB_FORMAT_VERSION, SIZE_MAX);
	struct error *error = sql_scan(sql, columns, table->name, seal_row, &sealer);
	SCOPED(free_at) char *updates = buffer_take(&sealer.updates);
	TRY(error);
	return sql_run(sql, "%s UPDATE %s SET checksum = %lld WHERE name = %Q", updates,
		       checksum_table.name, (long long)sealer.checksum, table->name);
}

void reseal_database(sqlite3 *sql)
{
	const struct db_table *table;
	each_table(table) {
		if (db_table_is_in(table, PDB_FORMAT_VERSION))
			error_free(seal_table(sql, table));
	}
}
