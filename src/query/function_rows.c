#include "query/function_rows.h"

#include "base/parallel.h"
#include "base/text.h"
#include "names/shown.h"
#include "names/stable.h"

/* Below this, a second thread costs more than it saves. */
#define NAMES_FOR_A_THREAD 512

struct function_rows {
	const struct catalog *catalog;
	struct naming_options options;
	VEC(struct function_row) all;
	struct shown_name *chosen[2]; /* short and full; NULL until needed */
	struct strpool texts;
	struct background_job shortening; /* it owns chosen[false] and `texts` while it runs */
};

/* What the frames of one function say of its file. */
struct origin {
	const char *file; /* that of most frames, if more than half have one */
	uint32_t lead;
	bool has_several, has_header;
};

static bool is_header(const char *path)
{
	static const char *const endings[] = { ".h",   ".hh",  ".hpp", ".hxx", ".tcc",
					       ".inc", ".def", ".inl", ".ipp", NULL };
	const char *ending = strrchr(path_base_name(path), '.');
	return !ending || text_index(endings, ending) >= 0;
}

/* By function. The caller owns the result. */
static struct origin *find_origins(const struct catalog *catalog)
{
	struct origin *origins = xcalloc(catalog->functions.count, sizeof(*origins));
	each_row(frame, &catalog->frames) {
		struct origin *origin = &origins[frame->function];
		if (!frame->file || !function_is_named(&catalog->functions.items[frame->function]))
			continue;
		if (frame->file == origin->file) {
			origin->lead++;
			continue;
		}
		origin->has_several |= origin->file != NULL;
		origin->has_header |= is_header(frame->file);
		if (origin->lead)
			origin->lead--;
		else
			origin->file = frame->file;
	}
	return origins;
}

/* A function with an extent is one piece of code. One without, which is inlined or came as text,
 * is known by its name alone, and a name without a scope may be that of several. Their files then
 * tell, unless one is a header: compilers let its lines stray into their callers, and back. */
static bool goes_by_file(const struct function *function, const struct origin *origin)
{
	if (function->size || !origin->file || origin->has_header)
		return false;
	const char *mark = strpbrk(function->name, ".:(<");
	return !mark || *mark == '<' || mark == function->name;
}

static bool split_by_file(struct catalog *catalog, const struct origin *origins)
{
	SCOPED(idmap_free) struct idmap parts = { 0 };
	each_row(frame, &catalog->frames) {
		const struct origin *origin = &origins[frame->function];
		struct function function = catalog->functions.items[frame->function];
		if (!origin->has_several || !frame->file || frame->file == origin->file ||
		    !goes_by_file(&function, origin))
			continue;
		uint32_t *id = idmap_at(&parts, (uintptr_t)frame->file, frame->function);
		if (!*id) {
			vec_push(&catalog->functions, function);
			*id = last_id(&catalog->functions);
		}
		frame->function = *id;
	}
	return parts.count;
}

/* For each dso, the first of its name. `perf inject` writes a file for each piece of JIT code, and
 * those of a process count as one. The caller owns the result. */
static uint32_t *find_dso_keys(struct function_rows *rows)
{
	uint32_t *keys = xcalloc(rows->catalog->dsos.count, sizeof(*keys));
	SCOPED(idmap_free) struct idmap firsts = { 0 };
	each_row(dso, &rows->catalog->dsos) {
		size_t length = text_starts_with(dso->name, "jitted-")
					? (size_t)(strrchr(dso->name, '-') - dso->name)
					: strlen(dso->name);
		uint32_t *first = idmap_at(&firsts, strpool_id(&rows->texts, dso->name, length), 0);
		if (!*first)
			*first = row_id(&rows->catalog->dsos, dso);
		keys[row_id(&rows->catalog->dsos, dso)] = *first;
	}
	return keys;
}

/* Sets has_namesake on the key of each name that one build of a binary has in several files. */
static void find_namesakes(struct function_rows *rows, const struct origin *origins)
{
	const struct catalog *catalog = rows->catalog;
	SCOPED(idmap_free) struct idmap firsts = { 0 };
	for (uint32_t id = 1; id < catalog->functions.count; id++) {
		const struct function *function = &catalog->functions.items[id];
		if (!origins[id].file || (!function->size && !goes_by_file(function, &origins[id])))
			continue;
		uint32_t key = rows->all.items[id].key;
		uint32_t *first = idmap_at(&firsts, key, function->dso);
		if (!*first)
			*first = id;
		rows->all.items[key].has_namesake |= origins[*first].file != origins[id].file;
	}
}

static void key_by_name(struct function_rows *rows, struct catalog *catalog)
{
	SCOPED(free_at) uint32_t *dsos = find_dso_keys(rows);
	SCOPED(idmap_free) struct idmap firsts = { 0 };
	const char *unknown = catalog_text(catalog, UNKNOWN_NAME);
	for (uint32_t id = 1; id < catalog->functions.count; id++) {
		const struct function *function = &catalog->functions.items[id];
		SCOPED(free_at) char *extent =
			rows->options.joins_unnamed ? NULL : catalog_extent_name(catalog, id);
		const char *name = function->name ? function->name
				   : extent       ? catalog_text(catalog, extent)
						  : unknown;
		SCOPED(free_at) char *untiered = name_without_tier(name);
		const char *shared = untiered ? catalog_text(catalog, untiered) : name;
		uint32_t *key = idmap_at(&firsts, (uintptr_t)shared, dsos[function->dso]);
		if (!*key)
			*key = id;
		rows->all.items[id] = (struct function_row){ .key = *key, .name = name };
		if (rows->all.items[*key].name != name)
			rows->all.items[*key].name = shared;
	}
}

static void key_by_file(struct function_rows *rows, const struct origin *origins)
{
	struct function_row *all = rows->all.items;
	SCOPED(idmap_free) struct idmap firsts = { 0 };
	for (uint32_t id = 1; id < rows->all.count; id++) {
		all[id] = all[all[id].key];
		if (all[id].has_namesake) {
			uint32_t *key = idmap_at(&firsts, (uintptr_t)origins[id].file, all[id].key);
			if (!*key)
				*key = id;
			all[id].key = *key;
			all[id].file = origins[id].file;
		}
		/* A function's own code knows its file better than an inlined copy does. */
		struct function_row *row = &all[all[id].key];
		if (origins[id].file && (!row->file || rows->catalog->functions.items[id].size))
			row->file = origins[id].file;
	}
}

/* The caller owns the result. */
static struct shown_name *list_names(const struct function_rows *rows)
{
	struct shown_name *names = xcalloc(rows->all.count, sizeof(*names));
	for (uint32_t id = 0; id < rows->all.count; id++) {
		struct function_row row = function_rows_get(rows, id);
		names[id] = (struct shown_name){ .full = row.name,
						 .file = function_row_telling_file(row) };
	}
	return names;
}

static void shorten_names(void *context)
{
	struct function_rows *rows = context;
	shown_names_choose(rows->chosen[false], rows->all.count, false, &rows->texts);
}

struct function_rows *function_rows_new(struct catalog *catalog, struct naming_options options)
{
	struct function_rows *rows = xmalloc(sizeof(*rows));
	*rows = (struct function_rows){ .catalog = catalog, .options = options };
	SCOPED(free_at) struct origin *origins = find_origins(catalog);
	if (split_by_file(catalog, origins)) {
		free(origins);
		origins = find_origins(catalog);
	}
	vec_extend_to(&rows->all, catalog->functions.count);
	rows->all.items->name = UNKNOWN_NAME;
	key_by_name(rows, catalog);
	find_namesakes(rows, origins);
	key_by_file(rows, origins);
	if (options.will_show && !options.full_names && rows->all.count >= NAMES_FOR_A_THREAD &&
	    parallel_usable_cores() > 1) {
		rows->chosen[false] = list_names(rows);
		background_start(&rows->shortening, 2, shorten_names, rows);
	}
	return rows;
}

void function_rows_free(struct function_rows *rows)
{
	if (!rows)
		return;
	background_finish(&rows->shortening);
	vec_free(&rows->all);
	free(rows->chosen[false]);
	free(rows->chosen[true]);
	strpool_free(&rows->texts);
	free(rows);
}

/* `pdb why` adds its sentences to the catalog, as functions of a binary without a name. */
static bool is_sentence(const struct function_rows *rows, uint32_t function)
{
	return function >= rows->all.count ||
	       (function && !*catalog_dso_of(rows->catalog, function)->name);
}

struct function_row function_rows_get(const struct function_rows *rows, uint32_t function)
{
	if (function < rows->all.count)
		return rows->all.items[rows->all.items[function].key];
	return (struct function_row){
		.key = function, .name = function_name(&rows->catalog->functions.items[function])
	};
}

static void choose_names(struct function_rows *rows, bool keeps_full)
{
	background_finish(&rows->shortening);
	if (rows->chosen[keeps_full])
		return;
	rows->chosen[keeps_full] = list_names(rows);
	shown_names_choose(rows->chosen[keeps_full], rows->all.count, keeps_full, &rows->texts);
}

static const char *chosen_name(struct function_rows *rows, uint32_t function, bool keeps_full)
{
	struct function_row row = function_rows_get(rows, function);
	if (is_sentence(rows, function) || !rows->catalog->functions.items[function].name ||
	    (keeps_full && !row.has_namesake))
		return row.name;
	choose_names(rows, keeps_full);
	return rows->chosen[keeps_full][function].shown;
}

const char *function_rows_short_name(struct function_rows *rows, uint32_t function)
{
	return chosen_name(rows, function, false);
}

const char *function_rows_shown(struct function_rows *rows, uint32_t function)
{
	return chosen_name(rows, function, rows->options.full_names);
}
