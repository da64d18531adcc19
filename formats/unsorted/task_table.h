/*
 * Traces say once, and often late, what a thread is called and which process it is in. This
 * gathers those facts and then fills them into the records. All zeroes is an empty table.
 */
#pragma once

#include "base/strpool.h"
#include "formats/record.h"

/* For tasks that have no usable id. No kernel hands out ids this high. */
#define FIRST_MADE_UP_ID (1 << 30)

/* Members that are NULL, and a `pid` of NO_ID, say nothing. */
struct task_fact {
	int32_t id;    /* a tid, or for `process_name` a pid */
	int64_t time;  /* 0 if the fact has none */
	bool is_birth; /* the id now belongs to a new task */
	int32_t pid;
	const char *name;         /* that the program gave the thread, which is preferred */
	const char *comm;         /* the kernel's name for it */
	const char *process_name; /* of the process with this id */
};

struct task_table {
	struct strpool names;
	VEC(struct ordered_fact) facts;
	VEC(struct task_life) lives;
	struct idmap current; /* from an id to its life */
	struct idmap owners, claims;
	int32_t made_up;
	uint64_t renumbered;
	const struct record_sink *sink;
};

void task_table_add(struct task_table *table, struct task_fact fact);
int32_t task_table_make_up_id(struct task_table *table);
/* `tid`, unless another process has a thread of that number; then one that is made up. */
int32_t task_table_claim(struct task_table *table, int32_t pid, int32_t tid);

/* After the last fact. Tells `sink` of the threads, and makes the sink that names records for it.
 * Those must come in order of time. */
struct error *task_table_finish(struct task_table *table, const struct record_sink *sink,
				struct record_sink *naming);
/* What is known of a task at the time of the records that are passing. The caller may change it. */
struct task_fact *task_table_now(struct task_table *table, int32_t id, int64_t time);
/* The table's own copy of a name. */
const char *task_table_name(struct task_table *table, struct bytes name);
void task_table_free(struct task_table *table);
