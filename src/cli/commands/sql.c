#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "store/user_query.h"

static struct value value_of(sqlite3_stmt *statement, int column, struct arena *arena)
{
	SCOPED(vec_free) struct buffer hex = { 0 };
	switch (sqlite3_column_type(statement, column)) {
	case SQLITE_INTEGER:
		return signed_value(sqlite3_column_int64(statement, column));
	case SQLITE_FLOAT:
		return number_value(sqlite3_column_double(statement, column));
	case SQLITE_BLOB: {
		const void *data = sqlite3_column_blob(statement, column);
		buffer_append_hex(&hex, data, (size_t)sqlite3_column_bytes(statement, column));
		return text_value(arena_text(arena, hex.items, hex.count));
	}
	default:
		return text_value((const char *)sqlite3_column_text(statement, column));
	}
}

/* JSON cannot have a key twice, so a repeated name gets a number. The first row sets alignment. */
static struct column column_of(sqlite3_stmt *statement, int index, struct strpool *names)
{
	const char *given = sqlite3_column_name(statement, index), *name = NULL;
	for (unsigned number = 1; names->strings.count <= (size_t)index; number++) {
		SCOPED(free_at) char *numbered = xasprintf("%s:%u", given, number);
		name = strpool_intern(names, number > 1 ? numbered : given);
	}
	int type = sqlite3_column_type(statement, index);
	return (struct column){ .key = name,
				.heading = name,
				.style = type == SQLITE_INTEGER || type == SQLITE_FLOAT
						 ? STYLE_PLAIN
						 : STYLE_TEXT };
}

static struct error *put_result(struct output *output, sqlite3_stmt *statement, bool has_row,
				size_t limit)
{
	int count = sqlite3_column_count(statement);
	SCOPED(strpool_free) struct strpool names = { 0 };
	SCOPED(arena_free) struct arena arena = { 0 };
	SCOPED(free_at) struct column *columns = xcalloc((size_t)count, sizeof(*columns));
	SCOPED(free_at) struct value *values = xcalloc((size_t)count, sizeof(*values));
	for (int i = 0; i < count; i++)
		columns[i] = column_of(statement, i, &names);

	struct table table = { .key = "rows",
			       .title = NULL,
			       .columns = columns,
			       .column_count = (size_t)count,
			       .is_main = true };
	output_begin_table(output, &table);
	for (; has_row && limit; limit--) {
		arena_reset(&arena);
		for (int i = 0; i < count; i++)
			values[i] = value_of(statement, i, &arena);
		output_row(output, values);
		TRY(sql_step(statement, &has_row));
	}
	output_end_table(output);
	if (has_row)
		output_line(output, DIM, "There are more; --limit 0 shows all.");
	return NULL;
}

static struct error *with_view_names(struct error *error, const struct catalog *catalog)
{
	if (!error || !text_starts_with(error->message, "no such table"))
		return error;
	SCOPED(vec_free) struct buffer views = { 0 };
	buffer_puts(
		&views,
		"samples, frames, functions, thread_states, spans, counters, events, runs, labels, notes");
	each_row(event, &catalog->events) {
		if (event->view)
			buffer_join(&views, ", ", event->view);
	}
	struct error *longer =
		error_new("%s; the views are: %s", error->message, buffer_text(&views));
	error_free(error);
	return longer;
}

static struct error *run(const struct arguments *arguments)
{
	SCOPED(query_close) struct query query = { 0 };
	SCOPED(sql_finalize_at) sqlite3_stmt *statement = NULL;
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	bool has_row;
	TRY(sources_open_database(arguments, arguments_operand(arguments, 1), &query.database));
	const struct catalog *catalog = query.database->catalog;
	TRY(with_view_names(
		user_query_prepare(query.database, arguments_operand(arguments, 0), &statement),
		catalog));
	if (!sqlite3_column_count(statement))
		return error_usage("the statement gives no columns; write a SELECT");
	TRY(sql_step(statement, &has_row));

	query.destination.may_hold_facts = true;
	TRY(destination_open_tables(&query.destination, arguments));
	warnings_add_losses(&warnings, catalog, ALL_RUNS, 0);
	query_put_warnings(query.destination.output, &warnings);
	TRY(put_result(query.destination.output, statement, has_row,
		       destination_rows_to_show(arguments, SIZE_MAX, 0)));
	return destination_finish(&query.destination);
}

const struct command sql_command = {
	.name = "sql",
	.operands = "QUERY [DB]",
	.min_operands = 1,
	.max_operands = 2,
	.summary = "run one read-only SQL statement",
	.description =
		"Runs a query on DB (default: " DEFAULT_DATABASE
		"). The stable interface is the views:\n"
		"samples, frames, functions, thread_states, spans, counters, events, runs, labels,\n"
		"notes, and one for each tracepoint, which `SELECT event, view FROM events` lists.\n"
		"DB may also be a capture.",
	.examples = "pdb sql 'SELECT comm, count(*) FROM samples GROUP BY comm'\n"
		    "pdb sql 'SELECT usage, sum(size) FROM kgsl_mem_alloc GROUP BY usage'",
	.groups = { TABLE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
