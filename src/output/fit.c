#include "output/fit.h"

#include "base/text.h"

#define ELLIPSIS "…"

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

/* Steps over as many characters as fit in *room, and takes their width from it. */
static const char *advance(const char *text, size_t *room)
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
	advance(text, &room);
	return SIZE_MAX - room;
}

void fit_text(struct buffer *out, const char *text, size_t width)
{
	if (text_width(text) <= width) {
		buffer_puts(out, text);
		return;
	}
	size_t room = MAX(width, 1) - 1;
	buffer_append(out, text, (size_t)(advance(text, &room) - text));
	buffer_puts(out, ELLIPSIS);
}

static const char *matching_bracket(const char *open, char close)
{
	size_t depth = 0;
	for (const char *at = open; *at; at++) {
		depth += *at == *open;
		if (*at == close && !(close == '>' && at[-1] == '-') && !--depth)
			return at;
	}
	return NULL;
}

/* Empties each outermost pair of brackets that follows a word. The caller owns the result. */
static char *collapse(const char *name, char open, char close)
{
	struct buffer out = { 0 };
	for (const char *at = name; *at; at++) {
		vec_push(&out, *at);
		if (*at != open || at == name || strchr(" :.", at[-1]) ||
		    text_ends_with(buffer_text(&out), "operator<"))
			continue;
		const char *end = matching_bracket(at, close);
		if (!end) {
			buffer_puts(&out, at + 1);
			break;
		}
		if (end > at + 2) {
			buffer_puts(&out, ELLIPSIS);
			at = end - 1;
		}
	}
	return buffer_take(&out);
}

void fit_name(struct buffer *out, const char *name, size_t width)
{
	SCOPED(free_at) char *shorter = text_width(name) > width ? collapse(name, '(', ')') : NULL;
	name = shorter ? shorter : name;
	SCOPED(free_at) char *shortest = text_width(name) > width ? collapse(name, '<', '>') : NULL;
	name = shortest ? shortest : name;

	size_t full_width = text_width(name);
	if (full_width > width) {
		/* A wide character that straddles the cut goes too. */
		size_t excess = full_width - MAX(width, 1) + 1;
		name = advance(name, &excess);
		excess *= 2;
		name = advance(name, &excess);
		buffer_puts(out, ELLIPSIS);
	}
	buffer_puts(out, name);
}
