/* An open database: read-only, and trusted no more than a capture. */
#pragma once

#include "base/option.h"
#include "store/block_reader.h"
#include "store/catalog.h"
#include "store/stack_loader.h"

#define SQLITE_MAGIC "SQLite format 3"

struct database {
	char *name;       /* as the user knows it: a capture's, if this is its temporary database */
	unsigned version; /* of its format */
	bool is_temporary;
	struct name_list labels; /* KEY=VALUE: queries see only the runs that have these */
	sqlite3 *sql;
	struct catalog *catalog;
	struct stack_cache *stacks;
	struct block_index sample_index; /* empty in format 1 */
};

enum file_kind { FILE_OTHER, FILE_OTHER_DATABASE, FILE_PDB_DATABASE };

/* Goes by the header. Anything that is not a readable, regular file is FILE_OTHER. */
enum file_kind file_kind_of(const char *path);

/* Loads the catalog too. The caller owns *out. */
struct error *database_open(const char *path, const char *name, struct database **out);
void database_close(struct database *database);
DEFINE_GUARD(struct database, database_close)

/* Whether it is the file that failed a query, by damage or by a failed read. No command may go on
 * from that with a part of its answer. */
static inline bool database_is_at_fault(const struct error *error)
{
	return error && error->cause;
}

/* Fails if another file has taken its name. */
struct error *database_check_in_place(const struct database *database);
