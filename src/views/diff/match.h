/* Gives what is the same in two databases one key, by name. Keys are small, and start at 1. */
#pragma once

#include "query/profile.h"
#include "statistics/noise.h"

struct match_side {
	const struct profile *profile;
	uint32_t *binaries, *functions; /* keys, by id in the catalog */
	bool *is_numbered;         /* by function: an edit may have given its name to other code */
	const char *executable;    /* the busiest one's name, or NULL */
	struct idmap path_endings; /* of its source files: "a/b.c" and "b.c" */
	/* By its name's key: that of the first file which both sides have. */
	struct idmap directories;
};

struct match {
	struct match_side sides[SIDE_COUNT];
	struct strpool names;
	struct idmap function_keys;
	bool ignores_binaries; /* one side does not name any */
	bool is_renamed;       /* the executables were paired though their names differ */
};

/* Pairs the binaries; match_functions() comes next. The profiles must outlive it. */
void match_init(struct match *match, const struct profile *const profiles[SIDE_COUNT]);
void match_free(struct match *match);

uint32_t match_name(struct match *match, const char *name);
/* Of a thread or process. One that is named after a renamed executable follows it. */
uint32_t match_task(struct match *match, enum side side, const char *name);
/* Goes by the longest ending of the path that the other side has too. */
uint32_t match_file(struct match *match, enum side side, const char *path);
/* One that the other side lacks goes by the files in it that the other side has. */
uint32_t match_directory(struct match *match, enum side side, const char *path);
