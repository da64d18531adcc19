/* Finds each dso's source of names. resolve.c applies them to the locations. */
#include <unistd.h>

#include "base/bounds.h"
#include "base/input.h"
#include "base/read_set.h"
#include "base/text.h"
#include "symbolize/kernel.h"
#include "symbolize/user.h"
#include "symbols/jit/dump.h"
#include "symbols/kallsyms.h"

static struct error *add_symfs(struct symbolizer *symbolizer, const char *path)
{
	struct stat status;
	if (stat(path, &status) || access(path, R_OK))
		return error_errno("cannot open");
	if (S_ISDIR(status.st_mode)) {
		vec_push(&symbolizer->symfs, tree_new(path, &symbolizer->faults));
		return NULL;
	}
	if (!S_ISREG(status.st_mode))
		return error_new("neither a directory nor a regular file");
	read_set_add(path);
	/* An APK is both an archive and a file that gets mapped. */
	vec_push(&symbolizer->symfs, tree_of_file(path, &symbolizer->faults));
	const char *name = path_base_name(path);
	if (jit_is_dump_path(name) ||
	    (text_starts_with(name, "perf-") && text_ends_with(name, ".map")))
		return NULL;
	struct unpacked_bundle unpacked = { .path = path };
	TRY(bundle_unpack(path, &unpacked.bundle));
	if (unpacked.bundle) {
		vec_push(&symbolizer->bundles, unpacked);
		vec_push(&symbolizer->symfs,
			 tree_new(bundle_folder(unpacked.bundle), &symbolizer->faults));
		return NULL;
	}
	SCOPED(elf_file_close_at) struct elf_file *file = NULL;
	return error_wrap(elf_file_open(path, NULL, &file),
			  "not a directory, a tar or zip archive, a JIT map or a binary");
}

static struct error *read_proguard_mapping(const char *path, struct proguard_mapping **out)
{
	SCOPED(input_close_at) struct input *input = NULL;
	SCOPED(vec_free) struct buffer text = { 0 };
	TRY(input_open(path, &input));
	TRY(input_read_all(input, MAX_SECTION_BYTES, &text));
	return proguard_read(buffer_bytes(&text), out);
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
	for (size_t i = 0; i < sources->symfs_count; i++)
		TRY(error_wrap(add_symfs(symbolizer, sources->symfs[i]), "--symfs %s",
			       sources->symfs[i]));
	if (sources->proguard_mapping)
		TRY(error_wrap(
			read_proguard_mapping(sources->proguard_mapping, &symbolizer->proguard),
			"--proguard-mapping %s", sources->proguard_mapping));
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
	SCOPED(free_at) char *downloads = host_debuginfod_cache();
	if (downloads)
		symbolizer->debuginfod = tree_new(downloads, &symbolizer->faults);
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
	tree_free(symbolizer->debuginfod);
	vec_each(unpacked, &symbolizer->bundles)
		bundle_free(unpacked->bundle);
	vec_free(&symbolizer->bundles);
	proguard_free(symbolizer->proguard);
	idmap_free(&symbolizer->jit_pids);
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
	return symbols;
}

void symbolizer_expect_kernel(struct symbolizer *symbolizer, const struct build_id *id)
{
	const struct symbol_sources *sources = symbolizer->sources;
	struct build_id own = host_kernel_build_id();
	if (own.size && build_id_equal(id, &own) && !sources->kallsyms && !sources->symfs_count)
		kernel_cache_preload(&symbolizer->kernels, HOST_KALLSYMS, sources->jobs);
}

void symbolizer_start_over(struct symbolizer *symbolizer, uint32_t dso)
{
	struct dso *row = &symbolizer->catalog->dsos.items[dso];
	struct dso_symbols *symbols = symbolizer_dso(symbolizer, dso);
	symbols->is_sought = symbols->may_rename = false;
	symbols->binary = NULL;
	symbols->members.count = 0;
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
