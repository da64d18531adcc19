/* Where the functions of a stripped binary begin and end, by its unwind entries. */
#pragma once

#include "base/idmap.h"
#include "unwind/tables/cfi.h"

/* All zeroes is empty. */
struct unwind_extents {
	struct idmap ids; /* by binary */
	VEC(struct cfi_table) tables;
};

/* A symbol without a name; all zeroes if no entry covers the address. */
struct symbol unwind_extent_at(struct unwind_extents *extents, struct binary *binary,
			       uint64_t address);
void unwind_extents_free(struct unwind_extents *extents);
