#include "import/tasks.h"

#include <assert.h>

#include "base/text.h"
#include "import/moved_code.h"

#define IDLE_NAME "swapper"
/* Looking up this many frames costs about as much as a change to maps that a batch shares. */
#define MAX_EXCERPTED_FRAMES 256

/* What a batch holds of a process's maps. */
struct snapshot {
	struct process_maps *maps;
	uint64_t batch_number, version;
	size_t frames; /* that samples have had at this version */
	bool is_excerpt;
};

struct task_group {
	struct process process;
	uint32_t row; /* its id in the catalog, once it has a sample */
	struct address_space *maps;
	const char *program; /* the path of its first map, which it can never unmap */
	uint64_t maps_version;
	struct snapshot snapshot;
	size_t live_threads;
	bool leader_exited;
	bool is_named_by_samples; /* and so not after its main thread */
};

struct task {
	int32_t tid;
	struct task_group *group;
	const char *name;
	uint32_t row;  /* its id in the catalog, once it has a sample under this name */
	uint32_t life; /* the first row that it had */
	bool exited;
};

struct tasks {
	uint32_t run;
	/* The rows that the catalog gets when the run ends, and the ids that they will start at. */
	VEC(struct process) processes;
	VEC(struct thread) threads;
	uint32_t first_process, first_thread;

	struct strpool strings;
	struct arena arena;
	struct idmap task_index, named_index, group_index, hint_index;
	struct idmap owner_index; /* numbers the processes of those, by name and pid */
	struct task *last_task;   /* as a thread's records mostly come several in a row */
	VEC(struct task *) all_tasks;
	VEC(struct task_group *) all_groups;
	VEC(struct binary_hint *) hints;
	struct address_space *kernel, *modules;
	uint64_t last_version, kernel_version, batch_number;
	/* The first program whose code was copied, and the first library that may have been. */
	const char *moved_program, *covered_library;
};

struct tasks *tasks_new(const struct catalog *catalog)
{
	struct tasks *tasks = xmalloc(sizeof(*tasks));
	*tasks = (struct tasks){ .run = last_id(&catalog->runs),
				 .first_process = (uint32_t)catalog->processes.count,
				 .first_thread = (uint32_t)catalog->threads.count };
	return tasks;
}

static const char *own_text(struct tasks *tasks, const char *text)
{
	return strpool_intern(&tasks->strings, text);
}

static struct task_group *find_group(const struct tasks *tasks, int32_t pid)
{
	uint32_t id = idmap_get(&tasks->group_index, (uint32_t)pid, 0);
	return id ? tasks->all_groups.items[id - 1] : NULL;
}

static inline struct task *find_task(struct tasks *tasks, int32_t tid)
{
	if (tasks->last_task && tasks->last_task->tid == tid)
		return tasks->last_task;
	uint32_t id = idmap_get(&tasks->task_index, (uint32_t)tid, 0);
	return tasks->last_task = id ? tasks->all_tasks.items[id - 1] : NULL;
}

static void update_row(struct tasks *tasks, const struct task_group *group)
{
	if (group->row)
		tasks->processes.items[group->row - tasks->first_process] = group->process;
}

static struct task_group *add_group(struct tasks *tasks, int32_t pid, int64_t start_time)
{
	struct task_group *earlier = find_group(tasks, pid);
	if (earlier) {
		address_space_release(earlier->maps);
		earlier->maps = NULL;
		earlier->maps_version = ++tasks->last_version;
	}
	struct task_group group = { .process = { .run = tasks->run,
						 .pid = pid,
						 .start_time = start_time,
						 .end_time = NO_TIME },
				    .maps_version = ++tasks->last_version };
	vec_push(&tasks->all_groups, arena_copy(&tasks->arena, &group, sizeof(group)));
	/* Text may give only thread ids, and then nothing says which belong together. */
	if (pid != NO_ID)
		*idmap_at(&tasks->group_index, (uint32_t)pid, 0) =
			(uint32_t)tasks->all_groups.count;
	return *vec_last(&tasks->all_groups);
}

static struct task_group *group_of(struct tasks *tasks, int32_t pid)
{
	struct task_group *group = find_group(tasks, pid);
	return group ? group : add_group(tasks, pid, NO_TIME);
}

static bool is_leader(const struct task *task)
{
	return task->tid == task->group->process.pid || task->group->process.pid == NO_ID;
}

static void set_name(struct tasks *tasks, struct task *task, const char *name)
{
	if (!name || name == task->name)
		return;
	/* A thread's first name is also that of its samples so far. */
	if (task->row && !task->name)
		tasks->threads.items[task->row - tasks->first_thread].name = name;
	else
		task->row = 0;
	task->name = name;
	if (is_leader(task) && !task->group->is_named_by_samples) {
		task->group->process.name = name;
		update_row(tasks, task->group);
	}
}

static struct task *add_task(struct tasks *tasks, struct task_group *group, int32_t tid)
{
	struct task *task = find_task(tasks, tid);
	if (task) {
		task->group->live_threads -= !task->exited;
	} else {
		task = arena_alloc(&tasks->arena, sizeof(*task));
		vec_push(&tasks->all_tasks, task);
		*idmap_at(&tasks->task_index, (uint32_t)tid, 0) = (uint32_t)tasks->all_tasks.count;
	}
	*task = (struct task){ .tid = tid, .group = group };
	group->live_threads++;
	if (tid == 0)
		set_name(tasks, task, own_text(tasks, IDLE_NAME));
	return task;
}

static struct task *task_anew(struct tasks *tasks, struct task *task, int32_t pid, int32_t tid)
{
	/* If it was known without its pid, it is still the same thread. */
	struct task known = task && task->group->process.pid == NO_ID ? *task : (struct task){ 0 };
	task = add_task(tasks, group_of(tasks, pid), tid);
	task->life = known.life;
	set_name(tasks, task, known.name);
	return task;
}

static inline struct task *task_of(struct tasks *tasks, int32_t pid, int32_t tid)
{
	struct task *task = find_task(tasks, tid);
	return task && (pid == NO_ID || task->group->process.pid == pid)
		       ? task
		       : task_anew(tasks, task, pid, tid);
}

/* Processes that map the same part of the same file will need the same binary. */
static struct binary_hint *hint_for(struct tasks *tasks, const struct map_record *map)
{
	uint64_t id_start = 0;
	memcpy(&id_start, map->build_id.bytes, MIN(sizeof(id_start), map->build_id.size));
	uint32_t *id = idmap_at(&tasks->hint_index, (uintptr_t)map->path,
				(uint32_t)hash_pair(hash_pair(map->offset, map->inode), id_start));
	if (!*id) {
		struct binary_hint unset = { .is_set = false };
		vec_push(&tasks->hints, arena_copy(&tasks->arena, &unset, sizeof(unset)));
		*id = (uint32_t)tasks->hints.count;
	}
	return tasks->hints.items[*id - 1];
}

/* False if the map changes nothing. */
static bool follow_moved_code(struct tasks *tasks, struct task_group *group,
			      const struct record *record, struct map_record *map)
{
	if (!group->program && map->kind == DSO_USER)
		group->program = map->path;
	bool is_listed = record->time == 0 || record->time == NO_TIME;
	const struct map_range *covered = moved_code_covered(group->maps, map);
	const char *path = covered ? covered->mapping->map.path : NULL;
	bool is_copy = covered && path == group->program;
	if ((is_copy || (is_listed && moved_code_reclaim(group->maps, map))) &&
	    !tasks->moved_program)
		tasks->moved_program = is_copy ? path : map->path;
	if (covered && !is_copy && !tasks->covered_library)
		tasks->covered_library = path;
	return !is_copy;
}

static void apply_map(struct tasks *tasks, const struct record *record)
{
	struct mapping *mapping = arena_alloc(&tasks->arena, sizeof(*mapping));
	*mapping = (struct mapping){ .map = record->map, .pid = record->pid };
	mapping->map.path = own_text(tasks, record->map.path);
	mapping->map.anchor_symbol = own_text(tasks, record->map.anchor_symbol);
	if (dso_kind_is_kernel(record->map.kind)) {
		address_space_map(record->map.kind == DSO_KERNEL ? &tasks->kernel : &tasks->modules,
				  mapping);
		tasks->kernel_version = ++tasks->last_version;
		return;
	}
	struct task_group *group = group_of(tasks, record->pid);
	if (!follow_moved_code(tasks, group, record, &mapping->map))
		return;
	if (record->map.kind == DSO_USER)
		mapping->hint = hint_for(tasks, &mapping->map);
	address_space_map(&group->maps, mapping);
	group->maps_version = ++tasks->last_version;
}

/* The old maps stay until new ones cover them: samples inside execve() still need them. */
static struct task *apply_exec(struct tasks *tasks, const struct task *task, int64_t time)
{
	struct task_group *before = task->group;
	before->process.end_time = time;
	before->process.ended_by_exec = true;
	update_row(tasks, before);
	struct address_space *maps = address_space_share(before->maps);
	struct task_group *after = add_group(tasks, before->process.pid, time);
	after->maps = maps;
	/* When another thread calls exec, the main one exits and leaves it its tid. */
	uint32_t life = task->exited ? 0 : task->life;
	struct task *successor = add_task(tasks, after, task->tid);
	successor->life = life;
	return successor;
}

static void apply_comm(struct tasks *tasks, const struct record *record)
{
	struct task *task = task_of(tasks, record->pid, record->tid);
	if (record->comm.is_exec && record->time != NO_TIME)
		task = apply_exec(tasks, task, record->time);
	set_name(tasks, task, own_text(tasks, record->comm.name));
}

static void apply_fork(struct tasks *tasks, const struct record *record)
{
	/* The recorder's own description of a task, which each rotated file repeats. */
	if (record->fork.existed || record->time == NO_TIME) {
		const struct task *known = find_task(tasks, record->tid);
		if (record->fork.existed || (known && !known->exited)) {
			task_of(tasks, record->pid, record->tid);
			return;
		}
	}
	const struct task *parent = find_task(tasks, record->fork.parent_tid);
	const char *name = parent ? parent->name : NULL;
	struct task_group *group;
	if (record->pid == record->fork.parent_pid) {
		group = group_of(tasks, record->pid);
	} else {
		const struct task_group *parent_group = find_group(tasks, record->fork.parent_pid);
		struct address_space *maps =
			parent_group ? address_space_share(parent_group->maps) : NULL;
		group = add_group(tasks, record->pid, record->time);
		group->maps = maps;
		group->program = parent_group ? parent_group->program : NULL;
	}
	set_name(tasks, add_task(tasks, group, record->tid), name);
}

/* The task itself stays, because samples can follow its exit. */
static void apply_exit(struct tasks *tasks, const struct record *record)
{
	struct task *task = task_of(tasks, record->pid, record->tid);
	struct task_group *group = task->group;
	group->live_threads -= !task->exited;
	group->leader_exited |= is_leader(task);
	task->exited = true;
	if (group->leader_exited && !group->live_threads && !group->process.ended_by_exec) {
		group->process.end_time = record->time;
		update_row(tasks, group);
	}
}

static bool is_new_name(const char *name, const char *known)
{
	return name && !(known && text_equal(name, known));
}

static void give_rows(struct tasks *tasks, struct task *task)
{
	struct task_group *group = task->group;
	if (!group->row) {
		group->row = tasks->first_process + (uint32_t)tasks->processes.count;
		vec_push(&tasks->processes, group->process);
	}
	if (task->row)
		return;
	task->row = tasks->first_thread + (uint32_t)tasks->threads.count;
	/* With no tid, nothing says that two names belong to one thread. */
	if (!task->life || task->tid == NO_ID)
		task->life = task->row;
	vec_push(&tasks->threads, (struct thread){ .process = group->row,
						   .tid = task->tid,
						   .name = task->name,
						   .life = task->life });
}

/* With no tid, a name is all that tells threads apart, and with no pid, processes. */
static struct task *task_named(struct tasks *tasks, int32_t pid, const struct sample_record *sample)
{
	const char *name = own_text(tasks, sample->comm);
	const char *process = sample->process_name ? own_text(tasks, sample->process_name) : NULL;
	uint32_t owner = idmap_number(&tasks->owner_index, (uintptr_t)process, (uint32_t)pid);
	uint32_t *id = idmap_at(&tasks->named_index, (uintptr_t)name, owner);
	if (!*id) {
		struct task task = { .tid = NO_ID, .group = group_of(tasks, pid), .name = name };
		if (!task.group->process.name) {
			task.group->process.name = process ? process : name;
			update_row(tasks, task.group);
		}
		vec_push(&tasks->all_tasks, arena_copy(&tasks->arena, &task, sizeof(task)));
		*id = (uint32_t)tasks->all_tasks.count;
	}
	return tasks->all_tasks.items[*id - 1];
}

static struct task *apply_sample(struct tasks *tasks, const struct record *record)
{
	const struct sample_record *sample = &record->sample;
	bool has_only_name = record->tid == NO_ID &&
			     (sample->process_name ? record->pid == NO_ID : sample->comm != NULL);
	struct task *task = has_only_name ? task_named(tasks, record->pid, sample)
					  : task_of(tasks, record->pid, record->tid);
	if (is_new_name(record->sample.process_name, task->group->process.name)) {
		if (task->group->is_named_by_samples)
			task = apply_exec(tasks, task, record->time);
		task->group->is_named_by_samples = true;
		task->group->process.name = own_text(tasks, record->sample.process_name);
		update_row(tasks, task->group);
	}
	if (is_new_name(record->sample.comm, task->name))
		set_name(tasks, task, own_text(tasks, record->sample.comm));
	give_rows(tasks, task);
	return task;
}

/* Text with no column for the pid still has it in each marker. The thread's rows so far move to
 * that process. */
static void join_process(struct tasks *tasks, struct task *task, int32_t pid)
{
	struct task_group *alone = task->group, *group = group_of(tasks, pid);
	if (!group->row)
		group->row = alone->row;
	if (!group->process.name || task->tid == pid)
		group->process.name = task->name;
	update_row(tasks, group);
	group->live_threads++;
	task->group = group;
	if (task->row)
		tasks->threads.items[task->row - tasks->first_thread].process = group->row;
	if (task->life && group->row)
		tasks->threads.items[task->life - tasks->first_thread].process = group->row;
}

static struct task *apply_span(struct tasks *tasks, const struct record *record)
{
	const struct span_record *span = &record->span;
	struct task *task = record->tid == NO_ID
				    ? task_named(tasks, record->pid, &(struct sample_record){ 0 })
				    : task_of(tasks, record->pid, record->tid);
	if (record->tid > 0 && task->group->process.pid == NO_ID && span->process > 0 &&
	    span->edge == SPAN_BEGIN && !span->is_asynchronous)
		join_process(tasks, task, span->process);
	give_rows(tasks, task);
	return task;
}

/*
 * The batch keeps the maps as they are now, whatever later records do to them. Sharing them is
 * free, but makes the next change dear, and a JIT changes them all the time. So the first samples
 * after a change get an excerpt, with only the maps that their frames are in.
 */
static const struct process_maps *snapshot_maps(struct tasks *tasks, struct task_group *group,
						struct batch *batch,
						const struct batch_entry *entry)
{
	const struct sample_record *sample = &entry->record.sample;
	struct snapshot *snapshot = &group->snapshot;
	uint64_t version = MAX(tasks->kernel_version, group->maps_version);
	if (snapshot->version != version)
		*snapshot = (struct snapshot){ .version = version };
	size_t depth = entry->record.type == RECORD_SAMPLE && sample->addresses ? sample->depth : 0;
	snapshot->frames += depth;
	bool wants_all = entry->user_stack || snapshot->frames > MAX_EXCERPTED_FRAMES;
	if (snapshot->batch_number != tasks->batch_number || (wants_all && snapshot->is_excerpt)) {
		snapshot->batch_number = tasks->batch_number;
		snapshot->is_excerpt = !wants_all;
		snapshot->maps = batch_hold_maps(
			batch, (struct process_maps){ .user = wants_all ? group->maps : NULL,
						      .modules = tasks->modules,
						      .kernel = tasks->kernel,
						      .pid = group->process.pid,
						      .version = version });
	}
	for (size_t i = 0; snapshot->is_excerpt && i < depth; i++) {
		if (!(sample->flags[i] & FRAME_KERNEL))
			address_space_excerpt(
				&snapshot->maps->user, group->maps,
				frame_instruction(sample->addresses[i], sample->flags[i]));
	}
	return snapshot->maps;
}

static struct task_view view_of(const struct task *task)
{
	return (struct task_view){ .thread = task->row,
				   .life = task->life,
				   .process = task->group->row,
				   .is_main = task->tid == task->group->process.pid,
				   .has_exited = task->exited };
}

static void follow_entry(struct tasks *tasks, struct batch *batch, struct batch_entry *entry)
{
	const struct record *record = &entry->record;
	struct task *task = NULL;
	switch (record->type) {
	case RECORD_SAMPLE:
		task = apply_sample(tasks, record);
		entry->maps = snapshot_maps(tasks, task->group, batch, entry);
		break;
	case RECORD_MAP:
		apply_map(tasks, record);
		break;
	case RECORD_COMM:
		apply_comm(tasks, record);
		break;
	case RECORD_FORK:
		apply_fork(tasks, record);
		break;
	case RECORD_EXIT:
		apply_exit(tasks, record);
		break;
	case RECORD_SPAN_EDGE:
		task = apply_span(tasks, record);
		if (record->span.code)
			entry->maps = snapshot_maps(tasks, task->group, batch, entry);
		break;
	case RECORD_SWITCH:
	case RECORD_WAKEUP:
	case RECORD_STATE:
		if (record->tid > 0)
			give_rows(tasks, task = task_of(tasks, record->pid, record->tid));
		break;
	default:
		break;
	}
	if (!task && record->type > RECORD_MAP)
		task = find_task(tasks, record->tid);
	if (task)
		entry->task = view_of(task);
}

void tasks_follow(struct tasks *tasks, struct batch *batch)
{
	tasks->batch_number++;
	vec_each(entry, &batch->entries)
		follow_entry(tasks, batch, entry);
}

static void note_moved_code(const struct tasks *tasks, struct catalog *catalog)
{
	struct note note = { .run = tasks->run, .id = NOTE_CODE_MOVED, .count = 1 };
	if (tasks->moved_program)
		catalog_add_note(
			catalog, note,
			"anonymous memory replaced code of %s, as huge-page loaders arrange; it is named as that code",
			path_base_name(tasks->moved_program));
	note.id = NOTE_CODE_COVERED;
	if (tasks->covered_library)
		catalog_add_note(
			catalog, note,
			"anonymous memory replaced code of %s; if a huge-page loader copied it there, no JIT map will name it, so record with that loader off",
			path_base_name(tasks->covered_library));
}

void tasks_save(const struct tasks *tasks, struct catalog *catalog)
{
	note_moved_code(tasks, catalog);
	assert(catalog->processes.count == tasks->first_process &&
	       catalog->threads.count == tasks->first_thread);
	vec_each(process, &tasks->processes) {
		vec_push(&catalog->processes, *process);
		vec_last(&catalog->processes)->name = catalog_text(catalog, process->name);
	}
	vec_each(thread, &tasks->threads) {
		vec_push(&catalog->threads, *thread);
		vec_last(&catalog->threads)->name = catalog_text(catalog, thread->name);
	}
}

void tasks_free(struct tasks *tasks)
{
	if (!tasks)
		return;
	vec_each(group, &tasks->all_groups)
		address_space_release((*group)->maps);
	address_space_release(tasks->kernel);
	address_space_release(tasks->modules);
	idmap_free(&tasks->task_index);
	idmap_free(&tasks->named_index);
	idmap_free(&tasks->owner_index);
	idmap_free(&tasks->group_index);
	idmap_free(&tasks->hint_index);
	vec_free(&tasks->all_tasks);
	vec_free(&tasks->all_groups);
	vec_free(&tasks->hints);
	vec_free(&tasks->processes);
	vec_free(&tasks->threads);
	strpool_free(&tasks->strings);
	arena_free(&tasks->arena);
	free(tasks);
}
