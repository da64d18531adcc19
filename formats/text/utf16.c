#include "formats/text/utf16.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#define BYTE_ORDER_MARK 0xfeff
/* Without a mark, most of this many characters must be ASCII. */
#define PROBE_UNITS 32

static struct error *read_utf16(void *converter, struct input *source, uint8_t *out, size_t room,
				size_t *size)
{
	struct bytes next;
	TRY(input_peek(source, 4, &next));
	char *from = (char *)next.data, *to = (char *)out;
	size_t left = next.size;
	bool failed = iconv(converter, &from, &left, &to, &room) == (size_t)-1;
	*size = (size_t)(to - (char *)out);
	input_consume(source, next.size - left);
	if (failed && !*size && errno == EILSEQ)
		return error_new("the UTF-16 text has half a character at byte %" PRIu64
				 "; save it again as UTF-8",
				 input_offset(source));
	if (failed && !*size)
		input_mark_cut_off(source);
	return NULL;
}

static void release_utf16(void *converter)
{
	iconv_close(converter);
}

static bool is_utf16(struct bytes start, bool big_endian)
{
	struct cursor c = cursor_over(start, big_endian);
	size_t units = MIN(start.size / 2, PROBE_UNITS), ascii = 0;
	for (size_t i = 0; i < units; i++) {
		uint16_t unit = cursor_u16(&c);
		if (i == 0 && unit == BYTE_ORDER_MARK)
			return true;
		if (unit < '\t')
			return false;
		ascii += unit <= '~';
	}
	return ascii >= 4 && ascii * 2 > units;
}

struct error *utf16_take_off(struct input *input, bool *was_utf16)
{
	struct bytes start;
	TRY(input_peek(input, PROBE_UNITS * sizeof(uint16_t), &start));
	bool big_endian = is_utf16(start, true);
	*was_utf16 = big_endian || is_utf16(start, false);
	if (!*was_utf16)
		return NULL;
	iconv_t converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
	if ((intptr_t)converter == -1)
		return error_errno("cannot convert UTF-16");
	input_add_filter(input, (struct input_filter){ .read = read_utf16,
						       .release = release_utf16,
						       .state = converter });
	return NULL;
}
