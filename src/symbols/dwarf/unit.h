/* Finds the lines and inline chains of many addresses in one walk over a compilation unit. */
#pragma once

#include <elfutils/libdw.h>
#include <errno.h>

#include "base/strpool.h"
#include "symbols/dwarf/source_lines.h"
#include "symbols/dwarf/split.h"

/* Holds what the answers point to, beside the DWARF itself. */
struct unit_reader {
	struct arena answers;
	struct strpool paths;
	bool has_code_at_0;
	struct idmap omitted; /* the entries whose contents are damaged or nested too deeply */
};

struct unit_query {
	Dwarf_Off unit;
	struct source_query *query;
};

/* Linkers give the code that they discard the address 0, or 1 in a range list. */
static inline bool dwarf_is_live_range(uint64_t start, uint64_t end, bool has_code_at_0)
{
	return start < end && (start > 1 || has_code_at_0);
}

/* An allocation that succeeds may set errno too, so libdw's own error decides. It keeps only its
 * last, so this must follow each call that allocates and has failed. */
static inline void dwarf_check_memory(void)
{
	const char *message = errno == ENOMEM ? dwarf_errmsg(0) : NULL;
	if (message && strcmp(message, "out of memory") == 0)
		out_of_memory();
}

/* The queries are sorted by address. `split` is NULL unless `root` is its skeleton. */
void unit_answer(struct unit_reader *reader, Dwarf_Die *root, struct split_unit *split,
		 const struct unit_query *queries, size_t count);
