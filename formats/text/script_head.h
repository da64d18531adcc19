/*
 * The line that starts a perf script sample:
 *
 *     comm pid/tid [cpu] misc date time: period event: rest
 *
 * -F can leave out any column and comm may hold anything, so the line is read outwards from the
 * time or the event.
 */
#pragma once

#include "formats/text/stream.h"

/* perf right-aligns these, and one space parts them from the column before. */
#define COMM_WIDTH 17
#define TID_WIDTH 6
#define PERIOD_WIDTH 11
#define ADDRESS_WIDTH 17

#define COLUMN_COUNT 8
#define ALL_COLUMNS ((1U << COLUMN_COUNT) - 1)

enum script_column {
	COLUMN_COMM = 1 << 0,
	COLUMN_TID = 1 << 1,
	COLUMN_CPU = 1 << 2,
	COLUMN_TIME = 1 << 3,
	COLUMN_PERIOD = 1 << 4,
	COLUMN_EVENT = 1 << 5,
	COLUMN_FRAME = 1 << 6, /* only noted on a line that has no time and no event */
	COLUMN_MISC = 1 << 7,
};

struct script_head {
	struct sample_head sample;
	unsigned columns;
	bool tid_is_padded;
	struct str rest;
};

/* Any line gives some result. `columns` are those to look for: what resembles another column is
 * part of the thread's name. */
void script_parse_head(struct str line, unsigned columns, struct script_head *out);

/* Takes off what -F prints after the frames: registers, branches, instructions and pages. */
struct str script_without_trailer(struct str text);

/* Without call chains, a sample's only frame ends its line. This takes it off head->rest. */
bool script_drop_frame(struct script_head *head, bool is_tracepoint, struct frame_text *out);

static inline bool script_is_comment(struct str line)
{
	return str_starts(line, "# ") || str_is(line, "#");
}

static inline bool script_is_side_band(struct str text)
{
	return str_starts(str_trim(text), "PERF_RECORD_");
}
