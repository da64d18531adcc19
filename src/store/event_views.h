/* The view that each tracepoint has, with a column for each of its fields. */
#pragma once

#include "store/catalog.h"
#include "store/sql.h"

/* Gives a name to the view of each event for which `is_wanted` is set, by id, and creates it. */
struct error *event_views_create(sqlite3 *sql, struct catalog *catalog, const bool *is_wanted);

/* Hides the file's view behind a temporary one. `source` gives the event's samples as `s`, with the
 * columns of `sample`, and value_F and location_F for each field F. */
struct error *event_view_shadow(sqlite3 *sql, const struct catalog *catalog, uint32_t event,
				const char *source);

/* "" unless all its values have one type. */
const char *field_type_in_sql(const struct field *field);
