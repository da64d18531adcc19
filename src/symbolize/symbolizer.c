/* Finds each dso's source of names. resolve.c applies them to the locations. */
#include "base/bounds.h"
#include "base/input.h"
#include "base/text.h"
#include "symbolize/kernel.h"
#include "symbolize/user.h"
#include "symbols/kallsyms.h"

static struct error *check_directory(const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return error_errno("--symfs %s", path);
	return S_ISDIR(status.st_mode) ? NULL : error_new("--symfs %s: not a directory", path);
}

/* The user's own choice may be a pipe. */
static struct error *read_given_kallsyms(const char *path, struct buffer *out)
{
	SCOPED(input_close_at) struct input *input = NULL;
	TRY(input_open(path, &input));
	TRY(input_read_all(input, MAX_SECTION_BYTES, out));
	if (!kallsyms_has_symbols((struct bytes){ (const uint8_t *)out->items, out->count }))
		return error_new("no line has the form \"ADDRESS TYPE NAME\"");
	return NULL;
}

static struct error *check_sources(struct symbolizer *symbolizer)
{
	const struct symbol_sources *sources = symbolizer->sources;
	for (size_t i = 0; i < sources->symfs_count; i++) {
		TRY(check_directory(sources->symfs[i]));
		vec_push(&symbolizer->symfs, tree_new(sources->symfs[i], &symbolizer->faults));
	}
	if (sources->kallsyms)
		TRY(error_wrap(read_given_kallsyms(sources->kallsyms, &symbolizer->kallsyms.text),
			       "--kallsyms %s", sources->kallsyms));
	SCOPED(elf_file_close_at) struct elf_file *vmlinux = NULL;
	if (sources->vmlinux)
		TRY(error_wrap(elf_file_open(sources->vmlinux, NULL, &vmlinux), "--vmlinux %s",
			       sources->vmlinux));
	return NULL;
}

struct error *symbolizer_new(const struct symbol_sources *sources, struct catalog *catalog,
			     struct symbolizer **out)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));
	symbolizer->sources = sources;
	symbolizer->catalog = catalog;
	symbolizer->host = tree_new("/", &symbolizer->faults);
	const char *home = getenv("HOME");
	if (home) {
		SCOPED(free_at) char *cache = xasprintf("%s/.debug", home);
		symbolizer->host_cache = tree_new(cache, &symbolizer->faults);
	}
	struct error *error = check_sources(symbolizer);
	if (error)
		symbolizer_free(symbolizer);
	else
		*out = symbolizer;
	return error;
}

static void free_run(struct run_symbols *run)
{
	if (!run)
		return;
	vec_free(&run->places.given);
	tree_free(run->binary_cache);
	free(run->capture_directory);
	vec_free(&run->kernel_log.lines);
	vec_free(&run->kernel_dsos);
	free(run->kallsyms_path);
	free(run);
}

static void free_dso(struct dso_symbols *dso)
{
	if (!dso)
		return;
	vec_free(&dso->members);
	vec_free(&dso->jit_map);
	vec_free(&dso->locations);
	free(dso);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vec_each(dso, &symbolizer->dsos)
		free_dso(*dso);
	vec_each(run, &symbolizer->runs)
		free_run(*run);
	vec_each(tree, &symbolizer->symfs)
		tree_free(*tree);
	tree_free(symbolizer->host);
	tree_free(symbolizer->host_cache);
	kernel_cache_trim(&symbolizer->kernels, 0);
	binary_pool_free(&symbolizer->binaries);
	strpool_free(&symbolizer->kernel_names);
	strpool_free(&symbolizer->refusals);
	vec_free(&symbolizer->dsos);
	vec_free(&symbolizer->runs);
	vec_free(&symbolizer->symfs);
	kernel_symbols_free(&symbolizer->kallsyms);
	read_faults_free(&symbolizer->faults);
	free(symbolizer);
}

static struct dso_symbols *seek(struct symbolizer *symbolizer, uint32_t id)
{
	struct dso_symbols *symbols = symbolizer_dso(symbolizer, id);
	if (symbols->is_sought)
		return symbols;
	symbols->is_sought = true;
	const struct dso *dso = &symbolizer->catalog->dsos.items[id];
	if (dso_kind_is_kernel(dso->kind))
		kernel_seek(symbolizer, id);
	else if (dso->kind == DSO_USER && dso->path[0])
		user_seek_binary(symbolizer, id);
	else if (dso->kind == DSO_JIT)
		user_seek_jit_map(symbolizer, id);
	return symbols;
}

void symbolizer_start_over(struct symbolizer *symbolizer, uint32_t dso)
{
	struct dso *row = &symbolizer->catalog->dsos.items[dso];
	struct dso_symbols *symbols = symbolizer_dso(symbolizer, dso);
	symbols->is_sought = symbols->may_rename = false;
	symbols->binary = NULL;
	symbols->members.count = symbols->jit_map.count = 0;
	row->status = DSO_NOT_SOUGHT;
	row->source = row->detail = NULL;
}

struct binary *symbolizer_binary(struct symbolizer *symbolizer, uint32_t dso)
{
	const struct dso_symbols *symbols = seek(symbolizer, dso);
	const struct dso *row = &symbolizer->catalog->dsos.items[dso];
	return row->kind == DSO_KERNEL ? symbolizer_run(symbolizer, row->run)->vmlinux
				       : symbols->binary;
}

struct binary *symbolizer_binary_at(struct symbolizer *symbolizer, uint32_t dso, uint64_t offset)
{
	struct binary *first = symbolizer_binary(symbolizer, dso);
	const struct dso *row = &symbolizer->catalog->dsos.items[dso];
	uint64_t address;
	if (!first || row->kind != DSO_USER || binary_address_of_offset(first, offset, &address) ||
	    !text_ends_with(row->path, ".apk"))
		return first;
	return user_archive_member(symbolizer, dso, offset);
}
