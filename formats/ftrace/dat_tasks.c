#include "formats/ftrace/dat_tasks.h"

#include "formats/text/lines.h"

struct dat_task *dat_tasks_get(struct dat_tasks *tasks, int32_t tid)
{
	uint32_t id = idmap_number(&tasks->index, (uint32_t)tid, 0);
	if (id > tasks->all.count)
		vec_push(&tasks->all,
			 (struct dat_task){ .pid = NO_ID, .comm = tid ? NULL : "<idle>" });
	return &tasks->all.items[id - 1];
}

/* "PID COUNT COMMAND", then "START END PATH" for each map, all in hex. There are no file offsets,
 * so a binary's place is counted from its first map. */
static struct error *deliver_maps(struct dat_tasks *tasks, const char *text,
				  const struct record_sink *sink)
{
	struct lines lines = lines_of((struct bytes){ (const uint8_t *)text, strlen(text) });
	struct str line;
	uint64_t pid, start, end, base = 0;
	if (!lines_take(&lines, &line) || !str_take_hex(&line, &pid) || pid > INT32_MAX)
		return NULL;
	dat_tasks_get(tasks, (int32_t)pid)->pid = (int32_t)pid;
	for (const char *path = ""; lines_take(&lines, &line);) {
		if (!str_to_hex(str_take_word(&line), &start) ||
		    !str_to_hex(str_take_word(&line), &end) || end <= start)
			continue;
		if (!str_is(str_trim(line), path) || start < base) {
			path = str_copy(&tasks->names, str_trim(line));
			base = start;
		}
		struct map_record map = { .kind = dso_kind_of_path(path, false),
					  .path = path,
					  .start = start,
					  .length = end - start,
					  .offset = OFFSET_IN_IMAGE | (start - base) };
		if (map.kind == DSO_USER)
			TRY(sink_emit(sink, &(struct record){ .type = RECORD_MAP,
							      .time = NO_TIME,
							      .pid = (int32_t)pid,
							      .tid = (int32_t)pid,
							      .map = map }));
	}
	return NULL;
}

struct error *dat_tasks_read(struct dat_tasks *tasks, const struct dat_file *file,
			     const struct record_sink *sink)
{
	struct lines lines = lines_of(file->cmdlines);
	for (struct str line; lines_take(&lines, &line);) {
		int32_t tid;
		if (str_take_id(&line, &tid) && str_take(&line, " ") && !str_is(line, "<...>"))
			dat_tasks_get(tasks, tid)->comm = str_copy(&tasks->names, line);
	}
	vec_each(maps, &file->process_maps)
		TRY(deliver_maps(tasks, *maps, sink));
	return NULL;
}

void dat_tasks_free(struct dat_tasks *tasks)
{
	idmap_free(&tasks->index);
	vec_free(&tasks->all);
	arena_free(&tasks->names);
}
