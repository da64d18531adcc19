#include "formats/perf/stream.h"

#include <inttypes.h>
#include <zstd.h>

#include "base/bounds.h"
#include "base/decompress.h"

#define INFLATE_STEP_BYTES (128 << 10)
#define PIPE_TRACING_DATA_BYTES 8

struct splitter {
	struct perf_stream *stream;
	struct input *input;
	/* All compressed records together are one zstd stream, and a record may straddle two. */
	ZSTD_DStream *zstd;
	struct buffer inflated;
	uint64_t compressed_total, inflated_total;
	struct buffer slices; /* of a split record */
};

struct error *perf_error_at(struct error *error, uint64_t offset)
{
	return error_wrap(error, "record at 0x%" PRIx64, offset);
}

/* Takes a header apart, and returns the size that it gives for the whole record. */
static inline size_t parse_header(struct bytes bytes, bool big_endian, struct perf_record *record)
{
	struct cursor c =
		cursor_over((struct bytes){ bytes.data, PERF_RECORD_HEADER_BYTES }, big_endian);
	record->type = cursor_u32(&c);
	record->misc = cursor_u16(&c);
	size_t size = cursor_u16(&c);
	if (record->type >= SIMPLEPERF_FIRST_TYPE && record->type <= UINT16_MAX)
		size |= (size_t)record->misc << 16;
	record->body = (struct bytes){ bytes.data + PERF_RECORD_HEADER_BYTES,
				       size - PERF_RECORD_HEADER_BYTES };
	return size;
}

static struct error *check_header(const struct perf_record *record, size_t size)
{
	struct error *error = NULL;
	if (!record->type || record->type > UINT16_MAX)
		error = error_new("0x%" PRIx32 " is no record type", record->type);
	else if (size < PERF_RECORD_HEADER_BYTES)
		error = error_new("its size of %zu bytes is impossible", size);
	else if (size > MAX_SECTION_BYTES)
		error = error_new("its %zu bytes are past the limit of %d", size,
				  MAX_SECTION_BYTES);
	return perf_error_at(error, record->offset);
}

static struct error *join_slices(struct splitter *splitter, uint64_t offset)
{
	struct bytes joined = { (const uint8_t *)splitter->slices.items, splitter->slices.count };
	struct perf_record record = { .offset = offset };
	splitter->slices.count = 0;
	if (joined.size < PERF_RECORD_HEADER_BYTES)
		return perf_error_at(error_new("it ends a split record that has no slices"),
				     offset);
	/* The joined record's own size may have overflowed, so go by the slices. */
	parse_header(joined, splitter->stream->big_endian, &record);
	record.body.size = joined.size - PERF_RECORD_HEADER_BYTES;
	return splitter->stream->handle(splitter->stream->context, &record);
}

static struct error *take_plain(struct splitter *splitter, const struct perf_record *record)
{
	if (record->type == SIMPLEPERF_SPLIT_END)
		return join_slices(splitter, record->offset);
	if (record->type != SIMPLEPERF_SPLIT)
		return splitter->stream->handle(splitter->stream->context, record);
	if (splitter->slices.count + record->body.size > MAX_SECTION_BYTES)
		return perf_error_at(error_new("the split record passes the limit of %d bytes",
					       MAX_SECTION_BYTES),
				     record->offset);
	buffer_append(&splitter->slices, record->body.data, record->body.size);
	return NULL;
}

/* Takes the whole records out of what has been inflated so far. */
static struct error *take_inflated(struct splitter *splitter, uint64_t offset)
{
	struct bytes rest = { (const uint8_t *)splitter->inflated.items, splitter->inflated.count };
	while (rest.size >= PERF_RECORD_HEADER_BYTES) {
		struct perf_record record = { .offset = offset };
		size_t size = parse_header(rest, splitter->stream->big_endian, &record);
		TRY(check_header(&record, size));
		if (size > rest.size)
			break;
		TRY(take_plain(splitter, &record));
		rest = (struct bytes){ rest.data + size, rest.size - size };
	}
	if (rest.size < splitter->inflated.count)
		memmove(splitter->inflated.items, rest.data, rest.size);
	splitter->inflated.count = rest.size;
	return NULL;
}

static struct error *take_compressed(struct splitter *splitter, const struct perf_record *record)
{
	struct cursor c = cursor_over(record->body, splitter->stream->big_endian);
	struct bytes payload =
		record->type == PERF_COMPRESSED2 ? cursor_bytes(&c, cursor_u64(&c)) : record->body;
	if (c.failed)
		return perf_error_at(error_new("it claims more compressed bytes than it holds"),
				     record->offset);
	if (!splitter->zstd)
		splitter->zstd = ZSTD_createDStream();
	if (!splitter->zstd)
		out_of_memory();

	splitter->compressed_total += payload.size;
	ZSTD_inBuffer in = { payload.data, payload.size, 0 };
	ZSTD_outBuffer out;
	do {
		struct buffer *inflated = &splitter->inflated;
		vec_reserve(inflated, inflated->count + INFLATE_STEP_BYTES);
		out = (ZSTD_outBuffer){ inflated->items + inflated->count, INFLATE_STEP_BYTES, 0 };
		size_t status = ZSTD_decompressStream(splitter->zstd, &out, &in);
		if (ZSTD_isError(status))
			return perf_error_at(error_new("zstd: %s", ZSTD_getErrorName(status)),
					     record->offset);
		inflated->count += out.pos;
		splitter->inflated_total += out.pos;
		TRY(decompress_check_growth(splitter->compressed_total, splitter->inflated_total));
		TRY(take_inflated(splitter, record->offset));
	} while (in.pos < in.size || out.pos == out.size);
	return NULL;
}

/* How many bytes follow a record without being counted in its size. */
static uint64_t payload_size(const struct perf_record *record, bool big_endian)
{
	struct cursor c = cursor_over(record->body, big_endian);
	if (record->type == PERF_AUXTRACE)
		return cursor_u64(&c);
	if (record->type == PERF_TRACING_DATA && record->body.size <= PIPE_TRACING_DATA_BYTES)
		return cursor_u32(&c);
	return 0;
}

static struct error *give_up_on_rest(struct splitter *splitter)
{
	uint64_t offset = input_offset(splitter->input);
	TRY(input_skip(splitter->input, splitter->stream->end - offset));
	splitter->stream->unused_bytes += input_offset(splitter->input) - offset;
	return NULL;
}

/* A record's type has zero bytes in it, and a line of text has none. */
static size_t message_length(struct bytes next)
{
	if (memchr(next.data, '\0', MIN(next.size, 4)) || next.data[0] >= 0x7f)
		return 0;
	const uint8_t *newline = memchr(next.data, '\n', next.size);
	size_t length = newline ? (size_t)(newline - next.data) + 1 : next.size;
	return (newline || next.size >= 4) && !memchr(next.data, '\0', length) ? length : 0;
}

static struct error *read_record(struct splitter *splitter, struct bytes next)
{
	struct perf_stream *stream = splitter->stream;
	struct perf_record record = { .offset = input_offset(splitter->input) };
	if (next.size < PERF_RECORD_HEADER_BYTES)
		return give_up_on_rest(splitter);
	size_t size = parse_header(next, stream->big_endian, &record);
	struct error *error = check_header(&record, size);
	if (!error && size > stream->end - record.offset)
		error = perf_error_at(error_new("it runs past the end of the data"), record.offset);
	if (error && !stream->may_be_cut_off)
		return error;
	if (error) {
		error_free(error);
		return give_up_on_rest(splitter);
	}

	TRY(input_peek(splitter->input, size, &next));
	if (next.size < size)
		return give_up_on_rest(splitter);
	record.body.data = next.data + PERF_RECORD_HEADER_BYTES;
	uint64_t payload = payload_size(&record, stream->big_endian);
	input_consume(splitter->input, size);

	if (record.type == PERF_AUXTRACE) {
		stream->hardware_trace_bytes += payload;
		return input_skip(splitter->input, payload);
	}
	if (payload > MAX_SECTION_BYTES)
		return perf_error_at(error_new("its %" PRIu64 " bytes are past the limit of %d",
					       payload, MAX_SECTION_BYTES),
				     record.offset);
	if (payload) {
		TRY(input_peek(splitter->input, payload, &next));
		if (next.size < payload)
			return give_up_on_rest(splitter);
		record.body = (struct bytes){ next.data, payload };
		input_consume(splitter->input, payload);
	}
	if (record.type == PERF_COMPRESSED || record.type == PERF_COMPRESSED2)
		return take_compressed(splitter, &record);
	return take_plain(splitter, &record);
}

/* Nearly all records are the kernel's, and lie whole in `next`. This stops at any other. */
static struct error *read_kernel_records(struct splitter *splitter, struct bytes next)
{
	const struct perf_stream *stream = splitter->stream;
	struct perf_record record = { .offset = input_offset(splitter->input) };
	next.size = MIN(next.size, stream->end - record.offset);
	while (next.size >= PERF_RECORD_HEADER_BYTES) {
		size_t size = parse_header(next, stream->big_endian, &record);
		if (!record.type || record.type >= PERF_ATTR || size < PERF_RECORD_HEADER_BYTES ||
		    size > next.size)
			break;
		input_consume(splitter->input, size);
		TRY(stream->handle(stream->context, &record));
		record.offset += size;
		next = (struct bytes){ next.data + size, next.size - size };
	}
	return NULL;
}

static struct error *read_records(struct splitter *splitter)
{
	struct perf_stream *stream = splitter->stream;
	while (input_offset(splitter->input) < stream->end) {
		struct bytes next;
		TRY(input_peek(splitter->input, PERF_RECORD_HEADER_BYTES, &next));
		if (!next.size)
			break;
		uint64_t start = input_offset(splitter->input);
		TRY(read_kernel_records(splitter, next));
		if (input_offset(splitter->input) > start)
			continue;
		if (stream->is_pipe && message_length(next)) {
			TRY(input_peek(splitter->input, UINT16_MAX, &next));
			size_t length = message_length(next);
			stream->message_bytes += length;
			input_consume(splitter->input, length);
			if (length)
				continue;
		}
		TRY(read_record(splitter, next));
	}
	stream->unused_bytes += splitter->inflated.count + splitter->slices.count;
	return NULL;
}

struct error *perf_stream_read(struct perf_stream *stream, struct input *input)
{
	struct splitter splitter = { .stream = stream, .input = input };
	perf_order_set_input(stream->order, input);
	struct error *error = read_records(&splitter);
	perf_order_set_input(stream->order, NULL);
	ZSTD_freeDStream(splitter.zstd);
	vec_free(&splitter.inflated);
	vec_free(&splitter.slices);
	return error;
}
