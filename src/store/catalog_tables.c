#include "store/catalog_tables.h"

#define TABLE(row, rows)                                                                           \
	.name = #row, .array = offsetof(struct catalog, rows), .row_size = sizeof(struct row)
#define COLUMN(row, member, ...)                                                                   \
	{                                                                                          \
		.name = #member, .offset = offsetof(struct row, member), .type = __VA_ARGS__       \
	}
#define IN(rows) .target = offsetof(struct catalog, rows)

/*
 * Each table comes after those that it refers to, and catalog.h explains the columns. A new column
 * is a member there and a COLUMN() here, with `.since`. From an older file it loads as 0, or as
 * NO_TIME or NO_ID, and a table that the file lacks loads empty.
 */
const struct db_table catalog_tables[] = {
	{ TABLE(run, runs), .since = 1,
	  .columns = { COLUMN(run, start_time, AS_TIME), COLUMN(run, end_time, AS_TIME),
		       COLUMN(run, recorded_at, AS_64_BITS), COLUMN(run, first_sample, AS_64_BITS),
		       COLUMN(run, last_sample, AS_64_BITS),
		       COLUMN(run, in_time_order, AS_BOOL) } },
	{ TABLE(fact, facts), .since = 1,
	  .columns = { COLUMN(fact, run, AS_ID, IN(runs)), COLUMN(fact, key, AS_TEXT),
		       COLUMN(fact, value, AS_TEXT) } },
	{ TABLE(note, notes), .since = 1,
	  .columns = { COLUMN(note, run, AS_ID, IN(runs)),
		       COLUMN(note, kind, AS_ENUM, .names = note_kind_names),
		       COLUMN(note, count, AS_64_BITS), COLUMN(note, message, AS_TEXT) } },
	{ TABLE(event, events), .since = 1,
	  .columns = { COLUMN(event, name, AS_TEXT),
		       COLUMN(event, unit, AS_ENUM, .names = unit_names),
		       COLUMN(event, is_tracepoint, AS_BOOL), COLUMN(event, derived, AS_BOOL),
		       COLUMN(event, counts_unknown, AS_BOOL),
		       COLUMN(event, view, AS_OPTIONAL_TEXT) } },
	{ TABLE(run_event, run_events), .since = 1,
	  .columns = { COLUMN(run_event, run, AS_ID, IN(runs)),
		       COLUMN(run_event, event, AS_ID, IN(events)),
		       COLUMN(run_event, period, AS_64_BITS),
		       COLUMN(run_event, frequency, AS_64_BITS),
		       COLUMN(run_event, call_graph, AS_ENUM, .names = call_graph_names),
		       COLUMN(run_event, samples, AS_AMOUNT),
		       COLUMN(run_event, weight, AS_AMOUNT) } },
	{ TABLE(field, fields), .since = 1,
	  .columns = { COLUMN(field, event, AS_ID, IN(events)), COLUMN(field, name, AS_TEXT),
		       COLUMN(field, type, AS_ENUM, .names = field_type_names) } },
	{ TABLE(process, processes), .since = 1,
	  .columns = { COLUMN(process, run, AS_ID, IN(runs)), COLUMN(process, pid, AS_TASK_ID),
		       COLUMN(process, name, AS_OPTIONAL_TEXT),
		       COLUMN(process, start_time, AS_TIME), COLUMN(process, end_time, AS_TIME),
		       COLUMN(process, ended_by_exec, AS_BOOL) } },
	{ TABLE(thread, threads), .since = 1,
	  .columns = { COLUMN(thread, process, AS_ID, IN(processes)),
		       COLUMN(thread, tid, AS_TASK_ID), COLUMN(thread, name, AS_OPTIONAL_TEXT),
		       COLUMN(thread, life, AS_ID, IN(threads), .since = 2) } },
	{ TABLE(dso, dsos), .since = 1,
	  .columns = { COLUMN(dso, run, AS_ID, IN(runs)),
		       COLUMN(dso, kind, AS_ENUM, .names = dso_kind_names),
		       COLUMN(dso, path, AS_TEXT), COLUMN(dso, name, AS_TEXT),
		       COLUMN(dso, build_id, AS_BUILD_ID), COLUMN(dso, inode, AS_64_BITS),
		       COLUMN(dso, inode_generation, AS_64_BITS), COLUMN(dso, pid, AS_TASK_ID),
		       COLUMN(dso, map_start, AS_64_BITS), COLUMN(dso, map_length, AS_64_BITS),
		       COLUMN(dso, map_offset, AS_64_BITS),
		       COLUMN(dso, anchor_symbol, AS_OPTIONAL_TEXT),
		       COLUMN(dso, has_recorded_names, AS_BOOL),
		       COLUMN(dso, status, AS_ENUM, .names = dso_status_names),
		       COLUMN(dso, source, AS_OPTIONAL_TEXT),
		       COLUMN(dso, detail, AS_OPTIONAL_TEXT) } },
	{ TABLE(function, functions), .since = 1,
	  .columns = { COLUMN(function, dso, AS_ID, IN(dsos)),
		       COLUMN(function, name, AS_OPTIONAL_TEXT),
		       COLUMN(function, address, AS_64_BITS),
		       COLUMN(function, size, AS_64_BITS) } },
	{ TABLE(frame, frames), .since = 1,
	  .columns = { COLUMN(frame, function, AS_ID, IN(functions)), COLUMN(frame, file, AS_FILE),
		       COLUMN(frame, line, AS_U32), COLUMN(frame, inlined, AS_BOOL) } },
	{ TABLE(location, locations), .since = 1,
	  .columns = { COLUMN(location, dso, AS_ID, IN(dsos)), COLUMN(location, is_return, AS_BOOL),
		       COLUMN(location, has_offset, AS_BOOL),
		       COLUMN(location, had_mode_bit, AS_BOOL),
		       COLUMN(location, offset, AS_64_BITS), COLUMN(location, address, AS_64_BITS),
		       COLUMN(location, first_frame, AS_ID, IN(frames)),
		       COLUMN(location, frame_count, AS_U32),
		       COLUMN(location, samples, AS_AMOUNT) } },
	{ TABLE(unwind_tally, unwind_tallies), .since = 1,
	  .columns = { COLUMN(unwind_tally, run, AS_ID, IN(runs)),
		       COLUMN(unwind_tally, outcome, AS_TEXT),
		       COLUMN(unwind_tally, dso, AS_OPTIONAL_ID, IN(dsos)),
		       COLUMN(unwind_tally, samples, AS_64_BITS) } },
	{ 0 },
};

const struct db_table source_file_table = {
	.name = "source_file",
	.since = 1,
	.columns = { { "path", AS_TEXT } },
};
