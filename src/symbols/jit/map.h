/* perf-PID.map: a line of "START SIZE NAME" for each piece of code that a runtime generated. */
#pragma once

#include "base/arena.h"
#include "symbols/symtab.h"

struct jit_query {
	uint64_t address;
	struct symbol symbol; /* the answer; its name is NULL if no line covers the address */
};

/* perf-map-agent names code "holder->inlined->innermost". */
bool jit_name_has_inlines(struct bytes name);

/* Runtimes reuse memory and the file has no times, so the last line for an address wins. The
 * names go into `names`. */
void jit_map_find(struct bytes text, struct jit_query *queries, size_t count, struct arena *names);
