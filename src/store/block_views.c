#include "store/block_views.h"

#include "base/vocabulary.h"
#include "store/block.h"
#include "store/tables.h"

/* The value of a column in the block `b`. `place` counts rows from 0. */
static char *unpacked(const struct db_table *table, const struct db_column *column,
		      const char *place)
{
	const char *name = column->name;
	SCOPED(free_at) char *number = xasprintf(
		"%s_base + CAST(hex(substr(%s_digits, (%s) * %s_width + 1, %s_width)) AS INTEGER)",
		name, name, place, name, name);
	return xasprintf("CASE WHEN indirect & %d THEN (SELECT v.value FROM %s v WHERE v.id = %s)"
			 " WHEN %s_width THEN %s ELSE %s_base END",
			 1 << (column - table->columns), value_table.name, number, name, number,
			 name);
}

/* The same as db_column_cell() gives. The cast makes comparisons work as on a stored column. */
static void append_column(struct buffer *query, const struct db_table *table,
			  const struct db_column *column, const char *place)
{
	SCOPED(free_at) char *value = unpacked(table, column, place);
	buffer_puts(query, column->type == AS_CELL ? ",\n\t" : ",\n\tCAST(");
	if (column->type == AS_ENUM) {
		buffer_printf(query, "CASE %s", value);
		for (int i = 0; column->names[i]; i++)
			buffer_printf(query, " WHEN %d THEN '%s'", i, column->names[i]);
		buffer_puts(query, " END");
	} else if (column->type == AS_TIME || column->type == AS_TASK_ID) {
		buffer_printf(query, "nullif(%s, -1)", value); /* NO_TIME and NO_ID */
	} else {
		bool is_optional =
			column->type == AS_OPTIONAL_ID || column->type == AS_OPTIONAL_STACK;
		buffer_printf(query, is_optional ? "nullif(%s, 0)" : "%s", value);
	}
	if (column->type != AS_CELL)
		buffer_printf(query, " AS %s)", db_type_in_sql(column->type));
	buffer_printf(query, " AS \"%s\"", column->name);
}

void block_view_keep_whole(struct buffer *query, size_t column_count)
{
	buffer_puts(query, "\nUNION ALL SELECT NULL");
	while (--column_count)
		buffer_puts(query, ", NULL");
	buffer_puts(query, " WHERE 0");
}

/* Whether row_number has a row for each of its rows, so that SQL can go straight to one. */
static bool has_row_numbers(const struct db_table *table)
{
	return table == &stack_table || table == &sample_table;
}

/* Each BETWEEN serves one order of the join: from a block to its rows, or from a row to its block.
 */
struct error *block_view_create(sqlite3 *sql, const struct db_table *table)
{
	SCOPED(vec_free) struct buffer query = { 0 };
	size_t count = 2;
	bool is_numbered = has_row_numbers(table);
	buffer_puts(&query, is_numbered ? "SELECT n.id AS id" : "SELECT b.id + n.id - 1 AS id");
	each_column(column, table) {
		append_column(&query, table, column, is_numbered ? "n.id - b.id" : "n.id - 1");
		count++;
	}
	buffer_printf(&query, ",\n\tkey_mask\nFROM %s b ", table->name);
	if (is_numbered)
		buffer_printf(&query,
			      "JOIN %s n\nON n.id BETWEEN b.id AND b.id + row_count - 1"
			      " AND b.id BETWEEN n.id - %d AND n.id",
			      row_number_table.name, BLOCK_ROWS - 1);
	else
		buffer_printf(&query, "CROSS JOIN %s n ON n.id <= row_count",
			      row_number_table.name);
	if (!table->is_found_by_id)
		block_view_keep_whole(&query, count);
	return sql_run(sql, "CREATE VIEW %s AS\n%s", table->view, buffer_text(&query));
}

struct error *block_view_create_for_fields(sqlite3 *sql)
{
	SCOPED(vec_free) struct buffer columns = { 0 };
	each_column(column, &field_table)
		append_column(&columns, &field_table, column, "n.id - 1");
	return sql_run(sql,
		       "CREATE VIEW field_value AS\nSELECT b.id AS block, n.id AS place%s\n"
		       "FROM %s b JOIN %s n ON n.id <= row_count",
		       buffer_text(&columns), field_table.name, row_number_table.name);
}
