/* Reading files that a capture names, which may be of any kind and may change meanwhile. */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/strpool.h"

/* The files that were there to be read, but failed or changed. A search goes on without them, so
 * this is what tells the user. All zeroes is none, and any thread may add to it. */
struct read_faults {
	pthread_mutex_t lock;
	struct strpool paths;
	char *first; /* "path: cause" */
};

/* Adds `error` unless it is NULL, or about the file's contents, absence or permissions. Returns
 * it. `faults` may be NULL. */
struct error *read_faults_add(struct read_faults *faults, const char *path, struct error *error);
void read_faults_free(struct read_faults *faults);

/* Opens only a regular file, without ever blocking on another kind. */
struct error *regular_file_open(const char *path, int *fd, struct stat *status);
struct error *regular_file_read(int fd, uint64_t offset, void *out, uint64_t size);
/* The outcome of reading a file: `error`, unless the file is no longer as it was `before`. */
struct error *regular_file_unless_changed(const char *path, const struct stat *before,
					  struct error *error);
