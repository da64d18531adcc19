#include "output/fit.h"

#include "base/text.h"
#include "names/syntax.h"
#include "names/typed.h"

#define SHORTEST_WITH_TWO_ENDS 8

/* wcwidth() would depend on the locale. These are the main combining and wide ranges. */
static size_t character_width(uint32_t character)
{
	static const struct {
		uint32_t first, last;
		size_t width;
	} ranges[] = {
		{ 0x0300, 0x036f, 0 },   { 0x1100, 0x115f, 2 }, { 0x200b, 0x200f, 0 },
		{ 0x2e80, 0xa4cf, 2 },   { 0xac00, 0xd7a3, 2 }, { 0xf900, 0xfaff, 2 },
		{ 0xfe00, 0xfe0f, 0 },   { 0xff00, 0xff60, 2 }, { 0x1f300, 0x1faff, 2 },
		{ 0x20000, 0x3fffd, 2 },
	};
	for (size_t i = 0; i < COUNT_OF(ranges) && character >= ranges[i].first; i++) {
		if (character <= ranges[i].last)
			return ranges[i].width;
	}
	return 1;
}

const char *text_after_columns(const char *text, size_t *room)
{
	for (const char *end = text + strlen(text); text < end;) {
		uint32_t character;
		size_t size = utf8_decode(text, (size_t)(end - text), &character);
		if (character_width(character) > *room)
			break;
		*room -= character_width(character);
		text += size;
	}
	return text;
}

size_t text_width(const char *text)
{
	size_t room = SIZE_MAX;
	text_after_columns(text, &room);
	return SIZE_MAX - room;
}

void fit_text(struct buffer *out, const char *text, size_t width)
{
	if (text_width(text) <= width) {
		buffer_puts(out, text);
		return;
	}
	size_t room = MAX(width, 1) - 1;
	buffer_append(out, text, (size_t)(text_after_columns(text, &room) - text));
	buffer_puts(out, NAME_ELLIPSIS);
}

/* The longest end of `text` that fits. */
static const char *end_within(const char *text, size_t width)
{
	/* A wide character that straddles the cut goes too. */
	size_t excess = text_width(text) - MIN(width, text_width(text));
	text = text_after_columns(text, &excess);
	excess *= 2;
	return text_after_columns(text, &excess);
}

void fit_name(struct buffer *out, const char *name, size_t width)
{
	if (text_width(name) <= width) {
		buffer_puts(out, name);
		return;
	}
	size_t room = MAX(width, 1) - 1;
	const char *own = name_ending(name, 1), *list = strpbrk(own, "(<");
	if (text_width(own) <= room || !list || room < SHORTEST_WITH_TWO_ENDS) {
		buffer_puts(out, NAME_ELLIPSIS);
		buffer_puts(out, end_within(name, room));
		return;
	}
	/* What follows the function's own name tells it from others, mostly by its two ends. */
	if (own > name) {
		buffer_puts(out, NAME_ELLIPSIS);
		room--;
	}
	size_t word = (size_t)(list - own), head = MIN((room + word + 1) / 2, 3 * room / 4);
	room -= head;
	buffer_append(out, own, (size_t)(text_after_columns(own, &head) - own));
	buffer_puts(out, NAME_ELLIPSIS);
	buffer_puts(out, end_within(own, room + head));
}
