/* Moves a catalog to and from its tables. */
#pragma once

#include "store/database.h"

/* Replaces what the tables held. */
struct error *catalog_save(const struct catalog *catalog, sqlite3 *sql);

/* Fills a new catalog, and checks every id in it, so that users of the catalog need not. */
struct error *catalog_load(struct catalog *catalog, const struct database *database);
