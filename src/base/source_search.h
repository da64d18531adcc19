/* Finds and reads source files. Their names come from DWARF, so they may name anything. */
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "base/option.h"
#include "base/source_access.h"

/* A longer stretch without code is not shown or kept: it is likely another function. */
#define MAX_LINES_BETWEEN 24
#define MAX_SOURCE_LINE_BYTES 1000
#define MAX_SOURCE_BYTES (32 << 20)

/* Set the first two, and leave the rest zero. */
struct source_search {
	struct name_list directories;
	struct name_list maps; /* each "FROM=TO" */
	struct source_roots roots;
	bool has_roots;
};

/* Release it with found_source_free(). */
struct found_source {
	char *path;          /* the real one; NULL if no file was read */
	char *option;        /* if one exists where pdb may not read: what would allow that */
	bool is_offered;     /* by a map, or as a copy in a directory: its date says little */
	int64_t modified_at; /* Unix nanoseconds */
	struct buffer text;  /* with a NUL at the end of each line */
	VEC(uint32_t) lines; /* where each starts */
};

/* For the date of a file, which may be anything. */
static inline int64_t timespec_nanoseconds(struct timespec time)
{
	const int64_t second = 1000000000;
	return MIN(MAX(time.tv_sec, 0), INT64_MAX / second - 1) * second + time.tv_nsec;
}

/* The caller gives it to read_set_add() if it uses the text. */
struct found_source source_search_find(struct source_search *search, const char *name);
void source_search_free(struct source_search *search);
void found_source_free(struct found_source *source);
