/* Changes a database that is there already: `import --add` and `label`. */
#pragma once

#include "base/option.h"
#include "import/importer.h"

/* Waits until no other such change is under way in the folder of `path`, so that none is lost.
 * Returns a descriptor to close afterwards, or -1 where the folder cannot be locked. */
int adding_lock(const char *path);
void adding_unlock(const int *lock);

/* Adds captures and databases to `path`, which need not exist. The labels of `options` go to all
 * the new runs. The caller owns *out, and *known_runs is how many there were before. */
struct error *adding_import(struct name_list inputs, const struct import_options *options,
			    const char *path, struct catalog **out, size_t *known_runs);
