#include "formats/text/script_layout.h"

#include "formats/reader.h"

/* A line with all of these is certainly a head. */
#define USUAL_COLUMNS (COLUMN_TID | COLUMN_TIME | COLUMN_EVENT)

struct ballot {
	size_t heads, certain, padded_tids, timed_without_tid, frames, others, with_dso,
		with_column[COLUMN_COUNT];
};

static void count_frame(struct ballot *ballot, const struct frame_text *frame)
{
	ballot->frames++;
	ballot->with_dso += frame->inlined || str_starts(frame->dso, "/") ||
			    str_starts(frame->dso, "[") || str_is(frame->dso, "unknown");
}

/* A line of a call chain, whose tab may be gone, and not a whole sample of a task called "dd". */
static bool is_chain_line(struct str line, struct frame_text *frame)
{
	if (!frame_parse_perf(line, true, frame))
		return false;
	if (*line.at == '\t')
		return true;
	struct script_head head;
	script_parse_head(line, COLUMN_TID, &head);
	ptrdiff_t width = str_take_word(&(struct str){ line.at, line.end }).end - line.at;
	if (width > ADDRESS_WIDTH)
		return true;
	return width < ADDRESS_WIDTH && frame->dso.at &&
	       !(head.columns & (COLUMN_TIME | COLUMN_TID | COLUMN_FRAME));
}

static void count_head(struct ballot *ballot, struct str line, bool has_chain)
{
	struct script_head head;
	struct frame_text frame;
	script_parse_head(line, COLUMN_TID | COLUMN_TIME, &head);
	if (!(head.columns & COLUMN_TIME))
		script_parse_head(line, COLUMN_TID, &head);
	if (script_is_side_band(head.rest))
		return;
	unsigned anchors = head.columns & USUAL_COLUMNS;
	bool is_certain = anchors == USUAL_COLUMNS;
	if (!is_certain && line_is_chatter(line))
		return;
	bool has_frame = !has_chain &&
			 script_drop_frame(&head, event_is_tracepoint(head.sample.event), &frame);
	bool could_be_folded = str_first(line, ';') && is_digit(line.end[-1]);
	if (!is_certain && !has_chain &&
	    (could_be_folded ||
	     !(has_frame || anchors & COLUMN_TIME || anchors == (COLUMN_TID | COLUMN_EVENT) ||
	       event_is_tracepoint(head.sample.event)))) {
		ballot->others++;
		return;
	}
	ballot->heads++;
	ballot->certain += is_certain;
	ballot->timed_without_tid += (anchors & ~(unsigned)COLUMN_EVENT) == COLUMN_TIME;
	ballot->padded_tids += head.tid_is_padded;
	if (has_frame)
		count_frame(ballot, &frame);
	for (unsigned i = 0; i < COLUMN_COUNT; i++)
		ballot->with_column[i] += head.columns >> i & 1;
}

static struct ballot hold_ballot(struct bytes start)
{
	struct ballot ballot = { 0 };
	struct lines lines = lines_of(start);
	struct str pending = { 0 };
	bool in_chain = false;
	for (struct str line; lines_take(&lines, &line);) {
		struct frame_text frame;
		bool is_frame = !str_empty(line) && is_chain_line(line, &frame);
		if (is_frame)
			count_frame(&ballot, &frame);
		else if (in_chain && !str_empty(line) && is_blank(*line.at) &&
			 !str_starts(line, "   "))
			continue; /* a source line, or tracing data */
		if (!str_empty(pending))
			count_head(&ballot, pending, is_frame);
		else if (is_frame && !in_chain && !ballot.certain)
			ballot.heads++; /* -F ip,sym prints nothing above a chain */
		in_chain = is_frame;
		pending = is_frame || script_is_comment(line) ? (struct str){ 0 } : line;
	}
	/* The probe may end within its last line. */
	if (!str_empty(pending) && (!ballot.heads || start.size < FORMAT_PROBE_BYTES))
		count_head(&ballot, pending, false);
	ballot.others += lines.skipped;
	return ballot;
}

bool script_find_layout(struct bytes start, struct script_layout *out)
{
	struct ballot ballot = hold_ballot(start);
	*out = (struct script_layout){ .has_dso = ballot.with_dso * 2 > ballot.frames };
	for (unsigned i = 0; i < COLUMN_COUNT; i++) {
		if (ballot.with_column[i] * 2 > ballot.heads)
			out->columns |= 1U << i;
	}
	if (ballot.certain && ballot.certain * 4 >= ballot.heads)
		out->columns |= USUAL_COLUMNS;
	/* Where only some names are followed by a number, and none as perf aligns a tid, it is part
	 * of the name. */
	if (!ballot.padded_tids && ballot.timed_without_tid * 8 > ballot.heads)
		out->columns &= ~(unsigned)COLUMN_TID;
	return ballot.certain || (ballot.heads && ballot.heads + ballot.frames > ballot.others);
}

bool script_layout_fits(const struct script_layout *layout, struct str line,
			const struct script_head *head)
{
	unsigned needed = layout->columns & ~(unsigned)COLUMN_COMM;
	if (head->columns & COLUMN_TIME)
		return (head->columns & needed) == needed;
	return layout->columns && head->columns == layout->columns && !line_is_chatter(line);
}
