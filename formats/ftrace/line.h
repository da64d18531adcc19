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
