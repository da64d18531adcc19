/* Writes the events of a Trace Event document, and names the tracks that they are on. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "query/profile.h"

struct trace_writer {
	FILE *stream;
	const struct profile *profile;
	const struct catalog *catalog;
	uint32_t run;
	uint64_t written; /* events, other than names */

	struct buffer line;
	bool has_lines;
	struct idmap tracks, named_processes;
	VEC(uint32_t) last_rows; /* of each life, which has the name that it ended with */
	int64_t next_spare_id;
};

/*
 * Where an event is drawn. Slices on one track must nest, so what does not nest with a thread's
 * markers goes on a track beside it, which has a spare thread id.
 */
struct trace_track {
	uint32_t thread;  /* that the event is of */
	const char *lane; /* a constant that names the track beside it; NULL for its own */
	bool is_of_cpu;   /* the lane is beside `cpu` instead */
	int32_t cpu;
};

void trace_writer_start(struct trace_writer *writer, FILE *stream, const struct profile *profile,
			uint32_t run);
void trace_writer_finish(struct trace_writer *writer);
void trace_writer_free(struct trace_writer *writer);

/* Starts an event, and leaves its member "pdb" open. */
void trace_writer_begin(struct trace_writer *writer, char phase, const char *name, int64_t time,
			struct trace_track track);
/* The same for an event of a whole process; or with NO_ID, of the machine. */
void trace_writer_begin_in_process(struct trace_writer *writer, char phase, const char *name,
				   int64_t time, int32_t pid);
/* Ends the innermost object, and with a key begins the next beside it. */
void trace_writer_close(struct trace_writer *writer, const char *next_key);
void trace_writer_end(struct trace_writer *writer);

/* These add a member to the open object. NULL and NO_ID add none. */
void trace_writer_text(struct trace_writer *writer, const char *key, const char *text);
void trace_writer_id(struct trace_writer *writer, const char *key, int64_t id);
void trace_writer_time(struct trace_writer *writer, const char *key, int64_t nanoseconds);
void trace_writer_json(struct trace_writer *writer, const char *key, const char *json);

/* The parts of an export. */
struct error *trace_writer_put_spans(struct trace_writer *writer);
struct error *trace_writer_put_samples(struct trace_writer *writer);
