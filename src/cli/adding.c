#include "cli/adding.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

#include "store/merge.h"
#include "store/run_labels.h"

int adding_lock(const char *path)
{
	SCOPED(free_at) char *real = xrealpath(path);
	SCOPED(free_at) char *copy = xstrdup(real ? real : path);
	int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder >= 0)
		flock(folder, LOCK_EX);
	return folder;
}

void adding_unlock(const int *lock)
{
	if (*lock >= 0)
		close(*lock);
}

static struct error *add_database(struct merge *merge, const char *path, struct name_list labels)
{
	SCOPED(database_close_at) struct database *database = NULL;
	TRY(database_open(path, path, &database));
	run_labels_set(database->catalog, NULL, labels);
	return merge_add(merge, database);
}

/* A database of the user's, or one made of captures that stood next to each other. */
struct addition {
	const char *path;
	struct database *imported;
};

struct additions {
	struct addition *items;
	size_t count, capacity;
};

static void additions_free(struct additions *additions)
{
	vec_each(addition, additions)
		database_close(addition->imported);
	vec_free(additions);
}

/* Captures go in together, so that rotated files and logs join as in any import. */
static struct error *import_captures(struct name_list inputs, const struct import_options *options,
				     struct additions *out)
{
	for (size_t first = 0, end; first < inputs.count; first = MAX(end, first + 1)) {
		for (end = first;
		     end < inputs.count && file_kind_of(inputs.items[end]) == FILE_OTHER;)
			end++;
		vec_push(out, (struct addition){ .path = inputs.items[first] });
		if (end > first)
			TRY(import_to_temporary(inputs.items + first, end - first, options,
						&vec_last(out)->imported));
	}
	return NULL;
}

struct error *adding_import(struct name_list inputs, const struct import_options *options,
			    const char *path, struct catalog **out, size_t *known_runs)
{
	SCOPED(additions_free) struct additions additions = { 0 };
	TRY(import_captures(inputs, options, &additions));
	SCOPED(adding_unlock) int lock __attribute__((unused)) = adding_lock(path);
	SCOPED(merge_close) struct merge merge;
	TRY(merge_open(&merge, path));
	if (file_kind_of(path) == FILE_PDB_DATABASE)
		TRY(add_database(&merge, path, (struct name_list){ 0 }));
	*known_runs = merge.catalogs.catalog->runs.count - 1;
	vec_each(addition, &additions)
		TRY(addition->imported ? merge_add(&merge, addition->imported)
				       : add_database(&merge, addition->path, options->labels));
	TRY(merge_commit(&merge));
	*out = merge.catalogs.catalog;
	merge.catalogs.catalog = NULL;
	return NULL;
}
