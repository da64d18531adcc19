#include "fleet/rowbinary.h"

#include <math.h>
#include <xxhash.h>

void rowbinary_put_number(struct buffer *out, uint64_t number, size_t width)
{
	vec_reserve(out, out->count + width);
	for (size_t i = 0; i < width; i++, number >>= 8)
		out->items[out->count++] = (char)number;
}

void rowbinary_put_double(struct buffer *out, double number)
{
	uint64_t bits;
	memcpy(&bits, &number, sizeof(bits));
	rowbinary_put_number(out, bits, sizeof(bits));
}

void rowbinary_put_text(struct buffer *out, const char *text)
{
	buffer_append_uleb(out, text ? strlen(text) : 0);
	buffer_puts(out, text ? text : "");
}

double rowbinary_amount(struct cursor *in)
{
	uint64_t bits = cursor_u64(in);
	double number;
	memcpy(&number, &bits, sizeof(number));
	in->failed |= !isfinite(number) || number < 0;
	return in->failed ? 0 : number;
}

const char *rowbinary_text(struct cursor *in, struct strpool *pool)
{
	struct bytes text = cursor_bytes(in, cursor_uleb(in));
	const char *start = text.size ? (const char *)text.data : "";
	return strpool_text(pool, strpool_id(pool, start, strnlen(start, text.size)));
}

size_t rowbinary_count(struct cursor *in, size_t least_bytes)
{
	uint64_t count = cursor_uleb(in);
	in->failed |= count > cursor_left(in) / least_bytes;
	return in->failed ? 0 : (size_t)count;
}

uint64_t rowbinary_id_of(const void *data, size_t size)
{
	uint64_t id = XXH3_64bits(data, size);
	return id ? id : 1;
}

uint64_t rowbinary_id_of_text(const char *text)
{
	return rowbinary_id_of(text, strlen(text));
}

uint64_t rowbinary_id_of_label(const char *key, const char *value)
{
	SCOPED(free_at) char *both = xasprintf("%s=%s", key, value);
	return rowbinary_id_of_text(both);
}
