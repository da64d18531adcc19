/*
 * "SIMPLEPERF", a 16-bit version, then messages that each follow their 32-bit size, up to a size
 * of 0. Files and threads come after the samples that use them, and threads are not in order of
 * time. So one pass reads the tables and lists the samples, and a second delivers those in order.
 */
#include "formats/simpleperf/report_sample.h"

#include <inttypes.h>

#include "base/arena.h"
#include "base/bounds.h"
#include "base/idmap.h"
#include "base/text.h"
#include "formats/name_budget.h"
#include "formats/protobuf.h"
#include "formats/text/stream.h"

#define MAGIC "SIMPLEPERF"
#define HEADER_BYTES 12
#define VERSION 1

enum {
	MESSAGE_SAMPLE = 1,
	MESSAGE_LOST,
	MESSAGE_FILE,
	MESSAGE_THREAD,
	MESSAGE_META,
	MESSAGE_SWITCH
};
enum { SAMPLE_TIME = 1, SAMPLE_TID, SAMPLE_FRAME, SAMPLE_PERIOD, SAMPLE_EVENT };
enum { FRAME_ADDRESS = 1, FRAME_FILE, FRAME_SYMBOL, FRAME_KIND };
enum { KIND_INTERPRETED = 1, KIND_JIT };
enum { LOST_COUNT = 2 };
enum { FILE_ID = 1, FILE_PATH, FILE_SYMBOL, FILE_MANGLED_SYMBOL };
enum { THREAD_TID = 1, THREAD_PID, THREAD_NAME };
enum { META_EVENT = 1, META_PACKAGE };
enum { SWITCH_ON = 1, SWITCH_TIME, SWITCH_TID };

struct file {
	const char *path;
	enum dso_kind kind;
	size_t first_symbol, symbol_count;
};

struct thread {
	int32_t pid;
	const char *name;
	size_t name_bytes;
};

/* A sample or a switch. */
struct timed_record {
	int64_t time;
	uint64_t offset;
};

struct reader {
	struct input *input;
	const struct record_sink *sink;
	struct arena strings;
	VEC(const char *) events;
	VEC(const char *) symbols;
	VEC(struct file) files;
	VEC(struct thread) threads;
	struct idmap file_ids, thread_ids;
	VEC(struct timed_record) timed_records;
	VEC(struct named_frame) frames;
	struct name_budget names;
	uint64_t lost;
	size_t longest_name;
	bool has_chains;
};

static const char *keep_text(struct reader *reader, const struct protobuf_field *field)
{
	reader->longest_name = MAX(reader->longest_name, field->bytes.size);
	return field->bytes.size ? arena_text(&reader->strings, (const char *)field->bytes.data,
					      field->bytes.size)
				 : "";
}

static int32_t task_id(uint64_t value)
{
	return value <= INT32_MAX ? (int32_t)value : NO_ID;
}

static void keep_symbols(struct reader *reader, struct cursor message, uint64_t number)
{
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.number == number)
			vec_push(&reader->symbols, keep_text(reader, &field));
	}
}

static void read_file(struct reader *reader, struct cursor *message)
{
	struct file file = { .path = "", .first_symbol = reader->symbols.count };
	struct cursor whole = *message;
	size_t id = 0, plain = 0, mangled = 0;
	for (struct protobuf_field field; protobuf_next(message, &field);) {
		if (field.number == FILE_ID)
			id = field.value;
		else if (field.number == FILE_PATH)
			file.path = keep_text(reader, &field);
		plain += field.number == FILE_SYMBOL;
		mangled += field.number == FILE_MANGLED_SYMBOL;
	}
	/* Demangled here, names are spelled as they are for the perf.data of the same run. */
	keep_symbols(reader, whole, mangled == plain ? FILE_MANGLED_SYMBOL : FILE_SYMBOL);
	file.symbol_count = plain;
	if (!*file.path || text_equal(file.path, "unknown"))
		file.path = NULL;
	else
		file.kind = dso_kind_of_path(file.path, false);
	vec_push(&reader->files, file);
	*idmap_at(&reader->file_ids, id, 0) = (uint32_t)reader->files.count;
}

static void read_thread(struct reader *reader, struct cursor *message)
{
	struct thread thread = { 0 };
	int32_t tid = 0;
	for (struct protobuf_field field; protobuf_next(message, &field);) {
		if (field.number == THREAD_TID)
			tid = task_id(field.value);
		else if (field.number == THREAD_PID)
			thread.pid = task_id(field.value);
		else if (field.number == THREAD_NAME)
			thread.name = keep_text(reader, &field);
	}
	thread.name_bytes = thread.name ? strlen(thread.name) : 0;
	vec_push(&reader->threads, thread);
	*idmap_at(&reader->thread_ids, (uint32_t)tid, 0) = (uint32_t)reader->threads.count;
}

static struct error *read_meta(struct reader *reader, struct cursor *message)
{
	for (struct protobuf_field field; protobuf_next(message, &field);) {
		if (field.number == META_EVENT)
			vec_push(&reader->events, keep_text(reader, &field));
		else if (field.number == META_PACKAGE)
			TRY(sink_fact(reader->sink, "app_package_name", keep_text(reader, &field)));
		if (reader->events.count > MAX_EVENTS)
			return error_new("more events than the limit of %d", MAX_EVENTS);
	}
	return NULL;
}

static void list_timed_record(struct reader *reader, struct cursor *message, bool is_sample)
{
	struct timed_record timed_record = { .offset = input_offset(reader->input) };
	size_t depth = 0;
	for (struct protobuf_field field; protobuf_next(message, &field);) {
		if (field.number == (is_sample ? SAMPLE_TIME : SWITCH_TIME))
			timed_record.time =
				field.value <= INT64_MAX ? (int64_t)field.value : NO_TIME;
		depth += is_sample && field.number == SAMPLE_FRAME;
	}
	reader->has_chains |= depth > 1;
	vec_push(&reader->timed_records, timed_record);
}

static struct error *survey_message(struct reader *reader, struct protobuf_field *message)
{
	switch (message->number) {
	case MESSAGE_SAMPLE:
	case MESSAGE_SWITCH:
		list_timed_record(reader, &message->bytes, message->number == MESSAGE_SAMPLE);
		break;
	case MESSAGE_LOST:
		for (struct protobuf_field field; protobuf_next(&message->bytes, &field);)
			reader->lost += field.number == LOST_COUNT ? field.value : 0;
		break;
	case MESSAGE_FILE:
		read_file(reader, &message->bytes);
		break;
	case MESSAGE_THREAD:
		read_thread(reader, &message->bytes);
		break;
	case MESSAGE_META:
		TRY(read_meta(reader, &message->bytes));
		break;
	default:
		break;
	}
	if (reader->longest_name > MAX_NAME_BYTES)
		return error_new("a name is longer than the limit of %d bytes", MAX_NAME_BYTES);
	return message->bytes.failed ? error_new("it is malformed") : NULL;
}

/* Shows the next message and how many bytes to consume for it, which is 0 after the last. */
static struct error *peek_message(struct reader *reader, struct protobuf_field *out, size_t *size)
{
	struct bytes next;
	*size = 0;
	TRY(input_peek(reader->input, sizeof(uint32_t), &next));
	struct cursor c = cursor_over(next, false);
	uint32_t length = cursor_u32(&c);
	if (length > MAX_SECTION_BYTES)
		return error_new("it claims %" PRIu32 " bytes, past the limit of %d", length,
				 MAX_SECTION_BYTES);
	TRY(input_peek(reader->input, sizeof(length) + length, &next));
	c = cursor_over(next, false);
	cursor_skip(&c, sizeof(length));
	struct cursor message = cursor_slice(&c, length);
	if (c.failed)
		input_mark_cut_off(reader->input);
	if (c.failed || !length)
		return NULL;
	*size = c.position;
	return protobuf_next(&message, out) && out->is_bytes ? NULL : error_new("it is malformed");
}

static struct error *survey(struct reader *reader)
{
	for (;;) {
		struct protobuf_field message;
		size_t size;
		struct error *error = peek_message(reader, &message, &size);
		if (!error && size)
			error = survey_message(reader, &message);
		if (error || !size)
			return error_wrap(error, "message at 0x%" PRIx64,
					  input_offset(reader->input));
		input_consume(reader->input, size);
	}
}

static struct error *add_frame(struct reader *reader, struct cursor message)
{
	uint64_t values[FRAME_KIND + 1] = { 0 };
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.number < COUNT_OF(values))
			values[field.number] = field.value;
	}
	if (message.failed)
		return error_new("a frame is malformed");
	if (reader->frames.count == MAX_STACK_DEPTH)
		return error_new("the stack is deeper than the limit of %d frames",
				 MAX_STACK_DEPTH);
	struct named_frame frame = { .address = values[FRAME_ADDRESS] };
	uint32_t id = idmap_get(&reader->file_ids, values[FRAME_FILE], 0);
	if (id) {
		const struct file *file = &reader->files.items[id - 1];
		frame.path = file->path;
		frame.kind = file->kind;
		if (values[FRAME_SYMBOL] < file->symbol_count)
			frame.function =
				reader->symbols.items[file->first_symbol + values[FRAME_SYMBOL]];
	}
	if (values[FRAME_KIND] == KIND_INTERPRETED)
		frame.kind = DSO_DEX;
	else if (values[FRAME_KIND] == KIND_JIT)
		frame.kind = DSO_JIT;
	vec_push(&reader->frames, frame);
	return name_budget_spend(&reader->names, name_budget_frame_bytes(&frame));
}

static struct thread thread_of(const struct reader *reader, int32_t tid)
{
	uint32_t id = idmap_get(&reader->thread_ids, (uint32_t)tid, 0);
	return id ? reader->threads.items[id - 1] : (struct thread){ .pid = NO_ID };
}

static struct error *deliver_sample(struct reader *reader, struct cursor message, int64_t time)
{
	uint64_t values[SAMPLE_EVENT + 1] = { [SAMPLE_PERIOD] = 1 };
	reader->frames.count = 0;
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.number == SAMPLE_FRAME)
			TRY(add_frame(reader, field.bytes));
		else if (field.number < COUNT_OF(values))
			values[field.number] = field.value;
	}
	if (values[SAMPLE_EVENT] >= reader->events.count)
		return error_new("the sample is of event %" PRIu64 ", but the file names %zu",
				 values[SAMPLE_EVENT], reader->events.count);
	int32_t tid = task_id(values[SAMPLE_TID]);
	struct thread thread = thread_of(reader, tid), leader = thread_of(reader, thread.pid);
	TRY(name_budget_spend(&reader->names, thread.name_bytes + leader.name_bytes));
	struct sample_record sample = { .event = (uint32_t)values[SAMPLE_EVENT],
					.cpu = NO_ID,
					.count = 1,
					.weight = (double)values[SAMPLE_PERIOD],
					.comm = thread.name,
					.process_name = leader.name,
					.depth = reader->frames.count,
					.frames = reader->frames.items };
	return sink_emit(reader->sink, &(struct record){ .type = RECORD_SAMPLE,
							 .time = time,
							 .pid = thread.pid,
							 .tid = tid,
							 .sample = sample });
}

static struct error *deliver_switch(struct reader *reader, struct cursor message, int64_t time)
{
	struct record record = { .type = RECORD_SWITCH, .time = time };
	bool is_on = false;
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.number == SWITCH_ON)
			is_on = field.value;
		else if (field.number == SWITCH_TID)
			record.tid = task_id(field.value);
	}
	record.pid = thread_of(reader, record.tid).pid;
	record.context_switch =
		(struct switch_record){ .kind = is_on ? SWITCH_IN : SWITCH_OUT, .cpu = NO_ID };
	return sink_emit(reader->sink, &record);
}

static struct error *deliver(struct reader *reader, const struct timed_record *timed_record)
{
	struct protobuf_field message;
	size_t size;
	input_seek(reader->input, timed_record->offset);
	TRY(peek_message(reader, &message, &size));
	if (!size)
		return error_new("the file changed while it was being read");
	return message.number == MESSAGE_SAMPLE
		       ? deliver_sample(reader, message.bytes, timed_record->time)
		       : deliver_switch(reader, message.bytes, timed_record->time);
}

static int compare_timed_records(const void *left, const void *right)
{
	const struct timed_record *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static struct error *read_messages(struct reader *reader)
{
	TRY(survey(reader));
	/* The earliest versions did not name their one event. */
	if (!reader->events.count)
		vec_push(&reader->events, UNNAMED_EVENT);
	vec_each(name, &reader->events) {
		struct event_record event = {
			.name = *name,
			.unit = unit_of_event(*name),
			.is_tracepoint = event_is_tracepoint(str_of(*name)),
			.call_graph = reader->has_chains ? CALL_GRAPH_CHAIN : CALL_GRAPH_NONE,
		};
		TRY(sink_emit(reader->sink,
			      &(struct record){ .type = RECORD_EVENT, .event = event }));
	}
	vec_sort(&reader->timed_records, compare_timed_records);
	vec_each(timed_record, &reader->timed_records)
		TRY(error_wrap(deliver(reader, timed_record), "message at 0x%" PRIx64,
			       timed_record->offset));
	return sink_note(reader->sink, NOTE_RECORDS_LOST, reader->lost,
			 "%" PRIu64 " sample%s lost while recording", reader->lost,
			 reader->lost == 1 ? " was" : "s were");
}

bool report_sample_recognise(struct bytes start)
{
	return start.size >= HEADER_BYTES && bytes_start_with(start, MAGIC, strlen(MAGIC)) &&
	       !start.data[HEADER_BYTES - 1];
}

struct error *report_sample_read(struct input *input, const struct read_options *options,
				 const struct record_sink *sink)
{
	(void)options;
	struct bytes start;
	TRY(input_make_seekable(input));
	TRY(input_peek(input, HEADER_BYTES, &start));
	struct cursor header = cursor_over(start, false);
	cursor_skip(&header, strlen(MAGIC));
	uint16_t version = cursor_u16(&header);
	if (version != VERSION)
		return error_new(
			"this is version %d of simpleperf's report-sample format; pdb reads version %d",
			version, VERSION);
	input_consume(input, HEADER_BYTES);
	TRY(sink_fact(sink, FACT_FORMAT, "simpleperf report-sample"));
	TRY(sink_fact(sink, FACT_RECORDER, "simpleperf"));

	struct reader reader = { .input = input, .sink = sink, .names = { input_size(input) } };
	struct error *error = read_messages(&reader);
	arena_free(&reader.strings);
	vec_free(&reader.events);
	vec_free(&reader.symbols);
	vec_free(&reader.files);
	vec_free(&reader.threads);
	idmap_free(&reader.file_ids);
	idmap_free(&reader.thread_ids);
	vec_free(&reader.timed_records);
	vec_free(&reader.frames);
	return error;
}
