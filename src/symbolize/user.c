#include "symbolize/user.h"

#include <inttypes.h>

#include "base/text.h"

/* Each costs a search, and a real app has far fewer libraries. */
#define MAX_ARCHIVE_MEMBERS 256

static const struct symbol *symbol_at_offset(void *binary, uint64_t offset)
{
	uint64_t address;
	return binary_address_of_offset(binary, offset, &address)
		       ? binary_symbol_at(binary, address)
		       : NULL;
}

void user_seek_binary(struct symbolizer *symbolizer, uint32_t id)
{
	const struct dso *dso = &symbolizer->catalog->dsos.items[id];
	struct wanted_binary wanted = wanted_binary_of(dso);
	struct search_log log = { 0 };
	struct binary *binary =
		binary_pool_find(&symbolizer->binaries,
				 &symbolizer_run(symbolizer, dso->run)->places, &wanted, &log);
	if (log.outcome == SEARCH_UNVERIFIED &&
	    recorded_names_contradict(symbolizer, id, symbol_at_offset, binary)) {
		search_note(&log, SEARCH_MISMATCH, binary_file(binary)->path,
			    "its names differ from the recorded ones");
		log.outcome = SEARCH_MISMATCH;
		binary = NULL;
	}
	symbolizer_dso(symbolizer, id)->binary = binary;
	bool is_stripped = binary && !binary_has_full_symbols(binary);
	symbolizer_report(symbolizer, id, is_stripped ? DSO_STRIPPED : dso_status_of_search(&log),
			  binary ? binary_names_file(binary)->path : NULL, &log);
	vec_free(&log.lines);
}

/* Takes over `path`, which may be NULL. Returns it if the map is now loaded, else NULL. */
static char *load_jit_map(const struct run_symbols *run, struct dso_symbols *symbols, char *path,
			  const char *doubt, struct search_log *log)
{
	if (!path)
		return NULL;
	struct error *error =
		doubt ? error_new("%s", doubt)
		      : places_read_symbol_list(path, run->places.faults, &symbols->jit_map);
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

void user_seek_jit_map(struct symbolizer *symbolizer, uint32_t id)
{
	struct dso_symbols *symbols = symbolizer_dso(symbolizer, id);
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
	symbolizer_report(symbolizer, id, dso_status_of_search(&log), source, &log);
	vec_free(&log.lines);
}

struct binary *user_archive_member(struct symbolizer *symbolizer, uint32_t dso, uint64_t offset)
{
	const struct dso *row = &symbolizer->catalog->dsos.items[dso];
	uint64_t address;
	struct dso_symbols *symbols = symbolizer_dso(symbolizer, dso);
	vec_each(member, &symbols->members) {
		if (member->offset == offset ||
		    (member->binary && binary_address_of_offset(member->binary, offset, &address)))
			return member->binary;
	}
	if (symbols->members.count >= MAX_ARCHIVE_MEMBERS) {
		binary_file(symbols->binary)->omitted[OMITTED_CODE]++;
		return NULL;
	}
	struct wanted_binary wanted = { .kind = DSO_USER,
					.path = row->path,
					.inode = { row->inode, row->inode_generation },
					.map.offset = offset };
	struct search_log log = { 0 };
	struct binary *binary =
		binary_pool_find(&symbolizer->binaries,
				 &symbolizer_run(symbolizer, row->run)->places, &wanted, &log);
	vec_free(&log.lines);
	vec_push(&symbols->members, (struct archive_member){ .offset = offset, .binary = binary });
	return binary;
}
