/* Keeps the source lines of the stored code, so that a later edit cannot change what is shown. */
#pragma once

#include "store/code.h"
#include "symbolize/symbolizer.h"

/* Set the first two, and leave the rest zero. */
struct source_keeper {
	struct catalog *catalog;
	const struct code_writer *writer; /* has the names that the code refers to */
	struct idmap index;
	VEC(struct wanted_source) files;
};

/* `built_at` is when its binary was made, in Unix nanoseconds, or 0 if that is not known. */
void source_keeper_add(struct source_keeper *keeper, const struct code *code, int64_t built_at);
/* Follows code_writer_finish(). */
struct error *source_keeper_write(struct source_keeper *keeper,
				  const struct symbol_sources *sources, struct db_writer *database);
void source_keeper_free(struct source_keeper *keeper);
