/*
 * Split DWARF. A binary then has the line tables and a skeleton of each unit, and the functions and
 * inlined calls are in a .dwo file for each unit, or in one .dwp package for all.
 *
 * libdw would open whatever path a skeleton names, and before 0.191 it reads no package. So each
 * unit is found here, and shown to libdw as a file of its own.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/idmap.h"
#include "symbols/elf/file.h"
#include "symbols/find/tree.h"

struct split_unit {
	struct dwarf_view *view;
	Dwarf_Die root;
	bool big_endian;
	/* What its range lists count from, which only the skeleton knows. */
	uint64_t base_address, ranges_base;
	struct bytes range_lists; /* its own, in DWARF 5 */
};

/* All zeroes seeks a unit only at the path that its skeleton names. */
struct split_units {
	VEC(const char *) neighbours; /* the binary and its debug files */
	VEC(struct tree *) trees;     /* searched by name; they must outlive this */
	struct read_faults *faults;

	struct strpool paths;
	VEC(struct elf_file *) files; /* by path; NULL if it is no ELF file */
	struct idmap ids;             /* by the skeleton's offset */
	VEC(struct split_unit *) units;
	size_t missing;
};

/* NULL if `skeleton` is a whole unit, or if the rest is not found, which is counted. `image` is the
 * skeleton's. A unit lasts until split_units_free(), and one thread at a time may use it. */
struct split_unit *split_units_find(struct split_units *all, Elf *image, Dwarf_Die *skeleton);
void split_units_free(struct split_units *all);

/* The offset and base with which to begin dwarf_ranges() on one of the unit's entries. */
ptrdiff_t split_unit_first_range(const struct split_unit *unit, Dwarf_Die *die, Dwarf_Addr *base);
