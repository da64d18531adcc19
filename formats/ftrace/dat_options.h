/* The options of a trace.dat that mean the same in both versions. */
#pragma once

#include "formats/ftrace/dat_file.h"

/* Version 7 also gives a section the id of the option that points to it. */
enum dat_option {
	OPTION_DONE,
	OPTION_DATE,
	OPTION_CPU_STATS,
	OPTION_BUFFER,
	OPTION_TRACE_CLOCK,
	OPTION_UNAME,
	OPTION_OFFSET = 7,
	OPTION_VERSION = 9,
	OPTION_PROCESS_MAPS,
	OPTION_TSC_TO_NANOSECONDS = 14,
	OPTION_HEADER_INFO = 16,
	OPTION_FTRACE_EVENTS,
	OPTION_EVENT_FORMATS,
	OPTION_KALLSYMS,
	OPTION_PRINTK,
	OPTION_CMDLINES,
	OPTION_BUFFER_TEXT,
};

/* Ignores any other. */
void dat_options_apply(struct dat_file *file, uint16_t id, struct cursor data);
/* Takes the clock from the text of tracefs's trace_clock. */
void dat_options_set_clock(struct dat_file *file, struct bytes list);
