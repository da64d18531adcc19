/* Finds the files in which runtimes name their JIT code, and names locations from them. */
#pragma once

#include "symbolize/state.h"
#include "symbols/jit/dump.h"

/* A dump with the bytes that it borrows. All zeroes is closed. */
struct jit_dump_file {
	struct buffer bytes;
	struct jit_dump dump;
};

static inline bool jit_dso_is_dump(const struct dso *dso)
{
	return dso->kind == DSO_JIT && jit_is_dump_path(dso->path);
}

/* Seeks and reads the dump of such a dso; the outcome goes into its row. Once one was found, no
 * other run's will do. Dumps are large, so each use reads it anew. */
bool jit_open_dump(struct symbolizer *symbolizer, uint32_t dso, struct jit_dump_file *out);
void jit_close_dump(struct jit_dump_file *file);

/* What is known of one location in JIT code. */
struct jit_finding {
	struct naming naming;
	struct source_query source;
};

/* Fills one finding for each of the dso's dso_symbols.locations. What they point to goes into
 * `arena`. */
void jit_name_locations(struct symbolizer *symbolizer, uint32_t dso, struct arena *arena,
			struct jit_finding *findings);
