/* What this machine can say about a capture that may have been made on it. */
#pragma once

#include "symbols/elf/file.h"

/* Where and when a capture was made. Any of it may be unknown: NULL, 0 or arch_unknown. */
struct origin {
	const char *hostname, *kernel_release;
	const struct arch *arch;
	const char *byte_order; /* "little" or "big" */
	int64_t recorded_at;    /* Unix nanoseconds */
};

/* Each is 0 if unknown. A file system that reuses a number gives it a new generation. */
struct inode_identity {
	uint64_t number, generation;
};

/* The same name and kernel release. */
bool host_is(const struct origin *origin);
/* Whether it was made here and the machine has been up since. */
bool host_is_same_boot(const struct origin *origin);
struct build_id host_kernel_build_id(void);
/* Goes by the kernel's build id if both are known, and else by host_is(). */
bool host_runs_kernel(const struct origin *origin, const struct build_id *kernel);
/* What a process calls itself in its own namespace; 0 if it has ended, or began after the capture.
 */
int32_t host_inner_pid(const struct origin *origin, int32_t pid);
/* The folder in which debuginfod's clients keep what they fetched, or NULL. The caller owns it. */
char *host_debuginfod_cache(void);

/* Why a file of this host may not be the one that was recorded; NULL if it must be. */
const char *host_doubt_about(const struct origin *origin, struct inode_identity inode,
			     const char *path, const struct stat *status);
/* The same for a perf-PID.map, which goes on growing after the capture. */
const char *host_doubt_about_jit_map(const struct origin *origin, const char *path);

/* This process's vdso, or NULL. The caller owns it. */
struct elf_file *host_vdso(void);
