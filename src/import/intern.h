/* The intern stage gives ids to binaries, locations and stacks. It takes the batches in order, so
 * the ids do not depend on which worker was quicker. */
#pragma once

#include "import/batch.h"
#include "store/writer.h"
#include "symbolize/symbolizer.h"
#include "unwind/unwind.h"

struct interner;

struct interner *interner_new(struct catalog *catalog, struct symbolizer *symbolizer,
			      struct shared_sites *sites, struct db_writer *writer);
void interner_free(struct interner *interner);

void interner_begin_run(struct interner *interner);
struct error *interner_take(struct interner *interner, struct batch *batch);
/* The stack of a sample that has none. It is for the trackers, which run between batches. */
struct error *interner_empty_stack(struct interner *interner, uint32_t *id);
void interner_end_capture(struct interner *interner);
void interner_end_run(struct interner *interner);
