/* Looks ahead in ftrace's text for what is needed at its start and told only later. */
#pragma once

#include "base/idmap.h"
#include "base/input.h"
#include "formats/record.h"

/* How one CPU's entries begin. */
struct cpu_start {
	int32_t cpu;
	int64_t time; /* or NO_TIME */
	bool follows_gap;
	/* function_graph without funcgraph-proc names a task only when it leaves. */
	struct named_task task;
};

/* All zeroes is an empty one. */
struct ftrace_survey {
	VEC(struct cpu_start) cpus;
	struct idmap index;
	bool has_overrun;
	bool is_graph, lacks_tasks;
	uint64_t announced_cpus, seen_cpus;
};

/* Leaves the input where it was. A pipe that must be read far ahead is copied to a file. */
struct error *ftrace_survey_take(struct ftrace_survey *survey, struct input *input);
void ftrace_survey_free(struct ftrace_survey *survey);
