/* The processes, threads and maps of one run, as they are at the current record. */
#pragma once

#include "import/address_space.h"
#include "import/stack_path.h"
#include "store/catalog.h"

struct task_group {
	struct process process;
	uint32_t row; /* in the catalog, once it has a sample */
	struct address_space *maps;
	uint64_t maps_version;
	size_t live_threads;
	bool leader_exited;
	bool is_named_by_samples; /* and so not after its main thread */
};

/* A thread has left the CPU. */
struct wait {
	int64_t since;
	uint32_t thread, stack; /* stack is 0 while it is running */
	int32_t cpu;
};

struct task {
	int32_t tid;
	struct task_group *group;
	const char *name;
	uint32_t row; /* in the catalog, once it has a sample under this name */
	bool exited;
	struct wait wait;
	struct stack_steps recent; /* its last stack */
	uint64_t recent_version;
};

/* Starts as all zeroes but for `catalog` and `run`. */
struct tasks {
	struct catalog *catalog;
	uint32_t run;
	struct idmap task_index, group_index;
	VEC(struct task *) all_tasks;
	VEC(struct task_group *) all_groups;
	struct arena arena;
	struct address_space *kernel, *modules;
	uint64_t last_version, kernel_version;
};

void tasks_free(struct tasks *tasks);

/* Applies a RECORD_MAP, RECORD_COMM, RECORD_FORK or RECORD_EXIT. */
void tasks_apply(struct tasks *tasks, const struct record *record);

/* The thread that a sample was taken in, now with its rows in the catalog. */
struct task *tasks_sampled(struct tasks *tasks, const struct record *record);
/* NULL if it has not been seen. */
struct task *tasks_find(const struct tasks *tasks, int32_t tid);

/* `flags` is an enum frame_flags. */
const struct map_span *tasks_find_span(const struct tasks *tasks, const struct task *task,
				       uint64_t address, unsigned flags);

/* Changes whenever any address of the task may have come to mean something else. */
static inline uint64_t tasks_maps_version(const struct tasks *tasks, const struct task *task)
{
	return MAX(tasks->kernel_version, task->group->maps_version);
}
