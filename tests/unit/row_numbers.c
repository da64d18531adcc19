/* SQLite itself judges the pages that pdb writes for the table row_number. */
#include <unistd.h>

#include "base/scratch.h"
#include "store/row_numbers.h"
#include "tests/support/unit.h"

static int64_t number_from(sqlite3 *sql, const char *query)
{
	SCOPED(sql_finalize_at) sqlite3_stmt *statement = NULL;
	bool has_row;
	assert_ok(sql_prepare(sql, &statement, "%s", query));
	assert_ok(sql_step(statement, &has_row));
	assert_true(has_row);
	return sqlite3_column_int64(statement, 0);
}

static void check_count(int64_t count)
{
	SCOPED(free_at) char *path = xasprintf("%s/row-numbers-XXXXXX", scratch_directory());
	int fd = mkstemp(path);
	sqlite3 *sql;
	assert_ok(sql_open(path, SQLITE_OPEN_READWRITE, &sql));
	assert_ok(sql_run(
		sql,
		"PRAGMA page_size = %d; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
		"CREATE TABLE other (x); INSERT INTO other VALUES (zeroblob(50000));"
		"CREATE TABLE row_number (id INTEGER PRIMARY KEY)",
		DATABASE_PAGE_BYTES));
	assert_ok(row_numbers_write(sql, fd, count));
	assert_ok(sql_run(sql, "INSERT INTO other VALUES (zeroblob(50000)); COMMIT"));
	assert_true(number_from(sql, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
	assert_int_equal(number_from(sql, "SELECT sum(id) FROM row_number"),
			 count * (count + 1) / 2);
	assert_int_equal(number_from(sql, "SELECT count(*) FROM row_number"), count);
	assert_int_equal(number_from(sql, "SELECT sum(length(x)) FROM other"), 100000);
	sqlite3_close(sql);
	close(fd);
	unlink(path);
}

TEST(one_page_and_the_step_to_two)
{
	check_count(1);
	for (int64_t count = 2350; count < 2365; count++)
		check_count(count);
}

TEST(three_levels_of_pages)
{
	check_count(2500000);
}

RUN_TESTS(cmocka_unit_test(one_page_and_the_step_to_two), cmocka_unit_test(three_levels_of_pages))
