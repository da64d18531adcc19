/* DWARF call frame information: .eh_frame and .debug_frame. */
#pragma once

#include "base/vec.h"
#include "symbols/binary.h"
#include "unwind/rule.h"

struct cfi_range {
	uint64_t start;
	uint32_t size, offset; /* of the code, and of its description in the section */
};

/* Borrows the section's bytes. All zeroes is an empty table. */
struct cfi_table {
	struct region section;
	unsigned word_size;
	bool big_endian, is_eh_frame;
	/* One of these leads to a function's description: the linker's sorted table, or an index.
	 */
	struct bytes search_table;
	uint64_t search_base;
	VEC(struct cfi_range) ranges;
};

/* Indexes at most `limit` functions of the section. The caller sets the first four members. */
void cfi_index(struct cfi_table *table, uint64_t limit);
/* These leave the table empty if the binary has no such section. */
void cfi_load_eh_frame(struct cfi_table *table, struct binary *binary, unsigned word_size);
void cfi_load_debug_frame(struct cfi_table *table, struct binary *binary, unsigned word_size);
void cfi_free(struct cfi_table *table);

/* The code that the entry for `address` describes. */
bool cfi_find_range(const struct cfi_table *table, uint64_t address, struct cfi_range *out);
/* The rule in force at `address`, and where its function starts. */
bool cfi_find(const struct cfi_table *table, uint64_t address, struct rule_row *row,
	      uint64_t *start);
