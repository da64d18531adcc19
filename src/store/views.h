/* The views of tracepoints, and the views as `pdb sql` sees them. */
#pragma once

#include "base/buffer.h"
#include "store/database.h"

/* Names from a capture become plain identifiers, which need no quoting to be safe. The caller
 * owns it. */
char *identifier_from(const char *name);

void append_view_columns(struct buffer *columns, const struct catalog *catalog, uint32_t field);
/* The SELECT of a tracepoint's view, given the columns of its fields. The caller owns it. */
char *event_view_query(uint32_t event, struct buffer *columns);

/* The views in a file are whatever its sender made them. This hides those that `query` may use
 * behind temporary ones of pdb's own making, in which a dangling id is an error. */
struct error *shadow_views(const struct database *database, const char *query);
