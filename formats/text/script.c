#include "formats/text/script.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "formats/text/script_layout.h"
#include "formats/text/script_meta.h"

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

	/* The open sample. Its spans point into `head_text`. */
	struct script_head head;
	struct buffer head_text;
	uint64_t head_line;
	bool has_chain, chain_is_indented;
	/* The line of the last frame, if that lacked its binary and may be cut off. */
	uint64_t doubtful_line;

	uint64_t chains, empty_chains;
	bool head_frames_are_data; /* chains have followed them, so they come from -F addr */
};

/* A frame that was cut off keeps its place in the stack, but not what is left of its name. */
static void settle_doubtful_frame(struct script *script)
{
	if (!script->doubtful_line)
		return;
	struct named_frame *frame = vec_last(&script->stream.stack.frames);
	if (!frame->inlined) {
		*frame = (struct named_frame){ 0 };
		lines_skip(&script->stream.lines, script->doubtful_line);
	}
	script->doubtful_line = 0;
}

static struct error *close_sample(struct script *script)
{
	if (script->place == BETWEEN_SAMPLES)
		return NULL;
	script->place = BETWEEN_SAMPLES;
	settle_doubtful_frame(script);
	struct text_stream *stream = &script->stream;
	struct script_head *head = &script->head;
	/* Any line at all can pass for the name of a task. */
	if (head->columns == COLUMN_COMM && !script->has_chain) {
		lines_skip(&stream->lines, script->head_line);
		return NULL;
	}
	script->chains += script->has_chain;
	script->empty_chains +=
		!stream->stack.frames.count && !event_is_tracepoint(head->sample.event);
	if (str_empty(head->sample.event))
		head->sample.event = str_of(
			stream->declared.count == 1 ? stream->declared.items->name : UNNAMED_EVENT);
	return text_stream_deliver(stream, &head->sample, head->rest);
}

static struct error *add_frame(struct script *script, const struct frame_text *frame)
{
	settle_doubtful_frame(script);
	TRY(text_stack_add(&script->stream.stack, frame));
	if (script->layout.has_dso && !frame->dso.at)
		script->doubtful_line = script->stream.lines.number;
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
	script->has_chain = false;
	script->place = AFTER_HEAD;
	return has_frame && !script->head_frames_are_data ? add_frame(script, &frame) : NULL;
}

static struct error *read_chain_line(struct script *script, struct str line,
				     const struct frame_text *frame)
{
	if (script->place == BETWEEN_SAMPLES) {
		struct script_head nothing;
		struct str empty = { line.at, line.at };
		script_parse_head(empty, 0, &nothing);
		TRY(open_sample(script, empty, nothing));
	}
	if (!script->has_chain) {
		script->head_frames_are_data |= script->stream.stack.frames.count > 0;
		script->doubtful_line = 0;
		text_stack_clear(&script->stream.stack);
		script->has_chain = true;
		script->chain_is_indented = *line.at == '\t';
	}
	return add_frame(script, frame);
}

static bool continues_chain(const struct script *script, struct str line, struct frame_text *frame)
{
	if (script->place == IN_TRACING_DATA ||
	    (script->place == BETWEEN_SAMPLES && script->layout.columns) ||
	    !frame_parse_perf(line, script->layout.has_dso, frame))
		return false;
	if (*line.at == '\t')
		return true;
	/* A message may start with a word such as "add". */
	if (script->place != BETWEEN_SAMPLES && script->has_chain && script->chain_is_indented)
		return false;
	return frame->dso.at || frame->inlined || str_starts(line, "    ");
}

/* Two spaces, then "file:line", or "binary[address]" or "symbol+offset" if that is not known. */
static bool read_source_line(struct script *script, struct str line)
{
	if (script->place != AFTER_FRAME || !str_take(&line, "  ") || is_blank(*line.at))
		return false;
	text_stack_set_source(&script->stream.stack, line);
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

static struct error *read_line(struct script *script, struct str line)
{
	struct frame_text frame;
	if (str_empty(line))
		return close_sample(script);
	if (*line.at == '\t' && continues_chain(script, line, &frame))
		return read_chain_line(script, line, &frame);
	if (script_is_comment(line))
		return script_read_comment(&script->stream, line);
	if (read_tracing_data(script, line) ||
	    (script->has_chain && read_source_line(script, line)))
		return NULL;

	struct script_head head;
	script_parse_head(line, script->layout.columns, &head);
	if (script_is_side_band(head.rest)) {
		TRY(close_sample(script));
		return script_read_side_band(&script->stream, &head);
	}
	if (script_layout_fits(&script->layout, line, &head))
		return open_sample(script, line, head);
	/* If this is a damaged head, the frames below it are not the open sample's. */
	if (head.columns & COLUMN_TIME)
		TRY(close_sample(script));
	else if (continues_chain(script, line, &frame))
		return read_chain_line(script, line, &frame);
	if (!read_source_line(script, line) && *line.at != '#')
		lines_skip(&script->stream.lines, script->stream.lines.number);
	return NULL;
}

static struct error *read_lines(struct script *script)
{
	struct text_stream *stream = &script->stream;
	for (struct str line;;) {
		TRY(lines_next(&stream->lines, &line));
		if (!line.at)
			break;
		TRY(error_wrap(read_line(script, line), "line %" PRIu64, stream->lines.number));
	}
	TRY(close_sample(script));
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

/* Looks as far as read_capture() had to. */
static struct error *find_layout(struct input *input, struct script_layout *layout)
{
	for (size_t wanted = FORMAT_PROBE_BYTES; wanted <= MAX_LINE_BYTES; wanted *= 16) {
		struct bytes start;
		TRY(input_peek(input, wanted, &start));
		start.size = MIN(start.size, wanted);
		if (script_find_layout(start, layout) || start.size < wanted)
			break;
	}
	return NULL;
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
