/* The files of /proc and /sys that Perfetto polls, as counters. */
#pragma once

#include "formats/perfetto/wire.h"
#include "formats/trace_event/trace.h"

/* These take a SysStats and a ProcessStats. */
struct error *stats_add_system(struct trace *trace, struct cursor stats, int64_t time);
struct error *stats_add_processes(struct trace *trace, struct cursor stats, int64_t time);
