/* What the readers of counter logs share: their lines, and the way out for a point. */
#pragma once

#include "formats/counters/clock.h"
#include "formats/reader.h"
#include "formats/text/lines.h"

/* A tool's own first line is looked for among so many, below a title or a prompt. */
#define LOG_OPENING_LINES 200

/* Set `lines.input` and `sink`, and leave the rest zero. */
struct log {
	struct lines lines;
	const struct record_sink *sink;
	struct str line;    /* the one being read */
	struct arena texts; /* last until the next line */
	uint64_t records;
	bool after_restart; /* goes out with the next point */
	uint32_t setbacks;  /* of its clock */
};

/* Calls `read` for each line that is not empty, with its blanks trimmed, and then `finish` if that
 * is not NULL. It reports what was skipped, and releases the log. */
struct error *log_read(struct log *log, const char *format,
		       struct error *(*read)(void *reader, struct str line),
		       struct error *(*finish)(void *reader), void *reader);

/* Whether `test` holds for one of the first lines. */
bool log_opens_with(struct bytes start, bool (*test)(struct str line));

/* For a line that is no part of the log. */
struct error *log_skip(struct log *log);
/* Fails with the line and `cause`, unless it is a shell's own or the file ends inside it. */
struct error *log_misfit(struct log *log, const char *cause);

const char *log_text(struct log *log, struct str text);
struct error *log_emit(struct log *log, int64_t time, const struct counter_record *point);
