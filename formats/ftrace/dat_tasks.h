/* What a trace.dat says of tasks: their names, and the maps that `--proc-map` saves. */
#pragma once

#include "base/idmap.h"
#include "formats/ftrace/dat_file.h"
#include "formats/record.h"

struct dat_task {
	int32_t pid;      /* or NO_ID */
	const char *comm; /* or NULL */
	bool is_announced;
};

/* All zeroes is an empty table. */
struct dat_tasks {
	struct idmap index;
	VEC(struct dat_task) all;
	struct arena names;
};

/* Also delivers the maps. */
struct error *dat_tasks_read(struct dat_tasks *tasks, const struct dat_file *file,
			     const struct record_sink *sink);
/* Valid until the next call. */
struct dat_task *dat_tasks_get(struct dat_tasks *tasks, int32_t tid);
void dat_tasks_free(struct dat_tasks *tasks);
