/* A growable run of bytes or text. All zeroes is an empty one; release it with vec_free(). */
#pragma once

#include <stdint.h>

#include "base/cursor.h"
#include "base/vec.h"

struct buffer {
	char *items;
	size_t count, capacity;
};

void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_hex(struct buffer *buffer, const void *data, size_t size);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends `item`, after `separator` unless the buffer is empty. */
void buffer_join(struct buffer *buffer, const char *separator, const char *item);

/* Valid until the buffer changes. */
static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){ (const uint8_t *)(buffer->items ? buffer->items : ""),
			       buffer->count };
}

/* The contents with a NUL after them. Valid until the buffer changes. */
const char *buffer_text(struct buffer *buffer);
/* The same, but the caller owns the text and the buffer is left empty. */
char *buffer_take(struct buffer *buffer);

/* LEB128, which is also protobuf's varint. */
static inline void buffer_append_uleb(struct buffer *buffer, uint64_t value)
{
	enum { LONGEST = 10 };
	vec_reserve(buffer, buffer->count + LONGEST);
	char *next = buffer->items + buffer->count;
	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next++ = (char)value;
	buffer->count = (size_t)(next - buffer->items);
}
