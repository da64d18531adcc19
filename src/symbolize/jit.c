#include "symbolize/jit.h"

#include <glob.h>
#include <inttypes.h>

#include "base/read_set.h"
#include "symbols/jit/map.h"

/* Of other pids' maps that are tried for a process in a container. */
#define MAX_FOREIGN_MAPS 32

/* A search for one map or dump. */
struct jit_search {
	struct symbolizer *symbolizer;
	const struct run_symbols *run;
	struct dso *dso;
	struct buffer *bytes;
	struct jit_dump *dump; /* NULL if a map is sought */
	struct search_log log;
	char *source; /* the file that is in `bytes`, or NULL */
};

static void jit_search_free(struct jit_search *search)
{
	vec_free(&search->log.lines);
	free(search->source);
}

static struct error *read_file(struct jit_search *search, const char *path)
{
	search->bytes->count = 0;
	TRY(places_read_symbol_list(path, search->run->places.faults, search->bytes));
	if (!search->dump)
		return NULL;
	jit_dump_free(search->dump);
	TRY(jit_dump_read(buffer_bytes(search->bytes), search->dump));
	uint64_t stamp = search->dso->inode_generation;
	if (stamp && stamp != search->dump->stamp)
		return error_new("it is not the dump that was imported");
	search->dso->inode_generation = search->dump->stamp;
	return NULL;
}

/* Takes over `path`, which may be NULL. */
static void try_file(struct jit_search *search, char *path, const char *doubt)
{
	SCOPED(free_at) char *owned = path;
	if (!owned || search->source)
		return;
	struct error *error = doubt ? error_new("%s", doubt) : read_file(search, path);
	if (error) {
		search_note(&search->log, SEARCH_NOT_FOUND, path, "%s", error->message);
		search->bytes->count = 0;
		error_free(error);
		return;
	}
	search_note(&search->log, SEARCH_UNVERIFIED, path, "has symbols");
	read_set_add(path);
	search->source = xstrdup(path);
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

/* A process in a container has a /tmp and a pid of its own, which show only while it runs. */
static void try_running_process(struct jit_search *search, const char *recorded, int32_t pid)
{
	if (search->source || !host_is_same_boot(&search->run->places.origin))
		return;
	int32_t inner = host_inner_pid(&search->run->places.origin, pid);
	if (!inner)
		return;
	SCOPED(free_at) char *root = xasprintf("/proc/%" PRId32 "/root", pid);
	SCOPED(free_at) char *map = xasprintf("/tmp/perf-%" PRId32 ".map", inner);
	struct tree *tree = tree_new(root, search->run->places.faults);
	char *path = tree_resolve(tree, search->dump ? recorded : map);
	try_file(search, path,
		 path ? host_doubt_about_jit_map(&search->run->places.origin, path) : NULL);
	tree_free(tree);
}

static void seek_file(struct jit_search *search, const char *recorded, int32_t pid)
{
	const struct places *places = &search->run->places;
	const char *name = path_base_name(recorded);
	vec_each(tree, &places->given)
		try_file(search, tree_resolve(*tree, recorded), NULL);
	try_file(search, file_beside_capture(search->run, name), NULL);
	vec_each(tree, &places->given) {
		if (!search->source)
			try_file(search, only_file_named(*tree, name), NULL);
	}
	if (!search->source)
		try_file(search, tree_resolve(places->host, recorded),
			 host_doubt_about_jit_map(&places->origin, recorded));
	try_running_process(search, recorded, pid);
}

static struct jit_search start_search(struct symbolizer *symbolizer, uint32_t id,
				      struct buffer *bytes)
{
	struct dso *dso = &symbolizer->catalog->dsos.items[id];
	return (struct jit_search){ .symbolizer = symbolizer,
				    .run = symbolizer_run(symbolizer, dso->run),
				    .dso = dso,
				    .bytes = bytes };
}

static void report(struct jit_search *search, const char *name, const char *source)
{
	if (!search->log.lines.count)
		search_note(&search->log, SEARCH_NOT_FOUND, name,
			    "not beside the capture, under a --symfs or %s",
			    search->dump ? "at its recorded path" : "in /tmp");
	symbolizer_report(search->symbolizer,
			  row_id(&search->symbolizer->catalog->dsos, search->dso),
			  dso_status_of_search(&search->log), source, &search->log);
}

bool jit_open_dump(struct symbolizer *symbolizer, uint32_t dso, struct jit_dump_file *out)
{
	SCOPED(jit_search_free) struct jit_search search =
		start_search(symbolizer, dso, &out->bytes);
	search.dump = &out->dump;
	seek_file(&search, search.dso->path, search.dso->pid);
	report(&search, search.dso->name, search.source);
	return search.source;
}

void jit_close_dump(struct jit_dump_file *file)
{
	jit_dump_free(&file->dump);
	vec_free(&file->bytes);
}

/* The locations of one dso, and what is found for them. */
struct jit_naming {
	struct symbolizer *symbolizer;
	uint32_t dso;
	const uint32_t *locations;
	size_t count;
	struct arena *arena;
	struct jit_finding *findings;
};

static const struct location *location_at(const struct jit_naming *naming, size_t index)
{
	return &naming->symbolizer->catalog->locations.items[naming->locations[index]];
}

static uint64_t step_back(const struct jit_naming *naming, size_t index)
{
	uint32_t run = naming->symbolizer->catalog->dsos.items[naming->dso].run;
	return location_step_back(symbolizer_run(naming->symbolizer, run),
				  location_at(naming, index));
}

/* What is kept of a piece of a dump that has locations. */
struct dumped_code {
	const char *name;
	const struct jit_line *lines;
	size_t line_count;
};

static struct dumped_code keep_code(const struct jit_naming *naming, struct jit_dump *dump,
				    const struct jit_code *code)
{
	SCOPED(vec_free) struct jit_lines lines = { 0 };
	const char *name = arena_text(naming->arena, code->name, strlen(code->name));
	if (!naming->symbolizer->sources->no_lines)
		jit_dump_lines(dump, code, &lines);
	const char *last = NULL, *kept = NULL;
	vec_each(line, &lines) {
		if (line->frame.file != last)
			kept = catalog_text(naming->symbolizer->catalog, last = line->frame.file);
		line->frame.file = kept;
		line->frame.function = name;
	}
	return (struct dumped_code){
		.name = name,
		.lines = lines.count ? arena_copy(naming->arena, lines.items,
						  lines.count * sizeof(*lines.items))
				     : NULL,
		.line_count = lines.count,
	};
}

static void name_from_dump(const struct jit_naming *naming)
{
	SCOPED(jit_close_dump) struct jit_dump_file file = { 0 };
	if (!jit_open_dump(naming->symbolizer, naming->dso, &file))
		return;
	SCOPED(free_at) struct dumped_code *kept = xcalloc(file.dump.codes.count, sizeof(*kept));
	for (size_t i = 0; i < naming->count; i++) {
		uint64_t back = step_back(naming, i),
			 offset = location_at(naming, i)->offset - back;
		const struct jit_code *code = jit_dump_code_at(&file.dump, offset);
		if (!code)
			continue;
		struct dumped_code *own = &kept[code - file.dump.codes.items];
		if (!own->name)
			*own = keep_code(naming, &file.dump, code);
		offset -= code->offset;
		naming->findings[i].naming = (struct naming){
			.address = code->address + offset + back,
			.symbol = { .name = *own->name ? own->name : NULL,
				    .address = code->address,
				    .size = code->bytes.size },
		};
		size_t before = count_while(j, own->line_count, own->lines[j].offset <= offset);
		if (before && *own->name)
			naming->findings[i].source =
				(struct source_query){ .frames = &own->lines[before - 1].frame,
						       .depth = 1 };
	}
}

/* "holder->inlined->innermost" becomes frames. */
static struct source_query split_inlines(const char *name, struct arena *arena)
{
	size_t depth = 1;
	for (const char *at = name; (at = strstr(at, "->")); at += 2)
		depth++;
	struct source_frame *frames = arena_alloc(arena, depth * sizeof(*frames));
	for (size_t i = depth; i--;) {
		const char *end = i ? strstr(name, "->") : name + strlen(name);
		frames[i] = (struct source_frame){ .function = arena_text(arena, name,
									  (size_t)(end - name)) };
		name = end + (i ? 2 : 0);
	}
	return (struct source_query){ .frames = frames, .depth = depth };
}

/* Returns how many of the locations the map covers. It names those that have no name yet, if
 * `is_trusted`. */
static size_t apply_map(const struct jit_naming *naming, const struct buffer *text, bool is_trusted)
{
	SCOPED(free_at) struct jit_query *queries = xcalloc(naming->count, sizeof(*queries));
	SCOPED(arena_free) struct arena unused = { 0 };
	SCOPED(idmap_free) struct idmap first_with_name = { 0 };
	for (size_t i = 0; i < naming->count; i++)
		queries[i].address = location_at(naming, i)->address - step_back(naming, i);
	jit_map_find(buffer_bytes(text), queries, naming->count,
		     is_trusted ? naming->arena : &unused);
	size_t covered = 0;
	for (size_t i = 0; i < naming->count; i++) {
		struct jit_finding *finding = &naming->findings[i];
		const char *name = queries[i].symbol.name;
		covered += name != NULL;
		if (!name || !is_trusted || finding->naming.symbol.name)
			continue;
		uint32_t *first = idmap_at(&first_with_name, (uintptr_t)name, 0);
		if (*first) {
			finding->naming.symbol = naming->findings[*first - 1].naming.symbol;
			finding->source = naming->findings[*first - 1].source;
			continue;
		}
		*first = (uint32_t)i + 1;
		finding->naming.symbol = queries[i].symbol;
		if (!jit_name_has_inlines((struct bytes){ (const uint8_t *)name, strlen(name) }))
			continue;
		/* Each line is only a part of the holder, so none gives its extent. */
		finding->source = split_inlines(name, naming->arena);
		finding->naming.symbol = (struct symbol){
			.name = finding->source.frames[finding->source.depth - 1].function
		};
	}
	return covered;
}

/* 0 unless the file is called perf-PID.map. */
static int32_t pid_of_map(const char *path)
{
	const char *name = path_base_name(path);
	char *end = NULL;
	long pid = text_starts_with(name, "perf-") ? strtol(name + strlen("perf-"), &end, 10) : 0;
	return pid > 0 && pid <= INT32_MAX && text_equal(end, ".map") ? (int32_t)pid : 0;
}

static bool is_map_of_run(struct symbolizer *symbolizer, uint32_t run, int32_t pid)
{
	if (!symbolizer->jit_pids.count) {
		each_row(dso, &symbolizer->catalog->dsos) {
			if (dso->kind != DSO_JIT)
				continue;
			*idmap_at(&symbolizer->jit_pids, (uint32_t)dso->pid, dso->run) = 1;
			*idmap_at(&symbolizer->jit_pids, (uint32_t)pid_of_map(dso->path),
				  dso->run) = 1;
		}
	}
	return idmap_get(&symbolizer->jit_pids, (uint32_t)pid, run);
}

static int compare_pids(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	return pid_of_map(a) != pid_of_map(b) ? COMPARE(pid_of_map(a), pid_of_map(b))
					      : strcmp(a, b);
}

static void add_maps_beside_capture(const struct run_symbols *run, struct arena *arena,
				    struct path_list *paths)
{
	SCOPED(vec_free) struct buffer pattern = { 0 };
	for (const char *at = run->capture_directory; at && *at; at++)
		buffer_printf(&pattern, "%s%c", *at == '/' ? "" : "\\", *at);
	buffer_puts(&pattern, "perf-*.map");
	glob_t found;
	if (!run->capture_directory || glob(buffer_text(&pattern), 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		vec_push(paths, arena_text(arena, found.gl_pathv[i], strlen(found.gl_pathv[i])));
	globfree(&found);
}

/* In a container, a runtime names its map by a pid that the capture does not have. Code lies at
 * random addresses, so a map that covers most of the sampled ones is this process's. */
static void seek_foreign_map(struct jit_search *search, const struct jit_naming *naming)
{
	SCOPED(arena_free) struct arena arena = { 0 };
	SCOPED(vec_free) struct path_list paths = { 0 };
	add_maps_beside_capture(search->run, &arena, &paths);
	vec_each(tree, &search->run->places.given)
		tree_add_files_starting(*tree, "perf-", &paths);
	vec_sort(&paths, compare_pids);
	const char *best = NULL;
	uint64_t best_hash = 0;
	size_t tried = 0;
	vec_each(path, &paths) {
		int32_t pid = pid_of_map(*path);
		if (!pid || is_map_of_run(search->symbolizer, search->run->id, pid) ||
		    tried++ >= MAX_FOREIGN_MAPS)
			continue;
		struct error *error = read_file(search, *path);
		bool fits = !error && 2 * apply_map(naming, search->bytes, false) > naming->count;
		error_free(error);
		if (!fits)
			continue;
		uint64_t hash = hash_bytes(search->bytes->items, search->bytes->count);
		if (best && hash != best_hash) {
			search_note(&search->log, SEARCH_MISMATCH, best,
				    "it has another pid, and %s fits the samples as well", *path);
			return;
		}
		best = *path;
		best_hash = hash;
	}
	try_file(search, best ? xstrdup(best) : NULL, NULL);
	if (search->source)
		search_note(&search->log, SEARCH_UNVERIFIED, best,
			    "it has another pid, as in a container, but covers the samples");
}

static void name_from_maps(const struct jit_naming *naming)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	SCOPED(jit_search_free)
	struct jit_search search = start_search(naming->symbolizer, naming->dso, &text);
	SCOPED(free_at) char *usual = xasprintf("/tmp/perf-%" PRId32 ".map", search.dso->pid);
	/* The path is that of the process that mapped the memory, which a child inherits. */
	int32_t mapper = pid_of_map(search.dso->path);
	seek_file(&search, usual, search.dso->pid);
	if (!search.source && mapper == search.dso->pid)
		seek_foreign_map(&search, naming);
	SCOPED(free_at) char *own = search.source;
	search.source = NULL;
	if ((!own || apply_map(naming, &text, true) < naming->count) && mapper &&
	    mapper != search.dso->pid) {
		seek_file(&search, search.dso->path, mapper);
		if (search.source)
			apply_map(naming, &text, true);
	}
	report(&search, path_base_name(usual), own ? own : search.source);
}

void jit_name_locations(struct symbolizer *symbolizer, uint32_t dso, struct arena *arena,
			struct jit_finding *findings)
{
	const struct dso_symbols *symbols = symbolizer_dso(symbolizer, dso);
	struct jit_naming naming = { .symbolizer = symbolizer,
				     .dso = dso,
				     .locations = symbols->locations.items,
				     .count = symbols->locations.count,
				     .arena = arena,
				     .findings = findings };
	for (size_t i = 0; i < naming.count; i++)
		findings[i] =
			(struct jit_finding){ .naming.address = location_at(&naming, i)->address };
	if (jit_dso_is_dump(&symbolizer->catalog->dsos.items[dso]))
		name_from_dump(&naming);
	else
		name_from_maps(&naming);
}
