#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>

#define MAX_SUGGESTED_LENGTH 128

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

bool text_matches_any(const char *const *patterns, const char *text)
{
	while (*patterns && fnmatch(*patterns, text, 0) != 0)
		patterns++;
	return *patterns;
}

bool path_is_jitted(const char *path)
{
	return text_starts_with(path_base_name(path), "jitted-") && text_ends_with(path, ".so");
}

int text_index(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++) {
		if (text_equal(names[i], name))
			return i;
	}
	return -1;
}

size_t utf8_decode(const char *text, size_t length, uint32_t *character)
{
	const uint8_t *bytes = (const uint8_t *)text;
	uint8_t lead = bytes[0];
	*character = lead < 0x80 ? lead : REPLACEMENT_CHARACTER;
	if (lead < 0xc2 || lead > 0xf4)
		return 1;

	size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
	/* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
	uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
	uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
	uint32_t value = lead & (0x7fU >> size);
	for (size_t i = 1; i < size; i++, low = 0x80, high = 0xbf) {
		if (i == length || bytes[i] < low || bytes[i] > high)
			return i;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	*character = value;
	return size;
}

void utf8_append(struct buffer *out, uint32_t character)
{
	if (character < 0x80) {
		vec_push(out, (char)character);
		return;
	}
	unsigned trailing = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
	vec_push(out, (char)(0xff80U >> trailing | character >> 6 * trailing));
	while (trailing--)
		vec_push(out, (char)(0x80 | (character >> 6 * trailing & 0x3f)));
}

bool utf8_is_valid(const char *text, size_t length)
{
	size_t i = 0;
	for (uint64_t word; i + sizeof(word) <= length; i += sizeof(word)) {
		memcpy(&word, text + i, sizeof(word));
		if (word & UINT64_C(0x8080808080808080))
			break;
	}
	while (i < length) {
		if ((uint8_t)text[i] < 0x80) {
			i++;
			continue;
		}
		uint32_t character;
		size_t size = utf8_decode(text + i, length - i, &character);
		if (character == REPLACEMENT_CHARACTER &&
		    (size != 3 || memcmp(text + i, "\xef\xbf\xbd", 3) != 0))
			return false;
		i += size;
	}
	return true;
}

void utf8_append_repaired(struct buffer *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length;) {
		uint32_t character;
		i += utf8_decode(text + i, length - i, &character);
		utf8_append(out, character);
	}
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours each cost 1. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][MAX_SUGGESTED_LENGTH + 1] = { 0 };
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *third = rows[(i + 1) % 3];
		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t change = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
			row[j] = MIN(change, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], third[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
	/* Nobody types a parameter list, so it does not count against a candidate. */
	size_t length =
		strchr(suggestion->typed, '(') ? strlen(candidate) : strcspn(candidate, "(");
	size_t typed_length = strlen(suggestion->typed);
	if (typed_length > MAX_SUGGESTED_LENGTH || length > MAX_SUGGESTED_LENGTH)
		return;
	size_t tolerated = typed_length / 4 + 1;
	size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);
	if (typed_length >= 3 && strcasestr(candidate, suggestion->typed))
		distance = MIN(distance, tolerated);
	if (distance <= tolerated && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}
