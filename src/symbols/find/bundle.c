#include "symbols/find/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/decompress.h"
#include "base/scratch.h"
#include "base/text.h"

#define MAX_MEMBERS 1000000
#define BLOCK_BYTES 65536
#define OPEN_FOLDERS 16

struct bundle {
	char *folder;
	pid_t cleaner; /* removes the folder when `lifeline` closes */
	int lifeline;
};

struct unpacker {
	struct archive *in, *out;
	const char *folder;
	uint64_t archive_size, size;
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	(void)remove(path);
	return 0;
}

static void remove_folder(const char *folder)
{
	nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* No signal handler could walk a tree, and none runs for SIGKILL. */
static struct error *start_cleaner(struct bundle *bundle)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return error_errno("cannot make a pipe");
	bundle->cleaner = fork();
	if (!bundle->cleaner) {
		sigset_t all;
		sigfillset(&all);
		sigprocmask(SIG_SETMASK, &all, NULL);
		setsid();
		dup2(ends[0], STDIN_FILENO);
		closefrom(STDIN_FILENO + 1);
		if (read(STDIN_FILENO, &(char){ 0 }, 1) <= 0)
			remove_folder(bundle->folder);
		_exit(0);
	}
	struct error *error = bundle->cleaner < 0 ? error_errno("cannot fork") : NULL;
	close(ends[0]);
	bundle->lifeline = ends[1];
	return error;
}

static struct error *make_folder(struct bundle *bundle)
{
	/* libarchive refuses to write through a link, even one on the way to the folder. */
	SCOPED(free_at) char *parent = xrealpath(scratch_directory());
	SCOPED(free_at) char *folder = parent ? xasprintf("%s/pdb-XXXXXX", parent) : NULL;
	if (!folder || !mkdtemp(folder))
		return error_errno("cannot make a temporary folder in %s", scratch_directory());
	bundle->folder = xstrdup(folder);
	return start_cleaner(bundle);
}

static struct error *failure_of(struct archive *archive, const char *doing)
{
	const char *cause = archive_error_string(archive);
	return error_new("%s: %s", doing, cause ? cause : "it is damaged");
}

static struct error *copy_contents(struct unpacker *unpacker)
{
	const void *data;
	size_t size;
	la_int64_t offset;
	for (int status; (status = archive_read_data_block(unpacker->in, &data, &size, &offset)) !=
			 ARCHIVE_EOF;) {
		if (status != ARCHIVE_OK)
			return failure_of(unpacker->in, "cannot read it");
		unpacker->size += size;
		TRY(decompress_check_growth(unpacker->archive_size, unpacker->size));
		if (archive_write_data_block(unpacker->out, data, size, offset) < ARCHIVE_WARN)
			return error_new("cannot unpack it into %s: %s", scratch_directory(),
					 strerror(archive_errno(unpacker->out)));
	}
	return NULL;
}

/* Folders come about as they are needed, and devices are of no use. */
static struct error *unpack_member(struct unpacker *unpacker, struct archive_entry *entry)
{
	const char *name = archive_entry_pathname(entry), *twin = archive_entry_hardlink(entry);
	mode_t type = archive_entry_filetype(entry);
	if (!name || (type != AE_IFREG && type != AE_IFLNK && !twin))
		return NULL;
	SCOPED(free_at) char *member = xstrdup(name);
	SCOPED(free_at) char *path = xasprintf("%s/%s", unpacker->folder, name);
	SCOPED(free_at) char *target = twin ? xasprintf("%s/%s", unpacker->folder, twin) : NULL;
	archive_entry_copy_pathname(entry, path);
	if (target)
		archive_entry_copy_hardlink(entry, target);
	archive_entry_set_perm(entry, 0644);
	unpacker->size += (uint64_t)BUFSIZ; /* for its inode and folders */
	TRY(decompress_check_growth(unpacker->archive_size, unpacker->size));
	if (archive_write_header(unpacker->out, entry) < ARCHIVE_WARN)
		return error_wrap(failure_of(unpacker->out, "cannot unpack it"), "%s", member);
	return error_wrap(copy_contents(unpacker), "%s", member);
}

static struct error *unpack_members(struct unpacker *unpacker, struct archive_entry *entry)
{
	for (size_t count = 1;; count++) {
		if (count > MAX_MEMBERS)
			return error_new("it has more than the limit of %d members", MAX_MEMBERS);
		TRY(unpack_member(unpacker, entry));
		int status = archive_read_next_header(unpacker->in, &entry);
		if (status == ARCHIVE_EOF)
			return NULL;
		if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY)
			return failure_of(unpacker->in, "cannot read it");
	}
}

static void unpacker_free(struct unpacker *unpacker)
{
	archive_read_free(unpacker->in);
	archive_write_free(unpacker->out);
}

struct error *bundle_unpack(const char *path, struct bundle **out)
{
	*out = NULL;
	SCOPED(bundle_free_at) struct bundle *bundle = NULL;
	SCOPED(unpacker_free)
	struct unpacker unpacker = { .in = archive_read_new(), .out = archive_write_disk_new() };
	if (!unpacker.in || !unpacker.out)
		out_of_memory();
	/* Not all filters, since some would run another program. */
	archive_read_support_filter_bzip2(unpacker.in);
	archive_read_support_filter_gzip(unpacker.in);
	archive_read_support_filter_xz(unpacker.in);
	archive_read_support_filter_zstd(unpacker.in);
	archive_read_support_format_tar(unpacker.in);
	archive_read_support_format_zip(unpacker.in);
	archive_write_disk_set_options(unpacker.out, ARCHIVE_EXTRACT_SECURE_SYMLINKS |
							     ARCHIVE_EXTRACT_SECURE_NODOTDOT |
							     ARCHIVE_EXTRACT_TIME);
	struct archive_entry *entry;
	struct stat status;
	if (stat(path, &status) ||
	    archive_read_open_filename(unpacker.in, path, BLOCK_BYTES) != ARCHIVE_OK)
		return NULL;
	int first = archive_read_next_header(unpacker.in, &entry);
	if (first == ARCHIVE_EOF)
		return error_new("the archive is empty");
	if (first < ARCHIVE_WARN || first == ARCHIVE_RETRY)
		return failure_of(unpacker.in, "cannot read it");

	bundle = xcalloc(1, sizeof(*bundle));
	bundle->lifeline = -1;
	TRY(make_folder(bundle));
	unpacker.folder = bundle->folder;
	unpacker.archive_size = (uint64_t)status.st_size;
	TRY(unpack_members(&unpacker, entry));
	*out = bundle;
	bundle = NULL;
	return NULL;
}

void bundle_free(struct bundle *bundle)
{
	if (!bundle)
		return;
	if (bundle->lifeline >= 0)
		close(bundle->lifeline);
	if (bundle->cleaner > 0)
		while (waitpid(bundle->cleaner, NULL, 0) < 0 && errno == EINTR)
			;
	else if (bundle->folder)
		remove_folder(bundle->folder);
	free(bundle->folder);
	free(bundle);
}

const char *bundle_folder(const struct bundle *bundle)
{
	return bundle->folder;
}
