/* What the files behind annotate() share. */
#pragma once

#include "base/source_search.h"
#include "store/code.h"
#include "store/source_text.h"
#include "views/annotate/annotate.h"

struct source_file {
	struct annotated_file origin;
	struct found_source found; /* of kept lines, only its text is set */
	struct idmap kept_lines;   /* where each starts in that, plus 1 */
};

/* The places of the function that a stack passes through, innermost first. */
struct call_path {
	uint32_t location, outer;
	bool is_taken;    /* by some sample, as all of its path or the outer part */
	struct cost cost; /* of the samples that have just this path */
};

struct call_paths {
	struct call_path *items; /* from 1 */
	size_t count, capacity;
};

struct annotator {
	const struct profile *profile;
	const struct annotate_options *options;
	struct annotation *annotation;
	int64_t recorded_at; /* of the earliest run with these samples */

	struct call_paths paths;

	struct code_reader reader;
	VEC(const char *) names; /* in the annotation's arena */
	struct idmap name_index;
	VEC(struct source_file) files;
	struct idmap file_index, listed_files;
	struct source_search search;
	struct source_text_reader kept;
	uint32_t dso;          /* whose source is being asked for */
	struct error *failure; /* in reading what was kept */
	size_t source_bytes;
};

/* Adds a row, as yet without a cost, for each instruction of `code`. */
struct error *annotator_add_code_rows(struct annotator *annotator, const struct code *code);

/* The text of a line, in the annotation's arena; NULL if it is not found. Equal names of files
 * must have equal addresses. */
const char *source_line(struct annotator *annotator, const char *file, uint32_t line);
/* Why the file was not read, or may not fit the code; else NULL. */
const char *source_advice(struct annotator *annotator, const char *file);
void source_files_free(struct annotator *annotator);

static inline void annotator_note_run(struct annotator *annotator,
				      const struct profile_entry *entry)
{
	const struct catalog *catalog = annotator->profile->catalog;
	uint32_t run = catalog_process_of(catalog, entry->thread)->run;
	annotator->recorded_at = MIN(annotator->recorded_at, catalog->runs.items[run].recorded_at);
}

void annotator_find_paths(struct annotator *annotator, uint32_t function);
/* Visits the rows of each path that has samples, one path after the other. */
void annotator_each_passed_row(struct annotator *annotator,
			       void (*visit)(void *context, struct annotated_row *row,
					     const struct call_path *path),
			       void *context);
void annotator_add_row_totals(struct annotator *annotator);

/* Makes the source view from the rows. */
void annotator_add_line_view(struct annotator *annotator);

static inline const char *annotation_text(struct annotation *annotation, const char *text)
{
	return arena_text(&annotation->arena, text, strlen(text));
}
