/*
 * Huge-page loaders copy a program's code to anonymous memory at the same addresses. Its map then
 * looks like a JIT's, but the file still says what is there.
 */
#pragma once

#include "import/address_space.h"

/* The range of a file's code that the anonymous `map` lies within, or NULL. It may be a copy of
 * that code, or the file may have been unmapped, which is never recorded. */
const struct map_range *moved_code_covered(const struct address_space *space,
					   const struct map_record *map);

/* For a file's map in the recorder's list of what a running process has mapped. A file's earlier
 * part belongs just below it, so anonymous code that is there instead is a copy. This widens the
 * map over such code, and returns whether it did. */
bool moved_code_reclaim(const struct address_space *space, struct map_record *map);
