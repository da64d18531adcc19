/* Whether a file can be the one that was recorded, when there is no build id to say so. */
#pragma once

#include "symbols/find/host.h"

/* An executable map of a file. A length of 0 means that it is not known. */
struct code_map {
	uint64_t start, length, offset;
};

/* A 64-bit kernel also runs the programs of its 32-bit relative. */
bool match_architecture(const struct elf_file *file, const struct origin *origin);

/* Whether loading the file makes such a map or, if `may_be_part`, one that was later split. */
bool match_map(const struct elf_file *file, const struct code_map *map, bool may_be_part);

/* The same for the vdso, which is mapped whole, and for a file of `perf inject --jit`, whose map is
 * its code and perhaps its unwinding tables, at any address. */
bool match_vdso_map(const struct elf_file *file, const struct code_map *map);
bool match_jitted_map(const struct elf_file *file, const struct code_map *map);

/* Whether both load the same read-only bytes at the same addresses, as a file and its stripped
 * copy do. */
bool match_loaded_bytes(struct elf_file *a, struct elf_file *b);

/* Whether `debug` is the file whose checksum `file` has in its debug link. */
bool match_debug_link(struct elf_file *file, const struct elf_file *debug);
/* The file name in that link, or NULL. Borrowed from the file. */
const char *match_debug_link_name(struct elf_file *file);

/* A debug file has lost the file offset of its code. This takes it from the map instead. */
bool match_restore_code_offset(struct elf_file *debug, const struct code_map *map);
