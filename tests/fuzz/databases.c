/*
 * Damages a small database, and runs a command on it. Random bytes would hardly ever get past
 * SQLite, so the input is a byte that chooses the command, and then any number of edits:
 *
 *	kind (1), column (1), row (2), place (2), number (8)
 *
 * The checksums are then made right again, so that the damage reaches the code behind them.
 */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/scratch.h"
#include "base/text.h"
#include "cli/commands.h"
#include "import/importer.h"
#include "targets.h"
#include "tests/support/reseal.h"

#define MAX_WORDS 12
#define MAX_EDITS 32
#define DATABASE "DB"

static const char *const command_lines[][MAX_WORDS] = {
	{ "info", DATABASE },
	{ "top", DATABASE, "--inline", "--sort", "total" },
	{ "top", DATABASE, "--by", "cpu", "--time", "0,0.5" },
	{ "top", DATABASE, "--by", "line", "--focus", "main", "--user" },
	{ "top", DATABASE, "--by", "process", "--event", "kgsl_mem_alloc", "--weight", "size" },
	{ "callers", "main", DATABASE },
	{ "flame", DATABASE },
	{ "flame", DATABASE, "--chart", "--run", "1" },
	{ "diff", DATABASE, DATABASE },
	{ "leaks", DATABASE },
	{ "annotate", "crc32_frame", DATABASE },
	{ "trace", DATABASE, "--format", "json" },
	{ "report", DATABASE },
	{ "export", DATABASE, "--format", "pprof" },
	{ "export", DATABASE, "--format", "speedscope" },
	{ "export", DATABASE, "--format", "csv" },
	{ "sql", "SELECT * FROM samples JOIN frames USING (stack) LIMIT 200", DATABASE },
	{ "sql", "SELECT * FROM functions, (SELECT max(size) FROM kgsl_mem_alloc)", DATABASE },
	{ "symbolize", DATABASE, "--symfs", "testdata/x86_64/sysroot" },
	{ "spans", DATABASE, "--time", "0.05,0.2" },
	{ "spans", DATABASE, "--list", "--begin", "sched_waking", "--end", "sched_switch" },
	{ "spans", DATABASE, "--histogram" },
	{ "why", DATABASE, "--span", "frame", "--slowest", "2" },
	{ "diff", DATABASE, DATABASE, "--spans" },
};

enum edit {
	SET_NUMBER,
	SET_SMALL_NUMBER,
	ADD_SMALL_NUMBER,
	SET_REAL,
	SET_EXTREME,
	SET_BYTE,
	INSERT_BYTES,
	CUT_OFF,
	DELETE_ROW,
	SET_BYTE_OF_FILE,
	EDIT_KINDS,
};

struct table_column {
	char *table, *name;
};

/* Made once. */
static struct {
	char *path;
	unsigned char *bytes;
	sqlite3_int64 size;
	VEC(struct table_column) columns;
} original;

static void must(struct error *error)
{
	if (error)
		fprintf(stderr, "%s\n", error->message);
	assert(!error);
}

static struct error *keep_column(void *context, sqlite3_value **values)
{
	(void)context;
	vec_push(&original.columns,
		 (struct table_column){ xstrdup((const char *)sqlite3_value_text(values[0])),
					xstrdup((const char *)sqlite3_value_text(values[1])) });
	return NULL;
}

/* Three runs, with code and lines, stack dumps, tracepoints that `leaks` knows, and spans. */
static void make_original(void)
{
	static const char *const captures[] = { "testdata/x86_64/perf-zstd/perf.data",
						"testdata/arm64/perf-kgsl/perf.data.xz",
						"testdata/traces/x86_64/frames.dat.xz" };
	static const char *const symfs[] = { "testdata/x86_64/sysroot", "testdata/arm64/sysroot" };
	struct import_options options = { .symbols = { symfs, COUNT_OF(symfs), .jobs = 1 } };
	SCOPED(catalog_free_at) struct catalog *catalog = NULL;
	original.path = xasprintf("%s/damaged-%d.db", scratch_directory(), (int)getpid());
	must(import_to_file(captures, COUNT_OF(captures), &options, original.path, &catalog));

	sqlite3 *sql;
	must(sql_open(original.path, SQLITE_OPEN_READWRITE, &sql));
	must(sql_run(sql, "PRAGMA page_size = 1024; VACUUM"));
	must(sql_scan(sql, "t.name, c.name",
		      "sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'",
		      keep_column, NULL));
	original.bytes = sqlite3_serialize(sql, "main", &original.size, 0);
	sqlite3_close(sql);
}

/* What the column becomes, in SQL. */
static char *new_value(enum edit kind, const char *column, unsigned place, uint64_t number)
{
	static const char *const extremes[] = { "NULL",
						"0",
						"-1",
						"0x7fffffffffffffff",
						"0x8000000000000000",
						"0xffffffff",
						"1e308",
						"-1e308",
						"1e-320",
						"''" };
	SCOPED(free_at) char *blob = xasprintf("CAST(\"%s\" AS BLOB)", column);
	SCOPED(free_at) char *at = xasprintf("%u %% (length(%s) + 1)", place, blob);
	double real;
	memcpy(&real, &number, sizeof(real));
	switch (kind) {
	case SET_NUMBER:
		return xasprintf("%" PRId64, (int64_t)number);
	case SET_SMALL_NUMBER:
		return xasprintf("%d", (int8_t)number);
	case ADD_SMALL_NUMBER:
		return xasprintf("\"%s\" + %d", column, (int8_t)number);
	case SET_REAL:
		return real - real == 0 ? xasprintf("%.17e", real) : xstrdup("9e999");
	case SET_BYTE:
		return xasprintf("CAST(substr(%s, 1, %s) || x'%02x' || substr(%s, %s + 2) AS BLOB)",
				 blob, at, (uint8_t)number, blob, at);
	case INSERT_BYTES:
		return xasprintf("CAST(substr(%s, 1, %s) || x'%016" PRIx64
				 "' || substr(%s, %s + 1) AS BLOB)",
				 blob, at, number, blob, at);
	case CUT_OFF:
		return xasprintf("substr(%s, 1, %s)", blob, at);
	default:
		return xstrdup(extremes[number % COUNT_OF(extremes)]);
	}
}

static void edit(sqlite3 *sql, struct cursor *input)
{
	enum edit kind = cursor_u8(input) % EDIT_KINDS;
	const struct table_column *column =
		&original.columns.items[cursor_u8(input) % original.columns.count];
	unsigned row = cursor_u16(input), place = cursor_u16(input);
	uint64_t number = cursor_u64(input);
	if (kind == SET_BYTE_OF_FILE) {
		sqlite3_int64 size;
		unsigned char *bytes =
			sqlite3_serialize(sql, "main", &size, SQLITE_SERIALIZE_NOCOPY);
		if (bytes && size)
			bytes[(place << 16 | row) % size] = (unsigned char)number;
		return;
	}
	/* A quarter of the edits are of every row. */
	SCOPED(free_at) char *rows = xasprintf(
		"%u = 0 OR id = (SELECT id FROM %s LIMIT 1 OFFSET %u %% (SELECT count(*) FROM %s))",
		row % 4, column->table, row / 4, column->table);
	SCOPED(free_at) char *value = new_value(kind, column->name, place, number);
	error_free(kind == DELETE_ROW ? sql_run(sql, "DELETE FROM %s WHERE %s", column->table, rows)
				      : sql_run(sql, "UPDATE %s SET \"%s\" = %s WHERE %s",
						column->table, column->name, value, rows));
}

static void write_damaged_copy(struct cursor *input)
{
	sqlite3_int64 room = 2 * original.size, size;
	unsigned char *bytes = memcpy(xmalloc((size_t)room), original.bytes, (size_t)original.size);
	sqlite3 *sql;
	must(sql_open(original.path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY, &sql));
	sqlite3_deserialize(sql, "main", bytes, original.size, room, 0);
	for (int i = 0; i < MAX_EDITS && cursor_left(input); i++)
		edit(sql, input);
	reseal_database(sql);
	sqlite3_serialize(sql, "main", &size, SQLITE_SERIALIZE_NOCOPY);
	sqlite3_close(sql);
	FILE *file = fopen(original.path, "we");
	assert(file);
	fwrite(bytes, 1, (size_t)size, file);
	fclose(file);
	free(bytes);
}

static struct error *run_command(const char *const *line)
{
	const char *words[MAX_WORDS + 4] = { "--jobs", "1" };
	size_t count = 2;
	for (const char *const *word = line + 1; *word; word++)
		words[count++] = text_equal(*word, DATABASE) ? original.path : *word;
	/* Earlier commands of this process have read the database, so none may replace it. */
	SCOPED(free_at) char *copy = xasprintf("%s.new", original.path);
	words[count++] = "-o";
	words[count++] = text_equal(line[0], "symbolize") ? copy : "/dev/null";
	const struct command *command;
	SCOPED(arguments_free) struct arguments arguments = { 0 };
	must(command_find(line[0], &command));
	must(arguments_parse(command, (char **)words, &arguments));
	struct error *error = command->run(&arguments);
	unlink(copy);
	return error;
}

void fuzz_database(struct bytes input)
{
	if (!original.path)
		make_original();
	struct cursor c = cursor_over(input, false);
	const char *const *line = command_lines[cursor_u8(&c) % COUNT_OF(command_lines)];
	bool is_damaged = cursor_left(&c);
	write_damaged_copy(&c);
	struct error *error = run_command(line);
	unlink(original.path);
	if (!is_damaged)
		must(error);
	error_free(error);
}
