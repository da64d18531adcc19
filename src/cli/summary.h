#pragma once

#include "base/error.h"
#include "store/catalog.h"

/* Says what a database that was just written holds, with its warnings on stderr.
 * `replaced` says what it took the place of, and may be NULL. */
struct error *summary_print(struct catalog *catalog, const char *path, const char *replaced,
			    size_t source_files);
