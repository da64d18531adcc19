#include "base/source_search.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

/* Reads no more than the file's stated size, which is 0 for those in /proc. */
static bool read_text(const char *path, struct stat *status, struct buffer *out)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return false;
	ssize_t size = 0;
	if (!fstat(fd, status) && S_ISREG(status->st_mode) && status->st_size <= MAX_SOURCE_BYTES) {
		vec_reserve(out, (size_t)status->st_size + 1);
		size = read(fd, out->items, (size_t)status->st_size);
	}
	close(fd);
	out->count = size > 0 && !memchr(out->items, '\0', (size_t)size) ? (size_t)size : 0;
	return out->count;
}

static void split_lines(struct found_source *file)
{
	if (*vec_last(&file->text) != '\n')
		vec_push(&file->text, '\n');
	char *start = file->text.items, *end = start + file->text.count;
	for (char *line = start, *stop; line < end; line = stop + 1) {
		stop = memchr(line, '\n', (size_t)(end - line));
		*(stop > line && stop[-1] == '\r' ? stop - 1 : stop) = '\0';
		vec_push(&file->lines, (uint32_t)(line - start));
	}
}

static bool try_path(const struct source_search *search, const char *name, const char *start,
		     const char *rest, struct found_source *out)
{
	SCOPED(free_at) char *path = xasprintf("%s%s%s", start, *start && *rest ? "/" : "",
					       rest + (*start && *rest == '/'));
	struct stat status;
	/* Merely opening a device can have an effect. */
	SCOPED(free_at) char *real = xrealpath(path);
	if (!real || stat(real, &status) || !S_ISREG(status.st_mode))
		return false;
	if (!source_roots_allow(&search->roots, path, real)) {
		free(out->option);
		out->option = source_option_for(name, real);
		return false;
	}
	if (!read_text(real, &status, &out->text))
		return false;
	out->path = xstrdup(real);
	out->modified_at = timespec_nanoseconds(status.st_mtim);
	split_lines(out);
	return true;
}

/* FROM must be whole parts of the path. */
static bool try_map(const struct source_search *search, const char *name, const char *map,
		    struct found_source *out)
{
	size_t length = strcspn(map, "=");
	if (!length || !map[length] || strncmp(name, map, length) != 0)
		return false;
	const char *rest = name + length;
	return (!*rest || *rest == '/' || rest[-1] == '/') &&
	       try_path(search, name, map[length + 1] ? map + length + 1 : ".", rest, out);
}

/* Tries ever shorter ends of the path, none of which may climb out of the directory. */
static bool try_directory(const struct source_search *search, const char *name,
			  const char *directory, struct found_source *out)
{
	for (const char *rest = name; *(rest += strspn(rest, "/")); rest += strcspn(rest, "/")) {
		if (!text_starts_with(rest, "../") && !strstr(rest, "/../") &&
		    try_path(search, name, directory, rest, out))
			return true;
	}
	return false;
}

static void find_roots(struct source_search *search)
{
	search->has_roots = true;
	/* A container often starts in /, beneath which is everything. */
	SCOPED(free_at) char *here = xrealpath(".");
	if (here && !text_equal(here, "/"))
		source_roots_add(&search->roots, here);
	for (size_t i = 0; i < search->directories.count; i++)
		source_roots_add(&search->roots, search->directories.items[i]);
	for (size_t i = 0; i < search->maps.count; i++)
		source_roots_add(&search->roots, strchr(search->maps.items[i], '=') + 1);
}

struct found_source source_search_find(struct source_search *search, const char *name)
{
	struct found_source found = { 0 };
	if (strlen(name) >= PATH_MAX)
		return found;
	if (!search->has_roots)
		find_roots(search);
	for (size_t i = 0; i < search->maps.count && !found.path; i++)
		found.is_offered = try_map(search, name, search->maps.items[i], &found);
	SCOPED(free_at) char *own = xrealpath(name);
	for (size_t i = 0; i < search->directories.count && !found.path; i++)
		found.is_offered =
			try_directory(search, name, search->directories.items[i], &found) &&
			!(own && text_equal(own, found.path));
	if (!found.path)
		try_path(search, name, "", name, &found);
	return found;
}

void source_search_free(struct source_search *search)
{
	source_roots_free(&search->roots);
}

void found_source_free(struct found_source *source)
{
	free(source->path);
	free(source->option);
	vec_free(&source->text);
	vec_free(&source->lines);
	*source = (struct found_source){ 0 };
}
