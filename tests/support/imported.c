#include "tests/support/imported.h"

#include <unistd.h>

#include "base/scratch.h"
#include "import/importer.h"
#include "store/user_query.h"
#include "tests/support/unit.h"

static struct error *try_import(struct buffer *bytes, struct database **out)
{
	int fd;
	assert_ok(scratch_open(&fd));
	assert_ok(scratch_append(fd, bytes->items, bytes->count));
	vec_free(bytes);
	SCOPED(free_at) char *path = xasprintf("/proc/self/fd/%d", fd);
	struct error *error = import_to_temporary((const char *[]){ path }, 1,
						  &(struct import_options){ { .jobs = 2 } }, out);
	close(fd);
	return error;
}

struct database *import_bytes(struct buffer bytes)
{
	struct database *database = NULL;
	assert_ok(try_import(&bytes, &database));
	return database;
}

void assert_import_fails(struct buffer bytes, const char *part)
{
	SCOPED(database_close_at) struct database *database = NULL;
	assert_fails(try_import(&bytes, &database), part);
}

struct database *import_written(struct perf_writer *writer)
{
	return import_bytes(perf_writer_finish(writer));
}

void assert_query(struct database *database, const char *query, const char *wanted)
{
	SCOPED(sql_finalize_at) sqlite3_stmt *statement = NULL;
	SCOPED(vec_free) struct buffer rows = { 0 };
	assert_ok(user_query_prepare(database, query, &statement));
	for (bool has_row; assert_ok(sql_step(statement, &has_row)), has_row;) {
		buffer_puts(&rows, rows.count ? "\n" : "");
		for (int i = 0; i < sqlite3_column_count(statement); i++) {
			const unsigned char *text = sqlite3_column_text(statement, i);
			buffer_printf(&rows, "%s%s", i ? "|" : "",
				      text ? (const char *)text : "NULL");
		}
	}
	assert_string_equal(buffer_text(&rows), wanted);
}
