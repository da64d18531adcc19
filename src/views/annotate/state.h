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

struct annotator {
	const struct profile *profile;
	const struct annotate_options *options;
	struct annotation *annotation;
	int64_t recorded_at; /* of the earliest run with these samples */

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
void source_files_free(struct annotator *annotator);

/* Makes the source view from the rows. */
void annotator_add_line_view(struct annotator *annotator);

static inline const char *annotation_text(struct annotation *annotation, const char *text)
{
	return arena_text(&annotation->arena, text, strlen(text));
}
