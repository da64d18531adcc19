/* An open database: read-only, and trusted no more than a capture. */
#pragma once

#include "store/catalog.h"
#include "store/stack_loader.h"

#define SQLITE_MAGIC "SQLite format 3"

struct database {
	char *name;       /* as the user knows it: a capture's, if this is its temporary database */
	unsigned version; /* of its format */
	sqlite3 *sql;
	sqlite3 *helpers[2]; /* to the same file, for other threads; may be NULL */
	struct catalog *catalog;
	struct stored_stacks stacks;
};

enum file_kind { FILE_OTHER, FILE_OTHER_DATABASE, FILE_PDB_DATABASE };

/* Goes by the header. Anything that is not a readable, regular file is FILE_OTHER. */
enum file_kind file_kind_of(const char *path);

/* Loads the catalog and the stacks too. The caller owns *out. */
struct error *database_open(const char *path, const char *name, struct database **out);
void database_close(struct database *database);
DEFINE_GUARD(struct database, database_close)

/* Fails if another file has taken its name. */
struct error *database_check_in_place(const struct database *database);

/* Prepares one statement of the user's, which may use the views and cannot write anything. */
struct error *database_prepare_query(struct database *database, const char *query,
				     sqlite3_stmt **out);
