/* Splits text into lines however it was saved, and keeps count of those that were of no use. */
#pragma once

#include "base/input.h"
#include "formats/record.h"
#include "formats/text/str.h"

/* For samples whose text does not say what was counted. */
#define UNNAMED_EVENT "samples"

/* Start with only `input` set, or with lines_of(). There is nothing to release. */
struct lines {
	struct input *input;
	struct str window; /* the unread part of the last peek */
	size_t peeked;
	char terminator;
	uint64_t number; /* of the last line read, from 1 */
	bool unended;    /* that line had no terminator */
	uint64_t skipped, first_skipped;
};

/* The next line, without its ending, trailing blanks or a byte order mark. It is valid until the
 * next call and holds no NUL. line->at is NULL at the end. */
struct error *lines_next(struct lines *lines, struct str *line);

/* The same over the start of an input, for recognising it. */
struct lines lines_of(struct bytes start);
bool lines_take(struct lines *lines, struct str *line);

/* The number of the last line read if it had no terminator, else 0. */
static inline uint64_t lines_unended(const struct lines *lines)
{
	return lines->unended ? lines->number : 0;
}

void lines_skip(struct lines *lines, uint64_t number);
struct error *lines_report_skipped(const struct lines *lines, const struct record_sink *sink);

/* A shell prompt or a tool's message, as a terminal mixes them in with the output. */
bool line_is_chatter(struct str line);
