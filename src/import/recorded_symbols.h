/* Names locations from the symbols that a capture holds itself, as simpleperf's do. */
#pragma once

#include "import/address_space.h"
#include "store/catalog.h"
#include "symbols/symtab.h"

struct recorded_table {
	enum symbol_base base;
	uint64_t bias;
	struct symtab *symtab;
};

/* Where a location was first seen. */
struct first_use {
	uint32_t location;
	uint64_t address, map_start;
};

/* Starts as all zeroes but for `catalog`. */
struct recorded_symbols {
	struct catalog *catalog;
	struct idmap index; /* by path */
	VEC(struct recorded_table) tables;
	VEC(struct first_use) first_uses;
};

void recorded_symbols_add(struct recorded_symbols *recorded, const struct symbols_record *record);

/* Names the first_uses, at the end of a capture: its symbols may follow its samples. */
void recorded_symbols_apply(struct recorded_symbols *recorded);
/* Leaves it ready for the next capture. */
void recorded_symbols_clear(struct recorded_symbols *recorded);
