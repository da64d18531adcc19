/* Writes protocol buffers, and gzips them. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

#include "base/buffer.h"

/* Writes nothing for 0, which is what an absent field means. */
void protobuf_put_number(struct buffer *out, unsigned field, uint64_t value);
void protobuf_put_bytes(struct buffer *out, unsigned field, const void *data, size_t size);
/* Leaves `message` empty, for the next one. */
void protobuf_put_message(struct buffer *out, unsigned field, struct buffer *message);

struct gzip_writer {
	FILE *stream;
	z_stream zlib;
};

void gzip_begin(struct gzip_writer *writer, FILE *stream);
/* Each leaves `data` empty. The second also releases the writer. */
void gzip_write(struct gzip_writer *writer, struct buffer *data);
void gzip_end(struct gzip_writer *writer, struct buffer *data);
