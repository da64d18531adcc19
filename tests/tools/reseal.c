/* Usage: reseal DB. Makes the checksums of an edited database right again. */
#include "tests/support/reseal.h"

#include "tests/support/unit.h"

int main(int argc, char **argv)
{
	sqlite3 *sql;
	if (argc != 2)
		return 2;
	assert_ok(sql_open(argv[1], SQLITE_OPEN_READWRITE, &sql));
	assert_ok(sql_run(sql, "PRAGMA synchronous = OFF; BEGIN"));
	reseal_database(sql);
	assert_ok(sql_run(sql, "COMMIT"));
	return sqlite3_close(sql);
}
