/* Finds the file behind a recorded path, and the debug files that belong to it. */
#pragma once

#include "symbols/binary.h"
#include "symbols/find/match.h"
#include "symbols/find/places.h"

#define VDSO_PATH "[vdso]"

struct wanted_binary {
	enum dso_kind kind; /* DSO_USER, DSO_KERNEL or DSO_MODULE */
	const char *path;
	struct build_id build_id;
	struct inode_identity inode;
	struct code_map map;       /* in a bare APK, its offset chooses the library */
	const char *given;         /* a file that the user named for it, or NULL */
	struct build_id kernel_id; /* for the vdso: that of its kernel, if recorded */
};

/* NULL if no file can be trusted. The caller owns the binary. */
struct binary *find_binary(const struct places *places, const struct wanted_binary *wanted,
			   struct search_log *log);

/* What the kernel calls the module at this path: "/x/snd-pcm.ko.xz" and "[snd_pcm]" are both
 * "snd_pcm". The caller owns it. */
char *finder_module_name(const char *path);
