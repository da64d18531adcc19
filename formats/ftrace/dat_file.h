/* All of a trace.dat but its events: what describes them, and where each CPU's lie. */
#pragma once

#include "base/arena.h"
#include "base/input.h"

/* CPUs times instances. */
#define MAX_DAT_REGIONS 16384

enum dat_codec { DAT_UNCOMPRESSED, DAT_ZLIB, DAT_ZSTD };

struct dat_format {
	const char *system;
	struct bytes text;
};

/* The pages of one CPU of one instance. If compressed, they are in a counted list of chunks. */
struct dat_region {
	uint32_t instance; /* numbered from 0 */
	int32_t cpu;
	uint64_t offset, size;
	uint32_t page_size;
	bool is_compressed;
};

/* The kernel's own counts for one CPU of one instance. */
struct dat_counts {
	uint32_t group; /* the same for the CPUs of one instance */
	int32_t cpu;
	uint64_t kept, overwritten;
	uint64_t dropped; /* by a full buffer that does not overwrite; no page tells of these */
};

/* All zeroes but for `input` is an unread one. Its texts and bytes last until dat_file_free(). */
struct dat_file {
	struct input *input;
	bool big_endian;
	bool is_cut;      /* before the end of what it describes */
	bool lacks_table; /* so far before, that there may have been more regions */
	enum dat_codec codec;
	uint32_t page_size;
	uint32_t long_size;   /* the kernel's, which is also the size of a page's `commit` */
	uint32_t data_offset; /* in a page */

	VEC(struct dat_format) formats;
	struct bytes kallsyms, printk_formats, cmdlines;
	const char *uname, *recorder_version; /* or NULL */
	VEC(const char *) process_maps;
	VEC(struct dat_counts) counts;
	uint32_t count_groups;

	const char *clock; /* of the first instance that has events; NULL if unknown */
	bool clocks_differ;
	uint64_t time_offset;           /* added to every time, modulo 2^64 */
	uint32_t tsc_factor, tsc_shift; /* that turn ticks into nanoseconds; or 0 */

	VEC(struct dat_region) regions;
	uint32_t instances;
	struct dat_region text; /* what a latency tracer printed, in place of regions */

	struct arena arena;
	VEC(struct buffer) held;
	uint64_t held_bytes;
};

struct error *dat_file_read(struct dat_file *file);
void dat_file_free(struct dat_file *file);

#define MIN_DAT_PAGE_BYTES 256

struct error *dat_check_page_size(uint32_t size);
/* Leaves out an empty region. */
struct error *dat_file_add_region(struct dat_file *file, struct dat_region region);

/* Reads the compressed block at *offset, appends its contents and moves past it. Sets *is_cut
 * instead if the block does not end by `end`. */
struct error *dat_file_expand(const struct dat_file *file, uint64_t *offset, uint64_t end,
			      struct buffer *out, bool *is_cut);
/* *out is 0 beyond the end of the file. */
struct error *dat_file_number_at(const struct dat_file *file, uint64_t offset, size_t width,
				 uint64_t *out);
