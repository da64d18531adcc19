/*
 * One entry of ftrace's text, in which the tgid and the flags are optional:
 *
 *     comm-tid (tgid) [cpu] flags seconds: text
 *     comm-tid cpuflags 123us : text              (the latency format)
 */
#pragma once

#include "formats/text/stream.h"

struct ftrace_line {
	struct sample_head head; /* without its event */
	struct str text;
	bool counts_ticks; /* the trace clock does not count seconds */
};

bool ftrace_parse_line(struct str line, struct ftrace_line *out);
/* From the flags column, as in "d.h2." or "dNs1". */
enum cpu_context ftrace_context_in(struct str flags);

struct ftrace_gap {
	int32_t cpu;
	uint64_t count; /* 0 if unknown */
};

/* "CPU:1 [LOST 12 EVENTS]", or trace-cmd's "CPU:1 [12 EVENTS DROPPED]". */
bool ftrace_parse_gap(struct str line, struct ftrace_gap *out);
/* The line of the header that counts the entries. */
bool ftrace_parse_counts(struct str line, uint64_t *overwritten);

struct named_task ftrace_task_of(int32_t tid, struct str comm);
