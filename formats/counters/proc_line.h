/* One line of /proc/meminfo, /proc/slabinfo, /proc/vmstat or /proc/PID/status. */
#pragma once

#include "formats/record.h"
#include "formats/text/str.h"

enum proc_line_type {
	PROC_UNKNOWN,
	PROC_VALUE,
	PROC_NO_VALUE, /* a heading, or a field that is no quantity */
	PROC_TASK_NAME,
	PROC_TASK_ID,
};

struct proc_line {
	struct str name; /* of the value, or the task's */
	const char *unit, *source;
	enum counter_kind kind;
	double value;
	int32_t pid; /* if the line says, as those of grep do; else NO_ID */
};

enum proc_line_type proc_line_parse(struct str line, struct proc_line *out);
