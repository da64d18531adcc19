#include "symbols/find/host.h"

#include <fcntl.h>
#include <link.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

#define NANOSECONDS(time) ((int64_t)(time).tv_sec * 1000000000 + (time).tv_nsec)
#define ELSEWHERE "the capture is not known to come from this host and kernel"

bool host_is(const struct origin *origin)
{
	struct utsname host;
	return origin->hostname && origin->kernel_release && !uname(&host) &&
	       text_equal(origin->hostname, host.nodename) &&
	       text_equal(origin->kernel_release, host.release);
}

bool host_is_same_boot(const struct origin *origin)
{
	struct timespec now, uptime;
	return host_is(origin) && !clock_gettime(CLOCK_REALTIME, &now) &&
	       !clock_gettime(CLOCK_BOOTTIME, &uptime) &&
	       origin->recorded_at > NANOSECONDS(now) - NANOSECONDS(uptime);
}

struct build_id host_kernel_build_id(void)
{
	uint8_t notes[4096];
	int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return (struct build_id){ 0 };
	ssize_t size = read(fd, notes, sizeof(notes));
	close(fd);
	return elf_notes_build_id((struct bytes){ notes, (size_t)MAX(size, 0) },
				  HOST_IS_BIG_ENDIAN);
}

bool host_runs_kernel(const struct origin *origin, const struct build_id *kernel)
{
	struct build_id own = host_kernel_build_id();
	return own.size && kernel->size ? build_id_equal(&own, kernel) : host_is(origin);
}

/* What follows the last `separator` on the line of a process's file that starts with `key`. */
static char *read_process_field(int32_t pid, const char *name, const char *key, char separator)
{
	SCOPED(free_at) char *path = xasprintf("/proc/%d/%s", pid, name);
	SCOPED(free_at) char *line = NULL;
	FILE *file = fopen(path, "re");
	if (!file)
		return NULL;
	const char *field = NULL;
	for (size_t room = 0; !field && getline(&line, &room, file) > 0;)
		field = text_starts_with(line, key) ? strrchr(line, separator) : NULL;
	(void)fclose(file);
	return field ? xstrdup(field + 1) : NULL;
}

int32_t host_inner_pid(const struct origin *origin, int32_t pid)
{
	enum { FIELDS_BEFORE_START_TIME = 19 };
	SCOPED(free_at) char *status = read_process_field(pid, "stat", "", ')');
	SCOPED(free_at) char *inner = read_process_field(pid, "status", "NSpid:", '\t');
	const char *field = status;
	for (int i = 0; field && i < FIELDS_BEFORE_START_TIME; i++)
		field = strchr(field + 1, ' ');
	struct timespec now, uptime;
	if (!field || !inner || clock_gettime(CLOCK_REALTIME, &now) ||
	    clock_gettime(CLOCK_BOOTTIME, &uptime))
		return 0;
	int64_t started_at = NANOSECONDS(now) - NANOSECONDS(uptime) +
			     strtoll(field, NULL, 10) * (1000000000 / sysconf(_SC_CLK_TCK));
	return started_at < origin->recorded_at ? (int32_t)strtol(inner, NULL, 10) : 0;
}

char *host_debuginfod_cache(void)
{
	const char *chosen = getenv("DEBUGINFOD_CACHE_PATH"), *home = getenv("HOME");
	const char *caches = getenv("XDG_CACHE_HOME");
	if (chosen && *chosen)
		return xstrdup(chosen);
	SCOPED(free_at) char *old = home ? xasprintf("%s/.debuginfod_client_cache", home) : NULL;
	if (old && !access(old, F_OK))
		return xstrdup(old);
	if (caches && *caches)
		return xasprintf("%s/debuginfod_client", caches);
	return home ? xasprintf("%s/.cache/debuginfod_client", home) : NULL;
}

static bool is_after(struct timespec time, int64_t nanoseconds)
{
	int64_t seconds = nanoseconds / 1000000000;
	return time.tv_sec != seconds ? time.tv_sec > seconds
				      : time.tv_nsec > nanoseconds % 1000000000;
}

/* A linker deletes its output and makes it again, often under the very same inode number. */
static bool is_other_generation(const char *path, uint64_t generation)
{
	int fd = generation ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	if (fd < 0)
		return false;
	long answer = 0; /* declared as a long, but most file systems store an int */
	uint32_t own;
	bool is_known = ioctl(fd, FS_IOC_GETVERSION, &answer) == 0;
	close(fd);
	memcpy(&own, &answer, sizeof(own));
	return is_known && own != (uint32_t)generation;
}

const char *host_doubt_about(const struct origin *origin, struct inode_identity inode,
			     const char *path, const struct stat *status)
{
	if (!host_is(origin))
		return ELSEWHERE;
	if (inode.number &&
	    (inode.number != status->st_ino || is_other_generation(path, inode.generation)))
		return "it was replaced after the capture";
	/* The change time catches a copy that kept an old date. It also moves when perf links the
	 * file into its cache, so it says nothing about a file with several links. */
	if (is_after(status->st_mtim, origin->recorded_at) ||
	    (status->st_nlink == 1 && is_after(status->st_ctim, origin->recorded_at)))
		return "it was changed after the capture";
	return NULL;
}

const char *host_doubt_about_jit_map(const struct origin *origin, const char *path)
{
	if (!host_is(origin))
		return ELSEWHERE;
	struct statx status;
	if (statx(AT_FDCWD, path, 0, STATX_BTIME | STATX_UID, &status))
		return NULL;
	if (status.stx_uid && geteuid() && status.stx_uid != geteuid())
		return "it belongs to another user";
	/* Java's map is written on request, often just after recording, so only a restart of the
	 * machine shows that the pid is another process's. */
	if (!host_is_same_boot(origin) &&
	    (!(status.stx_mask & STATX_BTIME) ||
	     status.stx_btime.tv_sec > origin->recorded_at / 1000000000))
		return "it may be from a later process with the same pid";
	return NULL;
}

struct elf_file *host_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return NULL;
	/* The section headers come last. */
	struct buffer image = { 0 };
	buffer_append(&image, header,
		      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
	struct elf_file *file = NULL;
	error_free(elf_file_from_memory("this host's vdso", &image, &file));
	return file;
}
