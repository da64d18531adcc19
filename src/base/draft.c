#include "base/draft.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/permissions.h"
#include "base/read_set.h"
#include "base/text.h"

#define MAX_SLOTS 10000
/* Far from the bytes that SQLite writes or locks. */
#define LOCKED_BYTE ((off_t)1 << 50)

static const char *const sqlite_suffixes[] = { "-wal", "-shm", "-journal" };

/* Global, because a signal handler has no other way to know. */
static _Atomic(const char *) unfinished_path;

/* The name is forgotten only afterwards, since another thread may be ending the program too. */
static void remove_unfinished(void)
{
	const char *path = atomic_load(&unfinished_path);
	if (path)
		unlink(path);
	atomic_store(&unfinished_path, NULL);
}

static void remove_and_die(int signal_number)
{
	remove_unfinished();
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

static void guard(const char *path)
{
	static const int fatal[] = { SIGABRT, SIGHUP,  SIGINT,  SIGPIPE,
				     SIGQUIT, SIGSEGV, SIGTERM, SIGXCPU };
	atomic_store(&unfinished_path, path);
	atexit(remove_unfinished);
	for (size_t i = 0; i < COUNT_OF(fatal); i++) {
		struct sigaction action;
		if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
			sigaction(fatal[i], &(struct sigaction){ .sa_handler = remove_and_die },
				  NULL);
	}
}

static sigset_t block_signals(void)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	return before;
}

static void restore_signals(const sigset_t *before)
{
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

struct error *draft_target(const char *path, char **out)
{
	/* The kernel finds loops, and applies its rules for other people's links in /tmp. */
	struct stat status;
	if (stat(path, &status) && errno != ENOENT)
		return error_errno("cannot create");
	char link[PATH_MAX];
	ssize_t length = readlink(path, link, sizeof(link));
	if (length <= 0) {
		*out = xstrdup(path);
		return NULL;
	}
	int folder_length = *link == '/' ? 0 : (int)(path_base_name(path) - path);
	SCOPED(free_at) char *next = xasprintf("%.*s%.*s", folder_length, path, (int)length, link);
	return draft_target(next, out);
}

static bool is_input(const char *path)
{
	struct stat status;
	return !stat(path, &status) && read_set_has(&status);
}

static struct error *check_not_input(const char *path, enum draft_kind kind)
{
	if (is_input(path))
		return error_new("is " ONE_OF_THE_INPUTS);
	for (size_t i = 0; kind == DRAFT_DATABASE && i < COUNT_OF(sqlite_suffixes); i++) {
		SCOPED(free_at) char *beside = xasprintf("%s%s", path, sqlite_suffixes[i]);
		if (is_input(beside))
			return error_new("%s is " ONE_OF_THE_INPUTS, beside);
	}
	return NULL;
}

/* A draft is locked for as long as its process lives. */
static bool lock(int fd)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = LOCKED_BYTE, .l_len = 1 };
	return !fcntl(fd, F_OFD_SETLK, &range);
}

static bool is_named(int fd, const char *path)
{
	struct stat opened, named;
	return !fstat(fd, &opened) && !lstat(path, &named) && opened.st_dev == named.st_dev &&
	       opened.st_ino == named.st_ino;
}

static void remove_if_abandoned(const char *path)
{
	struct stat status;
	if (lstat(path, &status) || !S_ISREG(status.st_mode) || read_set_has(&status))
		return;
	int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return;
	if (lock(fd) && is_named(fd, path))
		unlink(path);
	close(fd);
}

/* Fails with EEXIST if another process has the name. */
static int create_locked(const char *path)
{
	remove_if_abandoned(path);
	SCOPED(restore_signals) sigset_t before __attribute__((unused)) = block_signals();
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (fd < 0)
		return -1;
	/* Until it is locked, another process may take it for abandoned. Where the file system has
	 * no locks, none can. */
	if ((!lock(fd) && errno == EAGAIN) || !is_named(fd, path)) {
		close(fd);
		errno = EEXIST;
		return -1;
	}
	guard(path);
	return fd;
}

/* Takes the first name that is free. A database has only one, which is thus its lock. */
static struct error *create(struct draft *draft, const char *target, enum draft_kind kind)
{
	for (int slot = 0;; slot++) {
		char *temporary = xasprintf("%s.tmp-pdb%d", target, slot);
		int fd = create_locked(temporary);
		if (fd >= 0) {
			*draft = (struct draft){ .kind = kind,
						 .path = xstrdup(target),
						 .temporary_path = temporary,
						 .fd = fd };
			return NULL;
		}
		struct error *error = NULL;
		if (errno != EEXIST || slot == MAX_SLOTS)
			error = error_errno("cannot create");
		else if (kind == DRAFT_DATABASE)
			error = error_new("another pdb is writing it, as %s; wait for that to "
					  "finish, or give -o another name",
					  temporary);
		free(temporary);
		TRY(error);
	}
}

struct error *draft_begin(struct draft *draft, const char *path, enum draft_kind kind)
{
	assert(!atomic_load(&unfinished_path));
	if (kind == DRAFT_TEMPORARY)
		return create(draft, path, kind);
	SCOPED(free_at) char *target = NULL;
	TRY(draft_target(path, &target));
	assert(target);
	TRY(check_not_input(target, kind));
	return create(draft, target, kind);
}

struct error *draft_sync(struct draft *draft)
{
	return fsync(draft->fd) == 0 ? NULL : error_errno("cannot write");
}

/* SQLite would apply them to whichever file has the name. A NULL `to` removes them. */
static struct error *move_sqlite_files(const char *from, const char *to)
{
	for (size_t i = 0; i < COUNT_OF(sqlite_suffixes); i++) {
		SCOPED(free_at) char *source = xasprintf("%s%s", from, sqlite_suffixes[i]);
		SCOPED(free_at) char *target =
			to ? xasprintf("%s%s", to, sqlite_suffixes[i]) : NULL;
		if (!access(source, F_OK) && (target ? rename(source, target) : unlink(source)))
			return error_errno("cannot clear away %s", source);
	}
	return NULL;
}

/* A second link keeps the old file under its own name until the very moment of the rename. */
static struct error *keep_as_old(const struct draft *draft)
{
	SCOPED(free_at) char *old = xasprintf("%s.old", draft->path);
	TRY(error_wrap(check_not_input(old, draft->kind), "%s", old));
	if (unlink(old) && errno != ENOENT)
		return error_errno("cannot replace %s", old);
	TRY(move_sqlite_files(old, NULL));
	if (link(draft->path, old) && rename(draft->path, old))
		return error_errno("cannot keep it as %s", old);
	return move_sqlite_files(draft->path, old);
}

static struct error *put_in_place(const struct draft *draft, bool keep_old)
{
	/* Once the temporary name is free it may be another's, which a signal must not remove. */
	SCOPED(restore_signals) sigset_t before __attribute__((unused)) = block_signals();
	struct stat old;
	if (!is_named(draft->fd, draft->temporary_path)) {
		atomic_store(&unfinished_path, NULL);
		return error_new("%s was removed while it was being written",
				 draft->temporary_path);
	}
	permissions_grant(draft->fd, draft->path);
	/* An empty file, as mktemp makes, is not worth an earlier PATH.old. */
	if (keep_old && !stat(draft->path, &old) && old.st_size)
		TRY(keep_as_old(draft));
	else if (draft->kind == DRAFT_DATABASE)
		TRY(move_sqlite_files(draft->path, NULL));
	if (rename(draft->temporary_path, draft->path))
		return error_errno("cannot replace");
	atomic_store(&unfinished_path, NULL);
	return NULL;
}

static void sync_directory_of(char *path)
{
	int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return;
	fsync(fd); /* not every file system can, and the file is in place either way */
	close(fd);
}

struct error *draft_commit(struct draft *draft, bool keep_old)
{
	SCOPED(free_at) char *copy = xstrdup(draft->path);
	/* Again, since binaries and sources turn up while the draft is being written. */
	TRY(check_not_input(draft->path, draft->kind));
	TRY(put_in_place(draft, keep_old));
	sync_directory_of(copy);
	return NULL;
}

void draft_end(struct draft *draft)
{
	if (!draft->path)
		return;
	remove_unfinished();
	close(draft->fd);
	free(draft->path);
	free(draft->temporary_path);
	*draft = (struct draft){ 0 };
}
