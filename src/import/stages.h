/*
 * Takes records through the stages of an import, a batch at a time:
 *
 *	decode, tasks and maps     on the caller's thread
 *	unwind                     on any thread, several batches at once
 *	intern, store, trackers    on any thread, one batch at a time and in order
 *
 * Only the last three touch the catalog, the symbolizer and the writer. The caller may use those
 * between captures, when no batch is under way.
 */
#pragma once

#include "formats/record.h"
#include "store/field_writer.h"
#include "symbolize/symbolizer.h"

struct stages_setup {
	struct catalog *catalog;
	struct symbolizer *symbolizer;
	struct db_writer *writer;
	struct field_writer *fields;
	const char *arch; /* overrides what the captures say; may be NULL */
	unsigned jobs;    /* threads to use, with the caller's; the result does not depend on it */
};

struct stages;

struct stages *stages_new(struct stages_setup setup);
/* Stops the threads, and drops what is still under way. */
void stages_free(struct stages *stages);
DEFINE_GUARD(struct stages, stages_free)

/* For the catalog's latest run. */
void stages_begin_run(struct stages *stages);
struct error *stages_end_run(struct stages *stages);

void stages_begin_capture(struct stages *stages);
/* Fails if the record is past a limit, or because a later stage has failed. */
struct error *stages_accept(struct stages *stages, const struct record *record);
/* Sees the records so far through every stage, and must follow a failed reading too. If a stage
 * fails, its error replaces `read_error`, since it is about an earlier record. */
struct error *stages_end_capture(struct stages *stages, struct error *read_error);
