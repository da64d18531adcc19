/* Stores what `annotate` needs to work from the database alone. */
#pragma once

#include "store/writer.h"
#include "symbolize/symbolizer.h"

/* For a catalog that the symbolizer has just resolved. The database may hold code already. It
 * calls db_write_places() meanwhile. */
struct error *code_import(struct symbolizer *symbolizer, struct db_writer *writer);
