#include "base/read_set.h"

#include <linux/xattr.h>
#include <pthread.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/idmap.h"
#include "base/text.h"

/* Global, because a reader that was not handed it would leave its file unprotected. */
static struct {
	pthread_mutex_t lock;
	struct idmap files;
	struct audience audience;
} read_set = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* With an access control list, the group's bits are only a mask, and say nothing of the group. */
static bool has_access_list(const char *path)
{
	return getxattr(text_equal(path, "-") ? "/dev/stdin" : path, XATTR_NAME_POSIX_ACL_ACCESS,
			NULL, 0) > 0;
}

static struct audience audience_of(const char *path, const struct stat *file)
{
	struct audience audience = { .kind = AUDIENCE_OWNER,
				     .group = file->st_gid,
				     .owner = file->st_uid };
	/* A socket claims to be open to all, but is as private as a pipe. */
	if (S_ISSOCK(file->st_mode) || !(file->st_mode & S_IRGRP))
		return audience;
	if (file->st_mode & S_IROTH)
		audience.kind = AUDIENCE_EVERYONE;
	else if (!has_access_list(path))
		audience.kind = AUDIENCE_GROUP;
	return audience;
}

static struct audience intersection(struct audience a, struct audience b)
{
	if (a.kind == AUDIENCE_EVERYONE || b.kind == AUDIENCE_EVERYONE)
		return a.kind == AUDIENCE_EVERYONE ? b : a;
	if (a.kind != b.kind || a.group != b.group)
		a.kind = AUDIENCE_OWNER;
	if (a.owner != b.owner)
		a.owner = (uid_t)-1;
	return a;
}

void read_set_add(const char *path)
{
	struct stat file;
	if (text_equal(path, "-") ? fstat(STDIN_FILENO, &file) : stat(path, &file))
		return;
	struct audience audience = audience_of(path, &file);
	pthread_mutex_lock(&read_set.lock);
	*idmap_at(&read_set.files, file.st_ino, (uint32_t)file.st_dev) = 1;
	read_set.audience = intersection(read_set.audience, audience);
	pthread_mutex_unlock(&read_set.lock);
}

bool read_set_has(const struct stat *file)
{
	pthread_mutex_lock(&read_set.lock);
	bool has = idmap_get(&read_set.files, file->st_ino, (uint32_t)file->st_dev);
	pthread_mutex_unlock(&read_set.lock);
	return has;
}

struct audience read_set_audience(void)
{
	pthread_mutex_lock(&read_set.lock);
	struct audience audience = read_set.audience;
	pthread_mutex_unlock(&read_set.lock);
	return audience;
}
