/* Writes the runs of several databases into a new one, with all that they hold. */
#pragma once

#include "store/code.h"
#include "store/field_writer.h"
#include "store/merge_catalog.h"
#include "store/source_text.h"

struct merge {
	struct db_writer writer;
	struct catalog_merger catalogs;
	struct field_writer *fields;
	struct idmap stacks; /* by parent and location */

	/* Code can be written only once all else is. */
	VEC(struct code) code;
	struct idmap code_index;
	struct strpool code_names;
	struct arena code_bytes;
	VEC(struct source_text) texts;
	struct idmap text_index;
};

/* `path` must outlive the merge, which must stay where it is. Call merge_close() even if this
 * fails. */
struct error *merge_open(struct merge *merge, const char *path);
/* Its runs follow those so far. It may be closed afterwards. */
struct error *merge_add(struct merge *merge, const struct database *database);
/* Replaces the file, keeping what was there as PATH.old. */
struct error *merge_commit(struct merge *merge);
void merge_close(struct merge *merge);
