/* What the files behind annotate() share. */
#pragma once

#include "store/code.h"
#include "views/annotate/annotate.h"
#include "views/annotate/source_access.h"

struct source_file {
	struct annotated_file origin;
	struct buffer text;  /* with a NUL at the end of each line */
	VEC(uint32_t) lines; /* where each starts; empty if the file was not found */
};

struct annotator {
	const struct profile *profile;
	const struct annotate_options *options;
	struct annotation *annotation;
	int64_t recorded_at; /* of the earliest run with these samples */

	struct code_reader reader;
	VEC(const char *) names; /* in the annotation's arena */
	struct idmap name_index;
	VEC(struct source_file) files;
	struct idmap file_index;
	struct source_roots roots;
	size_t source_bytes;
};

/* Adds a row, as yet without a cost, for each instruction of `code`. */
struct error *annotator_add_code_rows(struct annotator *annotator, const struct code *code);

/* The text of a line, in the annotation's arena; NULL if it is not found. Equal names of files
 * must have equal addresses. */
const char *source_line(struct annotator *annotator, const char *file, uint32_t line);
void source_files_free(struct annotator *annotator);

/* Makes the source view from the rows. */
void annotator_add_line_view(struct annotator *annotator);

static inline const char *annotation_text(struct annotation *annotation, const char *text)
{
	return arena_text(&annotation->arena, text, strlen(text));
}
