/*
 * SQLite builds no index of its own on a virtual table, so a join on anything but the id would
 * compare each row with every other. When the same columns are searched a second time, the table
 * therefore indexes them by a hash. It may give rows that do not match: SQLite tests each again.
 */
#include "store/virtual_table.h"

#include <math.h>

#include "store/event_views.h"
#include "store/row_cache.h"

/* What SQLite assumes of a stored table, so that it orders a join as it would for one. */
#define ASSUMED_ROWS 1000000
#define ASSUMED_MATCHES 10

enum { ID_COLUMN };

struct source {
	const struct database *database;
	const struct db_table *table;
	uint32_t event;
};

struct source_column {
	const struct db_column *declared; /* or else it is the id, or of a field */
	uint32_t field;
	bool is_location;
};

struct hashed_row {
	uint64_t hash;
	int64_t id;
};

/* A constraint of a plan. */
struct test {
	int column, relation;
};

/* One way of searching the table. Its number is SQLite's idxNum. */
struct plan {
	VEC(struct test) tests;
	unsigned searches;
	VEC(struct hashed_row) rows; /* by hash and id */
};

struct virtual_table {
	sqlite3_vtab base;
	struct source source;
	VEC(struct source_column) columns;
	VEC(struct plan) plans;
	bool is_open;
	struct row_cache cache;
};

struct position {
	sqlite3_vtab_cursor base;
	int64_t id, last_id, first_time, last_time;
	const struct hashed_row *match, *matches_end; /* NULL in a scan */
};

static int status_of(struct virtual_table *table, struct error *error)
{
	if (!error)
		return SQLITE_OK;
	sqlite3_free(table->base.zErrMsg);
	table->base.zErrMsg =
		sqlite3_mprintf("%s: %s", table->source.database->name, error->message);
	error_free(error);
	return SQLITE_ERROR;
}

static int connect_table(sqlite3 *sql, void *source, int count, const char *const *arguments,
			 sqlite3_vtab **out, char **message)
{
	(void)count, (void)arguments, (void)message;
	struct virtual_table *table = xmalloc(sizeof(*table));
	*table = (struct virtual_table){ .source = *(struct source *)source };
	const struct catalog *catalog = table->source.database->catalog;
	SCOPED(vec_free) struct buffer text = { 0 };
	buffer_puts(&text, "CREATE TABLE x (id INTEGER");
	vec_extend_to(&table->columns, 1);
	each_column(column, table->source.table) {
		buffer_printf(&text, ", \"%s\" %s", column->name, db_type_in_sql(column->type));
		vec_push(&table->columns, (struct source_column){ .declared = column });
	}
	each_row(field, &catalog->fields) {
		uint32_t id = row_id(&catalog->fields, field);
		if (field->event != table->source.event)
			continue;
		buffer_printf(&text, ", value_%u %s, location_%u INTEGER", id,
			      field_type_in_sql(field), id);
		vec_push(&table->columns, (struct source_column){ .field = id });
		vec_push(&table->columns,
			 (struct source_column){ .field = id, .is_location = true });
	}
	buffer_puts(&text, ")");
	int status = sqlite3_declare_vtab(sql, buffer_text(&text));
	if (status == SQLITE_OK) {
		*out = &table->base;
	} else {
		vec_free(&table->columns);
		free(table);
	}
	return status;
}

/* A module whose two functions are the same one would be a table in the file's schema too. */
static int create_table(sqlite3 *sql, void *source, int count, const char *const *arguments,
			sqlite3_vtab **out, char **message)
{
	return connect_table(sql, source, count, arguments, out, message);
}

static int disconnect_table(sqlite3_vtab *base)
{
	struct virtual_table *table = (struct virtual_table *)base;
	row_cache_close(&table->cache);
	vec_each(plan, &table->plans) {
		vec_free(&plan->tests);
		vec_free(&plan->rows);
	}
	vec_free(&table->plans);
	vec_free(&table->columns);
	free(table);
	return SQLITE_OK;
}

static bool is_hashed(struct test test)
{
	return test.relation == SQLITE_INDEX_CONSTRAINT_EQ && test.column != ID_COLUMN;
}

static bool is_useful(const struct virtual_table *table, sqlite3_index_info *info, int index)
{
	const struct sqlite3_index_constraint *constraint = &info->aConstraint[index];
	if (!constraint->usable || constraint->iColumn < 0)
		return false;
	const struct db_column *declared = table->columns.items[constraint->iColumn].declared;
	switch (constraint->op) {
	case SQLITE_INDEX_CONSTRAINT_EQ:
		return sqlite3_stricmp(sqlite3_vtab_collation(info, index), "BINARY") == 0;
	case SQLITE_INDEX_CONSTRAINT_GT:
	case SQLITE_INDEX_CONSTRAINT_GE:
	case SQLITE_INDEX_CONSTRAINT_LT:
	case SQLITE_INDEX_CONSTRAINT_LE:
		return constraint->iColumn == ID_COLUMN || (declared && declared->type == AS_TIME);
	default:
		return false;
	}
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	struct virtual_table *table = (struct virtual_table *)base;
	struct plan plan = { 0 };
	info->estimatedRows = ASSUMED_ROWS;
	for (int i = 0; i < info->nConstraint; i++) {
		struct test test = { .column = info->aConstraint[i].iColumn,
				     .relation = info->aConstraint[i].op };
		if (!is_useful(table, info, i))
			continue;
		vec_push(&plan.tests, test);
		info->aConstraintUsage[i].argvIndex = (int)plan.tests.count;
		if (test.relation != SQLITE_INDEX_CONSTRAINT_EQ)
			info->estimatedRows -= info->estimatedRows / 2;
		else
			info->estimatedRows =
				MIN(info->estimatedRows, is_hashed(test) ? ASSUMED_MATCHES : 1);
		if (test.relation == SQLITE_INDEX_CONSTRAINT_EQ && !is_hashed(test))
			info->idxFlags = SQLITE_INDEX_SCAN_UNIQUE;
	}
	info->estimatedCost = 20 + 3 * (double)info->estimatedRows;
	info->orderByConsumed = info->nOrderBy == 1 && info->aOrderBy[0].iColumn == ID_COLUMN &&
				!info->aOrderBy[0].desc;
	info->idxNum = (int)table->plans.count;
	vec_push(&table->plans, plan);
	return SQLITE_OK;
}

static struct error *cell_at(struct virtual_table *table, int64_t id, int index, struct cell *out)
{
	const struct source_column *column = &table->columns.items[index];
	const struct field_row *field;
	const void *row;
	*out = integer_cell(id);
	if (index == ID_COLUMN)
		return NULL;
	TRY(row_cache_row(&table->cache, id, &row));
	if (column->declared) {
		*out = db_column_cell(column->declared, row);
		return NULL;
	}
	TRY(row_cache_field(&table->cache, row, column->field, &field));
	*out = column->is_location ? optional_cell(field->location, 0) : field->value;
	return NULL;
}

/* Moves to the first row from here on that the scan may want. */
static struct error *seek(struct virtual_table *table, struct position *at)
{
	uint32_t event = table->source.event;
	for (; at->id <= at->last_id; at->id++) {
		const struct block_entry *entry = row_cache_entry(&table->cache, at->id);
		const void *row;
		if (entry->end_time < at->first_time || entry->start_time > at->last_time ||
		    (event && !(entry->key_mask & block_key_bit(event)))) {
			at->id = entry->id + entry->row_count - 1;
			continue;
		}
		if (!event)
			break;
		TRY(row_cache_row(&table->cache, at->id, &row));
		const struct sample_row *sample = row;
		if (sample->event == event && sample->field_row)
			break;
	}
	return NULL;
}

static struct position whole_table(const struct virtual_table *table)
{
	return (struct position){ .id = 1,
				  .last_id = block_index_row_count(&table->cache.index),
				  .first_time = INT64_MIN,
				  .last_time = INT64_MAX };
}

/* SQL may take 5, 5.0 and '5' for equal. Not a number unless the cell is or spells one. */
static double number_in(struct cell cell)
{
	if (cell.type != CELL_TEXT)
		return cell_as_real(cell);
	char *end;
	double number = strtod(cell.data, &end);
	return end != cell.data && !end[strspn(end, " \t\n\v\f\r")] ? number : NAN;
}

static uint64_t hash_with(uint64_t hash, struct cell cell)
{
	double number = number_in(cell) + 0.0; /* which turns -0 into 0 */
	struct bytes bytes = cell_as_bytes(cell);
	return hash_pair(hash, isnan(number) ? hash_bytes(bytes.data, bytes.size)
					     : hash_bytes(&number, sizeof(number)));
}

static int by_hash(const void *left, const void *right)
{
	const struct hashed_row *a = left, *b = right;
	return a->hash != b->hash ? COMPARE(a->hash, b->hash) : COMPARE(a->id, b->id);
}

static struct error *index_rows(struct virtual_table *table, struct plan *plan)
{
	vec_reserve(&plan->rows, 1);
	for (struct position at = whole_table(table);; at.id++) {
		TRY(seek(table, &at));
		if (at.id > at.last_id)
			break;
		struct hashed_row row = { .id = at.id };
		vec_each(test, &plan->tests) {
			struct cell cell;
			if (!is_hashed(*test))
				continue;
			TRY(cell_at(table, at.id, test->column, &cell));
			row.hash = hash_with(row.hash, cell);
		}
		vec_push(&plan->rows, row);
	}
	vec_sort(&plan->rows, by_hash);
	return NULL;
}

/* Narrows a range so that it keeps every integer that passes the test. */
static void narrow(int64_t *first, int64_t *last, int relation, struct cell cell)
{
	double number = number_in(cell);
	if (cell.type != CELL_INTEGER && !(fabs(number) < 0x1p52))
		return;
	int64_t bound = cell_integer_or(cell, (int64_t)(fabs(number) < 0x1p52 ? number : 0));
	if (relation != SQLITE_INDEX_CONSTRAINT_LT && relation != SQLITE_INDEX_CONSTRAINT_LE)
		*first = MAX(*first, bound);
	if (relation != SQLITE_INDEX_CONSTRAINT_GT && relation != SQLITE_INDEX_CONSTRAINT_GE)
		*last = MIN(*last, bound);
}

static void take_match(struct position *at)
{
	at->id = at->match < at->matches_end ? at->match->id : INT64_MAX;
}

static struct error *search(struct virtual_table *table, struct plan *plan, sqlite3_value **values,
			    struct position *at)
{
	uint64_t hash = 0;
	bool has_hash = false;
	vec_each(test, &plan->tests) {
		struct cell cell = cell_from_sql(*values++);
		if (cell.type == CELL_NULL)
			at->last_id = 0;
		if (is_hashed(*test))
			hash = hash_with(hash, cell);
		else if (test->column == ID_COLUMN)
			narrow(&at->id, &at->last_id, test->relation, cell);
		else
			narrow(&at->first_time, &at->last_time, test->relation, cell);
		has_hash |= is_hashed(*test);
	}
	if (!has_hash || at->id >= at->last_id || !plan->searches++)
		return seek(table, at);
	if (!plan->rows.items)
		TRY(index_rows(table, plan));
	const struct hashed_row *rows = plan->rows.items, first = { .hash = hash, .id = at->id };
	at->match = rows + count_while(i, plan->rows.count, by_hash(&rows[i], &first) < 0);
	at->matches_end = rows + count_while(i, plan->rows.count, rows[i].hash <= hash);
	take_match(at);
	return NULL;
}

static int begin_search(sqlite3_vtab_cursor *base, int plan, const char *unused, int count,
			sqlite3_value **values)
{
	(void)unused, (void)count;
	struct virtual_table *table = (struct virtual_table *)base->pVtab;
	struct position *at = (struct position *)base;
	*at = whole_table(table);
	at->base.pVtab = &table->base;
	return status_of(table, search(table, &table->plans.items[plan], values, at));
}

static int next_row(sqlite3_vtab_cursor *base)
{
	struct virtual_table *table = (struct virtual_table *)base->pVtab;
	struct position *at = (struct position *)base;
	if (at->match) {
		at->match++;
		take_match(at);
		return SQLITE_OK;
	}
	at->id++;
	return status_of(table, seek(table, at));
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	const struct position *at = (const struct position *)base;
	return at->id > at->last_id;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int index)
{
	struct virtual_table *table = (struct virtual_table *)base->pVtab;
	struct cell cell;
	struct error *error = cell_at(table, ((struct position *)base)->id, index, &cell);
	if (error)
		return status_of(table, error);
	if (cell.type == CELL_INTEGER)
		sqlite3_result_int64(result, cell.integer);
	else if (cell.type == CELL_REAL)
		sqlite3_result_double(result, cell.real);
	else if (cell.type == CELL_TEXT)
		sqlite3_result_text(result, cell.data, (int)cell.size, SQLITE_TRANSIENT);
	else if (cell.type == CELL_BLOB)
		sqlite3_result_blob(result, cell.data, (int)cell.size, SQLITE_TRANSIENT);
	return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
	*out = ((struct position *)base)->id;
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
	struct virtual_table *table = (struct virtual_table *)base;
	if (!table->is_open) {
		row_cache_close(&table->cache);
		struct error *error =
			row_cache_open(&table->cache, table->source.database, table->source.table);
		if (error)
			return status_of(table, error);
		table->is_open = true;
	}
	*out = xmalloc(sizeof(struct position));
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	free(base);
	return SQLITE_OK;
}

struct error *virtual_table_create(const struct database *database, const char *name,
				   const struct db_table *table, uint32_t event)
{
	static const sqlite3_module module = {
		.xCreate = create_table,
		.xConnect = connect_table,
		.xBestIndex = choose_plan,
		.xDisconnect = disconnect_table,
		.xDestroy = disconnect_table,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = begin_search,
		.xNext = next_row,
		.xEof = is_at_end,
		.xColumn = give_column,
		.xRowid = give_rowid,
	};
	if (sql_has_table(database->sql, "temp", name))
		return NULL;
	struct source *source = xmalloc(sizeof(*source));
	*source = (struct source){ .database = database, .table = table, .event = event };
	if (sqlite3_create_module_v2(database->sql, name, &module, source, free) != SQLITE_OK)
		return sql_error(database->sql);
	return sql_run(database->sql, "CREATE VIRTUAL TABLE temp.%s USING %s", name, name);
}
