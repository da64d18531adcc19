/*
 * One ELF file: its headers, and its contents on demand. Nothing is mapped and no descriptor is
 * held, so any number can be open, and a file that changes meanwhile has no more contents.
 */
#pragma once

#include <elf.h>

#include "arch/arch.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/strpool.h"
#include "base/vocabulary.h"
#include "symbols/regular_file.h"

/* What can be skipped for being damaged or past a limit. */
enum omission {
	OMITTED_HEADER,
	OMITTED_SECTION,
	OMITTED_SYMBOL,
	OMITTED_DEBUG_ENTRY,
	OMITTED_GO_INLINING,
	OMITTED_CODE,
	OMISSION_KINDS,
};

struct elf_section {
	const char *name;
	uint32_t type, link, info;
	uint64_t flags, offset, size, alignment;
	uint64_t address; /* in a kernel module, the distance from its start once it is loaded */
	bool address_is_guess, is_omitted;
	struct bytes cached;
};

struct elf_segment {
	uint32_t type, flags;
	uint64_t offset, address, file_size, memory_size;
	bool is_omitted;
	struct bytes cached;
};

struct elf_file {
	char *path;
	struct stat status;  /* zeroes for an image in memory */
	struct buffer image; /* the whole file, if it is held in memory */
	uint64_t size;
	bool is_held_open;
	int fd;
	struct read_faults *faults; /* may be NULL */

	bool is_64_bit, big_endian;
	uint16_t type, machine;
	const struct arch *arch;
	uint32_t flags;
	uint64_t entry;
	struct build_id build_id;
	VEC(struct elf_section) sections;
	VEC(struct elf_segment) segments;
	struct strpool names;
	uint64_t cached_size;
	uint64_t omitted[OMISSION_KINDS];
};

/* The file may be compressed, as kernel modules often are. Errors do not name it. A failed read,
 * now or later, also goes into `faults`. */
struct error *elf_file_open(const char *path, struct read_faults *faults, struct elf_file **out);
/* That of an uncompressed ELF file; none for any other. */
struct build_id elf_build_id_at(const char *path, struct read_faults *faults);
/* Takes over `image`, even on failure. `name` is for display. */
struct error *elf_file_from_memory(const char *name, struct buffer *image, struct elf_file **out);
/* The same for a gzip, xz or zstd stream, which is not kept. */
struct error *elf_file_from_compressed(const char *name, struct bytes bytes, struct elf_file **out);
void elf_file_close(struct elf_file *file);
DEFINE_GUARD(struct elf_file, elf_file_close)

bool elf_code_is_big_endian(const struct elf_file *file);

static inline size_t elf_word_size(const struct elf_file *file)
{
	return file->is_64_bit ? 8 : 4;
}

/* Safe from several threads, unlike the calls that cache. */
bool elf_file_read(const struct elf_file *file, uint64_t offset, void *out, uint64_t size);
/* Each read opens the file anew, since there may be thousands of files; but not between these. */
void elf_file_hold_open(struct elf_file *file);
void elf_file_let_go(struct elf_file *file);

/* These give NULL if there is no such section with contents. */
struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
struct elf_section *elf_section_of_type(const struct elf_file *file, uint32_t type);
struct elf_segment *elf_segment_of_type(const struct elf_file *file, uint32_t type);

/* A section's size once decompressed; 0 if it cannot be read. */
uint64_t elf_section_size(const struct elf_file *file, const struct elf_section *section);
/* Fills `out` with that many bytes. Safe from several threads. */
bool elf_section_read(const struct elf_file *file, const struct elf_section *section, void *out,
		      uint64_t size);
/* Likewise into a scratch file, which *fd is then open on. */
bool elf_section_spill(const struct elf_file *file, const struct elf_section *section, int *fd);

/* Headers and symbols can name the same bytes any number of times, so all that is copied out of a
 * file has one limit. Counts `size` towards that, unless it does not fit. */
bool elf_file_afford(struct elf_file *file, uint64_t size);
/* Counts a section that was wanted and could not be had, once. */
void elf_omit_section(struct elf_file *file, struct elf_section *section);
/* These are cached until the file is closed, and empty if they cannot be read. */
struct bytes elf_section_bytes(struct elf_file *file, struct elf_section *section);
struct bytes elf_segment_bytes(struct elf_file *file, struct elf_segment *segment);
/* From `address` to the end of the section, or else the load segment, that holds it. */
struct bytes elf_bytes_from(struct elf_file *file, uint64_t address);

/* False for a separate debug file, which describes code without holding it. */
bool elf_file_has_code(const struct elf_file *file);
/* The value of an entry of the dynamic section; 0 if there is none. */
uint64_t elf_dynamic_value(struct elf_file *file, uint64_t tag);
/* The build id among ELF notes. */
struct build_id elf_notes_build_id(struct bytes notes, bool big_endian);
