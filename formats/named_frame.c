#include "formats/named_frame.h"

#include "base/text.h"

/* perf writes a kernel module as "[name]", like the maps that the kernel gives a process. */
static bool names_module(const char *path)
{
	static const char *const others[] = { "[vdso",       "[vsyscall]", "[vectors]",
					      "[sigpage]",   "[uprobes]",  "[heap]",
					      "[stack",      "[anon",      "[JIT ",
					      "[vvar",       "[guest.",    UNKNOWN_NAME,
					      TRUNCATED_NAME };
	for (size_t i = 0; i < COUNT_OF(others); i++) {
		if (text_starts_with(path, others[i]))
			return false;
	}
	return *path == '[' && text_ends_with(path, "]");
}

/* "vmlinux-6.1.0" is a kernel, even where perf prints offsets for addresses. "vmlinux-to-elf" is
 * not. */
static bool names_program(const char *path)
{
	const char *name = path_base_name(path);
	if (!text_starts_with(name, "vmlinux"))
		return false;
	name += strlen("vmlinux");
	return *name && *name != '.' && !strpbrk(name, "0123456789");
}

enum dso_kind named_dso_kind(const char *path)
{
	return names_program(path) ? DSO_USER : dso_kind_of_path(path, names_module(path));
}
