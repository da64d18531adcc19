#include "formats/text/script_layout.h"

#include "formats/reader.h"
#include "formats/text/prefix.h"

/* A line with all of these is certainly a head. */
#define USUAL_COLUMNS (COLUMN_TID | COLUMN_TIME | COLUMN_EVENT)
/* The kernel's PID_MAX_LIMIT. */
#define MAX_TID (1 << 22)

#define CURE "; give the file as perf wrote it, or print it with -F +time"

struct tally {
	size_t count;
	struct line_excerpt first;
};

struct evidence {
	size_t heads, certain, others, with_column[COLUMN_COUNT];
	size_t padded_tids, without_tid, timed_without_tid;
	size_t frames, with_dso, unaligned_frames;
	/* Of the frames that are alone on their lines. */
	size_t chain_lines, after_tab;
	size_t single_gaps, wider_gaps, closed_chains;
	struct line_excerpt first_chain_line;
	/* Heads whose spacing is not perf's, so that they can be read in two ways. */
	struct tally unclear_numbers, double_numbers, unaligned_names;
	int32_t last_tid;
};

static void tally_if(bool holds, struct tally *tally, uint64_t number, struct str line)
{
	if (holds && !tally->count++)
		tally->first = line_excerpt(number, line);
}

static bool has_tab_before(struct str line)
{
	return str_first((struct str){ line.at, str_trim(line).at }, '\t');
}

bool script_is_indented_frame(struct str line)
{
	struct str rest = line, word = str_take_word(&rest);
	uint64_t unused;
	return str_to_hex(word, &unused) &&
	       (word.end - line.at >= ADDRESS_WIDTH || has_tab_before(line));
}

static void count_frame(struct evidence *evidence, const struct frame_text *frame, bool is_aligned)
{
	evidence->frames++;
	evidence->unaligned_frames += !is_aligned;
	/* A line that was wrapped has only the start of its binary. */
	evidence->with_dso += str_find(frame->symbol, " (/") || str_find(frame->symbol, " ([") ||
			      frame->inlined || str_starts(frame->dso, "/") ||
			      str_starts(frame->dso, "[") || str_is(frame->dso, "unknown");
}

/* A frame alone, whose tab may be gone, and not a whole sample of a task called "dd". */
static bool is_chain_line(struct str line, struct frame_text *frame)
{
	if (!frame_parse_perf(line, true, frame))
		return false;
	if (has_tab_before(line))
		return true;
	struct script_head head;
	struct str rest = line;
	str_take_word(&rest);
	script_parse_head(rest, ALL_COLUMNS, &head);
	struct frame_text later;
	if (head.columns & (COLUMN_TIME | COLUMN_FRAME) ||
	    (head.columns & COLUMN_EVENT && script_drop_frame(&head, true, &later)))
		return false;
	return script_is_indented_frame(line) || (frame->dso.at && !(head.columns & COLUMN_TID));
}

/* With no time after it, only perf's padding says what a number is: "%5d" or "%7d" for a tid, and
 * "%10d" for a period. */
static bool has_unclear_number(struct str line, const struct script_head *head, int32_t last_tid)
{
	unsigned kinds = head->columns & (COLUMN_TID | COLUMN_PERIOD);
	if (head->columns & (COLUMN_TIME | COLUMN_CPU) || head->sample.pid != NO_ID ||
	    (kinds != COLUMN_TID && kinds != COLUMN_PERIOD))
		return false;
	if (kinds == COLUMN_TID && head->sample.tid > MAX_TID)
		return true;
	if (head->columns & COLUMN_COMM)
		return false;
	if (str_indent(line) >= COMM_WIDTH)
		line.at += COMM_WIDTH;
	ptrdiff_t width = str_take_word(&(struct str){ line.at, line.end }).end - line.at;
	/* A long tid has no padding to lose, but is seldom round, and seldom new on each line. */
	if (kinds == COLUMN_TID && !str_indent(line) &&
	    (head->sample.tid % 1000 == 0 || head->sample.tid != last_tid))
		return true;
	if (kinds == COLUMN_TID)
		return width < TID_WIDTH - 1 || width >= PERIOD_WIDTH - 1;
	return width != PERIOD_WIDTH - 1 && head->sample.period <= MAX_TID;
}

/* simpleperf gives some threads the long name of their package. */
static bool could_be_comm(struct str name)
{
	return str_size(name) <= MAX_COMM_BYTES || !str_first(name, ' ');
}

/* "app 4711 250000 cycles:" */
static bool has_two_numbers(const struct script_head *head)
{
	struct str comm = head->sample.comm, word = str_drop_word(&comm);
	return (head->columns & (COLUMN_TID | COLUMN_TIME | COLUMN_CPU | COLUMN_PERIOD)) ==
		       COLUMN_TID &&
	       str_consists_of(word, "0123456789");
}

/* On the line of a whole sample, perf right-aligns the thread's name. */
static bool has_unaligned_name(struct str line, const struct script_head *head)
{
	struct str comm = head->sample.comm;
	return head->columns & COLUMN_FRAME && !str_empty(comm) &&
	       (comm.end - line.at < COMM_WIDTH - 1 || str_size(comm) > MAX_COMM_BYTES);
}

static bool could_be_head(struct str line, const struct script_head *head, bool has_chain,
			  bool has_frame)
{
	if (has_chain)
		return head->columns & TELLING_COLUMNS || could_be_comm(head->sample.comm);
	if (script_is_comment(line) || (str_first(line, ';') && is_digit(line.end[-1])))
		return false;
	return has_frame || head->columns & COLUMN_TIME ||
	       (head->columns & COLUMN_TID && head->columns & COLUMN_EVENT) ||
	       event_is_tracepoint(head->sample.event);
}

static void count_head(struct evidence *evidence, uint64_t number, struct str line, bool has_chain)
{
	struct script_head head;
	struct frame_text frame;
	script_parse_head(line, ALL_COLUMNS, &head);
	bool is_certain = (head.columns & USUAL_COLUMNS) == USUAL_COLUMNS;
	if (script_is_side_band(head.rest) || (!is_certain && !has_chain && line_is_chatter(line)))
		return;
	/* "Error: 404 not found" is no event with a frame. */
	bool is_aligned = script_is_indented_frame(head.rest);
	bool has_frame = !has_chain &&
			 script_drop_frame(&head, event_is_tracepoint(head.sample.event), &frame) &&
			 (is_aligned || frame.dso.at || head.columns & (COLUMN_TID | COLUMN_TIME));
	if (!is_certain && !could_be_head(line, &head, has_chain, has_frame)) {
		evidence->others += !script_is_comment(line);
		return;
	}
	evidence->heads++;

	evidence->certain += is_certain;
	evidence->without_tid += !(head.columns & COLUMN_TID);
	evidence->timed_without_tid += (head.columns & (COLUMN_TID | COLUMN_TIME)) == COLUMN_TIME;
	evidence->padded_tids += head.tid_is_padded;
	tally_if(has_unclear_number(line, &head, evidence->last_tid), &evidence->unclear_numbers,
		 number, line);
	tally_if(has_two_numbers(&head), &evidence->double_numbers, number, line);
	tally_if(has_frame && has_unaligned_name(line, &head), &evidence->unaligned_names, number,
		 line);
	evidence->last_tid = head.sample.tid;
	if (has_frame)
		count_frame(evidence, &frame, is_aligned);
	for (unsigned i = 0; i < COLUMN_COUNT; i++)
		evidence->with_column[i] += head.columns >> i & 1;
}

static void count_chain_line(struct evidence *evidence, uint64_t number, struct str line,
			     size_t gap)
{
	if (!evidence->chain_lines++)
		evidence->first_chain_line = line_excerpt(number, line);
	else if (gap)
		*(gap == 1 ? &evidence->single_gaps : &evidence->wider_gaps) += 1;
	evidence->after_tab += has_tab_before(line);
}

static struct evidence hold_ballot(struct bytes start)
{
	struct evidence evidence = { 0 };
	struct lines lines = lines_of(start);
	struct str pending = { 0 };
	bool in_chain = false;
	size_t gap = 0; /* blank lines since the last frame */
	for (struct str line; lines_take(&lines, &line);) {
		struct frame_text frame;
		bool is_frame = !str_empty(line) && is_chain_line(line, &frame);
		if (is_frame) {
			count_frame(&evidence, &frame, script_is_indented_frame(line));
			count_chain_line(&evidence, lines.number, line, gap);
			gap = 0;
		} else if (in_chain && str_empty(script_without_trailer(line))) {
			evidence.closed_chains++;
			line.end = line.at;
		} else if (in_chain && is_blank(*line.at) && !str_starts(line, "   ")) {
			continue; /* a source line, or tracing data */
		}
		gap += str_empty(line);
		if (!str_empty(pending))
			count_head(&evidence, lines.number - 1, pending, is_frame);
		in_chain = is_frame;
		pending = is_frame ? (struct str){ 0 } : line;
	}
	/* The probe may end within its last line. */
	if (!str_empty(pending) && (!evidence.heads || start.size < FORMAT_PROBE_BYTES))
		count_head(&evidence, lines.number, pending, false);
	evidence.others += lines.skipped;
	return evidence;
}

/* -F ip,sym prints nothing but frames: a sample on each line, or chains with two blank lines
 * between them and a tab before each frame. */
static void settle_bare_frames(const struct evidence *evidence, struct script_layout *out)
{
	enum { FEWEST_TELLING_GAPS = 3 };
	size_t gaps = evidence->single_gaps + evidence->wider_gaps;
	bool is_flat =
		!gaps && !evidence->after_tab && evidence->unaligned_frames * 2 < evidence->frames;
	bool is_chains = evidence->after_tab ? evidence->closed_chains
					     : evidence->wider_gaps || gaps >= FEWEST_TELLING_GAPS;
	out->columns = is_flat ? COLUMN_FRAME : 0;
	if (is_flat || (is_chains && !(evidence->single_gaps && evidence->wider_gaps)))
		return;
	out->doubtful_line = evidence->first_chain_line;
	out->doubt = "could be a sample or a frame of a call chain, since tabs or blank lines have "
		     "been changed" CURE;
}

/* Without a time, only the spacing tells the columns apart. */
static void doubt_spacing(const struct evidence *evidence, struct script_layout *out)
{
	static const char unclear[] =
		"has a number that could be a tid or a period, since its spacing is not perf's" CURE;
	if (evidence->unaligned_names.count * 2 > evidence->heads) {
		out->doubtful_line = evidence->unaligned_names.first;
		out->doubt = "begins with a log's prefix, or has lost its spacing" CURE;
	} else if (evidence->unclear_numbers.count * 2 > evidence->heads) {
		out->doubtful_line = evidence->unclear_numbers.first;
		out->doubt = unclear;
	} else if (evidence->unaligned_frames &&
		   evidence->double_numbers.count * 2 > evidence->heads) {
		out->doubtful_line = evidence->double_numbers.first;
		out->doubt = unclear;
	}
}

bool script_find_layout(struct bytes start, struct script_layout *out)
{
	struct evidence evidence = hold_ballot(start);
	*out = (struct script_layout){ .has_dso = evidence.with_dso * 2 > evidence.frames };
	for (unsigned i = 0; i < COLUMN_COUNT; i++) {
		if (evidence.with_column[i] * 2 > evidence.heads)
			out->columns |= 1U << i;
	}
	if (evidence.certain && evidence.certain * 4 >= evidence.heads)
		out->columns |= USUAL_COLUMNS;
	/* Where only some names are followed by a number, and none as perf aligns a tid, it is part
	 * of the name. */
	size_t without_tid =
		out->columns & COLUMN_TIME ? evidence.timed_without_tid : evidence.without_tid;
	if (!evidence.padded_tids && without_tid * 8 > evidence.heads && out->columns & COLUMN_COMM)
		out->columns &= ~(unsigned)COLUMN_TID;
	/* One title above a list of frames does not make it a chain. */
	if (evidence.chain_lines && evidence.heads <= 1 &&
	    (!evidence.heads || (!(out->columns & TELLING_COLUMNS) && !evidence.after_tab) ||
	     evidence.wider_gaps))
		settle_bare_frames(&evidence, out);
	if (!(out->columns & COLUMN_TIME))
		doubt_spacing(&evidence, out);
	return evidence.certain || evidence.heads + evidence.frames > evidence.others;
}

static bool fits(const struct script_layout *layout, struct str line,
		 const struct script_head *head)
{
	/* A thread's name may be empty, and tracepoints are printed without their period. */
	unsigned optional =
		COLUMN_COMM | COLUMN_MISC | (layout->columns & COLUMN_EVENT ? COLUMN_PERIOD : 0);
	unsigned needed = layout->columns & ~optional;
	if (head->columns & COLUMN_TIME) {
		needed &= ~(unsigned)(COLUMN_CPU | COLUMN_FRAME);
		return (head->columns & needed) == needed;
	}
	if (!layout->columns || (head->columns & ~optional) != needed)
		return false;
	return head->columns & (COLUMN_EVENT | COLUMN_FRAME)
		       ? !line_is_chatter(line) || script_is_comment(line)
		       : could_be_comm(head->sample.comm);
}

bool script_layout_parse(const struct script_layout *layout, struct str line,
			 struct script_head *out)
{
	script_parse_head(line, layout->columns, out);
	if (fits(layout, line, out) &&
	    (layout->columns & COLUMN_TIME || could_be_comm(out->sample.comm)))
		return true;
	/* Texts that were joined need not have the same columns. */
	script_parse_head(line, layout->columns | COLUMN_TIME | COLUMN_EVENT, out);
	return fits(layout, line, out);
}
