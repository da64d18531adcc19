/*
 * Follows each process's jitdump through time. A runtime maps its dump, only so that the capture
 * shows where it is. Each piece of code in it then acts as a map of that part of the dump.
 */
#pragma once

#include "import/batch.h"
#include "import/dsos.h"
#include "symbolize/symbolizer.h"

struct jit_tracker;

struct jit_tracker *jit_tracker_new(struct dsos *dsos, struct symbolizer *symbolizer);
void jit_tracker_free(struct jit_tracker *tracker);

/* Takes the records of maps, forks and execs. */
void jit_tracker_follow(struct jit_tracker *tracker, const struct record *record);
/* The sample's maps, with the JIT code of that moment. Valid until the next call. */
const struct process_maps *jit_tracker_maps(struct jit_tracker *tracker,
					    const struct batch_entry *sample);
/* Adds its notes, and forgets the processes. */
void jit_tracker_end_run(struct jit_tracker *tracker);
