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
/* The parts of that, for a caller that fills the catalog itself. `dsos` gives the new id of each of
 * the database's, or 0. With `only_passed`, code comes over only if the catalog has a location in
 * it. */
struct error *merge_stack(struct merge *merge, uint32_t parent, uint32_t location, uint32_t *out);
struct error *merge_add_code(struct merge *merge, const struct database *database,
			     const uint32_t *dsos, bool only_passed);
/* Replaces the file, keeping what was there as PATH.old. */
struct error *merge_commit(struct merge *merge);
void merge_close(struct merge *merge);
