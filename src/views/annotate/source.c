/* Finds and reads source files. Their names come from DWARF, so they may name anything. */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/read_set.h"
#include "base/text.h"
#include "views/annotate/state.h"

#define MAX_SOURCE_BYTES (32 << 20)
/* Of all the files of one function. */
#define MAX_TOTAL_BYTES (256 << 20)
#define MAX_SHOWN_LINE_BYTES 1000
#define NANOSECONDS_PER_SECOND 1000000000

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

static void split_lines(struct source_file *file)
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

static bool try_path(struct annotator *annotator, struct source_file *file, const char *start,
		     const char *rest)
{
	SCOPED(free_at) char *path = xasprintf("%s%s%s", start, *start && *rest ? "/" : "",
					       rest + (*start && *rest == '/'));
	struct stat status;
	/* Merely opening a device can have an effect. */
	SCOPED(free_at) char *real = xrealpath(path);
	if (!real || stat(real, &status) || !S_ISREG(status.st_mode))
		return false;
	if (!source_roots_allow(&annotator->roots, path, real)) {
		SCOPED(free_at) char *option = source_option_for(file->origin.name, real);
		SCOPED(free_at) char *advice = xasprintf(
			"it is hidden, or outside the folders that pdb reads; %s lets pdb read it",
			option);
		file->origin.advice = annotation_text(annotator->annotation, advice);
		file->origin.is_refused = true;
		return false;
	}
	if (!read_text(real, &status, &file->text))
		return false;
	read_set_add(real);
	file->origin.path = annotation_text(annotator->annotation, real);
	file->origin.advice = NULL;
	split_lines(file);
	annotator->source_bytes += file->text.count;
	int64_t seconds = annotator->recorded_at / NANOSECONDS_PER_SECOND;
	if (status.st_mtim.tv_sec != seconds
		    ? status.st_mtim.tv_sec > seconds
		    : status.st_mtim.tv_nsec > annotator->recorded_at % NANOSECONDS_PER_SECOND)
		warnings_add(&annotator->annotation->warnings,
			     "%s is newer than the capture, so its lines may have moved", path);
	return true;
}

/* FROM must be whole parts of the path. */
static bool try_map(struct annotator *annotator, struct source_file *file, const char *map)
{
	size_t length = strcspn(map, "=");
	if (!length || !map[length] || strncmp(file->origin.name, map, length) != 0)
		return false;
	const char *rest = file->origin.name + length;
	return (!*rest || *rest == '/' || rest[-1] == '/') &&
	       try_path(annotator, file, map[length + 1] ? map + length + 1 : ".", rest);
}

/* Tries ever shorter ends of the path, none of which may climb out of the directory. */
static bool try_directory(struct annotator *annotator, struct source_file *file,
			  const char *directory)
{
	for (const char *rest = file->origin.name; *(rest += strspn(rest, "/"));
	     rest += strcspn(rest, "/")) {
		if (!text_starts_with(rest, "../") && !strstr(rest, "/../") &&
		    try_path(annotator, file, directory, rest))
			return true;
	}
	return false;
}

static bool find_file(struct annotator *annotator, struct source_file *file)
{
	const struct annotate_options *options = annotator->options;
	if (strlen(file->origin.name) >= PATH_MAX || annotator->source_bytes > MAX_TOTAL_BYTES)
		return false;
	for (size_t i = 0; i < options->source_maps.count; i++) {
		if (try_map(annotator, file, options->source_maps.items[i]))
			return true;
	}
	for (size_t i = 0; i < options->source_dirs.count; i++) {
		if (try_directory(annotator, file, options->source_dirs.items[i]))
			return true;
	}
	return try_path(annotator, file, "", file->origin.name);
}

static void find_roots(struct annotator *annotator)
{
	const struct annotate_options *options = annotator->options;
	/* A container often starts in /, beneath which is everything. */
	SCOPED(free_at) char *here = xrealpath(".");
	if (here && !text_equal(here, "/"))
		source_roots_add(&annotator->roots, here);
	for (size_t i = 0; i < options->source_dirs.count; i++)
		source_roots_add(&annotator->roots, options->source_dirs.items[i]);
	for (size_t i = 0; i < options->source_maps.count; i++)
		source_roots_add(&annotator->roots, strchr(options->source_maps.items[i], '=') + 1);
}

static const struct source_file *file_named(struct annotator *annotator, const char *name)
{
	uint32_t *id = idmap_at(&annotator->file_index, (uintptr_t)name, 0);
	if (!*id) {
		struct source_file file = {
			.origin = { .name = name,
				    .advice =
					    "it was not found; --source-dir DIR or --source-map FROM=TO says where it is" }
		};
		if (!annotator->files.count)
			find_roots(annotator);
		if (!find_file(annotator, &file))
			vec_free(&file.text);
		vec_push(&annotator->annotation->files, file.origin);
		vec_push(&annotator->files, file);
		*id = (uint32_t)annotator->files.count;
	}
	return &annotator->files.items[*id - 1];
}

const char *source_line(struct annotator *annotator, const char *file, uint32_t line)
{
	if (!file || !line)
		return NULL;
	const struct source_file *source = file_named(annotator, file);
	if (line > source->lines.count)
		return NULL;
	const char *text = source->text.items + source->lines.items[line - 1];
	return arena_text(&annotator->annotation->arena, text, strnlen(text, MAX_SHOWN_LINE_BYTES));
}

void source_files_free(struct annotator *annotator)
{
	vec_each(file, &annotator->files) {
		vec_free(&file->text);
		vec_free(&file->lines);
	}
	vec_free(&annotator->files);
	idmap_free(&annotator->file_index);
	source_roots_free(&annotator->roots);
}
