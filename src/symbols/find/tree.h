/* A directory that may hold binaries, under their recorded paths or anywhere at all. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "base/vocabulary.h"
#include "symbols/regular_file.h"

struct tree;

/* Paths of regular files, sorted. The list is the caller's, the paths are the tree's. */
struct path_list {
	const char **items;
	size_t count, capacity;
};

/* Folders and files that fail to be read go into `faults`. */
struct tree *tree_new(const char *root, struct read_faults *faults);
/* A tree that has only this file, which is found by its name or its build id. */
struct tree *tree_of_file(const char *path, struct read_faults *faults);
void tree_free(struct tree *tree);
/* Without a trailing slash, so "" for the root directory. */
const char *tree_root(const struct tree *tree);

/* Where `path` leads if the tree is the root directory: absolute links stay inside it. NULL if
 * nothing is there, or if the path itself climbs out. The caller owns the result. */
char *tree_resolve(const struct tree *tree, const char *path);

/* These walk the whole tree the first time, and the last also reads its ELF headers.
 * In the root directory they find nothing. */
struct path_list tree_files_named(struct tree *tree, const char *name);
void tree_add_files_starting(struct tree *tree, const char *start, struct path_list *paths);
struct path_list tree_files_with_id(struct tree *tree, const struct build_id *id);
