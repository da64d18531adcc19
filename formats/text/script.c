#include "formats/text/script.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "formats/text/prefix.h"
#include "formats/text/script_layout.h"
#include "formats/text/script_meta.h"

#define CHANGED "; give the file as perf wrote it, with no prefix and no lines wrapped or added"
#define STRAY_FRAME "is a frame that follows no sample" CHANGED
#define CUT_FRAME "is a frame without its binary, which the others have" CHANGED
#define ODD_LINE "is not laid out like the other samples" CHANGED

/* Addresses are remembered by their hash, and a later one may take an earlier one's place. */
#define REMEMBERED_FRAMES 1024
/* perf script prints microseconds. */
#define TIME_PRECISION 1000

enum place {
	BETWEEN_SAMPLES,
	AFTER_HEAD,
	AFTER_FRAME, /* its source line may follow */
	IN_CHAIN,
	IN_TRACING_DATA,
};

struct script {
	struct text_stream stream;
	struct script_layout layout;
	enum place place;
	bool head_was_lost; /* so the frames that follow have been counted as damage */

	/* A skipped line that is damage if more of the profile follows it; else its number is 0. */
	struct line_excerpt suspect;

	/* The open sample. Its texts point into `head_text`. */
	struct script_head head;
	struct buffer head_text;
	uint64_t head_line;
	bool has_chain, chain_has_tabs;
	/* The last frame's line, if that lacked its binary and may be cut off; else number 0. */
	struct line_excerpt doubtful_frame;

	/* The open chain's last address, and some that had a caller or ended a chain. */
	uint64_t last_address, called[REMEMBERED_FRAMES], outermost[REMEMBERED_FRAMES];

	uint64_t chains, empty_chains;
	bool head_frames_are_data; /* chains have followed them, so they come from -F addr */
};

static size_t slot_of(uint64_t address)
{
	return hash_pair(address, 0) % REMEMBERED_FRAMES;
}

static void skip_damaged(struct script *script, struct str line, const char *cause)
{
	struct lines *lines = &script->stream.lines;
	lines_skip_damaged(lines, line_excerpt(lines->number, line), cause);
}

static void confirm_suspect(struct script *script)
{
	if (script->suspect.number)
		lines_count_damage(&script->stream.lines, script->suspect, ODD_LINE);
	script->suspect.number = 0;
}

/* A frame that was cut off keeps its place in the stack, but not what is left of its name. */
static void settle_doubtful_frame(struct script *script)
{
	if (!script->doubtful_frame.number)
		return;
	struct named_frame *frame = vec_last(&script->stream.stack.frames);
	if (!frame->inlined) {
		*frame = (struct named_frame){ 0 };
		lines_skip_damaged(&script->stream.lines, script->doubtful_frame, CUT_FRAME);
	}
	script->doubtful_frame.number = 0;
}

/* Any short line can pass for a thread's name, so such a head needs frames to be believed. */
static struct error *drop_bare_name(struct script *script)
{
	struct lines *lines = &script->stream.lines;
	struct str line = str_of(buffer_text(&script->head_text));
	if (*line.at == '#')
		return script_read_comment(&script->stream, line);
	lines_skip(lines, script->head_line);
	if (lines->samples && !script->suspect.number && !line_is_chatter(line))
		script->suspect = line_excerpt(script->head_line, line);
	return NULL;
}

static bool is_bare_name(const struct script_head *head)
{
	return head->columns & COLUMN_COMM && !(head->columns & TELLING_COLUMNS);
}

static struct error *close_sample(struct script *script)
{
	if (script->place == BETWEEN_SAMPLES)
		return NULL;
	script->place = BETWEEN_SAMPLES;
	settle_doubtful_frame(script);
	struct text_stream *stream = &script->stream;
	struct script_head *head = &script->head;
	if (!script->has_chain && is_bare_name(head))
		return drop_bare_name(script);
	/* A chain's own lines show whether there is a prefix. */
	if (!script->has_chain && prefix_is_in_comm(head->sample.comm))
		return line_error(
			line_excerpt(script->head_line, str_of(buffer_text(&script->head_text))),
			PREFIX_CAUSE);
	if (script->has_chain)
		script->outermost[slot_of(script->last_address)] = script->last_address;
	script->chains += script->has_chain;
	script->empty_chains +=
		!stream->stack.frames.count && !event_is_tracepoint(head->sample.event);
	if (str_empty(head->sample.event))
		head->sample.event = str_of(
			stream->declared.count == 1 ? stream->declared.items->name : UNNAMED_EVENT);
	return error_wrap(text_stream_deliver(stream, &head->sample, head->rest), "line %" PRIu64,
			  script->head_line);
}

static struct error *add_frame(struct script *script, struct str line,
			       const struct frame_text *frame)
{
	uint64_t number = script->stream.lines.number;
	settle_doubtful_frame(script);
	TRY(error_wrap(text_stack_add(&script->stream.stack, frame), "line %" PRIu64, number));
	if (script->layout.has_dso && !frame->dso.at && !frame->inlined)
		script->doubtful_frame = line_excerpt(number, line);
	script->place = AFTER_FRAME;
	return NULL;
}

static struct str moved(struct str part, struct str line, const char *copy)
{
	if (str_empty(part))
		return (struct str){ copy, copy };
	return (struct str){ copy + (part.at - line.at), copy + (part.end - line.at) };
}

/* Older perf names a tracepoint without its system, so its text has to tell. */
static bool has_trace_text(const struct script_head *head)
{
	struct str rest = head->rest, word = str_take_word(&rest);
	uint64_t unused;
	return event_is_tracepoint(head->sample.event) ||
	       (!str_to_hex(word, &unused) && str_first(head->rest, '='));
}

static struct error *open_sample(struct script *script, struct str line, struct script_head head)
{
	TRY(close_sample(script));
	script->head_text.count = 0;
	buffer_append(&script->head_text, line.at, str_size(line));
	const char *copy = buffer_text(&script->head_text);
	head.sample.comm = moved(head.sample.comm, line, copy);
	head.sample.event = moved(head.sample.event, line, copy);
	head.rest = moved(head.rest, line, copy);

	bool is_tracepoint = has_trace_text(&head);
	struct frame_text frame;
	bool has_frame = script_drop_frame(&head, is_tracepoint, &frame);
	if (!is_tracepoint)
		head.rest.end = head.rest.at;
	head.sample.unended_line = lines_unended(&script->stream.lines);
	script->head = head;
	script->head_line = script->stream.lines.number;
	script->has_chain = script->head_was_lost = false;
	script->place = AFTER_HEAD;
	if (!is_bare_name(&head)) {
		confirm_suspect(script);
		lines_count_sample(&script->stream.lines);
	}
	return has_frame && !script->head_frames_are_data ? add_frame(script, line, &frame) : NULL;
}

static struct error *read_chain_line(struct script *script, struct str line,
				     const struct frame_text *frame)
{
	struct lines *lines = &script->stream.lines;
	if (script->place == BETWEEN_SAMPLES && script->layout.columns & ~(unsigned)COLUMN_COMM) {
		if (script->head_was_lost)
			lines_skip(lines, lines->number);
		else
			skip_damaged(script, line, STRAY_FRAME);
		script->head_was_lost = true;
		return NULL;
	}
	if (script->place == BETWEEN_SAMPLES) {
		struct script_head nothing;
		struct str empty = { line.at, line.at };
		script_parse_head(empty, 0, &nothing);
		TRY(open_sample(script, empty, nothing));
	}
	confirm_suspect(script);
	if (!script->has_chain) {
		if (is_bare_name(&script->head))
			lines_count_sample(lines);
		script->head_frames_are_data |= script->stream.stack.frames.count > 0;
		script->doubtful_frame.number = 0;
		text_stack_clear(&script->stream.stack);
		script->has_chain = true;
		script->chain_has_tabs = *line.at == '\t';
	} else {
		script->called[slot_of(script->last_address)] = script->last_address;
	}
	script->last_address = frame->address;
	TRY(add_frame(script, line, frame));
	/* What is damaged above a whole frame is not where the text was cut. */
	lines->damage.at_end = false;
	return NULL;
}

/* For a line that has no tab and is no head. A message may start with a word such as "add". */
static bool is_untabbed_frame(const struct script *script, struct str line,
			      struct frame_text *frame)
{
	bool in_chain = script->place != BETWEEN_SAMPLES && script->has_chain;
	if (script->place == IN_TRACING_DATA || (in_chain && script->chain_has_tabs) ||
	    !frame_parse_perf(line, script->layout.has_dso, frame))
		return false;
	return frame->dso.at || frame->inlined || str_starts(line, "    ") ||
	       script_is_indented_frame(line);
}

/* Two spaces, then "file:line", or "binary[address]" or "symbol+offset" if that is not known. */
static bool read_source_line(struct script *script, struct str line)
{
	if (script->place != AFTER_FRAME || str_indent(line) != 2 || !str_take(&line, "  "))
		return false;
	text_stack_set_source(&script->stream.stack, script_without_trailer(line));
	script->place = IN_CHAIN;
	return true;
}

/* report_sample.py follows the frames with "tracing data:" and lines of "name : value". */
static bool read_tracing_data(struct script *script, struct str line)
{
	if (script->place == BETWEEN_SAMPLES || !is_blank(*line.at))
		return false;
	line = str_trim(line);
	if (str_is(line, "tracing data:")) {
		script->place = IN_TRACING_DATA;
		return true;
	}
	struct str name = str_take_word(&line);
	if (script->place != IN_TRACING_DATA || !str_take(&line, " :"))
		return false;
	fields_add_raw(&script->stream.fields, &script->stream.arena, name, str_trim(line));
	return true;
}

/* Whether a line that is neither a head nor a frame is what has become of one. */
static bool holds_data(const struct script *script, struct str line, const struct script_head *head)
{
	bool in_sample = script->place != BETWEEN_SAMPLES;
	if (head->columns & (COLUMN_TIME | COLUMN_FRAME))
		return true;
	if (line_is_chatter(line))
		return false;
	struct frame_text frame;
	if (!(script->layout.columns & COLUMN_TIME) && frame_parse_perf(line, false, &frame) &&
	    frame.address > 0xfff)
		return true;
	return (str_ends(line, ")") && (str_find(line, " (/") || str_find(line, " (["))) ||
	       (in_sample && (*line.at == '\t' || str_find(line, "+0x") ||
			      (!str_empty(script->head.rest) && str_first(line, '='))));
}

static struct error *read_other_line(struct script *script, struct str line,
				     const struct script_head *head)
{
	struct lines *lines = &script->stream.lines;
	if (*line.at == '#' && !(head->columns & COLUMN_TIME))
		return script_is_comment(line) ? script_read_comment(&script->stream, line) : NULL;
	if (*line.at == '|' && str_size(line) > 1 && is_digit(line.at[1]))
		return NULL; /* -F srccode */
	if (str_starts(str_trim(line), "BPF output:") && script->place != BETWEEN_SAMPLES &&
	    str_starts(script->head.sample.event, "offcpu-time"))
		return line_error(line_excerpt(lines->number, line),
				  "shows that this perf is too old to print these off-CPU samples; "
				  "give the perf.data");
	bool is_timed = script->layout.columns & COLUMN_TIME;
	if (!holds_data(script, line, head)) {
		/* With no times, any line may be a sample that has lost its spacing. One word in a
		 * sample is the rest of a wrapped line, since messages have more. */
		bool is_fragment =
			script->place != BETWEEN_SAMPLES && !str_first(str_trim(line), ' ');
		if ((is_fragment || !is_timed) && lines->samples && !script->suspect.number &&
		    !line_is_chatter(line))
			script->suspect = line_excerpt(lines->number, line);
		lines_skip(lines, lines->number);
		return NULL;
	}
	/* Pasting often strips the first line alone. */
	if (!is_timed && lines->number == 1)
		return line_error(line_excerpt(1, line), ODD_LINE);
	/* If this is a damaged head, the frames below it are not the open sample's. */
	if (head->columns & COLUMN_TIME) {
		TRY(close_sample(script));
		script->head_was_lost = true;
	}
	settle_doubtful_frame(script);
	skip_damaged(script, line, ODD_LINE);
	return NULL;
}

static struct error *read_line(struct script *script, struct str line)
{
	struct frame_text frame;
	if (str_empty(line) && script->stream.lines.unended)
		return NULL; /* it may be the indentation of a frame that was cut off */
	if (str_empty(line)) {
		script->head_was_lost = false;
		return close_sample(script);
	}
	if (*line.at == '\t' && script->place != IN_TRACING_DATA &&
	    script->layout.columns != COLUMN_FRAME &&
	    frame_parse_perf(line, script->layout.has_dso, &frame))
		return read_chain_line(script, line, &frame);
	if (read_tracing_data(script, line))
		return NULL;
	if (script->place != BETWEEN_SAMPLES && script->has_chain) {
		/* The columns after a chain stand where its blank line would. */
		if ((script->chain_has_tabs || !script_is_indented_frame(line)) &&
		    str_empty(script_without_trailer(line)))
			return close_sample(script);
		if (!script_is_indented_frame(line) && read_source_line(script, line))
			return NULL;
	}

	struct script_head head;
	bool is_head = script_layout_parse(&script->layout, line, &head);
	if (script_is_side_band(head.rest)) {
		TRY(close_sample(script));
		return script_read_side_band(&script->stream, &head);
	}
	if (is_head)
		return open_sample(script, line, head);
	if (!(head.columns & COLUMN_TIME) && !(script->layout.columns & COLUMN_FRAME) &&
	    is_untabbed_frame(script, line, &frame))
		return read_chain_line(script, line, &frame);
	return read_source_line(script, line) ? NULL : read_other_line(script, line, &head);
}

/* perf ends a chain with a blank line, but pasting drops the last one. So its absence counts only
 * if the sample also lacks frames that those before it have. */
static bool ends_inside_sample(const struct script *script)
{
	uint64_t last = script->last_address;
	if (script->place == BETWEEN_SAMPLES || (!script->has_chain && is_bare_name(&script->head)))
		return false;
	if (script->has_chain)
		return last && script->called[slot_of(last)] == last &&
		       script->outermost[slot_of(last)] != last;
	bool awaits_frame = script->chains ||
			    (script->stream.stack.dsos.count && script->head.sample.unended_line);
	return !script->stream.stack.frames.count && awaits_frame && !script->empty_chains &&
	       !event_is_tracepoint(script->head.sample.event);
}

/* Only the header can show a cut between two samples. Times from --reltime precede its range, and
 * perf prints no sample for some events, so the very end may be missing. */
static bool ends_before_announced(const struct text_stream *stream)
{
	int64_t start = stream->announced_start, end = stream->announced_end;
	return start > 0 && stream->latest >= start && stream->latest < end &&
	       end - stream->latest > (end - start) / 20 + TIME_PRECISION;
}

static struct error *read_lines(struct script *script)
{
	struct text_stream *stream = &script->stream;
	for (struct str line;;) {
		TRY(lines_next(&stream->lines, &line));
		if (!line.at)
			break;
		TRY(read_line(script, line));
	}
	stream->lines.ends_early = ends_inside_sample(script);
	TRY(close_sample(script));
	stream->lines.ends_early |= ends_before_announced(stream);
	if (!(script->layout.columns & COLUMN_EVENT) && stream->declared.count > 1)
		TRY(sink_note(stream->sink, NOTE_EVENTS_UNNAMED, 1,
			      "%zu events were recorded, but the text does not say which sample is "
			      "whose; run perf script again with -F +event",
			      stream->declared.count));
	/* A few are normal. On MIPS it is every sample in user code. */
	if (script->chains && script->empty_chains * 10 > script->chains)
		TRY(sink_note(
			stream->sink, NOTE_EMPTY_CHAINS, script->empty_chains,
			"perf script printed no frame for %" PRIu64
			" of the samples; give the perf.data, or the output of `perf script -G`",
			script->empty_chains));
	return text_stream_finish(stream);
}

/* A capture with no samples leaves nothing but this. */
static bool is_bare_header(struct bytes start)
{
	struct lines lines = lines_of(start);
	bool has_command = false;
	for (struct str line; lines_take(&lines, &line);) {
		if (!str_empty(line) && *line.at != '#')
			return false;
		has_command |= str_starts(line, "# cmdline : ");
	}
	return has_command && start.size < FORMAT_PROBE_BYTES;
}

bool script_recognise(struct bytes start)
{
	struct script_layout layout;
	return script_find_layout(start, &layout) || is_bare_header(start);
}

/* Looks as far as capture_read() had to. */
static struct error *find_layout(struct input *input, struct script_layout *layout)
{
	for (size_t wanted = FORMAT_PROBE_BYTES; wanted <= MAX_LINE_BYTES; wanted *= 16) {
		struct bytes start;
		TRY(input_peek(input, wanted, &start));
		start.size = MIN(start.size, wanted);
		if (script_find_layout(start, layout) || start.size < wanted)
			break;
	}
	return layout->doubt ? line_error(layout->doubtful_line, layout->doubt) : NULL;
}

struct error *script_read(struct input *input, const struct read_options *options,
			  const struct record_sink *sink)
{
	(void)options;
	struct script script = { .stream = { .lines.input = input, .sink = sink } };
	TRY(find_layout(input, &script.layout));
	TRY(sink_fact(sink, FACT_FORMAT, "perf script"));
	struct error *error = read_lines(&script);
	text_stream_free(&script.stream);
	vec_free(&script.head_text);
	return error;
}
