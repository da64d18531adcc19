/* Source lines and inline frames from Go's function table. */
#pragma once

#include "symbols/dwarf/source_lines.h"
#include "symbols/go/table.h"

/* Answers the queries that have no frames yet. The answers are allocated from `answers`. */
void go_lines_find(const struct go_table *table, struct source_query *queries, size_t count,
		   struct arena *answers);
