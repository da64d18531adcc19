/*
 * A small ELF file in memory with just the DWARF that lines and inline frames need, decompressed
 * and relocated. libdw can do neither for every file, and this way its handles, one per thread,
 * share the bytes. Nothing in the image leads libdw to another file.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf/file.h"

/* The largest come first, so that threads finish together. */
enum dwarf_section {
	DWARF_INFO,
	DWARF_LINE,
	DWARF_STR,
	DWARF_ABBREV,
	DWARF_RNGLISTS,
	DWARF_RANGES,
	DWARF_ADDR,
	DWARF_STR_OFFSETS,
	DWARF_LINE_STR,
	DWARF_TYPES,
	DWARF_SECTIONS
};

/* All zeroes is one without DWARF. */
struct dwarf_image {
	struct buffer bytes;
	/* A large .debug_info is mapped from a scratch file, so that only the units that are being
	 * read take memory. */
	struct bytes spilled_units;
};

/* An image whose sections are bytes that lie elsewhere, and must outlive it. */
struct dwarf_view {
	struct buffer headers;
	struct bytes sections[DWARF_SECTIONS];
	Elf *elf;
	Dwarf *dwarf; /* NULL if libdw refuses it */
};

struct dwarf_image dwarf_image_of(struct elf_file *file, unsigned jobs);
void dwarf_image_free(struct dwarf_image *image);
/* NULL if there is nothing to read. Release *elf with elf_end() either way. */
Dwarf *dwarf_image_open(const struct dwarf_image *image, Elf **elf);
/* Gives back the memory of spilled units, which come again if they are read. */
void dwarf_image_trim(const struct dwarf_image *image);
struct bytes dwarf_image_section(Elf *image, enum dwarf_section section);

/* `like` gives it a word size and a byte order. */
struct dwarf_view *dwarf_view_new(struct elf_file *like, const struct bytes *sections);
void dwarf_view_free(struct dwarf_view *view);
