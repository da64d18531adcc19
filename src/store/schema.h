/* The statements that make a database, and the check that a file has what they make. */
#pragma once

#include "store/sql.h"

/* schema.sql and code.sql. */
extern const char *const main_schema, *const code_schema;

/* A statement of one of those. The pointers are into its text. */
struct definition {
	const char *name; /* and all that follows it */
	size_t name_length, length;
	bool is_view;
};

/* Finds the next table or view, and moves *text past it. False if there is none. */
bool schema_next_definition(const char **text, struct definition *out);

/* Fails unless pdb's tables are all there, and are defined as pdb defines them. Anything else in
 * their place could compute for ever. The user's own tables, views and plain indexes are fine. */
struct error *schema_check(sqlite3 *sql);
