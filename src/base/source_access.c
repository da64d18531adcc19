#include "base/source_access.h"

#include <fnmatch.h>

#include "base/option.h"
#include "base/text.h"

static const char *const system_folders[] = {
	"/usr/include",
	"/usr/*/include",
	"/usr/lib/gcc*/*/*/include*",
	"/usr/lib/llvm-*/lib/clang/*/include",
	"/usr/lib/clang/*/include",
	"/usr/src",
	"/usr/local/src",
	"/usr/share/go*/src",
	"/usr/lib/go*/src",
	"/usr/local/go/src",
};

void source_roots_add(struct source_roots *roots, const char *path)
{
	char *real = xrealpath(path);
	if (real)
		vec_push(roots, real);
}

void source_roots_free(struct source_roots *roots)
{
	vec_each(root, roots)
		free(*root);
	vec_free(roots);
}

/* What follows `folder` in `path`, from the slash on; NULL if the path is not beneath it. */
static const char *beneath(const char *folder, const char *path)
{
	size_t length = text_equal(folder, "/") ? 0 : strlen(folder);
	return !strncmp(folder, path, length) && (!path[length] || path[length] == '/')
		       ? path + length
		       : NULL;
}

static bool is_hidden(const char *name, size_t length)
{
	return *name == '.' && length > 1 && (length > 2 || name[1] != '.');
}

/* A hidden name may be a link, which leaves no trace in the real path. It is fine only on the way
 * to the root itself. */
static bool passes_hidden_name(const char *path, const char *root)
{
	for (const char *name = path; *(name += strspn(name, "/")); name += strcspn(name, "/")) {
		size_t length = strcspn(name, "/");
		if (!is_hidden(name, length))
			continue;
		SCOPED(free_at) char *start = xstrndup(path, (size_t)(name - path) + length);
		SCOPED(free_at) char *real = xrealpath(start);
		if (!real || !beneath(real, root))
			return true;
	}
	return false;
}

bool source_roots_allow(const struct source_roots *roots, const char *path, const char *real)
{
	vec_each(root, roots) {
		const char *rest = beneath(*root, real);
		if (rest && !strstr(rest, "/.") && !passes_hidden_name(path, *root))
			return true;
	}
	for (size_t i = 0; i < COUNT_OF(system_folders); i++) {
		if (fnmatch(system_folders[i], real, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
			return !strstr(real, "/.") && !passes_hidden_name(path, "/");
	}
	return false;
}

char *source_option_for(const char *name, const char *real)
{
	struct buffer option = { 0 };
	const char *base = path_base_name(real);
	/* A folder never opens its hidden files, and finds a file only by the name in DWARF. */
	if (*base == '.' || !text_equal(base, path_base_name(name))) {
		SCOPED(free_at) char *map = xasprintf("%s=%s", name, real);
		buffer_puts(&option, "--source-map");
		command_append_word(&option, map);
	} else {
		SCOPED(free_at) char *folder = xstrndup(real, MAX((size_t)(base - real), 2) - 1);
		buffer_puts(&option, "--source-dir");
		command_append_word(&option, folder);
	}
	return buffer_take(&option);
}
