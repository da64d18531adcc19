#include "views/export/trace_event/writer.h"

#include <inttypes.h>

#include "output/escape.h"

/* Above any id that a kernel gives. */
#define FIRST_SPARE_ID 5000000
#define FIRST_LINE "{\"otherData\":{\"exporter\":\"pdb\"},\"traceEvents\":["
#define OWN_MEMBER "pdb"

void trace_writer_start(struct trace_writer *writer, FILE *stream, const struct profile *profile,
			uint32_t run)
{
	const struct catalog *catalog = profile->catalog;
	*writer = (struct trace_writer){ .stream = stream,
					 .profile = profile,
					 .catalog = catalog,
					 .run = run,
					 .next_spare_id = FIRST_SPARE_ID };
	vec_extend_to(&writer->last_rows, catalog->threads.count);
	for (uint32_t id = 1; id < catalog->threads.count; id++) {
		const struct thread *thread = &catalog->threads.items[id];
		int32_t highest = MAX(thread->tid, catalog_process_of(catalog, id)->pid);
		writer->last_rows.items[thread->life] = id;
		writer->next_spare_id = MAX(writer->next_spare_id, (int64_t)highest + 1);
	}
}

static void put_key(struct trace_writer *writer, const char *key)
{
	struct buffer *line = &writer->line;
	buffer_puts(line, *vec_last(line) == '{' ? "\"" : ",\"");
	buffer_puts(line, key);
	buffer_puts(line, "\":");
}

void trace_writer_json(struct trace_writer *writer, const char *key, const char *json)
{
	put_key(writer, key);
	buffer_puts(&writer->line, json);
}

void trace_writer_text(struct trace_writer *writer, const char *key, const char *text)
{
	if (!text)
		return;
	put_key(writer, key);
	escape_json(&writer->line, text);
}

void trace_writer_id(struct trace_writer *writer, const char *key, int64_t id)
{
	if (id == NO_ID)
		return;
	put_key(writer, key);
	buffer_printf(&writer->line, "%" PRId64, id);
}

void trace_writer_time(struct trace_writer *writer, const char *key, int64_t nanoseconds)
{
	uint64_t size = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
	put_key(writer, key);
	buffer_printf(&writer->line, "%s%" PRIu64, nanoseconds < 0 ? "-" : "", size / 1000);
	if (size % 1000)
		buffer_printf(&writer->line, ".%03" PRIu64, size % 1000);
}

void trace_writer_close(struct trace_writer *writer, const char *next_key)
{
	static const char empty[] = ",\"" OWN_MEMBER "\":{";
	struct buffer *line = &writer->line;
	size_t size = strlen(empty);
	if (line->count > size && !memcmp(line->items + line->count - size, empty, size))
		line->count -= size;
	else
		buffer_puts(line, "}");
	if (next_key)
		trace_writer_json(writer, next_key, "{");
}

static void start_line(struct trace_writer *writer, char phase, const char *name, int64_t pid)
{
	writer->line.count = 0;
	buffer_printf(&writer->line, "%s\n{\"ph\":\"%c\"", writer->has_lines ? "," : FIRST_LINE,
		      phase);
	writer->has_lines = true;
	trace_writer_text(writer, "name", name);
	trace_writer_id(writer, "pid", pid);
}

void trace_writer_end(struct trace_writer *writer)
{
	buffer_puts(&writer->line, "}");
	fwrite(writer->line.items, 1, writer->line.count, writer->stream);
}

static void end_with_name(struct trace_writer *writer, const char *name)
{
	trace_writer_close(writer, "args");
	trace_writer_text(writer, "name", name);
	trace_writer_close(writer, NULL);
	trace_writer_end(writer);
}

static void name_process(struct trace_writer *writer, int64_t pid, const char *name)
{
	size_t known = writer->named_processes.count;
	if (!name || idmap_number(&writer->named_processes, (uint64_t)pid, 0) <= known)
		return;
	start_line(writer, 'M', "process_name", pid);
	trace_writer_json(writer, OWN_MEMBER, "{");
	end_with_name(writer, name);
}

/* The ids that a track is drawn under, of which each may be a spare one. */
struct shown_ids {
	int64_t pid, tid;
};

static int64_t spare_id(struct trace_writer *writer, uint64_t key, uint32_t subkey, bool *is_new)
{
	size_t known = writer->tracks.count;
	uint32_t number = idmap_number(&writer->tracks, key, subkey);
	*is_new = number > known;
	return writer->next_spare_id + number;
}

static int64_t machine_id(struct trace_writer *writer)
{
	name_process(writer, writer->next_spare_id, "machine");
	return writer->next_spare_id;
}

static void put_true_ids(struct trace_writer *writer, struct shown_ids shown, int32_t pid,
			 int32_t tid)
{
	trace_writer_json(writer, OWN_MEMBER, "{");
	if (shown.pid != pid && pid == NO_ID)
		trace_writer_json(writer, "pid", "null");
	else if (shown.pid != pid)
		trace_writer_id(writer, "pid", pid);
	if (shown.tid != tid && tid == NO_ID)
		trace_writer_json(writer, "tid", "null");
	else if (shown.tid != tid)
		trace_writer_id(writer, "tid", tid);
}

/* A thread of no known process is drawn as a process of its own. */
static struct shown_ids show_thread(struct trace_writer *writer, uint32_t last_row)
{
	const struct thread *thread = &writer->catalog->threads.items[last_row];
	const struct process *process = catalog_process_of(writer->catalog, last_row);
	bool is_new;
	int64_t spare = spare_id(writer, 0, last_row, &is_new);
	struct shown_ids shown = { .tid = thread->tid == NO_ID ? spare : thread->tid };
	shown.pid = process->pid == NO_ID ? shown.tid : process->pid;
	if (is_new)
		name_process(writer, shown.pid, process->name);
	if (is_new && thread->name) {
		start_line(writer, 'M', "thread_name", shown.pid);
		trace_writer_id(writer, "tid", shown.tid);
		put_true_ids(writer, shown, process->pid, thread->tid);
		end_with_name(writer, thread->name);
	}
	return shown;
}

static struct shown_ids show_track(struct trace_writer *writer, struct trace_track track,
				   uint32_t last_row)
{
	struct shown_ids shown = show_thread(writer, last_row);
	if (!track.lane)
		return shown;
	bool is_new;
	uint64_t lane = (uintptr_t)track.lane;
	shown.pid = track.is_of_cpu ? machine_id(writer) : shown.pid;
	shown.tid = track.is_of_cpu ? spare_id(writer, ~lane, (uint32_t)track.cpu, &is_new)
				    : spare_id(writer, lane, last_row, &is_new);
	if (!is_new)
		return shown;
	const struct thread *thread = &writer->catalog->threads.items[last_row];
	SCOPED(free_at) char *name =
		track.is_of_cpu ? xasprintf("CPU %d: %s", track.cpu, track.lane)
				: xasprintf("%s %d: %s", thread->name ? thread->name : "thread",
					    thread->tid, track.lane);
	start_line(writer, 'M', "thread_name", shown.pid);
	trace_writer_id(writer, "tid", shown.tid);
	trace_writer_json(writer, OWN_MEMBER, "{");
	end_with_name(writer, name);
	return shown;
}

void trace_writer_begin(struct trace_writer *writer, char phase, const char *name, int64_t time,
			struct trace_track track)
{
	const struct catalog *catalog = writer->catalog;
	uint32_t last_row = writer->last_rows.items[catalog->threads.items[track.thread].life];
	struct shown_ids shown = show_track(writer, track, last_row);
	start_line(writer, phase, name, shown.pid);
	trace_writer_id(writer, "tid", shown.tid);
	trace_writer_time(writer, "ts", time);
	put_true_ids(writer, shown, catalog_process_of(catalog, last_row)->pid,
		     catalog->threads.items[last_row].tid);
	writer->written++;
}

void trace_writer_begin_in_process(struct trace_writer *writer, char phase, const char *name,
				   int64_t time, int32_t pid)
{
	int64_t shown = pid == NO_ID ? machine_id(writer) : pid;
	start_line(writer, phase, name, shown);
	trace_writer_id(writer, "tid", shown);
	trace_writer_time(writer, "ts", time);
	trace_writer_json(writer, OWN_MEMBER, "{");
	writer->written++;
}

void trace_writer_finish(struct trace_writer *writer)
{
	fputs("\n]}\n", writer->stream);
}

void trace_writer_free(struct trace_writer *writer)
{
	vec_free(&writer->line);
	idmap_free(&writer->tracks);
	idmap_free(&writer->named_processes);
	vec_free(&writer->last_rows);
}
