/* Moves a catalog to and from its tables. */
#pragma once

#include "store/database.h"

/* These replace what the tables held. The first has the locations and frames, and the second all
 * else. */
struct error *catalog_save_places(const struct catalog *catalog, sqlite3 *sql);
struct error *catalog_save(const struct catalog *catalog, sqlite3 *sql);

/* Fills a new catalog, and checks every id in it, so that users of the catalog need not. */
struct error *catalog_load(struct catalog *catalog, const struct database *database);
