/* The brackets, operators and separators in the names of functions. */
#pragma once

#include "base/buffer.h"

struct name_span {
	const char *start, *end;
};

static inline size_t name_span_length(struct name_span span)
{
	return (size_t)(span.end - span.start);
}

static inline void name_span_append(struct buffer *out, struct name_span span)
{
	buffer_append(out, span.start, name_span_length(span));
}

bool name_is_word_character(char character);

/* The length of an "operator<<" or "operator new" at `at`, which is in `name`; or 0. */
size_t name_operator_length(const char *name, const char *at);
/* What follows the bracket that closes the one at `at`; NULL if none does. */
const char *name_skip_group(const char *name, const char *at);

/* Whether the part at `at` means nothing without the one before it, as "{lambda#1}" does. */
bool name_part_is_dependent(const char *at);

/* The end of a name, from the last `count` of its parts that mean something alone: "Queue::push"
 * and "push" of "ns::Queue::push". */
const char *name_ending(const char *name, size_t count);

/* Appends a list of types without their namespaces, and without the usual default arguments. */
void name_append_simplified(struct buffer *out, const char *name, struct name_span list);
