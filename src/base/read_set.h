/*
 * The files that this process has read. Drafts consult it, so that no output replaces an input or
 * is more readable than one, whichever command writes it. Any thread may add to it.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#define ONE_OF_THE_INPUTS "one of this command's inputs; write to another name"

/* "-" is standard input. A path that leads nowhere is ignored. */
void read_set_add(const char *path);
bool read_set_has(const struct stat *file);

/* Who may read every one of the files. */
struct audience {
	enum { AUDIENCE_EVERYONE, AUDIENCE_GROUP, AUDIENCE_OWNER } kind;
	gid_t group; /* for AUDIENCE_GROUP */
	uid_t owner; /* of all those that are not public; (uid_t)-1 if they have several */
};

struct audience read_set_audience(void);
