#include "store/sql.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>

#define SCAN_POINTER "struct scan"

static struct error *as_damage(struct error *error)
{
	error->cause = EBADMSG;
	return error;
}

struct error *sql_error(sqlite3 *sql)
{
	int status = sqlite3_errcode(sql), cause = sqlite3_system_errno(sql), file_cause = 0;
	if (status == SQLITE_NOMEM)
		out_of_memory();
	/* By the time that SQLite notes errno for the connection, other calls may have changed it.
	 */
	if (status == SQLITE_IOERR)
		sqlite3_file_control(sql, NULL, SQLITE_FCNTL_LAST_ERRNO, &file_cause);
	if (file_cause || status == SQLITE_FULL) {
		errno = file_cause ? file_cause : ENOSPC;
		return error_errno("%s", sqlite3_errmsg(sql));
	}
	if (cause && (status == SQLITE_IOERR || status == SQLITE_CANTOPEN))
		return error_new("%s: %s", sqlite3_errmsg(sql), strerror(cause));
	struct error *error = error_new("%s", sqlite3_errmsg(sql));
	return status == SQLITE_CORRUPT || status == SQLITE_TOOBIG ? as_damage(error) : error;
}

struct error *sql_damaged(const char *table, const char *problem)
{
	return as_damage(error_new("the database is damaged: table %s: %s", table, problem));
}

static char *format_sql(const char *format, va_list arguments)
{
	char *text = sqlite3_vmprintf(format, arguments);
	if (!text)
		out_of_memory();
	return text;
}

struct error *sql_run(sqlite3 *sql, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = format_sql(format, arguments);
	va_end(arguments);
	int status = sqlite3_exec(sql, text, NULL, NULL, NULL);
	sqlite3_free(text);
	return status == SQLITE_OK ? NULL : sql_error(sql);
}

struct error *sql_prepare(sqlite3 *sql, sqlite3_stmt **out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = format_sql(format, arguments);
	va_end(arguments);
	int status = sqlite3_prepare_v2(sql, text, -1, out, NULL);
	sqlite3_free(text);
	return status == SQLITE_OK ? NULL : sql_error(sql);
}

struct error *sql_step(sqlite3_stmt *statement, bool *has_row)
{
	int status = sqlite3_step(statement);
	*has_row = status == SQLITE_ROW;
	return *has_row || status == SQLITE_DONE ? NULL : sql_error(sqlite3_db_handle(statement));
}

struct scan {
	sql_row_handler handle;
	void *context;
	struct error *error;
};

static void scan_row(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	struct scan **known = sqlite3_aggregate_context(call, sizeof(*known));
	if (!known)
		out_of_memory();
	if (!*known && count)
		*known = sqlite3_value_pointer(arguments[0], SCAN_POINTER);
	struct scan *scan = *known;
	if (scan)
		scan->error = scan->handle(scan->context, arguments + 1);
	if (!scan || scan->error)
		sqlite3_result_error_code(call, SQLITE_ABORT);
}

static void scan_end(sqlite3_context *call)
{
	(void)call;
}

/* The rows go to an aggregate function, so SQLite never leaves its inner loop. */
struct error *sql_scan(sqlite3 *sql, const char *columns, const char *source,
		       sql_row_handler handle, void *context)
{
	struct scan scan = { .handle = handle, .context = context, .error = NULL };
	SCOPED(sql_finalize_at) sqlite3_stmt *statement = NULL;
	bool has_row;
	TRY(sql_prepare(sql, &statement, "SELECT pdb_scan(?, %s) FROM %s", columns, source));
	sqlite3_bind_pointer(statement, 1, &scan, SCAN_POINTER, NULL);
	struct error *error = sql_step(statement, &has_row);
	if (!scan.error)
		return error;
	error_free(error);
	return scan.error;
}

/* pdb_damaged(table), for a view that finds a dangling id. */
static void fail_as_damaged(sqlite3_context *call, int count, sqlite3_value **arguments)
{
	(void)count;
	const char *table = (const char *)sqlite3_value_text(arguments[0]);
	struct error *error =
		sql_damaged(table ? table : "", "a row refers to one that does not exist");
	sqlite3_result_error(call, error->message, -1);
	error_free(error);
}

static void *allocate(int size)
{
	return xmalloc((size_t)size);
}

static void *reallocate(void *memory, int size)
{
	return xreallocarray(memory, (size_t)size, 1);
}

static int size_of(void *memory)
{
	return (int)malloc_usable_size(memory);
}

static int same_size(int size)
{
	return size;
}

static int nothing_to_start(void *unused)
{
	(void)unused;
	return SQLITE_OK;
}

/* Otherwise a text that SQLite has no memory for would read as NULL. */
static void give_allocator(void)
{
	sqlite3_config(SQLITE_CONFIG_MALLOC,
		       &(sqlite3_mem_methods){ allocate, free, reallocate, size_of, same_size,
					       nothing_to_start });
}

struct error *sql_open(const char *path, int flags, sqlite3 **out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, give_allocator);
	SCOPED(free_at) char *literal = xasprintf("%s%s", path[0] == '/' ? "" : "./", path);
	if (sqlite3_open_v2(literal, out, flags | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK &&
	    sqlite3_create_function(*out, "pdb_scan", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL,
				    NULL, scan_row, scan_end) == SQLITE_OK &&
	    sqlite3_create_function(*out, "pdb_damaged", 1, SQLITE_UTF8, NULL, fail_as_damaged,
				    NULL, NULL) == SQLITE_OK)
		return NULL;
	struct error *error = sql_error(*out);
	sqlite3_close(*out);
	*out = NULL;
	return error;
}
