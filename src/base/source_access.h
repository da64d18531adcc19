/*
 * Which files may be read as source. DWARF can name any file on this machine, and a listing is
 * made to be passed on, so only files beneath a folder that is meant for source are read.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Real paths. All zeroes allows only the system's include and source folders. */
struct source_roots {
	char **items;
	size_t count, capacity;
};

/* A path that leads nowhere is ignored. It may also be that of a single file. */
void source_roots_add(struct source_roots *roots, const char *path);
void source_roots_free(struct source_roots *roots);

/* Whether `path`, which resolves to `real`, is beneath a root with no hidden name on the way. */
bool source_roots_allow(const struct source_roots *roots, const char *path, const char *real);

/* The option that would let pdb read the file that DWARF calls `name`, which resolves to `real`.
 * The caller owns it. */
char *source_option_for(const char *name, const char *real);
