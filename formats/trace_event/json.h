/* Reads a JSON document of any length, a piece at a time. */
#pragma once

#include <yajl/yajl_gen.h>

#include "base/input.h"

#define MAX_JSON_DEPTH 100

enum json_type { JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

struct json_value {
	enum json_type type;
	const char *key;  /* if it is a member of an object */
	const char *text; /* as written, for a number or boolean; "" for an array or object */
	size_t size;
	struct json_value *first, *next; /* its first child, and its next sibling */
};

/*
 * The pieces of a document that is an array are its elements, and their `section` is NULL. Those
 * of an object are the children of each member, or the member itself if it is neither array nor
 * object, and `section` is the member's key. A piece is valid during the call.
 */
struct json_handler {
	struct error *(*accept)(void *context, const char *section, const struct json_value *piece);
	void *context;
};

/* A document that ends early gives its whole pieces and marks the input as cut off, unless it is
 * an array that ends between two. A comma may follow the last piece of an array. */
struct error *json_read(struct input *input, struct json_handler handler);

/* These take NULL, and return it for what is missing. */
const struct json_value *json_member(const struct json_value *object, const char *key);
const struct json_value *json_first(const struct json_value *value);
/* The text of a member that is a string or a number. */
const char *json_text(const struct json_value *object, const char *key);

#define json_each(child, value)                                                                    \
	for (const struct json_value *(child) = json_first(value); child; (child) = (child)->next)

/* These take a string that holds a number, too. */
bool json_to_integer(const struct json_value *value, int64_t *out);
bool json_to_double(const struct json_value *value, double *out);
bool json_to_weight(const struct json_value *value, double *out); /* which is not negative */
/* From microseconds, to the nearest nanosecond even in a date. It is at most `limit` from 0. */
bool json_to_nanoseconds(const struct json_value *value, int64_t limit, int64_t *out);

void json_generate(yajl_gen generator, const struct json_value *value);
