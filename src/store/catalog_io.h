/* Moves a catalog to and from its tables. */
#pragma once

#include "store/catalog.h"
#include "store/row_writer.h"

/* Replaces what the tables held. */
struct error *catalog_save(const struct catalog *catalog, sqlite3 *sql, struct row_writer *rows);

/* Fills a new catalog, and checks every id in it, so that users of the catalog need not. */
struct error *catalog_load(struct catalog *catalog, sqlite3 *sql, unsigned version);
