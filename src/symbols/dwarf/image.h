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

/* An image whose sections are bytes that lie elsewhere, and must outlive it. */
struct dwarf_view {
	struct buffer headers;
	struct bytes sections[DWARF_SECTIONS];
	Elf *elf;
	Dwarf *dwarf; /* NULL if libdw refuses it */
};

/* The caller owns the bytes. They are empty if the file has no DWARF that can be read. */
struct buffer dwarf_image_of(struct elf_file *file, unsigned jobs);
/* NULL if there is nothing to read. Release *elf with elf_end() either way. */
Dwarf *dwarf_image_open(const struct buffer *image, Elf **elf);
struct bytes dwarf_image_section(Elf *image, enum dwarf_section section);

/* `like` gives it a word size and a byte order. */
struct dwarf_view *dwarf_view_new(struct elf_file *like, const struct bytes *sections);
void dwarf_view_free(struct dwarf_view *view);
