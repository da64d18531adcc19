#include "store/database.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "store/catalog_io.h"
#include "store/schema.h"
#include "store/tables.h"

#define HEADER_BYTES 100
#define USER_VERSION_OFFSET 60
#define APPLICATION_ID_OFFSET 68

static enum file_kind read_header(const char *path, uint32_t *version)
{
	struct stat status;
	uint8_t header[HEADER_BYTES];
	/* Opening a FIFO only to look would take its bytes from whoever reads it next. */
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return FILE_OTHER;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return FILE_OTHER;
	ssize_t size = pread(fd, header, sizeof(header), 0);
	close(fd);
	if (size != sizeof(header) || memcmp(header, SQLITE_MAGIC, sizeof(SQLITE_MAGIC)) != 0)
		return FILE_OTHER;
	*version = load_u32(header + USER_VERSION_OFFSET, true);
	return load_u32(header + APPLICATION_ID_OFFSET, true) == PDB_APPLICATION_ID
		       ? FILE_PDB_DATABASE
		       : FILE_OTHER_DATABASE;
}

enum file_kind file_kind_of(const char *path)
{
	uint32_t version;
	return read_header(path, &version);
}

static struct error *open_untrusted(const char *path, sqlite3 **out)
{
	TRY(sql_open(path, SQLITE_OPEN_READONLY, out));

	/* A view or virtual table in place of one of pdb's tables could run without end. */
	static const char *modules[] = { "json_each", "json_tree", NULL };
	sqlite3_drop_modules(*out, modules);
	sqlite3_db_config(*out, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(*out, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(*out, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_limit(*out, SQLITE_LIMIT_ATTACHED, 0);
	/* Scans read each page once, so a larger cache would only cost page faults. */
	return sql_run(*out, "PRAGMA cell_size_check = ON; PRAGMA cache_size = -1024; BEGIN");
}

struct error *database_check_in_place(const struct database *database)
{
	int was_replaced = 0;
	sqlite3_file_control(database->sql, NULL, SQLITE_FCNTL_HAS_MOVED, &was_replaced);
	return was_replaced ? error_new("it was replaced meanwhile; try again") : NULL;
}

static struct error *connect(struct database *database, const char *path)
{
	uint32_t version = 0;
	if (access(path, R_OK) != 0)
		return error_errno("cannot open");
	if (read_header(path, &version) != FILE_PDB_DATABASE || !version)
		return error_new("not a pdb database; `pdb import` makes one from a capture");
	if (version > PDB_FORMAT_VERSION)
		return error_new(
			"written by a newer pdb, in format version %u; this one reads up to %d",
			version, PDB_FORMAT_VERSION);
	TRY(open_untrusted(path, &database->sql));
	database->version = version;
	TRY(schema_check(database->sql, version));
	TRY(catalog_load(database->catalog, database));
	TRY(stacks_count(database));
	return block_index_load(&database->sample_index, database, &sample_table);
}

struct error *database_open(const char *path, const char *name, struct database **out)
{
	struct database *database = xmalloc(sizeof(*database));
	*database = (struct database){ .name = xstrdup(name),
				       .catalog = catalog_new(),
				       .stacks = xcalloc(1, sizeof(struct stack_cache)) };
	struct error *error = error_wrap(connect(database, path), "%s", name);
	if (error)
		database_close(database);
	else
		*out = database;
	return error;
}

void database_close(struct database *database)
{
	if (!database)
		return;
	sqlite3_close_v2(database->sql);
	catalog_free(database->catalog);
	stack_cache_free(database->stacks);
	vec_free(&database->sample_index);
	free(database->name);
	free(database);
}
