#include "symbolize/code/source.h"

#include "base/read_set.h"
#include "base/source_search.h"
#include "store/source_text.h"

#define MAX_KEPT_BYTES (256 << 20)

struct line_range {
	uint32_t first, last;
};

struct wanted_source {
	uint32_t dso, name;
	int64_t built_at;
	VEC(struct line_range) ranges;
};

/* By function and then by line, as the source view has them. */
static int compare_places(const void *left, const void *right)
{
	const struct code_place *a = left, *b = right;
	if (a->file != b->file)
		return COMPARE(a->file, b->file);
	return a->function != b->function ? COMPARE(a->function, b->function)
					  : COMPARE(a->line, b->line);
}

static struct wanted_source *file_of(struct source_keeper *keeper, uint32_t dso, uint32_t name,
				     int64_t built_at)
{
	uint32_t id = idmap_number(&keeper->index, name, dso);
	if (id > keeper->files.count) {
		const struct catalog *catalog = keeper->catalog;
		const struct run *run = &catalog->runs.items[catalog->dsos.items[dso].run];
		/* A binary's date may be that of a copy, but it was built before it ran. */
		int64_t started_at =
			run->recorded_at - (MAX(run->end_time, 0) - MAX(run->start_time, 0));
		vec_push(&keeper->files,
			 (struct wanted_source){
				 .dso = dso,
				 .name = name,
				 .built_at = built_at > 0 ? MIN(built_at, run->recorded_at)
							  : started_at });
	}
	return &keeper->files.items[id - 1];
}

void source_keeper_add(struct source_keeper *keeper, const struct code *code, int64_t built_at)
{
	SCOPED(vec_free) VEC(struct code_place) places = { 0 };
	vec_each(place, &code->places) {
		if (place->file && place->line)
			vec_push(&places, *place);
	}
	vec_sort(&places, compare_places);
	vec_each(place, &places) {
		struct wanted_source *file = file_of(keeper, code->dso, place->file, built_at);
		if (place > places.items && place[-1].file == place->file &&
		    place[-1].function == place->function &&
		    place->line - place[-1].line <= MAX_LINES_BETWEEN + 1)
			vec_last(&file->ranges)->last = place->line;
		else
			vec_push(&file->ranges, (struct line_range){ place->line, place->line });
	}
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct line_range *)left)->first,
		       ((const struct line_range *)right)->first);
}

static void pack_lines(struct wanted_source *file, const struct found_source *found,
		       struct buffer *out)
{
	vec_sort(&file->ranges, compare_ranges);
	size_t next = 1;
	vec_each(range, &file->ranges) {
		for (next = MAX(next, range->first); next <= MIN(range->last, found->lines.count);
		     next++) {
			const char *line = found->text.items + found->lines.items[next - 1];
			buffer_append_uleb(out, next);
			buffer_append(out, line, strnlen(line, MAX_SOURCE_LINE_BYTES));
			vec_push(out, '\0');
		}
	}
}

static int compare_files(const void *left, const void *right)
{
	const struct wanted_source *a = left, *b = right;
	return a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(a->dso, b->dso);
}

struct error *source_keeper_write(struct source_keeper *keeper,
				  const struct symbol_sources *sources, struct db_writer *database)
{
	SCOPED(source_search_free)
	struct source_search search = { .directories = sources->source_dirs,
					.maps = sources->source_maps };
	SCOPED(found_source_free) struct found_source found = { 0 };
	SCOPED(vec_free) VEC(struct source_text) texts = { 0 };
	SCOPED(vec_free) struct buffer packed = { 0 };
	SCOPED(arena_free) struct arena arena = { 0 };
	SCOPED(idmap_free) struct idmap kept_names = { 0 };
	size_t kept_bytes = 0;
	vec_sort(&keeper->files, compare_files);
	vec_each(file, &keeper->files) {
		struct source_text text = { .dso = file->dso,
					    .name = strpool_text(&keeper->writer->names,
								 file->name),
					    .built_at = file->built_at };
		if (sources->keeps_source &&
		    (file == keeper->files.items || file[-1].name != file->name)) {
			found_source_free(&found);
			found = source_search_find(&search, text.name);
		}
		packed.count = 0;
		if (found.path && found.modified_at <= file->built_at &&
		    kept_bytes < MAX_KEPT_BYTES)
			pack_lines(file, &found, &packed);
		if (packed.count) {
			read_set_add(found.path);
			text.path = catalog_text(keeper->catalog, found.path);
			text.text = (struct bytes){ arena_copy(&arena, packed.items, packed.count),
						    packed.count };
			kept_bytes += packed.count;
			idmap_number(&kept_names, file->name, 0);
		}
		vec_push(&texts, text);
	}
	if (kept_names.count && sources->kept_source_files)
		*sources->kept_source_files = kept_names.count;
	return source_text_write(database, texts.items, texts.count);
}

void source_keeper_free(struct source_keeper *keeper)
{
	vec_each(file, &keeper->files)
		vec_free(&file->ranges);
	vec_free(&keeper->files);
	idmap_free(&keeper->index);
}
