#include "fleet/name_cache.h"

#include "base/bounds.h"
#include "base/text.h"
#include "fleet/rowbinary.h"
#include "fleet/schema.h"

/* Keeps one answer to some megabytes. */
#define IDS_PER_QUERY 200000

uint32_t name_cache_want(struct wanted_rows *rows, uint64_t id)
{
	size_t known = rows->numbers.count;
	uint32_t number = idmap_number(&rows->numbers, id, 0);
	if (number > known)
		rowbinary_put_id(&rows->ids, id);
	return number;
}

static const char *text_or_null(struct cursor *rows, struct name_cache *names)
{
	const char *text = rowbinary_text(rows, &names->texts);
	return *text ? text : NULL;
}

/* One name in two files of a binary means two functions. Where it was instead one function that
 * builds had in different files, each later file goes into another binary of the same name. */
static const char *path_of_build(struct name_cache *names, const struct named_frame *frame)
{
	if (!frame->function || !frame->file || !frame->path || strchr(frame->path, '/'))
		return frame->path;
	uint32_t function =
		idmap_number(&names->functions, (uintptr_t)frame->function,
			     strpool_id(&names->texts, frame->path, strlen(frame->path)));
	uint32_t *build = idmap_at(&names->builds, (uintptr_t)frame->file, function);
	vec_extend_to(&names->build_counts, function + 1);
	if (!*build)
		*build = ++names->build_counts.items[function];
	SCOPED(free_at) char *path = xasprintf("build-%u/%s", *build, frame->path);
	return *build == 1 ? frame->path : strpool_intern(&names->texts, path);
}

/* Each reads the rest of a row. The number is 0 for one that has come before. */
static void take_frame(struct name_cache *names, struct cursor *rows, uint32_t number)
{
	struct named_frame frame = { .function = text_or_null(rows, names), .verbatim = true };
	frame.path = text_or_null(rows, names);
	int kind = text_index(dso_kind_names, rowbinary_text(rows, &names->texts));
	frame.kind = (enum dso_kind)MAX(kind, 0);
	frame.file = text_or_null(rows, names);
	frame.inlined = cursor_u8(rows);
	bool has_namesake = cursor_u8(rows);
	if (!has_namesake)
		frame.path = path_of_build(names, &frame);
	vec_extend_to(&names->frames, number + 1);
	names->frames.items[number] = frame;
}

static void take_stack(struct name_cache *names, struct cursor *rows, uint32_t number)
{
	size_t depth = rowbinary_count(rows, 8);
	rows->failed |= depth > MAX_STACK_DEPTH;
	vec_extend_to(&names->stacks, number + 1);
	names->stacks.items[number] =
		(struct fetched_stack){ .first = names->links.count, .depth = (uint32_t)depth };
	for (size_t i = 0; i < depth; i++) {
		uint64_t frame = cursor_u64(rows);
		if (number)
			vec_push(&names->links, name_cache_want(&names->wanted_frames, frame));
	}
}

static void take_thread(struct name_cache *names, struct cursor *rows, uint32_t number)
{
	struct fetched_thread thread = { .process = text_or_null(rows, names) };
	thread.thread = text_or_null(rows, names);
	vec_extend_to(&names->threads, number + 1);
	names->threads.items[number] = thread;
}

static struct error *fetch(struct name_cache *names, struct client *client,
			   struct wanted_rows *wanted, const char *query,
			   void (*take)(struct name_cache *, struct cursor *, uint32_t))
{
	size_t missing = wanted->ids.count / 8, first_new = wanted->numbers.count - missing + 1;
	SCOPED(free_at) bool *has_come = xcalloc(missing + 1, sizeof(bool));
	SCOPED(vec_free) struct buffer answer = { 0 };
	for (size_t done = 0; done < wanted->ids.count; done += 8 * (size_t)IDS_PER_QUERY) {
		struct buffer ids = { .items = wanted->ids.items + done,
				      .count = MIN(wanted->ids.count - done,
						   8 * (size_t)IDS_PER_QUERY) };
		TRY(client_select(
			client, query,
			(struct attachment[]){
				{ .name = "wanted", .columns = "id UInt64", .rows = &ids }, { 0 } },
			&answer));
		struct cursor rows = client_rows(&answer);
		while (cursor_left(&rows) && !rows.failed) {
			uint32_t number = idmap_get(&wanted->numbers, cursor_u64(&rows), 0);
			bool is_new = number >= first_new && !has_come[number - first_new];
			take(names, &rows, is_new ? number : 0);
			if (is_new)
				has_come[number - first_new] = true;
			missing -= is_new;
		}
		if (rows.failed)
			return client_bad_answer(client);
	}
	wanted->ids.count = 0;
	return missing ? error_new(
				 "%s has lost the names of some stacks or threads that its captures have",
				 client_address(client))
		       : NULL;
}

struct error *name_cache_fetch(struct name_cache *names, struct client *client)
{
	TRY(fetch(names, client, &names->wanted_stacks,
		  "SELECT id, frames FROM {db}.stacks WHERE id IN wanted", take_stack));
	TRY(fetch(names, client, &names->wanted_frames,
		  "SELECT " FRAME_COLUMNS " FROM {db}.frames WHERE id IN wanted", take_frame));
	return fetch(names, client, &names->wanted_threads,
		     "SELECT " THREAD_COLUMNS " FROM {db}.threads WHERE id IN wanted", take_thread);
}

static void wanted_free(struct wanted_rows *rows)
{
	idmap_free(&rows->numbers);
	vec_free(&rows->ids);
}

void name_cache_free(struct name_cache *names)
{
	strpool_free(&names->texts);
	wanted_free(&names->wanted_frames);
	wanted_free(&names->wanted_stacks);
	wanted_free(&names->wanted_threads);
	vec_free(&names->frames);
	vec_free(&names->stacks);
	vec_free(&names->threads);
	vec_free(&names->links);
	idmap_free(&names->functions);
	idmap_free(&names->builds);
	vec_free(&names->build_counts);
}
