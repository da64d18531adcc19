/* Decides which maps and named frames are the same binary, and what it is called. */
#pragma once

#include "import/address_space.h"
#include "store/catalog.h"

/* The file that was last seen at a path, and its dso if that took the build id listed for it. */
struct latest_file {
	uint64_t inode, generation;
	uint32_t dso;
};

/* Starts as all zeroes but for `catalog`. */
struct dsos {
	struct catalog *catalog;
	struct strpool identities;
	VEC(uint32_t) rows; /* by identity */
	struct idmap build_id_index;
	VEC(struct build_id) build_ids;
	struct idmap file_index; /* by path and device */
	VEC(struct latest_file) files;
};

void dsos_free(struct dsos *dsos);

void dsos_add_build_id(struct dsos *dsos, const struct build_id_record *entry);
/* perf reads build ids when the recording ends, so that of a path is its last file's. If this
 * map shows that an earlier file was replaced, its dso gives the id up, and is returned. */
uint32_t dsos_note_map(struct dsos *dsos, const struct map_record *map);
/* Build ids by path hold for one capture only. */
void dsos_forget_build_ids(struct dsos *dsos);

/* Each finds or adds a dso of the latest run. */
uint32_t dsos_of_mapping(struct dsos *dsos, struct mapping *mapping);
/* A child may compile into memory that it inherited, so its JIT code is its own. */
uint32_t dsos_in_process(struct dsos *dsos, struct mapping *mapping, int32_t pid);
uint32_t dsos_of_named_frame(struct dsos *dsos, const struct named_frame *frame);
uint32_t dsos_unmapped(struct dsos *dsos, bool in_kernel);
