#include "formats/simpleperf/report_sample_text.h"

#include <inttypes.h>

#include "formats/text/stream.h"

#define CHANGED "; give the file as simpleperf wrote it, with no prefix and no lines wrapped"

enum block { BLOCK_NONE, BLOCK_META, BLOCK_SAMPLE, BLOCK_SWITCH };

struct reader {
	struct text_stream stream;
	enum block block;
	uint64_t block_line;
	struct sample_head head;
	bool switches_on;
	/* A frame is three lines, of which "symbol" is the last. */
	struct frame_text frame;
};

static struct error *close_block(struct reader *reader)
{
	struct text_stream *stream = &reader->stream;
	const struct sample_head *head = &reader->head;
	if (reader->block == BLOCK_SAMPLE && head->has_period && stream->stack.frames.count)
		return text_stream_deliver(stream, head, str_of(""));
	if (reader->block == BLOCK_SAMPLE)
		lines_skip_damaged(&stream->lines,
				   line_excerpt(reader->block_line, str_of("sample:")),
				   "lacks its count or its frames" CHANGED);
	text_stream_discard(stream);
	if (reader->block != BLOCK_SWITCH || head->tid == NO_ID)
		return NULL;
	struct switch_record change = { .kind = reader->switches_on ? SWITCH_IN : SWITCH_OUT,
					.cpu = NO_ID };
	return text_stream_deliver_task(stream, (struct record){ .type = RECORD_SWITCH,
								 .time = head->time,
								 .pid = NO_ID,
								 .tid = head->tid,
								 .context_switch = change });
}

static enum block block_of(struct str line)
{
	line = str_trim(line);
	if (str_is(line, "sample:"))
		return BLOCK_SAMPLE;
	if (str_is(line, "context_switch:"))
		return BLOCK_SWITCH;
	return str_is(line, "meta_info:") ? BLOCK_META : BLOCK_NONE;
}

static struct str keep(struct reader *reader, struct str text)
{
	return str_of(str_copy(&reader->stream.arena, str_trim(text)));
}

/* False if the value is not of the key's kind. Unknown keys are newer than this reader. */
static bool read_value(struct reader *reader, struct str line)
{
	struct sample_head *head = &reader->head;
	uint64_t time;
	if (str_take(&line, "event_count: "))
		return (head->has_period = str_to_decimal(line, &head->period));
	if (str_take(&line, "thread_id: "))
		return str_to_id(line, &head->tid);
	if (str_take(&line, "vaddr_in_file: "))
		return str_to_hex(line, &reader->frame.address);
	if (str_take(&line, "time: ")) {
		if (!str_to_decimal(line, &time) || time > INT64_MAX)
			return false;
		head->time = (int64_t)time;
	} else if (str_take(&line, "event_type: ")) {
		head->event = keep(reader, line);
	} else if (str_take(&line, "thread_name: ")) {
		head->comm = keep(reader, line);
	} else if (str_take(&line, "file: ")) {
		reader->frame.dso = keep(reader, line);
	}
	reader->switches_on |= str_is(line, "switch_on: true");
	return true;
}

/* Prose has blanks, and the rest of a wrapped name or path seldom has. */
static bool holds_data(struct str line)
{
	return !line_is_chatter(line) && (!str_first(line, ' ') || str_find(line, "symbol: ") ||
					  str_find(line, "file: ") || str_find(line, "::"));
}

static struct error *read_line(struct reader *reader, struct str line)
{
	struct lines *lines = &reader->stream.lines;
	enum block block = block_of(line);
	if (block != BLOCK_NONE) {
		TRY(close_block(reader));
		if (block == BLOCK_SAMPLE)
			lines_count_sample(lines);
		reader->block = block;
		reader->block_line = lines->number;
		reader->head = (struct sample_head){ .event = str_of(UNNAMED_EVENT),
						     .pid = NO_ID,
						     .tid = NO_ID,
						     .cpu = NO_ID,
						     .time = NO_TIME };
		reader->frame = (struct frame_text){ 0 };
		reader->switches_on = false;
		return NULL;
	}
	bool in_block = reader->block != BLOCK_NONE && str_indent(line);
	struct str text = str_trim(line);
	if (in_block && reader->block == BLOCK_SAMPLE && str_take(&text, "symbol: ")) {
		struct frame_text frame = reader->frame;
		frame.symbol = text;
		reader->frame = (struct frame_text){ 0 };
		return text_stack_add(&reader->stream.stack, &frame);
	}
	if (str_empty(text))
		return NULL;
	if (in_block && reader->head.has_period && str_starts(text, "event_count: ")) {
		/* The next sample has lost its first line, and its frames are not this one's. */
		TRY(close_block(reader));
		reader->block = BLOCK_NONE;
		in_block = false;
	}
	struct str key = str_take_word(&(struct str){ text.at, text.end });
	if (in_block && str_ends(key, ":") && read_value(reader, text))
		return NULL;
	if (str_find(text, "event_count: ") || (reader->block == BLOCK_SAMPLE && holds_data(text)))
		lines_skip_damaged(lines, line_excerpt(lines->number, line),
				   "is not laid out as the lines of a sample are" CHANGED);
	else
		lines_skip(lines, lines->number);
	return NULL;
}

static struct error *read_lines(struct reader *reader)
{
	struct lines *lines = &reader->stream.lines;
	for (struct str line;;) {
		TRY(lines_next(lines, &line));
		if (!line.at)
			break;
		TRY(error_wrap(read_line(reader, line), "line %" PRIu64, lines->number));
	}
	TRY(close_block(reader));
	return text_stream_finish(&reader->stream);
}

bool report_sample_text_recognise(struct bytes start)
{
	struct lines lines = lines_of(start);
	bool in_block = false;
	for (struct str line; lines_take(&lines, &line);) {
		struct str text = str_trim(line);
		if (in_block &&
		    (str_starts(text, "event_count: ") || str_starts(text, "event_type: ")))
			return true;
		in_block |= block_of(line) != BLOCK_NONE;
	}
	return false;
}

struct error *report_sample_text_read(struct input *input, const struct read_options *options,
				      const struct record_sink *sink)
{
	(void)options;
	TRY(sink_fact(sink, FACT_FORMAT, "simpleperf report-sample text"));
	TRY(sink_fact(sink, FACT_RECORDER, "simpleperf"));
	struct reader reader = { .stream = { .lines.input = input, .sink = sink } };
	struct error *error = read_lines(&reader);
	text_stream_free(&reader.stream);
	return error;
}
