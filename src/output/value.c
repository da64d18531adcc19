#include "output/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Up to here every whole number prints in full. */
#define LARGEST_IN_FULL 1e30

enum style style_of_unit(enum unit unit)
{
	return unit == UNIT_NANOSECONDS ? STYLE_NANOSECONDS
	       : unit == UNIT_BYTES     ? STYLE_BYTES
					: STYLE_COUNT;
}

const char *weight_heading(enum unit unit)
{
	return unit == UNIT_NANOSECONDS ? "Time" : unit == UNIT_BYTES ? "Bytes" : "Weight";
}

/* Fifteen digits keep what was typed and drop the noise of summing fractions. */
static struct number_text format_plain(double number)
{
	struct number_text out;
	double size = fabs(number);
	/* Most are counts, which printf() takes far longer over as doubles. */
	if (size < 0x1p53 && number == (double)(int64_t)number) {
		snprintf(out.text, sizeof(out.text), "%" PRId64, (int64_t)number);
		return out;
	}
	if (!(size < LARGEST_IN_FULL) || size < 1e-20) {
		snprintf(out.text, sizeof(out.text), "%.15g", number);
		return out;
	}
	int decimals = number == trunc(number) ? 0 : MAX(14 - (int)floor(log10(size)), 0);
	int length = snprintf(out.text, sizeof(out.text), "%.*f", decimals, number);
	while (decimals && out.text[length - 1] == '0')
		out.text[--length] = '\0';
	if (out.text[length - 1] == '.')
		out.text[length - 1] = '\0';
	return out;
}

static struct number_text format_count(double number)
{
	struct number_text plain = format_plain(fabs(number) < 1 ? round(number * 1e6) / 1e6
								 : round(number * 100) / 100),
			   out = { "" };
	size_t sign = plain.text[0] == '-', digits = strspn(plain.text + sign, "0123456789"),
	       length = 0;
	for (size_t i = 0; plain.text[i]; i++) {
		if (i > sign && i < sign + digits && (sign + digits - i) % 3 == 0)
			out.text[length++] = ',';
		out.text[length++] = plain.text[i];
	}
	return out;
}

static struct number_text format_scaled(double number, double step, const char *const *units)
{
	size_t unit = 0;
	for (; units[unit + 1] && fabs(number) >= step - 0.05; unit++)
		number /= step;
	struct number_text out;
	int decimals = !unit ? 0 : fabs(number) < 9.995 ? 2 : 1;
	snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, number, units[unit]);
	return out;
}

static struct number_text format_age(double nanoseconds, const char *const *short_units)
{
	double minutes = nanoseconds / 60e9, number = minutes < 119.5 ? minutes : minutes / 60;
	if (minutes < 2)
		return format_scaled(nanoseconds, 1000, short_units);
	struct number_text out;
	snprintf(out.text, sizeof(out.text), "%.*f %s", number < 9.95, number,
		 minutes < 119.5 ? "min" : "h");
	return out;
}

struct number_text format_number(double number, enum style style)
{
	static const char *const times[] = { "ns", "us", "ms", "s", NULL };
	static const char *const sizes[] = { "B", "KiB", "MiB", "GiB", "TiB", NULL };
	struct number_text out;
	switch (fabs(number) < LARGEST_IN_FULL || style == STYLE_AGE ? style : STYLE_PLAIN) {
	case STYLE_COUNT:
		return format_count(number);
	case STYLE_NANOSECONDS:
		return format_scaled(number, 1000, times);
	case STYLE_AGE:
		return format_age(number, times);
	case STYLE_BYTES:
		return format_scaled(number, 1024, sizes);
	case STYLE_PERCENT:
		snprintf(out.text, sizeof(out.text), "%.2f%%", number);
		return out;
	case STYLE_SECONDS:
		snprintf(out.text, sizeof(out.text), "%.6f", number);
		return out;
	default:
		return format_plain(number);
	}
}

static void format_integer(struct buffer *out, const struct value *value, enum style style)
{
	bool is_signed = value->kind == VALUE_SIGNED;
	struct number_text number;
	if (style >= STYLE_COUNT && style <= STYLE_SECONDS)
		number = format_number(
			is_signed ? (double)(int64_t)value->bits : (double)value->bits, style);
	else if (is_signed)
		snprintf(number.text, sizeof(number.text), "%" PRId64, (int64_t)value->bits);
	else
		snprintf(number.text, sizeof(number.text), "%" PRIu64, value->bits);
	buffer_puts(out, number.text);
}

void value_format(struct buffer *out, const struct value *value, enum style style,
		  const char *separator)
{
	switch (value->kind) {
	case VALUE_NULL:
		break;
	case VALUE_BOOL:
		buffer_puts(out, value->bits ? "true" : "false");
		break;
	case VALUE_NUMBER:
		buffer_puts(out, format_number(value->number, style).text);
		break;
	case VALUE_SIGNED:
	case VALUE_UNSIGNED:
		format_integer(out, value, style);
		break;
	case VALUE_ADDRESS:
		buffer_printf(out, "0x%" PRIx64, value->bits);
		break;
	case VALUE_TEXT:
		buffer_puts(out, value->text);
		break;
	case VALUE_LIST:
	case VALUE_OBJECT:
		for (size_t i = 0; i < value->count; i++) {
			buffer_puts(out, !i ? "" : value->kind == VALUE_LIST ? separator : " ");
			if (value->kind == VALUE_OBJECT)
				buffer_printf(out, "%s=", value->items[i].key);
			value_format(out, &value->items[i], style, separator);
		}
	}
}
