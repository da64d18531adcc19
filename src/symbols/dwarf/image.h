/*
 * A small ELF file in memory with just the DWARF that lines and inline frames need, decompressed
 * and relocated. libdw can do neither for every file, and this way its handles, one per thread,
 * share the bytes. Nothing in the image leads libdw to another file.
 */
#pragma once

#include "symbols/elf/file.h"

/* The caller owns the bytes. They are empty if the file has no DWARF that can be read. */
struct buffer dwarf_image_of(struct elf_file *file, unsigned jobs);
