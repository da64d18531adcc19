/* Splits text into lines however it was saved, and keeps count of those that were of no use. */
#pragma once

#include "base/input.h"
#include "formats/record.h"
#include "formats/text/str.h"

/* For samples whose text does not say what was counted. */
#define UNNAMED_EVENT "samples"

#define EXCERPT_BYTES 60

/* Enough of a line for a message to show. */
struct line_excerpt {
	uint64_t number;
	char text[EXCERPT_BYTES + sizeof("...")];
};

/* Lines that held part of the profile and could not be read. */
struct line_damage {
	uint64_t count;
	bool at_start, at_end; /* the first is above every sample; the last is below every one */
	struct line_excerpt shown;
	const char *cause;
};

/* Start with only `input` set, or with lines_of(). There is nothing to release. */
struct lines {
	struct input *input;
	struct str window; /* the unread part of the last peek */
	size_t peeked;
	char terminator;
	uint64_t number; /* of the last line read, from 1 */
	bool unended;    /* that line had no terminator */
	bool may_be_cut; /* and does not end as a prompt or a sentence does */
	bool ends_early; /* set by a reader whose last record lacks its end */
	uint64_t skipped, first_skipped, last_skipped;
	uint64_t samples;
	struct line_damage damage;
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

struct line_excerpt line_excerpt(uint64_t number, struct str line);
/* 'line 3: "its text" CAUSE' */
struct error *line_error(struct line_excerpt line, const char *cause);

/* For a line that is no part of the profile. */
void lines_skip(struct lines *lines, uint64_t number);
/* For a skipped line that turns out to be. `cause` is a literal for line_error(). */
void lines_count_damage(struct lines *lines, struct line_excerpt line, const char *cause);
/* Both at once. */
void lines_skip_damaged(struct lines *lines, struct line_excerpt line, const char *cause);

static inline void lines_count_sample(struct lines *lines)
{
	lines->samples++;
	lines->damage.at_end = false;
}

/* Call it at the end. It fails if so much was damaged that the rest would be another profile. */
struct error *lines_report_skipped(const struct lines *lines, const struct record_sink *sink);

/* A shell prompt or a tool's message, as a terminal mixes them in with the output. */
bool line_is_chatter(struct str line);
