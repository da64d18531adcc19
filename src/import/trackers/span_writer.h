/* Takes a run's spans by their starts, finds which are in which, and stores them. */
#pragma once

#include "base/span_stacks.h"
#include "store/writer.h"

/* Starts as all zeroes but for `database`. */
struct span_writer {
	struct db_writer *database;
	struct span_stacks open; /* by nest: those that a later span may still be in */
	size_t due;              /* so many are worth a look for those that are over */
};

/* Here a draft's label is a row of the catalog's span_names. */
struct error *span_writer_add(struct span_writer *writer, const struct span_draft *draft);
struct error *span_writer_finish(struct span_writer *writer);
void span_writer_free(struct span_writer *writer);
