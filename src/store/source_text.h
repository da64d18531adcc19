/* The source lines of sampled functions, as they were when the binary was built. */
#pragma once

#include "store/table_reader.h"
#include "store/writer.h"

/* What is kept of one file for one dso. */
struct source_text {
	uint32_t dso;
	const char *name; /* as the line table has it */
	int64_t built_at; /* Unix nanoseconds: a file that was changed later may not fit the code */
	const char *path; /* where it was read; NULL if it was not */
	struct bytes text; /* for each kept line its number as LEB128, and its text with a NUL */
};

/* All zeroes is closed. */
struct source_text_reader {
	struct strpool names;
	struct idmap ids;
	struct table_lookup rows;
};

/* Call source_text_close() even if this fails. */
struct error *source_text_open(struct source_text_reader *reader, const struct database *database);
/* *out is all zeroes if there is none, and is valid until the next call. */
struct error *source_text_find(struct source_text_reader *reader, uint32_t dso, const char *name,
			       struct source_text *out);
/* Each is valid only during the call. */
struct error *source_text_each(const struct database *database,
			       void (*visit)(void *context, const struct source_text *text),
			       void *context);
void source_text_close(struct source_text_reader *reader);

/* Adds to *held, which may be all zeroes, the lines of `more` that it lacks. What is new goes into
 * `arena`, but for the name. */
void source_text_combine(struct source_text *held, struct source_text more, struct arena *arena);

/* Writes the table, with what a copy's original has. No two are for the same dso and name. */
struct error *source_text_write(struct db_writer *writer, const struct source_text *texts,
				size_t count);
