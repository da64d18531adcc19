#include "base/permissions.h"

#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <linux/xattr.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/read_set.h"

/* A folder's default access control list overrides the umask, so the kernel is asked first. */
static mode_t mode_of_new_file(const char *path)
{
	SCOPED(free_at) char *copy = xstrdup(path);
	struct stat probe;
	int fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
	bool is_known = fd >= 0 && !fstat(fd, &probe);
	if (fd >= 0)
		close(fd);
	if (is_known)
		return probe.st_mode;
	mode_t mask = umask(S_IRWXG | S_IRWXO);
	umask(mask);
	return DEFFILEMODE & ~mask;
}

/* Returns whether the file's group bits will mean what those of `path` do. */
static bool copy_access_list(int fd, const char *path, bool is_public)
{
	SCOPED(free_at) char *list = xmalloc(XATTR_SIZE_MAX);
	ssize_t size = getxattr(path, XATTR_NAME_POSIX_ACL_ACCESS, list, XATTR_SIZE_MAX);
	return size <= 0 ||
	       (is_public && !fsetxattr(fd, XATTR_NAME_POSIX_ACL_ACCESS, list, (size_t)size, 0));
}

void permissions_grant(int fd, const char *path)
{
	struct audience audience = read_set_audience();
	bool is_public = audience.kind == AUDIENCE_EVERYONE;
	struct stat old;
	bool replaces = !stat(path, &old);
	mode_t mode = (replaces ? old.st_mode : mode_of_new_file(path)) & ACCESSPERMS;
	gid_t group = replaces ? old.st_gid : is_public ? (gid_t)-1 : audience.group;

	if (audience.kind == AUDIENCE_OWNER || (!is_public && group != audience.group))
		mode &= S_IRWXU;
	else if (!is_public)
		mode &= S_IRWXU | (replaces ? S_IRWXG : S_IRGRP);
	/* One that was inherited from the folder may name other people. */
	if (replaces || !is_public)
		fremovexattr(fd, XATTR_NAME_POSIX_ACL_ACCESS);
	/* Some other group gets no more than everybody does. */
	bool wants_group = replaces || (mode & S_IRWXG);
	if ((wants_group && fchown(fd, (uid_t)-1, group)) ||
	    (replaces && !copy_access_list(fd, path, is_public)))
		mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
	fchmod(fd, mode);
	/* Only root can give a file away. */
	if (replaces && (is_public || old.st_uid == audience.owner))
		(void)!fchown(fd, old.st_uid, (gid_t)-1);
}
