#include "symbols/find/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/elf/file.h"

#define MAX_LINKS 40

struct tree_file {
	const char *path, *name;
	struct build_id id;
};

struct tree {
	char *root;
	struct read_faults *faults;
	bool is_walked, has_ids;
	struct arena paths;
	VEC(struct tree_file) files; /* by name, then path */
};

struct tree *tree_new(const char *root, struct read_faults *faults)
{
	size_t length = strlen(root);
	while (length && root[length - 1] == '/')
		length--;
	struct tree *tree = xcalloc(1, sizeof(*tree));
	tree->root = xstrndup(root, length);
	tree->faults = faults;
	return tree;
}

void tree_free(struct tree *tree)
{
	if (!tree)
		return;
	free(tree->root);
	arena_free(&tree->paths);
	vec_free(&tree->files);
	free(tree);
}

const char *tree_root(const struct tree *tree)
{
	return tree->root;
}

struct resolution {
	struct buffer done; /* the root, then components that are not links */
	size_t root_length;
	unsigned links;
};

static bool follow(struct resolution *resolution, const char *path, bool is_link);

static bool descend(struct resolution *resolution, const char *name, size_t length)
{
	struct buffer *done = &resolution->done;
	size_t parent_length = done->count;
	buffer_printf(done, "/%.*s", (int)length, name);
	struct stat status;
	if (lstat(buffer_text(done), &status))
		return false;
	if (!S_ISLNK(status.st_mode))
		return true;

	char target[PATH_MAX];
	ssize_t size = readlink(buffer_text(done), target, sizeof(target) - 1);
	if (size <= 0 || ++resolution->links > MAX_LINKS)
		return false;
	target[size] = '\0';
	done->count = target[0] == '/' ? resolution->root_length : parent_length;
	return follow(resolution, target, true);
}

static bool follow(struct resolution *resolution, const char *path, bool is_link)
{
	struct buffer *done = &resolution->done;
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && text_starts_with(path, "..")) {
			/* The root is its own parent, and links do rely on that. */
			if (done->count == resolution->root_length && !is_link)
				return false;
			while (done->count > resolution->root_length &&
			       done->items[--done->count] != '/')
				;
		} else if ((length != 1 || path[0] != '.') && !descend(resolution, path, length)) {
			return false;
		}
	}
	return true;
}

char *tree_resolve(const struct tree *tree, const char *path)
{
	struct resolution resolution = { .root_length = strlen(tree->root) };
	buffer_puts(&resolution.done, tree->root);
	if (follow(&resolution, path, false) && resolution.done.count > resolution.root_length)
		return buffer_take(&resolution.done);
	vec_free(&resolution.done);
	return NULL;
}

/* Most of a build tree, and none of it loadable. */
static bool is_source_or_object(const char *name)
{
	static const char *const extensions[] = { ".c",   ".h",   ".o",    ".d",   ".a",    ".cmd",
						  ".S",   ".cc",  ".cpp",  ".hpp", ".lo",   ".la",
						  ".py",  ".pyc", ".rs",   ".go",  ".js",   ".json",
						  ".txt", ".md",  ".rst",  ".dts", ".dtsi", ".html",
						  ".png", ".xml", ".yaml", NULL };
	const char *extension = strrchr(name, '.');
	return extension && text_index(extensions, extension) >= 0;
}

static bool is_kernel_view(DIR *directory)
{
	struct statfs status;
	return !fstatfs(dirfd(directory), &status) &&
	       (status.f_type == PROC_SUPER_MAGIC || status.f_type == SYSFS_MAGIC);
}

static unsigned char type_of(DIR *directory, const struct dirent *entry)
{
	struct stat status;
	if (entry->d_type == DT_UNKNOWN &&
	    !fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
		return IFTODT(status.st_mode);
	return entry->d_type;
}

static void add_file(struct tree *tree, const char *path, const char *name)
{
	vec_push(&tree->files,
		 (struct tree_file){ .path = arena_text(&tree->paths, path, strlen(path)),
				     .name = arena_text(&tree->paths, name, strlen(name)) });
}

struct tree *tree_of_file(const char *path, struct read_faults *faults)
{
	/* No path resolves beneath a file. */
	struct tree *tree = tree_new(path, faults);
	add_file(tree, path, path_base_name(path));
	tree->is_walked = true;
	return tree;
}

/* A link such as libc.so.6 gives its name to the file that it leads to. */
static void add_link(struct tree *tree, const char *path)
{
	SCOPED(free_at) char *target = tree_resolve(tree, path + strlen(tree->root));
	struct stat status;
	if (target && !stat(target, &status) && S_ISREG(status.st_mode))
		add_file(tree, target, path_base_name(path));
}

static int compare_files(const void *left, const void *right)
{
	const struct tree_file *a = left, *b = right;
	int order = strcmp(a->name, b->name);
	return order ? order : strcmp(a->path, b->path);
}

static void note_failure(struct tree *tree, const char *path)
{
	error_free(read_faults_add(tree->faults, path, error_errno("cannot list")));
}

static const struct dirent *next_entry(struct tree *tree, DIR *directory, const char *path)
{
	errno = 0;
	const struct dirent *entry = readdir(directory);
	if (!entry && errno)
		note_failure(tree, path);
	return entry;
}

static void walk(struct tree *tree)
{
	/* A whole machine is too large to search. */
	if (tree->is_walked || !tree->root[0])
		return;
	tree->is_walked = true;
	SCOPED(vec_free) VEC(char *) pending = { 0 };
	vec_push(&pending, xasprintf("%s/", tree->root));
	while (pending.count) {
		SCOPED(free_at) char *parent = pending.items[--pending.count];
		DIR *directory = opendir(parent);
		if (!directory) {
			note_failure(tree, parent);
			continue;
		}
		bool is_wanted = !is_kernel_view(directory);
		for (const struct dirent *entry;
		     is_wanted && (entry = next_entry(tree, directory, parent));) {
			const char *name = entry->d_name;
			unsigned char type = type_of(directory, entry);
			if (type == DT_DIR) {
				if (!text_equal(name, ".") && !text_equal(name, "..") &&
				    !text_equal(name, ".git"))
					vec_push(&pending, xasprintf("%s%s/", parent, name));
			} else if (!is_source_or_object(name)) {
				SCOPED(free_at) char *path = xasprintf("%s%s", parent, name);
				if (type == DT_REG)
					add_file(tree, path, name);
				else if (type == DT_LNK)
					add_link(tree, path);
			}
		}
		closedir(directory);
	}
	vec_sort(&tree->files, compare_files);
}

struct path_list tree_files_named(struct tree *tree, const char *name)
{
	walk(tree);
	size_t low = count_while(i, tree->files.count, strcmp(tree->files.items[i].name, name) < 0);
	struct path_list found = { 0 };
	for (; low < tree->files.count && text_equal(tree->files.items[low].name, name); low++)
		vec_push(&found, tree->files.items[low].path);
	return found;
}

void tree_add_files_starting(struct tree *tree, const char *start, struct path_list *paths)
{
	walk(tree);
	size_t low =
		count_while(i, tree->files.count, strcmp(tree->files.items[i].name, start) < 0);
	for (; low < tree->files.count && text_starts_with(tree->files.items[low].name, start);
	     low++)
		vec_push(paths, tree->files.items[low].path);
}

struct path_list tree_files_with_id(struct tree *tree, const struct build_id *id)
{
	walk(tree);
	struct path_list found = { 0 };
	vec_each(file, &tree->files) {
		/* Compressed files are found by name only: a build tree is full of archives. */
		if (!tree->has_ids)
			file->id = elf_build_id_at(file->path, tree->faults);
		if (file->id.size && build_id_equal(&file->id, id))
			vec_push(&found, file->path);
	}
	tree->has_ids = true;
	return found;
}
