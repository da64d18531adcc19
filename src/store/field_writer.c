/*
 * SQLite reads the whole schema for each CREATE and ALTER, which with thousands of tracepoints
 * would take minutes. So only the first few have tables while the capture is read. The others'
 * rows wait in a spool, and their tables and all the views are entered in sqlite_master directly.
 */
#include "store/field_writer.h"

#include <ctype.h>

#include "base/bounds.h"
#include "base/text.h"
#include "store/row_spool.h"
#include "store/views.h"

#define MAX_EARLY_TABLES 64
#define TABLES_PER_SCHEMA_RESET 256

struct field_column {
	uint32_t field;
	const char *name; /* as the capture spells it */
	size_t cell;
	bool is_typed;
};

struct event_table {
	bool is_wanted, has_rows;
	VEC(struct field_column) columns;
	VEC(struct cell) row;       /* the sample's id comes first */
	struct table_writer *table; /* NULL unless it is one of the early ones */
	size_t created_columns;
	struct spooled_rows spooled;
	int64_t root_page; /* of a table that is left out of sqlite_master for now */
};

struct field_writer {
	struct db_writer *writer;
	struct catalog *catalog;
	VEC(struct event_table) events;
	size_t late_fields, early_tables;
	struct row_spool spool;
	struct strpool taken_names; /* in lower case */
};

struct field_writer *field_writer_new(struct db_writer *writer, struct catalog *catalog)
{
	struct field_writer *fields = xmalloc(sizeof(*fields));
	*fields = (struct field_writer){ writer, catalog };
	return fields;
}

void field_writer_free(struct field_writer *fields)
{
	if (!fields)
		return;
	vec_each(event, &fields->events) {
		vec_free(&event->columns);
		vec_free(&event->row);
		spooled_rows_free(&event->spooled);
	}
	row_spool_close(&fields->spool);
	strpool_free(&fields->taken_names);
	vec_free(&fields->events);
	free(fields);
}

void field_writer_add_event(struct field_writer *fields, uint32_t event)
{
	vec_extend_to(&fields->events, event + 1);
	fields->events.items[event].is_wanted = true;
	vec_extend_to(&fields->events.items[event].row, 1);
}

struct error *field_writer_find(struct field_writer *fields, uint32_t event, const char *name,
				enum field_type type, size_t position, size_t *index)
{
	field_writer_add_event(fields, event);
	struct event_table *table = &fields->events.items[event];
	for (size_t i = 0; i < table->columns.count; i++) {
		*index = position + i < table->columns.count
				 ? position + i
				 : (position + i) % table->columns.count;
		if (text_equal(table->columns.items[*index].name, name))
			return NULL;
	}
	struct catalog *catalog = fields->catalog;
	if (table->columns.count == MAX_FIELDS)
		return error_new("event %s has more than the limit of %d fields",
				 catalog->events.items[event].name, MAX_FIELDS);
	vec_push(&catalog->fields, (struct field){ event, catalog_text(catalog, name), type });
	/* For each of these, SQLite parses the whole schema again. */
	if (table->has_rows && ++fields->late_fields > MAX_LATE_FIELDS)
		return error_new(
			"more than the limit of %d fields that an event's first sample lacks",
			MAX_LATE_FIELDS);
	*index = table->columns.count;
	vec_push(&table->columns, (struct field_column){ last_id(&catalog->fields),
							 strpool_intern(&catalog->strings, name),
							 table->row.count });
	vec_extend_to(&table->row, table->row.count + (type == FIELD_CODE ? 2 : 1));
	return NULL;
}

void field_writer_fix_types(struct field_writer *fields, uint32_t event)
{
	vec_each(column, &fields->events.items[event].columns)
		column->is_typed = true;
}

static const struct field *field_of(const struct field_writer *fields,
				    const struct field_column *column)
{
	return &fields->catalog->fields.items[column->field];
}

void field_writer_set(struct field_writer *fields, uint32_t event, size_t index, struct cell value,
		      uint32_t location)
{
	struct event_table *table = &fields->events.items[event];
	const struct field_column *column = &table->columns.items[index];
	table->row.items[column->cell] = value;
	if (field_of(fields, column)->type == FIELD_CODE)
		table->row.items[column->cell + 1] = optional_cell(location, 0);
}

/* Appends the definitions of a field's columns, each between `before` and `after`. */
static void define_columns(struct buffer *out, const struct field_writer *fields,
			   const struct field_column *column, const char *before, const char *after)
{
	enum field_type type = field_of(fields, column)->type;
	const char *affinity = type == FIELD_TEXT    ? "TEXT"
			       : type == FIELD_BYTES ? "BLOB"
						     : "INTEGER";
	buffer_printf(out, "%svalue_%u %s%s", before, column->field,
		      column->is_typed ? affinity : "", after);
	if (type == FIELD_CODE)
		buffer_printf(out, "%slocation_%u INTEGER%s", before, column->field, after);
}

static char *table_name(uint32_t event)
{
	return xasprintf("field_values_%u", event);
}

static char *table_definition(const struct field_writer *fields, uint32_t event)
{
	SCOPED(free_at) char *name = table_name(event);
	struct buffer text = { 0 };
	buffer_printf(&text, "CREATE TABLE %s (sample INTEGER PRIMARY KEY", name);
	vec_each(column, &fields->events.items[event].columns)
		define_columns(&text, fields, column, ", ", "");
	buffer_puts(&text, ")");
	return buffer_take(&text);
}

static struct error *create_table(struct field_writer *fields, uint32_t event,
				  struct row_writer *rows, struct table_writer **out)
{
	struct event_table *table = &fields->events.items[event];
	SCOPED(free_at) char *name = table_name(event);
	SCOPED(free_at) char *definition = table_definition(fields, event);
	TRY(row_writer_drain(rows));
	table->created_columns = table->columns.count;
	*out = table_writer_new(rows, name, table->row.count);
	return sql_run(fields->writer->sql, "%s", definition);
}

/* Adds the columns that text input has brought since an early table was created. */
static struct error *widen_table(struct field_writer *fields, uint32_t event)
{
	struct event_table *table = &fields->events.items[event];
	if (table->created_columns == table->columns.count)
		return NULL;
	SCOPED(free_at) char *name = table_name(event);
	SCOPED(free_at) char *alter = xasprintf("ALTER TABLE %s ADD COLUMN ", name);
	SCOPED(vec_free) struct buffer statements = { 0 };
	while (table->created_columns < table->columns.count)
		define_columns(&statements, fields, &table->columns.items[table->created_columns++],
			       alter, ";");
	TRY(row_writer_drain(fields->writer->rows));
	table_writer_widen(table->table, table->row.count);
	return sql_run(fields->writer->sql, "%s", buffer_text(&statements));
}

static struct error *add_row(struct field_writer *fields, uint32_t event)
{
	struct event_table *table = &fields->events.items[event];
	if (!table->has_rows && fields->early_tables++ < MAX_EARLY_TABLES)
		TRY(create_table(fields, event, fields->writer->rows, &table->table));
	table->has_rows = true;
	if (!table->table)
		return row_spool_add(&fields->spool, &table->spooled, table->row.items,
				     table->row.count);
	TRY(widen_table(fields, event));
	return table_writer_add(table->table, table->row.items);
}

struct error *field_writer_write_row(struct field_writer *fields, uint32_t event)
{
	struct event_table *table = &fields->events.items[event];
	table->row.items[0] = integer_cell(fields->writer->sample_count + 1);
	vec_each(column, &table->columns) {
		const struct cell *value = &table->row.items[column->cell];
		sample_pack_field(&fields->writer->packer, column->field, value,
				  field_of(fields, column)->type == FIELD_CODE ? value + 1 : NULL);
	}
	TRY(db_write_error(fields->writer, add_row(fields, event)));
	memset(table->row.items, 0, table->row.count * sizeof(struct cell));
	return NULL;
}

static struct error *fill_late_table(struct field_writer *fields, uint32_t event,
				     struct row_writer *rows)
{
	struct event_table *table = &fields->events.items[event];
	struct table_writer *out;
	TRY(create_table(fields, event, rows, &out));
	TRY(row_spool_replay(&fields->spool, &table->spooled, out, table->row.count));
	return row_writer_drain(rows);
}

static struct error *keep_root_page(void *table, sqlite3_value **columns)
{
	((struct event_table *)table)->root_page = sqlite3_value_int64(columns[0]);
	return NULL;
}

/* The table is left out of sqlite_master, so that the next is as quick to create. */
static struct error *write_late_table(struct field_writer *fields, uint32_t event)
{
	static const char newest[] =
		"sqlite_master WHERE rowid = (SELECT max(rowid) FROM sqlite_master)";
	sqlite3 *sql = fields->writer->sql;
	struct row_writer *rows = row_writer_new(sql, false);
	struct error *error = fill_late_table(fields, event, rows);
	row_writer_free(rows);
	TRY(error);
	TRY(sql_scan(sql, "rootpage", newest, keep_root_page, &fields->events.items[event]));
	TRY(sql_run(sql, "DELETE FROM %s", newest));
	/* SQLite's copy in memory slows down too. */
	if (event % TABLES_PER_SCHEMA_RESET == 0)
		TRY(sql_run(sql, "PRAGMA writable_schema = RESET; PRAGMA writable_schema = ON"));
	return NULL;
}

static struct error *enter_in_schema(sqlite3 *sql, const char *type, const char *name,
				     int64_t root_page, const char *definition)
{
	return sql_run(sql, "INSERT INTO sqlite_master VALUES (%Q, %Q, %Q, %lld, %Q)", type, name,
		       name, (long long)root_page, definition);
}

static struct error *enter_late_table(struct field_writer *fields, uint32_t event)
{
	SCOPED(free_at) char *name = table_name(event);
	SCOPED(free_at) char *definition = table_definition(fields, event);
	return enter_in_schema(fields->writer->sql, "table", name,
			       fields->events.items[event].root_page, definition);
}

/* False if it is taken or reserved. */
static bool take_name(struct field_writer *fields, const char *name)
{
	SCOPED(free_at) char *lower = xstrdup(name);
	for (char *c = lower; *c; c++)
		*c = (char)tolower((uint8_t)*c);
	size_t taken = fields->taken_names.strings.count;
	return strpool_id(&fields->taken_names, lower, strlen(lower)) > taken &&
	       !text_starts_with(lower, "sqlite_") && !text_starts_with(lower, "json_");
}

static struct error *take_existing_name(void *fields, sqlite3_value **columns)
{
	take_name(fields, (const char *)sqlite3_value_text(columns[0]));
	return NULL;
}

/* "kmem:kmalloc" is kmalloc; if that is taken, kmem_kmalloc; and failing that, event_N. */
static char *candidate_name(const struct event *event, uint32_t id, unsigned attempt)
{
	const char *colon = strchr(event->name, ':');
	if (attempt >= 2)
		return xasprintf(attempt == 2 ? "event_%u" : "event_%u_%u", id, attempt - 1);
	return identifier_from(colon && !attempt ? colon + 1 : event->name);
}

static const char *name_view(struct field_writer *fields, uint32_t id)
{
	struct event *event = &fields->catalog->events.items[id];
	for (unsigned attempt = 0; !event->view; attempt++) {
		SCOPED(free_at) char *name = candidate_name(event, id, attempt);
		if (take_name(fields, name))
			event->view = catalog_text(fields->catalog, name);
	}
	return event->view;
}

static struct error *enter_view(struct field_writer *fields, uint32_t event)
{
	SCOPED(vec_free) struct buffer columns = { 0 };
	vec_each(column, &fields->events.items[event].columns)
		append_view_columns(&columns, fields->catalog, column->field);
	const char *name = name_view(fields, event);
	SCOPED(free_at) char *query = event_view_query(event, &columns);
	SCOPED(free_at) char *definition = xasprintf("CREATE VIEW \"%s\" AS\n%s", name, query);
	return enter_in_schema(fields->writer->sql, "view", name, 0, definition);
}

static struct error *each_table(struct field_writer *fields, bool is_early,
				struct error *(*act)(struct field_writer *fields, uint32_t event))
{
	for (uint32_t event = 1; event < fields->events.count; event++) {
		const struct event_table *table = &fields->events.items[event];
		if (table->is_wanted && (table->table != NULL) == is_early)
			TRY(act(fields, event));
	}
	return NULL;
}

static struct error *finish(struct field_writer *fields)
{
	sqlite3 *sql = fields->writer->sql;
	TRY(each_table(fields, true, widen_table));
	TRY(row_writer_drain(fields->writer->rows));
	TRY(sql_run(sql, "PRAGMA writable_schema = ON"));
	TRY(each_table(fields, false, write_late_table));
	TRY(each_table(fields, false, enter_late_table));
	TRY(sql_scan(sql, "name", "sqlite_master", take_existing_name, fields));
	for (uint32_t event = 1; event < fields->events.count; event++) {
		if (fields->events.items[event].is_wanted)
			TRY(enter_view(fields, event));
	}
	return sql_run(sql, "PRAGMA writable_schema = OFF");
}

struct error *field_writer_finish(struct field_writer *fields)
{
	return db_write_error(fields->writer, finish(fields));
}
