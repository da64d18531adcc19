#include "views/export/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8
#define GZIP_LEVEL 4

void protobuf_put_number(struct buffer *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	buffer_append_uleb(out, field << 3 | WIRE_VARINT);
	buffer_append_uleb(out, value);
}

void protobuf_put_bytes(struct buffer *out, unsigned field, const void *data, size_t size)
{
	buffer_append_uleb(out, field << 3 | WIRE_BYTES);
	buffer_append_uleb(out, size);
	buffer_append(out, data, size);
}

void protobuf_put_message(struct buffer *out, unsigned field, struct buffer *message)
{
	protobuf_put_bytes(out, field, message->items, message->count);
	message->count = 0;
}

void gzip_begin(struct gzip_writer *writer, FILE *stream)
{
	*writer = (struct gzip_writer){ .stream = stream };
	if (deflateInit2(&writer->zlib, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
}

static void deflate_all(struct gzip_writer *writer, struct buffer *data, int flush)
{
	uint8_t chunk[1 << 16];
	writer->zlib.next_in = (Bytef *)data->items;
	do {
		uInt offered = (uInt)MIN(data->count, sizeof(chunk));
		writer->zlib.avail_in = offered;
		writer->zlib.next_out = chunk;
		writer->zlib.avail_out = sizeof(chunk);
		deflate(&writer->zlib, offered == data->count ? flush : Z_NO_FLUSH);
		data->count -= offered - writer->zlib.avail_in;
		fwrite(chunk, 1, sizeof(chunk) - writer->zlib.avail_out, writer->stream);
	} while (data->count || !writer->zlib.avail_out);
}

void gzip_write(struct gzip_writer *writer, struct buffer *data)
{
	deflate_all(writer, data, Z_NO_FLUSH);
}

void gzip_end(struct gzip_writer *writer, struct buffer *data)
{
	deflate_all(writer, data, Z_FINISH);
	deflateEnd(&writer->zlib);
}
