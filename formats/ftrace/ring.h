/* Reads the pages of one CPU's ring buffer, and gives each event the stacks that follow it. */
#pragma once

#include "formats/ftrace/dat_file.h"

enum ring_stack { RING_KERNEL_STACK, RING_USER_STACK, RING_STACKS };

/* What the rings of one file share. */
struct ring_set {
	const struct dat_file *file;
	int32_t stack_types[RING_STACKS]; /* the ids of their formats, or -1 */
	uint64_t lost, uncounted_gaps, damaged_pages, stray_stacks;
	bool is_cut;
	uint64_t packed_bytes, expanded_bytes, held_bytes;
};

/* Part of the ring's `pages`. */
struct ring_slice {
	uint32_t offset, size;
};

struct ring_entry {
	uint64_t time; /* in the clock's own units */
	struct ring_slice data, stacks[RING_STACKS];
	bool follows_gap;
};

/* Start with only `set` and `region` set. */
struct ring {
	struct ring_set *set;
	struct dat_region region; /* what is yet to be read of it */
	uint64_t chunks;
	bool has_begun, has_ended;
	bool is_in_gap; /* events are missing after the last entry that has been read */

	struct buffer pages;
	size_t parsed;
	VEC(struct ring_entry) entries;
	size_t next;
};

/* *out is NULL at the end, and else valid until the next call. Its data has the common fields. */
struct error *ring_next(struct ring *ring, const struct ring_entry **out);
void ring_free(struct ring *ring);

static inline struct cursor ring_cursor(const struct ring *ring, struct ring_slice slice)
{
	return (struct cursor){ .data = (const uint8_t *)ring->pages.items + slice.offset,
				.size = slice.size,
				.big_endian = ring->set->file->big_endian };
}

/* In place of ring_next(): all that the region holds, decompressed. */
struct error *ring_read_whole(struct ring *ring, struct bytes *out);
