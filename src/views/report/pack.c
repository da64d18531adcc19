#include "views/report/pack.h"

#include <math.h>
#include <zlib.h>

#include "base/cursor.h"

#define LARGEST_EXACT_INTEGER 0x1p53

/* The greatest whole number that divides them all; 0 unless they are all whole, from 0 up. */
static uint64_t common_scale(const struct numbers *numbers)
{
	uint64_t scale = 0;
	vec_each(number, numbers) {
		if (!(*number >= 0 && *number <= LARGEST_EXACT_INTEGER) ||
		    *number != trunc(*number))
			return 0;
		for (uint64_t rest = (uint64_t)*number; rest && scale != 1;) {
			uint64_t divisor = rest;
			rest = scale % rest;
			scale = divisor;
		}
	}
	return MAX(scale, 1);
}

static void append_double(struct buffer *out, double number)
{
	uint64_t little_endian = load_u64((const uint8_t *)&number, false);
	buffer_append(out, &little_endian, sizeof(little_endian));
}

struct value pack_column(struct buffer *out, struct numbers *numbers, struct packed_column *packed)
{
	uint64_t scale = common_scale(numbers);
	*packed =
		(struct packed_column){ .members = { keyed("offset", unsigned_value(out->count)),
						     keyed("count", unsigned_value(numbers->count)),
						     keyed("scale", unsigned_value(scale)) } };
	vec_each(number, numbers) {
		if (scale)
			buffer_append_uleb(out, (uint64_t)*number / scale);
		else
			append_double(out, *number);
	}
	numbers->count = 0;
	return object_value(packed->members, COUNT_OF(packed->members));
}

static void append_base64(struct buffer *out, const uint8_t *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
	enum { PADDING = 64 };
	for (size_t at = 0; at < size; at += 3) {
		size_t taken = MIN(size - at, 3);
		uint32_t group = 0;
		for (size_t i = 0; i < taken; i++)
			group |= (uint32_t)data[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			vec_push(out, digits[i <= taken ? group >> (18 - 6 * i) & 0x3f : PADDING]);
	}
}

void pack_element(struct buffer *page, const char *id, const void *data, size_t size)
{
	uLongf packed_size = compressBound(size);
	SCOPED(free_at) uint8_t *packed = xmalloc(packed_size);
	if (compress(packed, &packed_size, data, size) != Z_OK)
		out_of_memory();
	buffer_printf(page, "<script type=\"application/octet-stream\" id=\"%s\">", id);
	append_base64(page, packed, packed_size);
	buffer_puts(page, "</script>\n");
}

struct output *json_part_begin(struct json_part *part)
{
	part->stream = open_memstream(&part->text, &part->size);
	if (!part->stream)
		out_of_memory();
	return part->output = output_new((struct output_settings){
		       .stream = part->stream, .format = FORMAT_JSON, .redaction = REDACT_PATHS });
}

void json_part_end(struct json_part *part, struct buffer *page, const char *id)
{
	output_finish(part->output);
	output_free(part->output);
	bool failed = ferror(part->stream);
	if (fclose(part->stream) || failed)
		out_of_memory();
	pack_element(page, id, part->text, part->size);
	free(part->text);
}
