#include "formats/ftrace/printk.h"

#include <inttypes.h>

#include "formats/text/lines.h"

/* The kernel prints a message into one page. */
#define MAX_MESSAGE_BYTES 4096
#define NO_PRECISION (-1)

static void unescape(struct str text, struct buffer *out)
{
	while (!str_empty(text) && out->count < MAX_MESSAGE_BYTES) {
		if (str_take(&text, "\\n"))
			buffer_puts(out, "\n");
		else if (str_take(&text, "\\t"))
			buffer_puts(out, "\t");
		else if (str_take(&text, "\\\""))
			buffer_puts(out, "\"");
		else
			buffer_append(out, text.at++, 1);
	}
}

void printk_formats_add(struct printk_formats *formats, struct bytes text)
{
	SCOPED(vec_free) struct buffer plain = { 0 };
	struct lines lines = lines_of(text);
	for (struct str line; lines_take(&lines, &line);) {
		uint64_t address;
		if (!str_take(&line, "0x") || !str_take_hex(&line, &address) ||
		    !str_take(&line, " : \"") || !str_drop(&line, "\""))
			continue;
		plain.count = 0;
		unescape(line, &plain);
		const char *copy = buffer_text(&plain);
		*idmap_at(&formats->by_address, address, 0) =
			strpool_id(&formats->texts, copy, plain.count);
	}
}

const char *printk_formats_find(const struct printk_formats *formats, uint64_t address)
{
	uint32_t id = idmap_get(&formats->by_address, address, 0);
	return id ? strpool_text(&formats->texts, id) : NULL;
}

void printk_formats_free(struct printk_formats *formats)
{
	idmap_free(&formats->by_address);
	strpool_free(&formats->texts);
}

struct conversion {
	struct str flags;
	int width, precision; /* a negative width pads on the right */
	size_t size;
	char letter;
};

/* Each number is aligned to its size, but to no more than four bytes. */
static uint64_t take_number(struct cursor *packed, size_t size)
{
	cursor_skip(packed, -packed->position % MIN(size, 4));
	return cursor_uint(packed, size);
}

static int take_count(struct str *format, struct cursor *packed)
{
	uint64_t digits = 0;
	int64_t count = str_take(format, "*") ? sign_extend(take_number(packed, 4), 32) : 0;
	if (str_take_decimal(format, &digits))
		count = (int64_t)MIN(digits, MAX_MESSAGE_BYTES);
	return (int)MAX(MIN(count, MAX_MESSAGE_BYTES), -MAX_MESSAGE_BYTES);
}

static struct conversion take_conversion(struct str *format, struct printk_arguments *arguments)
{
	struct conversion out = { .flags.at = format->at, .precision = NO_PRECISION, .size = 4 };
	while (!str_empty(*format) && strchr("-+ #0", *format->at))
		format->at++;
	out.flags.end = format->at;
	out.width = take_count(format, &arguments->packed);
	if (str_first(out.flags, '-'))
		out.width = -abs(out.width);
	if (str_take(format, "."))
		out.precision = take_count(format, &arguments->packed);
	if (str_take(format, "ll") || str_take(format, "L"))
		out.size = 8;
	else if (str_take(format, "l") || str_take(format, "z") || str_take(format, "Z") ||
		 str_take(format, "t"))
		out.size = arguments->long_size;
	else if (str_take(format, "h"))
		out.size = str_take(format, "h") ? 1 : 2;
	if (!str_empty(*format))
		out.letter = *format->at++;
	return out;
}

static void put_integer(const struct conversion *how, uint64_t value, struct buffer *out)
{
	const char *prefix = "";
	if (how->letter == 'd' || how->letter == 'i') {
		int64_t number = sign_extend(value, 8 * (unsigned)how->size);
		value = number < 0 ? -(uint64_t)number : (uint64_t)number;
		prefix = number < 0                   ? "-"
			 : str_first(how->flags, '+') ? "+"
			 : str_first(how->flags, ' ') ? " "
						      : "";
	} else if (str_first(how->flags, '#') && how->letter != 'u') {
		prefix = how->letter == 'o' ? "0" : how->letter == 'X' ? "0X" : "0x";
	}
	int digits = MAX(how->precision, 1);
	if (str_first(how->flags, '0'))
		digits = MAX(digits, how->width - (int)strlen(prefix));
	SCOPED(free_at) char *text =
		how->letter == 'x'   ? xasprintf("%s%.*" PRIx64, prefix, digits, value)
		: how->letter == 'X' ? xasprintf("%s%.*" PRIX64, prefix, digits, value)
		: how->letter == 'o' ? xasprintf("%s%.*" PRIo64, prefix, digits, value)
				     : xasprintf("%s%.*" PRIu64, prefix, digits, value);
	buffer_printf(out, "%*s", how->width, text);
}

/* Since Linux 4.16, what a pointer such as %pI4 or %pM leads to is stored as text. */
static bool text_comes_next(struct cursor packed)
{
	const char *text = cursor_string(&packed), *end = text;
	while (*end >= ' ' && *end <= '~')
		end++;
	return end > text && !*end;
}

static void put_pointer(struct str *format, struct printk_arguments *arguments, struct buffer *out)
{
	int kind = str_empty(*format) || !is_letter(*format->at) ? 'x' : *format->at;
	while (!str_empty(*format) && (is_letter(*format->at) || is_digit(*format->at)))
		format->at++;
	if (!strchr("sSfFxKe", kind) && text_comes_next(arguments->packed)) {
		buffer_puts(out, cursor_string(&arguments->packed));
		return;
	}
	uint64_t address = take_number(&arguments->packed, arguments->long_size);
	if (strchr("sSfF", kind))
		buffer_puts(out, kernel_code_name(arguments->code, address));
	else
		buffer_printf(out, "0x%" PRIx64, address);
}

void printk_format(const char *format, struct printk_arguments *arguments, struct buffer *out)
{
	struct cursor *packed = &arguments->packed;
	for (struct str rest = str_of(format);
	     !str_empty(rest) && out->count < MAX_MESSAGE_BYTES;) {
		if (!str_take(&rest, "%") || str_starts(rest, "%")) {
			buffer_append(out, rest.at++, 1);
			continue;
		}
		size_t known = out->count;
		struct conversion how = take_conversion(&rest, arguments);
		if (how.letter == 's')
			buffer_printf(out, "%*.*s", how.width, how.precision,
				      cursor_string(packed));
		else if (how.letter == 'c')
			buffer_printf(out, "%*c", how.width, cursor_u8(packed));
		else if (how.letter == 'p')
			put_pointer(&rest, arguments, out);
		else if (how.letter && strchr("diuxXo", how.letter))
			put_integer(&how, take_number(packed, how.size), out);
		else
			packed->failed = true;
		if (packed->failed) {
			out->count = known;
			return;
		}
	}
}
