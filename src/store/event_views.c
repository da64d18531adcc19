#include "store/event_views.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "store/block.h"
#include "store/block_views.h"
#include "store/schema.h"

#define SAMPLE_COLUMNS                                                                             \
	"s.id AS sample, p.run AS sample_run, s.time AS sample_time, p.pid AS sample_pid,"         \
	" t.tid AS sample_tid, t.name AS sample_comm, s.cpu AS sample_cpu, s.stack AS sample_stack"
#define SAMPLE_COLUMN_COUNT 8
#define SAMPLE_JOINS "LEFT JOIN thread t ON t.id = s.thread LEFT JOIN process p ON p.id = t.process"

const char *field_type_in_sql(const struct field *field)
{
	if (!field->is_typed || field->type == FIELD_BYTES)
		return "";
	return field->type == FIELD_TEXT ? "TEXT" : "INTEGER";
}

/* Names from a capture become plain identifiers, which need no quoting to be safe. */
static char *identifier_from(const char *name)
{
	char *identifier =
		xasprintf("%s%s", isalpha((uint8_t)name[0]) || name[0] == '_' ? "" : "_", name);
	for (char *c = identifier; *c; c++) {
		if (!isalnum((uint8_t)*c))
			*c = '_';
	}
	return identifier;
}

/* The SELECT of one view, as it is being put together. */
struct select_list {
	struct buffer text;
	size_t count;
};

static void add_field(struct select_list *list, const struct field *field, const char *value,
		      const char *location)
{
	SCOPED(free_at) char *name = identifier_from(field->name);
	buffer_printf(&list->text, ",\n\t%s AS \"%s\"", value, name);
	list->count++;
	if (field->type != FIELD_CODE)
		return;
	buffer_printf(&list->text,
		      ",\n\t(SELECT f.name FROM location l"
		      " JOIN frame r ON r.id = l.first_frame + l.frame_count - 1"
		      " JOIN function f ON f.id = r.function WHERE l.id = %s) AS \"%s_function\"",
		      location, name);
	list->count++;
}

struct error *event_view_shadow(sqlite3 *sql, const struct catalog *catalog, uint32_t event,
				const char *source)
{
	struct select_list list = { 0 };
	each_row(field, &catalog->fields) {
		if (field->event != event)
			continue;
		SCOPED(free_at) char *value =
			xasprintf("s.value_%u", row_id(&catalog->fields, field));
		SCOPED(free_at) char *location =
			xasprintf("s.location_%u", row_id(&catalog->fields, field));
		add_field(&list, field, value, location);
	}
	SCOPED(free_at) char *fields = buffer_take(&list.text);
	return sql_run(sql,
		       "CREATE TEMP VIEW IF NOT EXISTS \"%w\" AS SELECT " SAMPLE_COLUMNS
		       "%s FROM %s s " SAMPLE_JOINS,
		       catalog->events.items[event].view, fields, source);
}

/* Every command parses all the views, of which there may be thousands, so these are short. */
static char *stored_value(const char *column, uint32_t field, const char *type)
{
	SCOPED(free_at) char *value = xasprintf(
		"(SELECT %s FROM field_value WHERE block = first + %" PRId64 " AND place = nth)",
		column, block_row_id(field, 0));
	return *type ? xasprintf("CAST(%s AS %s)", value, type) : xstrdup(value);
}

static struct error *create_view(sqlite3 *sql, const struct event *event, uint32_t id,
				 struct select_list *list)
{
	buffer_printf(&list->text, "\nFROM field_sample WHERE event = %u AND key_mask & %" PRId64,
		      id, (int64_t)block_key_bit(id));
	block_view_keep_whole(&list->text, SAMPLE_COLUMN_COUNT + list->count);
	return sql_run(sql,
		       "CREATE VIEW \"%w\" AS\nSELECT sample, sample_run, sample_time, sample_pid,"
		       " sample_tid, sample_comm, sample_cpu, sample_stack%s",
		       event->view, buffer_text(&list->text));
}

/* False if it is taken or reserved. */
static bool take_name(struct strpool *taken, const char *name)
{
	SCOPED(free_at) char *lower = xstrdup(name);
	for (char *c = lower; *c; c++)
		*c = (char)tolower((uint8_t)*c);
	size_t count = taken->strings.count;
	return strpool_id(taken, lower, strlen(lower)) > count &&
	       !text_starts_with(lower, "sqlite_") && !text_starts_with(lower, "json_") &&
	       !text_starts_with(lower, FIELD_TABLE_PREFIX);
}

static struct error *take_existing_name(void *taken, sqlite3_value **columns)
{
	take_name(taken, (const char *)sqlite3_value_text(columns[0]));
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

static void name_view(struct catalog *catalog, uint32_t id, struct strpool *taken)
{
	struct event *event = &catalog->events.items[id];
	event->view = NULL;
	for (unsigned attempt = 0; !event->view; attempt++) {
		SCOPED(free_at) char *name = candidate_name(event, id, attempt);
		if (take_name(taken, name))
			event->view = catalog_text(catalog, name);
	}
}

struct select_lists {
	struct select_list *items; /* by event */
	size_t count, capacity;
};

static void select_lists_free(struct select_lists *lists)
{
	vec_each(list, lists)
		vec_free(&list->text);
	vec_free(lists);
}

struct error *event_views_create(sqlite3 *sql, struct catalog *catalog, const bool *is_wanted)
{
	SCOPED(strpool_free) struct strpool taken = { 0 };
	SCOPED(select_lists_free) struct select_lists lists = { 0 };
	vec_extend_to(&lists, catalog->events.count);
	each_row(field, &catalog->fields) {
		uint32_t id = row_id(&catalog->fields, field);
		SCOPED(free_at) char *value = stored_value("value", id, field_type_in_sql(field));
		SCOPED(free_at) char *location = stored_value("location", id, "");
		add_field(&lists.items[field->event], field, value, location);
	}
	TRY(sql_run(sql,
		    "CREATE VIEW field_sample AS\nSELECT " SAMPLE_COLUMNS ",\n"
		    "\tevent, key_mask, (field_row - 1) / %d * %d + 1 AS first,"
		    " (field_row - 1) %% %d + 1 AS nth\n"
		    "FROM sample s " SAMPLE_JOINS " WHERE field_row",
		    BLOCK_ROWS, BLOCK_ROWS, BLOCK_ROWS));
	TRY(sql_scan(sql, "name", "sqlite_master", take_existing_name, &taken));
	for (uint32_t id = 1; id < catalog->events.count; id++) {
		if (!is_wanted[id])
			continue;
		name_view(catalog, id, &taken);
		TRY(create_view(sql, &catalog->events.items[id], id, &lists.items[id]));
	}
	return NULL;
}
