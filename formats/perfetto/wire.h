/* Ways to read the messages of a Perfetto trace. */
#pragma once

#include "base/vocabulary.h"
#include "formats/protobuf.h"

#define wire_each(field, message)                                                                  \
	for (struct protobuf_field field; protobuf_next(message, &(field));)

/* The last value of each field with a low number. One that is missing is all zeroes. */
struct wire_fields {
	struct protobuf_field at[20];
};

struct wire_fields wire_fields_of(struct cursor message);

static inline bool wire_has(const struct protobuf_field *field)
{
	return field->number;
}

static inline struct bytes wire_bytes(const struct protobuf_field *field)
{
	return (struct bytes){ field->bytes.size ? field->bytes.data : (const uint8_t *)"",
			       field->bytes.size };
}

/* A pid, tid or CPU. */
static inline int32_t wire_id(const struct protobuf_field *field)
{
	return wire_has(field) && field->value <= INT32_MAX ? (int32_t)field->value : NO_ID;
}

static inline double wire_double(uint64_t bits)
{
	double value;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* Walks a repeated field of numbers, whether or not it is packed. */
struct wire_list {
	struct cursor message, packed;
	uint64_t number;
	bool is_fixed; /* its values take eight bytes each */
};

static inline struct wire_list wire_list_of(struct cursor message, uint64_t number)
{
	return (struct wire_list){ .message = message, .number = number };
}

bool wire_list_next(struct wire_list *list, uint64_t *value);

/* The word at `index` of a text that has a space after each. Its data is NULL if there is none, or
 * if it is "-". */
struct bytes wire_name(const char *names, uint64_t index);
