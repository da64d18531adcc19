/* Gives `pdb sql` the rows of packed tables far faster than the file's own views can. */
#pragma once

#include "store/database.h"

/* Creates a temporary table with the id and the declared columns of `table`, unless it exists. With
 * an event, it has only those samples of the event that have fields, and for each field F also the
 * columns value_F and location_F. */
struct error *virtual_table_create(const struct database *database, const char *name,
				   const struct db_table *table, uint32_t event);
