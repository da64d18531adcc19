/* The text of source lines: what the database kept, or a file that has not changed since. */
#include "base/read_set.h"
#include "base/text.h"
#include "views/annotate/state.h"

/* Of all the files of one function. */
#define MAX_TOTAL_BYTES (256 << 20)

static void take_kept(struct annotator *annotator, struct source_file *file,
		      const struct source_text *kept)
{
	struct cursor c = cursor_over(kept->text, false);
	while (cursor_left(&c)) {
		uint64_t number = cursor_uleb(&c);
		const char *text = cursor_string(&c);
		if (c.failed)
			break;
		*idmap_at(&file->kept_lines, number, 0) = (uint32_t)file->found.text.count + 1;
		buffer_append(&file->found.text, text, strlen(text) + 1);
	}
	file->origin.path = annotation_text(annotator->annotation, kept->path);
}

static char *why_unread(const struct found_source *found, const char *name)
{
	if (found->path) {
		SCOPED(vec_free) struct buffer option = { 0 };
		SCOPED(free_at) char *map = xasprintf("%s=%s", name, found->path);
		buffer_puts(&option, "--source-map");
		command_append_word(&option, map);
		return xasprintf("it was changed after the code was built, so its lines may have "
				 "moved; %s shows it all the same",
				 buffer_text(&option));
	}
	if (found->option)
		return xasprintf(
			"it is hidden, or outside the folders that pdb reads; %s lets pdb read it",
			found->option);
	return xstrdup(
		"it was not found; --source-dir DIR or --source-map FROM=TO says where it is");
}

static void load_file(struct annotator *annotator, struct source_file *file)
{
	struct source_text kept = { 0 };
	if (!annotator->failure)
		annotator->failure = source_text_find(&annotator->kept, annotator->dso,
						      file->origin.name, &kept);
	struct found_source *found = &file->found;
	bool has_offers = annotator->search.directories.count || annotator->search.maps.count;
	if ((!kept.path || has_offers) && annotator->source_bytes <= MAX_TOTAL_BYTES)
		*found = source_search_find(&annotator->search, file->origin.name);
	bool is_newer = found->modified_at > (kept.name ? kept.built_at : annotator->recorded_at);

	if (kept.path && (!found->is_offered || is_newer)) {
		found_source_free(found);
		take_kept(annotator, file, &kept);
	} else if (!found->path || (is_newer && !found->is_offered)) {
		SCOPED(free_at) char *why = why_unread(found, file->origin.name);
		file->origin.advice = annotation_text(annotator->annotation, why);
		file->origin.is_refused = found->path || found->option;
		found_source_free(found);
	} else {
		read_set_add(found->path);
		file->origin.path = annotation_text(annotator->annotation, found->path);
		file->origin.is_newer = is_newer;
		if (is_newer)
			warnings_add(&annotator->annotation->warnings,
				     "%s is newer than the code, so its lines may have moved",
				     found->path);
	}
	annotator->source_bytes += found->text.count;
}

static const struct source_file *file_named(struct annotator *annotator, const char *name)
{
	uint32_t id = idmap_number(&annotator->file_index, (uintptr_t)name, annotator->dso);
	if (id > annotator->files.count) {
		struct source_file file = { .origin.name = name };
		load_file(annotator, &file);
		vec_push(&annotator->files, file);
		if (!(*idmap_at(&annotator->listed_files, (uintptr_t)name, !file.origin.path))++)
			vec_push(&annotator->annotation->files, file.origin);
	}
	return &annotator->files.items[id - 1];
}

const char *source_line(struct annotator *annotator, const char *file, uint32_t line)
{
	if (!file || !line)
		return NULL;
	const struct source_file *source = file_named(annotator, file);
	const struct found_source *found = &source->found;
	uint32_t kept = idmap_get(&source->kept_lines, line, 0);
	if (!kept && line > found->lines.count)
		return NULL;
	const char *text = found->text.items + (kept ? kept - 1 : found->lines.items[line - 1]);
	return arena_text(&annotator->annotation->arena, text,
			  strnlen(text, MAX_SOURCE_LINE_BYTES));
}

const char *source_advice(struct annotator *annotator, const char *file)
{
	const struct annotated_file *origin = &file_named(annotator, file)->origin;
	return origin->is_newer ? "the file is newer than the code, so its lines may have moved"
				: origin->advice;
}

void source_files_free(struct annotator *annotator)
{
	vec_each(file, &annotator->files) {
		found_source_free(&file->found);
		idmap_free(&file->kept_lines);
	}
	vec_free(&annotator->files);
	idmap_free(&annotator->file_index);
	idmap_free(&annotator->listed_files);
	source_search_free(&annotator->search);
	source_text_close(&annotator->kept);
}
