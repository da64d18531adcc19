/*
 * A file that is written under a temporary name and takes its real one only when it is whole.
 * Until then it is private, and an error, a fatal signal or running out of memory removes it. What
 * a kill leaves behind is removed by the next draft of the same name.
 *
 * It never replaces a file of the read set, and is never more readable than one.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum draft_kind {
	DRAFT_FILE,
	/* Only one process at a time may have one for a path. SQLite's -wal, -shm and -journal
	 * files stay with the file that they belong to. */
	DRAFT_DATABASE,
	DRAFT_TEMPORARY, /* is never committed, so its path only says where to put it */
};

/* All zeroes is no draft. There is at most one at a time. */
struct draft {
	enum draft_kind kind;
	char *path, *temporary_path;
	int fd;
};

/* Where a draft for `path` ends up: symbolic links are followed, also to a file that does not
 * exist yet. The caller owns *out. */
struct error *draft_target(const char *path, char **out);

struct error *draft_begin(struct draft *draft, const char *path, enum draft_kind kind);
struct error *draft_sync(struct draft *draft);
/* Renames it. With `keep_old`, the file that it replaces stays as PATH.old. */
struct error *draft_commit(struct draft *draft, bool keep_old);
/* Releases it, and removes the file unless it was committed. */
void draft_end(struct draft *draft);
