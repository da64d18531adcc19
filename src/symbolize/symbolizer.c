/* Finds each dso's source of names. resolve.c applies them to the locations. */
#include <inttypes.h>

#include "base/bounds.h"
#include "base/input.h"
#include "base/text.h"
#include "symbolize/state.h"
#include "symbols/demangle.h"
#include "symbols/kallsyms.h"

/* Each costs a search, and a real app has far fewer libraries. */
#define MAX_ARCHIVE_MEMBERS 256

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
		TRY(error_wrap(read_given_kallsyms(sources->kallsyms, &symbolizer->kallsyms),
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
	binary_close(run->vmlinux);
	symtab_free(run->kallsyms);
	free(run->kallsyms_path);
	free(run);
}

static void free_dso(struct dso_symbols *dso)
{
	if (!dso)
		return;
	binary_close(dso->binary);
	vec_each(member, &dso->members)
		binary_close(member->binary);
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
	vec_each(dso, &symbolizer->retired)
		free_dso(*dso);
	vec_free(&symbolizer->retired);
	vec_free(&symbolizer->dsos);
	vec_free(&symbolizer->runs);
	vec_free(&symbolizer->symfs);
	vec_free(&symbolizer->kallsyms);
	read_faults_free(&symbolizer->faults);
	free(symbolizer);
}

static void look_beside_capture(struct run_symbols *run, const char *capture)
{
	if (!capture || text_equal(capture, "-"))
		return;
	int length = (int)(path_base_name(capture) - capture);
	run->capture_directory = length ? xasprintf("%.*s", length, capture) : xstrdup("./");
	SCOPED(free_at) char *cache = xasprintf("%.*sbinary_cache", length, capture);
	struct stat status;
	if (!stat(cache, &status) && S_ISDIR(status.st_mode)) {
		run->binary_cache = tree_new(cache, run->places.faults);
		vec_push(&run->places.given, run->binary_cache);
	}
}

struct run_symbols *symbolizer_run(struct symbolizer *symbolizer, uint32_t id)
{
	const struct catalog *catalog = symbolizer->catalog;
	vec_extend_to(&symbolizer->runs, (size_t)id + 1);
	if (symbolizer->runs.items[id])
		return symbolizer->runs.items[id];
	struct run_symbols *run = symbolizer->runs.items[id] = xcalloc(1, sizeof(*run));
	run->id = id;
	run->places.origin = (struct origin){
		.hostname = catalog_fact(catalog, id, FACT_HOSTNAME),
		.kernel_release = catalog_fact(catalog, id, FACT_KERNEL_RELEASE),
		.arch = arch_from_name(catalog_fact(catalog, id, FACT_ARCH)),
		.byte_order = catalog_fact(catalog, id, FACT_BYTE_ORDER),
		.recorded_at = catalog->runs.items[id].recorded_at,
	};
	run->places.faults = &symbolizer->faults;
	run->places.host = symbolizer->host;
	run->places.host_cache = symbolizer->host_cache;
	vec_each(tree, &symbolizer->symfs)
		vec_push(&run->places.given, *tree);
	look_beside_capture(run, catalog_fact(catalog, id, FACT_PATH));
	return run;
}

struct dso_symbols *symbolizer_dso(struct symbolizer *symbolizer, uint32_t dso)
{
	vec_extend_to(&symbolizer->dsos, (size_t)dso + 1);
	if (!symbolizer->dsos.items[dso])
		symbolizer->dsos.items[dso] = xcalloc(1, sizeof(struct dso_symbols));
	return symbolizer->dsos.items[dso];
}

struct wanted_binary wanted_binary_of(const struct dso *dso)
{
	return (struct wanted_binary){ dso->kind,
				       dso->path,
				       dso->build_id,
				       { dso->inode, dso->inode_generation },
				       { dso->map_start, dso->map_length, dso->map_offset } };
}

enum dso_status status_of_search(const struct search_log *log)
{
	static const enum dso_status statuses[] = {
		[SEARCH_NOT_FOUND] = DSO_NOT_FOUND, [SEARCH_WRONG_ARCH] = DSO_WRONG_ARCH,
		[SEARCH_MISMATCH] = DSO_MISMATCH,   [SEARCH_UNVERIFIED] = DSO_UNVERIFIED,
		[SEARCH_VERIFIED] = DSO_VERIFIED,
	};
	return statuses[log->outcome];
}

static int worth(enum dso_status status)
{
	static const int worths[] = {
		[DSO_NOT_SOUGHT] = 0, [DSO_NOT_FOUND] = 1,  [DSO_WRONG_ARCH] = 2,
		[DSO_MISMATCH] = 2,   [DSO_HIDDEN] = 2,     [DSO_STRIPPED] = 3,
		[DSO_RECORDED] = 4,   [DSO_UNVERIFIED] = 5, [DSO_VERIFIED] = 6,
	};
	return worths[status];
}

void symbolizer_report(struct symbolizer *symbolizer, uint32_t id, enum dso_status status,
		       const char *source, struct search_log *log)
{
	struct dso *dso = &symbolizer->catalog->dsos.items[id];
	if (dso->has_recorded_names && worth(status) < worth(DSO_RECORDED))
		status = DSO_RECORDED;
	if (worth(status) < worth(dso->status) || (status == dso->status && dso->source && !source))
		return;
	symbolizer_dso(symbolizer, id)->may_rename = !dso->has_recorded_names;
	dso->status = status;
	dso->source = catalog_text(symbolizer->catalog, source);
	dso->detail = log->lines.count ? catalog_text(symbolizer->catalog, buffer_text(&log->lines))
				       : NULL;
}

bool contradicts_recorded_names(struct symbolizer *symbolizer, uint32_t dso,
				const struct symbol *(*symbol_at)(void *context, uint64_t offset),
				void *context)
{
	const struct catalog *catalog = symbolizer->catalog;
	if (!catalog->dsos.items[dso].has_recorded_names)
		return false;
	/* By function. A binary, which has passed other checks, may differ in a few aliases. */
	const size_t enough = 200, aliases = catalog->dsos.items[dso].kind == DSO_USER ? 2 : 0;
	size_t agreed = 0, differed = 0;
	struct idmap seen = { 0 };
	each_row(location, &catalog->locations) {
		if (location->dso != dso || !location->has_offset || seen.count >= enough)
			continue;
		uint32_t function = catalog_holder(catalog, row_id(&catalog->locations, location));
		const char *recorded = catalog->functions.items[function].name;
		const struct symbol *symbol =
			symbol_at(context, location->offset - location->is_return);
		if (!recorded || !symbol || idmap_get(&seen, function, 0))
			continue;
		*idmap_at(&seen, function, 0) = 1;
		SCOPED(free_at) char *name = demangle(symbol->name);
		*(text_equal(name, recorded) ? &agreed : &differed) += 1;
	}
	idmap_free(&seen);
	return differed > MAX(agreed, aliases);
}

static const struct symbol *symbol_at_offset(void *binary, uint64_t offset)
{
	uint64_t address;
	return binary_address_of_offset(binary, offset, &address)
		       ? binary_symbol_at(binary, address)
		       : NULL;
}

static void seek_user_binary(struct symbolizer *symbolizer, uint32_t id,
			     struct dso_symbols *symbols)
{
	const struct dso *dso = &symbolizer->catalog->dsos.items[id];
	struct wanted_binary wanted = wanted_binary_of(dso);
	struct search_log log = { 0 };
	struct binary *binary =
		find_binary(&symbolizer_run(symbolizer, dso->run)->places, &wanted, &log);
	if (log.outcome == SEARCH_UNVERIFIED &&
	    contradicts_recorded_names(symbolizer, id, symbol_at_offset, binary)) {
		search_note(&log, SEARCH_MISMATCH, binary_file(binary)->path,
			    "its names differ from the recorded ones");
		log.outcome = SEARCH_MISMATCH;
		binary_close(binary);
		binary = NULL;
	}
	symbols->binary = binary;
	bool is_stripped = binary && !binary_has_full_symbols(binary);
	symbolizer_report(symbolizer, id, is_stripped ? DSO_STRIPPED : status_of_search(&log),
			  binary ? binary_names_file(binary)->path : NULL, &log);
	vec_free(&log.lines);
}

/* Takes over `path`, which may be NULL. Returns it if the map is now loaded, else NULL. */
static char *load_jit_map(const struct run_symbols *run, struct dso_symbols *symbols, char *path,
			  const char *doubt, struct search_log *log)
{
	if (!path)
		return NULL;
	struct error *error = doubt ? error_new("%s", doubt)
				    : read_symbol_list(path, run->places.faults, &symbols->jit_map);
	if (!error) {
		search_note(log, SEARCH_UNVERIFIED, path, "has symbols");
		return path;
	}
	search_note(log, SEARCH_NOT_FOUND, path, "%s", error->message);
	symbols->jit_map.count = 0;
	error_free(error);
	free(path);
	return NULL;
}

static char *file_beside_capture(const struct run_symbols *run, const char *name)
{
	if (!run->capture_directory)
		return NULL;
	SCOPED(free_at) char *path = xasprintf("%s%s", run->capture_directory, name);
	struct stat status;
	return stat(path, &status) ? NULL : xstrdup(path);
}

static char *only_file_named(struct tree *tree, const char *name)
{
	SCOPED(vec_free) struct path_list paths = tree_files_named(tree, name);
	return paths.count == 1 ? xstrdup(paths.items[0]) : NULL;
}

static void seek_jit_map(struct symbolizer *symbolizer, uint32_t id, struct dso_symbols *symbols)
{
	const struct dso *dso = &symbolizer->catalog->dsos.items[id];
	const struct run_symbols *run = symbolizer_run(symbolizer, dso->run);
	SCOPED(free_at) char *usual = xasprintf("/tmp/perf-%" PRId32 ".map", dso->pid);
	const char *name = path_base_name(usual);
	struct search_log log = { 0 };
	SCOPED(free_at) char *source = NULL;
	vec_each(tree, &run->places.given) {
		if (!source)
			source = load_jit_map(run, symbols, tree_resolve(*tree, usual), NULL, &log);
	}
	if (!source)
		source = load_jit_map(run, symbols, file_beside_capture(run, name), NULL, &log);
	vec_each(tree, &run->places.given) {
		if (!source)
			source = load_jit_map(run, symbols, only_file_named(*tree, name), NULL,
					      &log);
	}
	if (!source)
		source = load_jit_map(run, symbols, tree_resolve(symbolizer->host, usual),
				      host_doubt_about_jit_map(&run->places.origin, usual), &log);
	if (!log.lines.count)
		search_note(&log, SEARCH_NOT_FOUND, name,
			    "not beside the capture, under a --symfs or in /tmp");
	symbolizer_report(symbolizer, id, status_of_search(&log), source, &log);
	vec_free(&log.lines);
}

struct dso_symbols *symbolizer_seek(struct symbolizer *symbolizer, uint32_t id)
{
	struct dso_symbols *symbols = symbolizer_dso(symbolizer, id);
	if (symbols->is_sought)
		return symbols;
	symbols->is_sought = true;
	const struct dso *dso = &symbolizer->catalog->dsos.items[id];
	if (dso_kind_is_kernel(dso->kind))
		kernel_seek(symbolizer, id);
	else if (dso->kind == DSO_USER && dso->path[0])
		seek_user_binary(symbolizer, id, symbols);
	else if (dso->kind == DSO_JIT)
		seek_jit_map(symbolizer, id, symbols);
	return symbols;
}

void symbolizer_start_over(struct symbolizer *symbolizer, uint32_t dso)
{
	struct dso *row = &symbolizer->catalog->dsos.items[dso];
	vec_push(&symbolizer->retired, symbolizer_dso(symbolizer, dso));
	symbolizer->dsos.items[dso] = NULL;
	row->status = DSO_NOT_SOUGHT;
	row->source = row->detail = NULL;
}

struct binary *symbolizer_binary(struct symbolizer *symbolizer, uint32_t dso)
{
	const struct dso_symbols *symbols = symbolizer_seek(symbolizer, dso);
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

	struct dso_symbols *symbols = symbolizer_dso(symbolizer, dso);
	vec_each(member, &symbols->members) {
		if (member->offset == offset ||
		    (member->binary && binary_address_of_offset(member->binary, offset, &address)))
			return member->binary;
	}
	if (symbols->members.count >= MAX_ARCHIVE_MEMBERS) {
		binary_file(first)->omitted[OMITTED_CODE]++;
		return NULL;
	}
	struct wanted_binary wanted = { DSO_USER, row->path,
					.inode = { row->inode, row->inode_generation },
					.map.offset = offset };
	struct search_log log = { 0 };
	struct binary *binary =
		find_binary(&symbolizer_run(symbolizer, row->run)->places, &wanted, &log);
	vec_free(&log.lines);
	vec_push(&symbols->members, (struct archive_member){ offset, binary });
	return binary;
}
