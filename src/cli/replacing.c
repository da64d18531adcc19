#include "cli/replacing.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/read_set.h"
#include "base/text.h"
#include "formats/reader.h"
#include "store/database.h"

#define INSPECTED_BYTES (1 << 20)
#define FORCE_REPLACES "; --force replaces it"

const struct option force_option = {
	.name = "force",
	.type = OPTION_FLAG,
	.help = "let an output replace a capture, a database or a read-only file",
	.letter = 'f',
};

struct error *replacing_check_writable(const struct arguments *arguments, const char *path)
{
	struct stat status;
	if (option_given(arguments, &force_option) || stat(path, &status))
		return NULL;
	/* A rename would not ask, and root may write to anything. */
	if (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
	    faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
		return error_new("%s: is read-only" FORCE_REPLACES, path);
	return NULL;
}

/* Not through input_open(), which would make it one of the inputs. */
static struct error *read_start(const char *path, struct buffer *out)
{
	FILE *file = fopen(path, "re");
	vec_reserve(out, INSPECTED_BYTES);
	if (file)
		out->count = fread(out->items, 1, INSPECTED_BYTES, file);
	struct error *error = !file || ferror(file)
				      ? error_errno("%s: cannot read what it would replace", path)
				      : NULL;
	if (file)
		fclose(file);
	return error;
}

static const char *format_of(struct bytes start)
{
	SCOPED(input_close_at) struct input *input = NULL;
	error_free(input_open_memory(start, &input));
	return input ? capture_format_name(input) : NULL;
}

/* The first line, without the numbers and padding that differ from one result to the next. */
static char *heading_of(const struct buffer *text)
{
	struct buffer heading = { 0 };
	for (size_t i = 0; i < text->count && text->items[i] != '\n'; i++) {
		if (!strchr(" .,0123456789", text->items[i]))
			vec_push(&heading, text->items[i]);
	}
	return buffer_take(&heading);
}

/* A table of names and counts passes for folded stacks, yet may well be written again. */
static bool has_same_heading(const struct buffer *old, const char *result)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	error_free(read_start(result, &text));
	SCOPED(free_at) char *before = heading_of(old);
	SCOPED(free_at) char *after = heading_of(&text);
	return *after && text_equal(before, after);
}

static struct error *check_contents(const char *path, const char *own_format, const char *result)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	TRY(read_start(path, &text));
	struct bytes start = { (const uint8_t *)text.items, text.count };
	if (bytes_start_with(start, SQLITE_MAGIC, sizeof(SQLITE_MAGIC)))
		return error_new("%s: is a database" FORCE_REPLACES, path);
	const char *format = format_of(start);
	/* Of all that pdb writes here, only pprof is binary. */
	bool is_binary = memchr(start.data, '\0', start.size);
	if (format && own_format && text_equal(format, own_format) &&
	    is_binary == text_equal(format, "pprof"))
		return NULL;
	if (format && !is_binary && result && has_same_heading(&text, result))
		return NULL;
	if (format)
		return error_new("%s: is a capture (%s)" FORCE_REPLACES, path, format);
	/* It may be a damaged capture, an archive of them, or a program that was profiled. */
	return is_binary ? error_new("%s: is a binary file" FORCE_REPLACES, path) : NULL;
}

static struct error *check_not_input(const char *path, const struct stat *status)
{
	if (read_set_has(status))
		return error_new("%s: is " ONE_OF_THE_INPUTS, path);
	return NULL;
}

struct error *replacing_check_result(const struct arguments *arguments, const char *path,
				     const char *own_format, const char *result)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	TRY(check_not_input(path, &status));
	if (!option_given(arguments, &force_option) && status.st_size)
		TRY(check_contents(path, own_format, result));
	return replacing_check_writable(arguments, path);
}

static struct error *check_for_database(const struct arguments *arguments, const char *path,
					bool may_replace_database)
{
	struct stat status;
	if (lstat(path, &status))
		return NULL;
	if (!S_ISREG(status.st_mode))
		return error_new("%s: is not a regular file, so a database cannot replace it",
				 path);
	TRY(check_not_input(path, &status));
	if (option_given(arguments, &force_option))
		return NULL;
	if (status.st_size && access(path, R_OK))
		return error_errno("%s: cannot read what it would replace", path);
	if (status.st_size && file_kind_of(path) != FILE_PDB_DATABASE)
		return error_new("%s: exists and is not a pdb database" FORCE_REPLACES, path);
	if (status.st_size && !may_replace_database)
		return error_new("%s: is another database" FORCE_REPLACES, path);
	return replacing_check_writable(arguments, path);
}

struct error *replacing_check_database(const struct arguments *arguments, const char *path,
				       char **remark)
{
	struct stat status;
	SCOPED(free_at) char *target = NULL;
	/* Before links are followed, since /dev/stdout may lead to a pipe that has no name. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return error_new("%s: is not a regular file, so a database cannot replace it",
				 path);
	TRY(error_wrap(draft_target(path, &target), "%s", path));
	TRY(check_for_database(arguments, target, remark));
	if (!remark || stat(target, &status) || !status.st_size)
		return NULL;
	SCOPED(free_at) char *old = xasprintf("%s.old", target);
	TRY(check_for_database(arguments, old, true));
	/* Without --force it has proved to be one. */
	bool is_database = !option_given(arguments, &force_option) ||
			   file_kind_of(target) == FILE_PDB_DATABASE;
	*remark = xasprintf("%s, which is now %s%s",
			    is_database ? "an earlier database" : "a file that was no database",
			    old, access(old, F_OK) ? "" : " (the one before that is gone)");
	return NULL;
}

static bool stat_folder(const char *path, struct stat *out)
{
	SCOPED(free_at) char *folder = xasprintf("%.*s.", (int)(path_base_name(path) - path), path);
	return !stat(folder, out);
}

bool replacing_is_same_name(const char *a, const char *b)
{
	struct stat first, second;
	return text_equal(path_base_name(a), path_base_name(b)) && stat_folder(a, &first) &&
	       stat_folder(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}
