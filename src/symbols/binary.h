/*
 * An ELF file together with its separate debug file, if one was found. Addresses are the file's
 * own virtual addresses; in a kernel module, distances from its start. All that is returned is
 * borrowed until binary_close(). Contents are read on first use, so one thread at a time.
 */
#pragma once

#include "arch/arch.h"
#include "base/buffer.h"
#include "base/error.h"
#include "symbols/dwarf/source_lines.h"
#include "symbols/symtab.h"

struct binary;
struct elf_file;
struct go_table;
struct tree;

/* Bytes of a binary, and the address at which they load. */
struct region {
	uint64_t address;
	struct bytes bytes;
};

/* Opens one regular file, without looking for others. The caller owns *out. */
struct error *binary_open(const char *path, struct binary **out);
void binary_close(struct binary *binary);
DEFINE_GUARD(struct binary, binary_close)

const struct arch *binary_arch(const struct binary *binary);
bool binary_is_big_endian(const struct binary *binary);
uint64_t binary_entry(const struct binary *binary);

/* False if no load segment holds that file offset. */
bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address);

/* The whole load segment (in a module, the section) that holds `address`; false if none does. */
bool binary_region_at(struct binary *binary, uint64_t address, struct region *out);
/* The same, cut to the addresses from `start` up to `end`. It is read into `space`, and not kept.
 */
bool binary_region_part(struct binary *binary, uint64_t address, uint64_t start, uint64_t end,
			struct buffer *space, struct region *out);
/* Whether an executable segment holds `address`. It reads nothing. */
bool binary_has_code_at(const struct binary *binary, uint64_t address);
/* A section with contents, decompressed, from the file or else from its debug file. */
bool binary_section(struct binary *binary, const char *name, struct region *out);
/* The first segment of a type, such as PT_GNU_EH_FRAME: this works without section headers. */
bool binary_segment(struct binary *binary, uint32_t type, struct region *out);

/* The function whose extent covers `address`, or NULL. */
const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address);

/* What is at `address`, going by mapping symbols, then symbol bits, then the architecture.
 * *until is where that may next change. ISA_UNKNOWN if the file does not say which of two sets. */
enum isa binary_isa_at(struct binary *binary, uint64_t address, uint64_t *until);

/* Finds the line and inline chain of each address, on up to `jobs` threads. One call for many
 * addresses is far cheaper than many calls. Without binary_has_lines() every chain is empty. */
void binary_find_sources(struct binary *binary, struct source_query *queries, size_t count,
			 unsigned jobs);

/* Does the reading for that ahead of time. */
void binary_load_dwarf(struct binary *binary, unsigned jobs);

/* Lists what has been skipped so far for being damaged or past a limit, as "1 section, 20
 * symbols". Returns how much that is in all. */
uint64_t binary_list_omissions(const struct binary *binary, struct buffer *out);

/* Takes over `file`. */
struct binary *binary_of_file(struct elf_file *file);
/* Takes over a file that describes the same code: a debug file or an unstripped copy. Only
 * before the first look-up. */
void binary_add_debug_file(struct binary *binary, struct elf_file *file);
/* Takes over the file into which dwz moved the DWARF that several binaries share. */
void binary_set_supplement(struct binary *binary, struct elf_file *file);
/* For a binary inside an archive: file offsets then count from the archive's start. */
void binary_set_archive_offset(struct binary *binary, uint64_t offset);
uint64_t binary_archive_offset(const struct binary *binary);

struct elf_file *binary_file(const struct binary *binary);
/* That one, then its debug files, then dwz's. NULL past the last. */
const struct elf_file *binary_part(const struct binary *binary, size_t index);
/* The file with the full symbol table, or else the binary's own. */
struct elf_file *binary_names_file(const struct binary *binary);
/* The file with DWARF, or NULL. */
struct elf_file *binary_dwarf_file(const struct binary *binary);
/* For .dwo and .dwp files. The tree must last as long as sources are asked for. */
void binary_seek_split_units_in(struct binary *binary, struct tree *tree);
/* Of those that were needed so far. */
size_t binary_missing_split_units(const struct binary *binary);
/* NULL unless it has code in Go. */
const struct go_table *binary_go_table(struct binary *binary);
bool binary_has_lines(struct binary *binary);
/* False if only the exported functions have names. */
bool binary_has_full_symbols(struct binary *binary);
/* All functions and PLT stubs. */
const struct symtab *binary_symtab(struct binary *binary);
