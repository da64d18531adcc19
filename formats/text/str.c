#include "formats/text/str.h"

#define NANOSECOND_DIGITS 9

bool str_take_decimal(struct str *s, uint64_t *value)
{
	uint64_t number = 0;
	const char *p = s->at;
	for (; p < s->end && is_digit(*p); p++) {
		if (__builtin_mul_overflow(number, 10, &number) ||
		    __builtin_add_overflow(number, *p - '0', &number))
			return false;
	}
	if (p == s->at)
		return false;
	s->at = p;
	*value = number;
	return true;
}

bool str_take_hex(struct str *s, uint64_t *value)
{
	/* One more than the digit's value. Addresses mix digits and letters at random, so
	 * branching on which it is costs more than everything else in a frame. */
	static const uint8_t digits[256] = {
		['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,
		['6'] = 7,  ['7'] = 8,  ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
		['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
		['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
	};
	uint64_t number = 0;
	const char *p = s->at;
	for (; p < s->end && digits[(uint8_t)*p]; p++)
		number = number << 4 | (digits[(uint8_t)*p] - 1U);
	if (p == s->at || p - s->at > 16)
		return false;
	s->at = p;
	*value = number;
	return true;
}

bool str_take_id(struct str *s, int32_t *id)
{
	struct str rest = *s;
	bool negative = str_take(&rest, "-");
	uint64_t number;
	if (!str_take_decimal(&rest, &number))
		return false;
	/* Some tools print -1 unsigned. */
	bool none = number == (negative ? 1 : UINT32_MAX);
	if (!none && (negative || number > INT32_MAX))
		return false;
	*id = none ? -1 : (int32_t)number;
	*s = rest;
	return true;
}

bool str_to_time(struct str s, int64_t *nanoseconds)
{
	uint64_t seconds, fraction;
	if (!str_take_decimal(&s, &seconds) || seconds >= INT64_MAX / 1000000000 ||
	    !str_take(&s, ".") || str_size(s) > NANOSECOND_DIGITS || !str_to_decimal(s, &fraction))
		return false;
	for (size_t digits = str_size(s); digits < NANOSECOND_DIGITS; digits++)
		fraction *= 10;
	*nanoseconds = (int64_t)(seconds * 1000000000 + fraction);
	return true;
}

bool str_consists_of(struct str s, const char *characters)
{
	const char *p = s.at;
	while (p < s.end && strchr(characters, *p))
		p++;
	return p == s.end && !str_empty(s);
}

bool str_is_any(struct str s, const char *const *texts)
{
	while (*texts && !str_is(s, *texts))
		texts++;
	return *texts;
}

bool str_starts_any(struct str s, const char *const *prefixes)
{
	while (*prefixes && !str_starts(s, *prefixes))
		prefixes++;
	return *prefixes;
}
