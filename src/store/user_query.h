/* The user's own SQL. */
#pragma once

#include "store/database.h"

/* Prepares one statement, which may use the views and cannot write anything. The views in a file
 * are whatever its sender made them, so it gets temporary ones of pdb's own making. Each table that
 * it reads is checked first, or else as it is read. */
struct error *user_query_prepare(const struct database *database, const char *query,
				 sqlite3_stmt **out);
