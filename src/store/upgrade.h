#pragma once

#include "store/writer.h"

/* Brings a copy of an older database to the current format, by writing its stacks and samples anew.
 * Its code and catalog must be written afterwards, as in any copy. The user's own tables stay. */
struct error *db_upgrade(struct db_writer *writer);

/* Sets `is_typed` in the fields of an older database, for whoever writes them anew. */
void db_upgrade_field_types(const struct database *database);
