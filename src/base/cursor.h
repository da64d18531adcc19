/*
 * The one way to read foreign bytes. A read past the end yields 0 or nothing and sets `failed`,
 * and so does every later read: read several fields, then check once.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Borrowed bytes. */
struct bytes {
	const uint8_t *data;
	size_t size;
};

struct cursor {
	const uint8_t *data;
	size_t size, position;
	bool big_endian, failed;
};

static inline bool bytes_start_with(struct bytes bytes, const void *prefix, size_t size)
{
	return bytes.size >= size && memcmp(bytes.data, prefix, size) == 0;
}

/* For bytes whose bounds are already checked. */
static inline uint64_t load_u64(const uint8_t *data, bool big_endian)
{
	uint64_t value;
	memcpy(&value, data, sizeof(value));
	return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

static inline uint32_t load_u32(const uint8_t *data, bool big_endian)
{
	uint32_t value;
	memcpy(&value, data, sizeof(value));
	return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

/* `bits` is 1 to 64. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	uint64_t sign = UINT64_C(1) << ((bits - 1) & 63);
	return (int64_t)(((value & (sign | (sign - 1))) ^ sign) - sign);
}

static inline struct cursor cursor_over(struct bytes bytes, bool big_endian)
{
	return (struct cursor){ .data = bytes.data, .size = bytes.size, .big_endian = big_endian };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return c->failed ? 0 : c->size - c->position;
}

static inline bool cursor_skip(struct cursor *c, uint64_t size)
{
	if (c->failed || size > c->size - c->position) {
		c->failed = true;
		return false;
	}
	c->position += size;
	return true;
}

static inline bool cursor_seek(struct cursor *c, uint64_t position)
{
	c->position = 0;
	return cursor_skip(c, position);
}

static inline struct bytes cursor_bytes(struct cursor *c, uint64_t size)
{
	if (!cursor_skip(c, size) || !c->data)
		return (struct bytes){ (const uint8_t *)"", 0 };
	return (struct bytes){ c->data + c->position - size, size };
}

/* `count` items of `width` bytes. The product cannot overflow. */
static inline struct bytes cursor_array(struct cursor *c, uint64_t count, size_t width)
{
	return cursor_bytes(c, count > cursor_left(c) / width ? UINT64_MAX : count * width);
}

/* A cursor over the next `size` bytes. It starts out failed if they are not there. */
static inline struct cursor cursor_slice(struct cursor *c, uint64_t size)
{
	struct cursor slice = cursor_over(cursor_bytes(c, size), c->big_endian);
	slice.failed = c->failed;
	return slice;
}

/* `width` is 1 to 8. */
static inline uint64_t cursor_uint(struct cursor *c, size_t width)
{
	if (!cursor_skip(c, width))
		return 0;
	const uint8_t *data = c->data + c->position - width;
	if (width == 8)
		return load_u64(data, c->big_endian);
	if (width == 4)
		return load_u32(data, c->big_endian);
	uint64_t value = 0;
	for (size_t i = 0; i < width; i++)
		value = value << 8 | data[c->big_endian ? i : width - 1 - i];
	return value;
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	return (uint8_t)cursor_uint(c, 1);
}

static inline uint16_t cursor_u16(struct cursor *c)
{
	return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	return cursor_uint(c, 8);
}

/* LEB128, which is also protobuf's varint. */
uint64_t cursor_long_uleb(struct cursor *c);
int64_t cursor_sleb(struct cursor *c);

static inline uint64_t cursor_uleb(struct cursor *c)
{
	bool is_one_byte = cursor_left(c) && c->data[c->position] < 0x80;
	return is_one_byte ? c->data[c->position++] : cursor_long_uleb(c);
}

/* A NUL-terminated string inside the cursor's bytes; "" on failure. */
const char *cursor_string(struct cursor *c);

/* Moves past these bytes if they come next, and else stays. */
static inline bool cursor_take(struct cursor *c, const void *bytes, size_t size)
{
	return !c->failed && cursor_left(c) >= size &&
	       memcmp(c->data + c->position, bytes, size) == 0 && cursor_skip(c, size);
}
