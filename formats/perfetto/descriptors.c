#include "formats/perfetto/descriptors.h"

#include <inttypes.h>

#define MAX_ANCESTORS 64

enum {
	TRACK_UUID = 1,
	TRACK_NAME,
	TRACK_PROCESS,
	TRACK_THREAD,
	TRACK_PARENT,
	TRACK_COUNTER = 8,
	TRACK_STATIC_NAME = 10,
	TRACK_ATRACE_NAME = 13,
};
enum { PROCESS_PID = 1, PROCESS_COMMAND, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum {
	COUNTER_TYPE = 1,
	COUNTER_UNIT = 3,
	COUNTER_MULTIPLIER,
	COUNTER_IS_INCREMENTAL,
	COUNTER_UNIT_NAME
};
enum { TYPE_THREAD_TIME = 1, TYPE_INSTRUCTIONS };
enum { UNIT_OF_TIME = 1, UNIT_OF_SIZE = 3 };

struct track *descriptors_find(const struct descriptors *tracks, uint64_t uuid)
{
	uint32_t number = idmap_get(&tracks->index, uuid, 0);
	return number ? &tracks->all.items[number - 1] : NULL;
}

void descriptors_add_process(struct descriptors *tracks, struct cursor process, struct track *track)
{
	struct task_table *tasks = &tracks->trace->tasks;
	struct wire_fields fields = wire_fields_of(process);
	const char *name = task_table_name(tasks, wire_bytes(&fields.at[PROCESS_NAME]));
	wire_each(field, &process) {
		if (!name && field.number == PROCESS_COMMAND)
			name = task_table_name(tasks, wire_bytes(&field));
	}
	track->pid = wire_id(&fields.at[PROCESS_PID]);
	if (name)
		task_table_add(
			tasks,
			(struct task_fact){ .id = track->pid, .pid = NO_ID, .process_name = name });
}

void descriptors_add_thread(struct descriptors *tracks, struct cursor thread, struct track *track)
{
	struct task_table *tasks = &tracks->trace->tasks;
	struct wire_fields fields = wire_fields_of(thread);
	const char *name = task_table_name(tasks, wire_bytes(&fields.at[THREAD_NAME]));
	int32_t tid = wire_id(&fields.at[THREAD_TID]);
	track->pid = wire_id(&fields.at[THREAD_PID]);
	/* Other systems have thread ids of 64 bits. */
	if (tid != NO_ID || !track->is_thread)
		track->tid = task_table_claim(tasks, track->pid,
					      tid == NO_ID ? task_table_make_up_id(tasks) : tid);
	track->is_thread = true;
	if (name)
		task_table_add(tasks,
			       (struct task_fact){ .id = track->tid, .pid = NO_ID, .name = name });
}

static void describe_counter(struct descriptors *tracks, struct cursor counter, struct track *track)
{
	struct wire_fields fields = wire_fields_of(counter);
	uint64_t type = fields.at[COUNTER_TYPE].value, unit = fields.at[COUNTER_UNIT].value;
	track->multiplier = (double)(int64_t)fields.at[COUNTER_MULTIPLIER].value;
	track->is_incremental = fields.at[COUNTER_IS_INCREMENTAL].value;
	track->is_cumulative = type == TYPE_THREAD_TIME || type == TYPE_INSTRUCTIONS;
	if (track->is_cumulative && !track->name)
		track->name = type == TYPE_THREAD_TIME ? "thread_time" : "thread_instruction_count";
	if (type == TYPE_THREAD_TIME || unit == UNIT_OF_TIME)
		track->unit = "ns";
	else if (unit == UNIT_OF_SIZE)
		track->unit = "bytes";
	else
		track->unit =
			held_text(&tracks->trace->held, wire_bytes(&fields.at[COUNTER_UNIT_NAME]));
}

void descriptors_add(struct descriptors *tracks, struct cursor descriptor)
{
	static const int names[] = { TRACK_NAME, TRACK_STATIC_NAME, TRACK_ATRACE_NAME };
	struct wire_fields fields = wire_fields_of(descriptor);
	uint64_t uuid = fields.at[TRACK_UUID].value;
	if (idmap_number(&tracks->index, uuid, 0) > tracks->all.count)
		vec_push(&tracks->all, (struct track){ .uuid = uuid, .pid = NO_ID, .tid = NO_ID });
	struct track *track = descriptors_find(tracks, uuid);
	for (size_t i = 0; !track->name && i < COUNT_OF(names); i++)
		track->name = held_text(&tracks->trace->held, wire_bytes(&fields.at[names[i]]));
	if (wire_has(&fields.at[TRACK_PARENT]))
		track->parent = fields.at[TRACK_PARENT].value;
	if (wire_has(&fields.at[TRACK_PROCESS]))
		descriptors_add_process(tracks, fields.at[TRACK_PROCESS].bytes, track);
	if (wire_has(&fields.at[TRACK_THREAD]))
		descriptors_add_thread(tracks, fields.at[TRACK_THREAD].bytes, track);
	if (wire_has(&fields.at[TRACK_COUNTER]))
		describe_counter(tracks, fields.at[TRACK_COUNTER].bytes, track);
}

void descriptors_inherit_tasks(struct descriptors *tracks)
{
	vec_each(track, &tracks->all) {
		const struct track *owner = track;
		for (int i = 0; owner && owner->pid == NO_ID && !owner->is_thread; i++)
			owner = i < MAX_ANCESTORS ? descriptors_find(tracks, owner->parent) : NULL;
		if (owner) {
			track->pid = owner->pid;
			track->tid = owner->tid;
		}
	}
}

/* Two tracks of one name and task are still two series. */
static const char *name_series(struct descriptors *tracks, const struct track *track)
{
	const char *name = track->name ? track->name : "counter";
	uint32_t rank =
		++*idmap_at(&tracks->namesakes, hash_bytes(name, strlen(name)),
			    (uint32_t)hash_pair((uint32_t)track->pid, (uint32_t)track->tid));
	if (rank == 1)
		return name;
	SCOPED(free_at) char *numbered = xasprintf("%s #%" PRIu32, name, rank);
	return held_text(&tracks->trace->held,
			 (struct bytes){ (const uint8_t *)numbered, strlen(numbered) });
}

struct counter_record descriptors_series(struct descriptors *tracks, struct track *track)
{
	if (!track->series_name)
		track->series_name = name_series(tracks, track);
	struct counter_record series = { .name = track->series_name,
					 .unit = track->unit,
					 .kind = track->is_cumulative ? COUNTER_CUMULATIVE
								      : COUNTER_LEVEL };
	if (track->tid != NO_ID) {
		series.scope = COUNTER_OF_THREAD;
		series.instance = track->tid;
	} else if (track->pid != NO_ID) {
		series.scope = COUNTER_OF_PROCESS;
		series.instance = track->pid;
	}
	return series;
}

void descriptors_free(struct descriptors *tracks)
{
	idmap_free(&tracks->index);
	idmap_free(&tracks->namesakes);
	vec_free(&tracks->all);
}
