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
#define TID_WIDTH 6
#define PERIOD_WIDTH 11
#define ADDRESS_WIDTH 17

#define COLUMN_COUNT 5

enum script_column {
	COLUMN_COMM = 1 << 0,
	COLUMN_TID = 1 << 1,
	COLUMN_TIME = 1 << 2,
	COLUMN_EVENT = 1 << 3,
	COLUMN_FRAME = 1 << 4, /* only noted on a line that has no time and no event */
};

struct script_head {
	struct sample_head sample;
	unsigned columns;
	bool tid_is_padded;
	struct str rest;
};

/* Any line gives some result. `columns` are those to expect: without COLUMN_TID a number belongs
 * to comm, and with COLUMN_TIME nothing before the time is taken for an event. */
void script_parse_head(struct str line, unsigned columns, struct script_head *out);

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
