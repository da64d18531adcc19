/* The order of a search: cheap and exact places first, and whole trees only for what is lacking. */
#include "symbols/find/finder.h"

#include "base/text.h"
#include "symbols/find/candidates.h"

struct search {
	const struct places *places;
	struct candidates found;
	char *path;          /* of the file, or the archive that holds it; "" if there is none */
	VEC(char *) names;   /* that it may have elsewhere */
	struct strpool seen; /* paths whose verdict cannot change */
};

char *finder_module_name(const char *path)
{
	const char *base = path_base_name(path) + (path[0] == '[');
	char *name = xstrndup(base, strcspn(base, ".]"));
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void try_file(struct search *search, const char *path, enum standing standing)
{
	/* What was refused before the code was found may yet be its debug file. */
	SCOPED(free_at) char *key = xasprintf("%d%d%s", standing, !search->found.code, path);
	size_t known = search->seen.strings.count;
	strpool_intern(&search->seen, key);
	if (candidates_are_complete(&search->found) || search->seen.strings.count == known)
		return;
	uint64_t archive_offset;
	struct elf_file *file = candidates_open(&search->found, path, &archive_offset);
	if (file)
		candidates_judge(&search->found, file, archive_offset, standing);
}

PRINTF_LIKE(4, 5)
static void try_in(struct search *search, const struct tree *tree, enum standing standing,
		   const char *format, ...)
{
	if (!tree || candidates_are_complete(&search->found))
		return;
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *inner = xvasprintf(format, arguments);
	va_end(arguments);
	SCOPED(free_at) char *path = tree_resolve(tree, inner);
	struct stat status;
	if (path && !stat(path, &status) && !S_ISDIR(status.st_mode))
		try_file(search, path, standing);
}

/* As perf, debuggers and simpleperf lay them out. */
static void try_build_id_paths(struct search *search, const struct tree *tree)
{
	static const char *const roots[] = { ".build-id", "usr/lib/debug/.build-id" };
	static const char *const endings[] = { "/elf", "/vdso", "", "/debug", ".debug" };
	for (int padded = 0; padded <= 1 && search->found.id.size; padded++) {
		SCOPED(free_at) char *id = build_id_path(&search->found.id, padded);
		for (size_t root = 0; root < COUNT_OF(roots); root++) {
			for (size_t ending = 0; ending < COUNT_OF(endings); ending++)
				try_in(search, tree, STANDING_NONE, "%s/%s%s", roots[root], id,
				       endings[ending]);
		}
		vec_each(name, &search->names)
			try_in(search, tree, STANDING_NONE, "%.2s%s/%s", id, id + 3, *name);
	}
}

/* It leaves an empty file for what no server had. */
static void try_debuginfod_cache(struct search *search, const struct tree *tree)
{
	static const char *const names[] = { "executable", "debuginfo" };
	if (!tree || !search->found.id.size)
		return;
	SCOPED(free_at) char *id = build_id_path(&search->found.id, false);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		SCOPED(free_at) char *inner = xasprintf("%.2s%s/%s", id, id + 3, names[i]);
		SCOPED(free_at) char *path = tree_resolve(tree, inner);
		struct stat status;
		if (path && !stat(path, &status) && status.st_size)
			try_file(search, path, STANDING_NONE);
	}
}

/* Where the kernel's `make vdso_install` and the distributions' debug packages put it. */
static void try_installed_vdso(struct search *search, const struct tree *tree, const char *release,
			       enum standing standing)
{
	vec_each(name, &search->names) {
		try_in(search, tree, standing, "lib/modules/%s/vdso/%s", release, *name);
		try_in(search, tree, standing, "usr/lib/debug/lib/modules/%s/vdso/%s", release,
		       *name);
	}
}

static void try_recorded_path(struct search *search, const struct tree *tree,
			      enum standing standing)
{
	const struct wanted_binary *wanted = search->found.wanted;
	const char *release = search->places->origin.kernel_release;
	if (search->path[0]) {
		try_in(search, tree, standing, "%s", search->path);
		try_in(search, tree, standing, "%s", wanted->path);
	} else if (text_equal(wanted->path, VDSO_PATH) && release) {
		try_installed_vdso(search, tree, release,
				   standing == STANDING_HOST ? STANDING_NONE : standing);
	} else if (wanted->kind == DSO_KERNEL && release) {
		/* Nothing proves that an installed kernel is the one that was running. */
		standing = standing == STANDING_HOST ? STANDING_NONE : standing;
		try_in(search, tree, standing, "boot/vmlinux-%s", release);
		try_in(search, tree, standing, "usr/lib/debug/boot/vmlinux-%s", release);
		try_in(search, tree, standing, "usr/lib/debug/lib/modules/%s/vmlinux", release);
		try_in(search, tree, standing, "lib/modules/%s/build/vmlinux", release);
	}
}

static void try_debug_paths(struct search *search, const struct tree *tree, enum standing standing)
{
	try_build_id_paths(search, tree);
	if (!search->found.code || !search->path[0])
		return;
	try_in(search, tree, standing, "usr/lib/debug/%s", search->path);
	try_in(search, tree, standing, "usr/lib/debug/%s.debug", search->path);
	const char *link = match_debug_link_name(search->found.code);
	if (!link)
		return;
	int length = (int)(path_base_name(search->path) - search->path);
	try_in(search, tree, standing, "%.*s%s", length, search->path, link);
	try_in(search, tree, standing, "%.*s.debug/%s", length, search->path, link);
	try_in(search, tree, standing, "usr/lib/debug/%.*s%s", length, search->path, link);
}

static void try_own_vdso(struct search *search)
{
	const struct wanted_binary *wanted = search->found.wanted;
	struct elf_file *vdso =
		search->places->host && text_equal(wanted->path, VDSO_PATH) ? host_vdso() : NULL;
	if (!vdso)
		return;
	/* A 32-bit process has another vdso, which lies low in memory. */
	bool is_same = !wanted->build_id.size &&
		       host_runs_kernel(&search->places->origin, &wanted->kernel_id) &&
		       vdso->is_64_bit == (wanted->map.start > UINT32_MAX);
	candidates_judge(&search->found, vdso, 0, is_same ? STANDING_GIVEN : STANDING_NONE);
}

/* How many trailing components two paths share. */
static size_t likeness(const char *a, const char *b)
{
	size_t shared = 0;
	for (size_t i = strlen(a), j = strlen(b); i && j && a[i - 1] == b[j - 1]; i--, j--)
		shared += a[i - 1] == '/';
	return shared;
}

/* Without a build id, several builds in a tree may fit. The one whose path is most like the
 * recorded one is taken, and none if that leaves a choice. False in that case. */
static bool try_likeliest(struct search *search, const struct path_list *paths)
{
	SCOPED(elf_file_close_at) struct elf_file *best = NULL;
	const char *best_path = NULL, *rival = NULL;
	vec_each(path, paths) {
		uint64_t archive_offset;
		SCOPED(elf_file_close_at) struct elf_file *file =
			candidates_open(&search->found, *path, &archive_offset);
		if (!file || !candidates_could_be(&search->found, file, archive_offset))
			continue;
		int order = best ? COMPARE(likeness(*path, search->path),
					   likeness(best_path, search->path))
				 : 1;
		if (order > 0) {
			elf_file_close(best);
			best = file;
			file = NULL;
			best_path = *path;
			rival = NULL;
		} else if (!order && !match_loaded_bytes(best, file)) {
			rival = *path;
		}
	}
	if (rival)
		search_note(search->found.log, SEARCH_MISMATCH, best_path,
			    "no build id was recorded to choose between this and %s", rival);
	else if (best)
		try_file(search, best_path, STANDING_GIVEN);
	return !rival;
}

static void add_files_named(struct path_list *paths, struct tree *tree, const char *name)
{
	SCOPED(vec_free) struct path_list more = tree_files_named(tree, name);
	vec_each(path, &more)
		vec_push(paths, *path);
}

static void try_by_name(struct search *search, struct tree *tree)
{
	struct candidates *found = &search->found;
	if (candidates_are_complete(found))
		return;
	SCOPED(vec_free) struct path_list paths = { 0 };
	vec_each(name, &search->names)
		add_files_named(&paths, tree, *name);
	if (!found->id.size && !found->code && !try_likeliest(search, &paths))
		return;
	vec_each(name, &search->names) {
		SCOPED(free_at) char *debug_name = xasprintf("%s.debug", *name);
		add_files_named(&paths, tree, debug_name);
	}
	vec_each(path, &paths)
		try_file(search, *path, STANDING_GIVEN);

	const char *link = found->code ? match_debug_link_name(found->code) : NULL;
	paths.count = 0;
	if (link)
		add_files_named(&paths, tree, link);
	vec_each(path, &paths)
		try_file(search, *path, STANDING_GIVEN);
}

static void try_by_id(struct search *search, struct tree *tree)
{
	struct candidates *found = &search->found;
	if (!found->id.size || candidates_are_complete(found) ||
	    (found->code && candidates_have_names(found)))
		return;
	SCOPED(vec_free) struct path_list paths = tree_files_with_id(tree, &found->id);
	vec_each(path, &paths)
		try_file(search, *path, STANDING_NONE);
}

static void search_everywhere(struct search *search)
{
	const struct places *places = search->places;
	if (search->found.wanted->given)
		try_file(search, search->found.wanted->given, STANDING_GIVEN);
	vec_each(tree, &places->given) {
		try_recorded_path(search, *tree, STANDING_GIVEN);
		try_build_id_paths(search, *tree);
	}
	try_recorded_path(search, places->host, STANDING_HOST);
	try_build_id_paths(search, places->host_cache);
	try_own_vdso(search);

	/* A tree may hold the twin of a file that only a later tree has. */
	for (int round = 0; round < 2; round++) {
		vec_each(tree, &places->given) {
			try_debug_paths(search, *tree, STANDING_GIVEN);
			try_by_name(search, *tree);
		}
	}
	try_debug_paths(search, places->host, STANDING_NONE);
	try_debuginfod_cache(search, places->debuginfod);
	vec_each(tree, &places->given)
		try_by_id(search, *tree);
}

static void add_module_names(struct search *search, const char *path)
{
	static const char *const endings[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz" };
	SCOPED(free_at) char *name = finder_module_name(path);
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		vec_push(&search->names, xasprintf("%s%s", name, endings[i]));
	if (!strchr(name, '_'))
		return;
	for (char *underscore = name; (underscore = strchr(underscore, '_'));)
		*underscore = '-';
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		vec_push(&search->names, xasprintf("%s%s", name, endings[i]));
}

/* As perf's cache and the kernel's build call it. A 32-bit process's lies low in memory. */
static void add_vdso_names(struct search *search, const struct wanted_binary *wanted)
{
	const char *bits = wanted->map.start > UINT32_MAX ? "64" : "32";
	vec_push(&search->names, xstrdup(VDSO_PATH));
	vec_push(&search->names, xasprintf("vdso%s.so", bits));
	vec_push(&search->names, xasprintf("vdso%s.so.dbg", bits));
	vec_push(&search->names, xstrdup("vdso.so"));
	vec_push(&search->names, xstrdup("vdso.so.dbg"));
	vec_push(&search->names, xstrdup("vdso"));
}

static void start_search(struct search *search, const struct wanted_binary *wanted)
{
	const char *path = wanted->path, *member = strstr(path, "!/");
	size_t length = member ? (size_t)(member - path) : strlen(path);
	if (!member && text_ends_with(path, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);
	search->path = xstrndup(path, path[0] == '[' ? 0 : length);

	if (member)
		vec_push(&search->names, xstrdup(path_base_name(member)));
	if (search->path[0])
		vec_push(&search->names, xstrdup(path_base_name(search->path)));
	if (wanted->kind == DSO_MODULE)
		add_module_names(search, path);
	if (wanted->kind == DSO_KERNEL)
		vec_push(&search->names, xstrdup("vmlinux"));
	if (text_equal(path, VDSO_PATH))
		add_vdso_names(search, wanted);
}

static void end_search(struct search *search)
{
	vec_each(name, &search->names)
		free(*name);
	vec_free(&search->names);
	strpool_free(&search->seen);
	free(search->path);
}

/* From a file in a tree, `link` must stay inside that tree. */
static void try_beside(struct search *search, const char *path, const char *link)
{
	SCOPED(free_at) char *beside =
		xasprintf("%.*s%s", (int)(path_base_name(path) - path), path, link);
	bool is_in_tree = false;
	vec_each(tree, &search->places->given) {
		size_t length = strlen(tree_root(*tree));
		if (!text_starts_with(path, tree_root(*tree)) || path[length] != '/')
			continue;
		is_in_tree = true;
		try_in(search, *tree, STANDING_NONE, "%s", beside + length);
	}
	if (!is_in_tree)
		try_file(search, beside, STANDING_NONE);
}

/* dwz's link is a path and a build id. Only a file with that id will do. */
static void add_supplement(const struct places *places, struct binary *binary,
			   struct search_log *log)
{
	struct elf_file *file = binary_dwarf_file(binary);
	struct elf_section *section = file ? elf_section_named(file, ".gnu_debugaltlink") : NULL;
	if (!section)
		return;
	struct cursor c = cursor_over(elf_section_bytes(file, section), false);
	const char *link = cursor_string(&c);
	struct bytes id = cursor_bytes(&c, cursor_left(&c));
	struct wanted_binary wanted = { .kind = DSO_USER,
					.path = link,
					.build_id = build_id_from_bytes(id.data, id.size) };
	if (!wanted.build_id.size)
		return;

	struct search_log unused = { 0 };
	struct search search = { .places = places,
				 .found = { &wanted, &places->origin, places->faults, &unused,
					    wanted.build_id, .wants_supplement = true } };
	start_search(&search, &wanted);
	if (link[0] != '/')
		try_beside(&search, file->path, link);
	search_everywhere(&search);
	if (search.found.dwarf)
		binary_set_supplement(binary, search.found.dwarf);
	else
		search_note(log, SEARCH_NOT_FOUND, link,
			    "not found, and inlined functions have their names there");
	end_search(&search);
	vec_free(&unused.lines);
}

static void note_absence(const struct search *search, struct search_log *log)
{
	const struct places *places = search->places;
	SCOPED(vec_free) struct buffer roots = { 0 };
	vec_each(tree, &places->given) {
		if (!strstr(buffer_text(&log->lines), tree_root(*tree)))
			buffer_join(&roots, ", ", tree_root(*tree));
	}
	if (search->found.id.size || host_is(&places->origin))
		buffer_join(&roots, ", ", "this host");
	const char *name =
		search->names.count ? search->names.items[0] : search->found.wanted->path;
	if (roots.count)
		search_note(log, SEARCH_NOT_FOUND, buffer_text(&roots), "no matching %s", name);
	else if (!log->lines.count)
		search_note(
			log, SEARCH_NOT_FOUND, name,
			"no --symfs was given, and the capture is not known to come from this host");
}

struct binary *find_binary(const struct places *places, const struct wanted_binary *wanted,
			   struct search_log *log)
{
	struct search search = { .places = places,
				 .found = { wanted, &places->origin, places->faults, log,
					    wanted->build_id } };
	start_search(&search, wanted);
	search_everywhere(&search);
	struct binary *binary = candidates_assemble(&search.found);
	if (binary) {
		add_supplement(places, binary, log);
		vec_each(tree, &places->given)
			binary_seek_split_units_in(binary, *tree);
	} else {
		note_absence(&search, log);
	}
	end_search(&search);
	return binary;
}
