/* A new command is a file of its own, a name here and a row in commands.c. */
#pragma once

#include "cli/arguments.h"

#define PDB_VERSION "0.2.0"

extern const struct command import_command, symbolize_command, info_command, top_command,
	callers_command, tree_command, browse_command, flame_command, diff_command, sched_command,
	why_command, spans_command, counters_command, leaks_command, annotate_command,
	trace_command, report_command, export_command, sql_command, label_command, outliers_command,
	fleet_command;

/* Ends in NULL. */
extern const struct command *const commands[];

/* Fails with a suggestion if there is none of that name. */
struct error *command_find(const char *name, const struct command **out);
