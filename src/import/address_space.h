/* What is mapped where, in one process or in the kernel. */
#pragma once

#include <stdatomic.h>

#include "base/vec.h"
#include "formats/record.h"

/* The binary that was last found for the maps of one file. The intern stage sets it, and the
 * unwind stage reads it meanwhile. */
struct binary_hint {
	struct binary *_Atomic binary;
	atomic_bool is_set;
};

/* One map record. It becomes a dso only when a frame lands in it. */
struct mapping {
	struct map_record map;
	int32_t pid;
	uint32_t dso;             /* the intern stage's, which alone reads and sets it */
	struct binary_hint *hint; /* of a DSO_USER */
	/* Of a piece of code in a jitdump. While in doubt, the one before it may be there still. */
	bool is_of_dump, is_in_doubt;
};

/* What is left of a mapping that later ones may have covered in part. */
struct map_range {
	uint64_t start, end;
	struct mapping *mapping;
};

/* A parent and its forked children share whatever none of them has mapped over. NULL is an empty
 * one. */
struct address_space;

/* What a shared space holds never changes, so any thread may search it. All else is for one. */
struct address_space *address_space_share(struct address_space *space);
void address_space_release(struct address_space *space);

/* Replaces whatever `mapping` overlaps; a DSO_UNKNOWN one leaves a hole. It is not copied. */
void address_space_map(struct address_space **space, struct mapping *mapping);

/* Makes `excerpt`, which has only ranges of `space`, agree with it at `address`. */
void address_space_excerpt(struct address_space **excerpt, const struct address_space *space,
			   uint64_t address);

/* NULL if nothing is mapped there. Valid until the space changes. */
const struct map_range *address_space_find(const struct address_space *space, uint64_t address);

bool address_space_overlaps(const struct address_space *space, uint64_t start, uint64_t length);

/* All that one process had mapped at one moment. */
struct process_maps {
	struct address_space *user, *modules, *kernel;
	struct address_space *jit; /* what a jitdump says is in its anonymous memory */
	int32_t pid;
	uint64_t version; /* within a process, changes whenever any of those does */
};

/* `flags` is an enum frame_flags. */
const struct map_range *process_maps_find(const struct process_maps *maps, uint64_t address,
					  unsigned flags);

/* Where a frame's map is sought. A call that never returns may be the last instruction of its map.
 */
static inline uint64_t frame_instruction(uint64_t address, unsigned flags)
{
	return address - (flags & FRAME_RETURN ? 1 : 0);
}

static inline uint64_t mapping_file_offset(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->map.start + mapping->map.offset;
}
