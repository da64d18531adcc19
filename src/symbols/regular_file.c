#include "symbols/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

static bool is_fault(const struct error *error)
{
	static const int routine[] = { 0, ENOENT, ENOTDIR, ELOOP, ENAMETOOLONG, EACCES, EPERM };
	for (size_t i = 0; i < COUNT_OF(routine); i++) {
		if (error->cause == routine[i])
			return false;
	}
	return true;
}

struct error *read_faults_add(struct read_faults *faults, const char *path, struct error *error)
{
	if (!error || !faults || !is_fault(error))
		return error;
	if (error->cause == ENOMEM)
		out_of_memory();
	pthread_mutex_lock(&faults->lock);
	strpool_intern(&faults->paths, path);
	if (!faults->first)
		faults->first = xasprintf("%s: %s", path, error->message);
	pthread_mutex_unlock(&faults->lock);
	return error;
}

void read_faults_free(struct read_faults *faults)
{
	strpool_free(&faults->paths);
	free(faults->first);
}

struct error *regular_file_open(const char *path, int *fd, struct stat *status)
{
	*fd = -1;
	/* Merely opening a device can act on it, so look first. */
	if (stat(path, status))
		return error_errno("cannot open");
	if (!S_ISREG(status->st_mode))
		return error_new("not a regular file");
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (*fd < 0)
		return error_errno("cannot open");
	if (!fstat(*fd, status) && S_ISREG(status->st_mode))
		return NULL;
	close(*fd);
	return error_new("not a regular file");
}

struct error *regular_file_read(int fd, uint64_t offset, void *out, uint64_t size)
{
	for (uint64_t done = 0; done < size;) {
		ssize_t got = pread(fd, (char *)out + done, size - done, (off_t)(offset + done));
		if (got <= 0)
			return got ? error_errno("cannot read") : error_new("it is cut off");
		done += (uint64_t)got;
	}
	return NULL;
}

struct error *regular_file_unless_changed(const char *path, const struct stat *before,
					  struct error *error)
{
	struct stat now;
	if (!stat(path, &now) && before->st_ino == now.st_ino && before->st_size == now.st_size &&
	    before->st_mtim.tv_sec == now.st_mtim.tv_sec &&
	    before->st_mtim.tv_nsec == now.st_mtim.tv_nsec)
		return error;
	error_free(error);
	error = error_new("it changed while it was being read");
	error->cause = ESTALE;
	return error;
}
