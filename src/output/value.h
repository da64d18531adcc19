/* One cell of a table, or one JSON value. It borrows whatever it points to. */
#pragma once

#include "base/buffer.h"
#include "base/vocabulary.h"

enum colour { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, BLUE, CYAN };

/* All zeroes is null, which tables leave blank. */
struct value {
	enum {
		VALUE_NULL,
		VALUE_BOOL,
		VALUE_NUMBER,
		VALUE_SIGNED,
		VALUE_UNSIGNED,
		VALUE_ADDRESS, /* a hex string in JSON */
		VALUE_TEXT,
		VALUE_LIST,
		VALUE_OBJECT,
	} kind;
	enum colour colour; /* on a terminal */
	union {
		double number;
		uint64_t bits;
		const char *text;
		struct {
			const struct value *items;
			size_t count;
		};
	};
	const char *key; /* of an item of an object */
};

static inline struct value bool_value(bool truth)
{
	return (struct value){ .kind = VALUE_BOOL, .bits = truth };
}

static inline struct value number_value(double number)
{
	return (struct value){ .kind = VALUE_NUMBER, .number = number };
}

static inline struct value signed_value(int64_t number)
{
	return (struct value){ .kind = VALUE_SIGNED, .bits = (uint64_t)number };
}

static inline struct value unsigned_value(uint64_t number)
{
	return (struct value){ .kind = VALUE_UNSIGNED, .bits = number };
}

static inline struct value address_value(uint64_t address)
{
	return (struct value){ .kind = VALUE_ADDRESS, .bits = address };
}

/* Null for NO_ID. */
static inline struct value id_value(int32_t id)
{
	return id == NO_ID ? (struct value){ 0 } : signed_value(id);
}

/* Null for NULL. */
static inline struct value text_value(const char *text)
{
	return (struct value){ .kind = text ? VALUE_TEXT : VALUE_NULL, .text = text };
}

/* As a number of percent; null if there is no whole. */
static inline struct value share_value(double part, double whole)
{
	return whole != 0 ? number_value(100 * part / whole) : (struct value){ 0 };
}

static inline struct value list_value(const struct value *items, size_t count)
{
	return (struct value){ .kind = VALUE_LIST, .items = items, .count = count };
}

static inline struct value object_value(const struct value *items, size_t count)
{
	return (struct value){ .kind = VALUE_OBJECT, .items = items, .count = count };
}

static inline struct value keyed(const char *key, struct value value)
{
	value.key = key;
	return value;
}

static inline struct value coloured(enum colour colour, struct value value)
{
	value.colour = colour;
	return value;
}

/* How people see a column. Programs get the plain value, whatever the style. */
enum style {
	STYLE_TEXT,
	STYLE_NAME,  /* of a function: cut to fit, its scope first */
	STYLE_PLAIN, /* a number or text as it is, aligned to the right */
	STYLE_COUNT,
	STYLE_NANOSECONDS,
	STYLE_AGE, /* nanoseconds, and from two minutes on in minutes or hours */
	STYLE_BYTES,
	STYLE_PERCENT,
	STYLE_SECONDS, /* a point in time, to the microsecond */
	STYLE_WRAPPED, /* text in the last column, which goes on below and is never shortened */
	STYLE_DETAIL,  /* a list or text, on indented lines of its own below the row */
	STYLE_PROSE,   /* likewise below the row, but wrapped and never shortened */
};

enum style style_of_unit(enum unit unit);
/* For a column of weights: "Time", "Bytes" or "Weight". */
const char *weight_heading(enum unit unit);

/* Appends the value, unescaped. A list's items have `separator` between them, and an object
 * reads "key=value key=value". */
void value_format(struct buffer *out, const struct value *value, enum style style,
		  const char *separator);

struct number_text {
	char text[48];
};

/* "1,234", "1.23 s", "117.7 MiB" or "12.34%"; with STYLE_PLAIN, the number in full. */
struct number_text format_number(double number, enum style style);
