/* Borrowed text with no NUL after it, and the steps that the text readers take through it. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

struct str {
	const char *at, *end;
};

static inline struct str str_of(const char *text)
{
	return (struct str){ text, text + strlen(text) };
}

static inline struct str str_over(struct bytes bytes)
{
	const char *at = bytes.data ? (const char *)bytes.data : "";
	return (struct str){ at, at + bytes.size };
}

static inline size_t str_size(struct str s)
{
	return (size_t)(s.end - s.at);
}

static inline bool str_empty(struct str s)
{
	return s.at == s.end;
}

static inline char *str_copy(struct arena *arena, struct str s)
{
	return arena_text(arena, s.at ? s.at : "", str_size(s));
}

/* Unlike <ctype.h>, these take any char and know no locale. */
static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool str_starts(struct str s, const char *prefix)
{
	return str_size(s) >= strlen(prefix) && memcmp(s.at, prefix, strlen(prefix)) == 0;
}

static inline bool str_ends(struct str s, const char *suffix)
{
	size_t size = strlen(suffix);
	return str_size(s) >= size && memcmp(s.end - size, suffix, size) == 0;
}

static inline bool str_is(struct str s, const char *text)
{
	return str_size(s) == strlen(text) && str_starts(s, text);
}

static inline bool str_equal(struct str a, struct str b)
{
	return str_size(a) == str_size(b) && (str_empty(a) || !memcmp(a.at, b.at, str_size(a)));
}

/* These return NULL if there is none. */
static inline const char *str_first(struct str s, char c)
{
	return str_empty(s) ? NULL : memchr(s.at, c, str_size(s));
}

static inline const char *str_last(struct str s, char c)
{
	return str_empty(s) ? NULL : memrchr(s.at, c, str_size(s));
}

/* memmem() spends longer setting up than this takes on a line. */
static inline const char *str_find(struct str s, const char *text)
{
	while (*text && (s.at = str_first(s, *text)) && !str_starts(s, text))
		s.at++;
	return s.at;
}

static inline struct str str_trim(struct str s)
{
	while (s.at < s.end && is_blank(*s.at))
		s.at++;
	while (s.at < s.end && is_blank(s.end[-1]))
		s.end--;
	return s;
}

/* How many blanks it starts with. */
static inline size_t str_indent(struct str s)
{
	return (size_t)(str_trim(s).at - s.at);
}

/* A str_take function removes something from the front, and a str_drop function from the back.
 * One that returns false has left the text alone. */
static inline bool str_take(struct str *s, const char *prefix)
{
	if (!str_starts(*s, prefix))
		return false;
	s->at += strlen(prefix);
	return true;
}

static inline bool str_drop(struct str *s, const char *suffix)
{
	if (!str_ends(*s, suffix))
		return false;
	s->end -= strlen(suffix);
	return true;
}

/* The word is empty if only blanks were left. */
static inline struct str str_take_word(struct str *s)
{
	while (s->at < s->end && is_blank(*s->at))
		s->at++;
	const char *start = s->at;
	while (s->at < s->end && !is_blank(*s->at))
		s->at++;
	return (struct str){ start, s->at };
}

static inline struct str str_drop_word(struct str *s)
{
	while (s->at < s->end && is_blank(s->end[-1]))
		s->end--;
	const char *end = s->end;
	while (s->at < s->end && !is_blank(s->end[-1]))
		s->end--;
	return (struct str){ s->end, end };
}

/* Digits only, with no sign or "0x". A number beyond 64 bits is refused. */
bool str_take_decimal(struct str *s, uint64_t *value);
bool str_take_hex(struct str *s, uint64_t *value);
/* A pid, tid or CPU, or -1. */
bool str_take_id(struct str *s, int32_t *id);

/* These need the number to be the whole text. */
static inline bool str_to_decimal(struct str s, uint64_t *value)
{
	return str_take_decimal(&s, value) && str_empty(s);
}

static inline bool str_to_hex(struct str s, uint64_t *value)
{
	return str_take_hex(&s, value) && str_empty(s);
}

static inline bool str_to_id(struct str s, int32_t *id)
{
	return str_take_id(&s, id) && str_empty(s);
}

/* Seconds with a fraction, such as "12.000345". */
bool str_to_time(struct str s, int64_t *nanoseconds);

/* False of an empty text. */
bool str_consists_of(struct str s, const char *characters);

/* Whether the text is, or starts with, an entry of a NULL-terminated list. */
bool str_is_any(struct str s, const char *const *texts);
bool str_starts_any(struct str s, const char *const *prefixes);
