/* All of pdb's tables and views: making them, and checking that a file has them. */
#pragma once

#include "store/table.h"

struct error *schema_create(sqlite3 *sql);

/* Makes a copy of an older file ready for today's catalog to be saved in it. */
struct error *schema_upgrade(sqlite3 *sql, unsigned version);

/* Fails unless the tables of that version are all there, with their columns, and compute nothing.
 * Anything else in their place could run for ever. The user's own tables, views and plain indexes
 * are fine. */
struct error *schema_check(sqlite3 *sql, unsigned version);

/* Hides the file's documented views behind temporary ones of today's making. The tables and columns
 * that an older file lacks then read as empty and NULL. */
struct error *schema_shadow(sqlite3 *sql, unsigned version);
