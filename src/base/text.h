/* Small string helpers, and UTF-8. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

#define REPLACEMENT_CHARACTER 0xfffd

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	/* Parsers try many prefixes, and most differ at once. */
	return !*prefix || (*text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0);
}

bool text_ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *path_base_name(const char *path);
/* Whether it is a jitted-PID-N.so, which `perf inject --jit` writes for each piece of code. */
bool path_is_jitted(const char *path);
/* The index of `name` in a NULL-terminated list, or -1. */
int text_index(const char *const *names, const char *name);
/* Whether one of a NULL-terminated list of shell patterns matches. */
bool text_matches_any(const char *const *patterns, const char *text);

/* "" or "s", to follow a noun. */
static inline const char *plural(double count)
{
	return count == 1 ? "" : "s";
}

/* Decodes one character of the `length` (at least 1) bytes and returns how many it took.
 * Invalid bytes give REPLACEMENT_CHARACTER. */
size_t utf8_decode(const char *text, size_t length, uint32_t *character);
void utf8_append(struct buffer *out, uint32_t character);
bool utf8_is_valid(const char *text, size_t length);
/* Appends `text` with every invalid sequence replaced. */
void utf8_append_repaired(struct buffer *out, const char *text, size_t length);

/* Finds the candidate that a mistyped word most likely meant. Start with only `typed` set. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is close */
	size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
