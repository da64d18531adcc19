#include "names/syntax.h"

#include <ctype.h>

#include "base/text.h"

#define OPERATOR "operator"
#define DIGITS "0123456789"

bool name_is_word_character(char character)
{
	return isalnum((uint8_t)character) || character == '_' || character == '$' ||
	       (uint8_t)character >= 0x80;
}

size_t name_operator_length(const char *name, const char *at)
{
	static const char *const symbols[] = {
		" new[]", " delete[]", " new", " delete", "<=>", "<<=", ">>=", "->*", "()",
		"[]",     "<<",        ">>",   "<=",      ">=",  "->",  "<",   ">",   ",",
	};
	if (*at != 'o' || !text_starts_with(at, OPERATOR) ||
	    (at > name && name_is_word_character(at[-1])))
		return 0;
	const char *symbol = at + strlen(OPERATOR);
	for (size_t i = 0; i < COUNT_OF(symbols); i++) {
		if (text_starts_with(symbol, symbols[i]))
			return strlen(OPERATOR) + strlen(symbols[i]);
	}
	/* A conversion is named after a type, which may hold anything. */
	size_t length = *symbol == ' ' ? strcspn(symbol, "(") : strspn(symbol, "+-*/%^&|~!=");
	return length ? strlen(OPERATOR) + length : 0;
}

const char *name_skip_group(const char *name, const char *at)
{
	size_t angles = 0, others = 0;
	for (; *at; at++) {
		/* Inside other brackets, "<" and ">" may be comparisons. */
		size_t word = others || *at != 'o' ? 0 : name_operator_length(name, at);
		if (word && at[strlen(OPERATOR)] != ' ')
			at += word - 1;
		else if (*at == '(' || *at == '[' || *at == '{')
			others++;
		else if (others)
			others -= *at == ')' || *at == ']' || *at == '}';
		else if (*at == '<')
			angles++;
		else if (*at == '>' && at[-1] != '-')
			angles--;
		if (!angles && !others)
			return at + 1;
	}
	return NULL;
}

bool name_part_is_dependent(const char *at)
{
	static const char *const numbered[] = { "func", "gowrap", "deferwrap", "abi", "$_", "" };
	static const char *const endings[] = { "cold", "isra", "constprop", "part", "lto_priv",
					       "cfi",  "so",   "py",        "js",   "rb",
					       "php",  "c",    "java",      "go",   "rs" };
	if (*at == '{' || *at == '\'' || *at == '<')
		return at[-1] == ':';
	if (text_starts_with(at, OPERATOR "()"))
		return true;
	for (size_t i = 0; i < COUNT_OF(numbered); i++) {
		if (text_starts_with(at, numbered[i]) && isdigit((uint8_t)at[strlen(numbered[i])]))
			return true;
	}
	for (size_t i = 0; at[-1] == '.' && i < COUNT_OF(endings); i++) {
		if (text_starts_with(at, endings[i]) &&
		    !name_is_word_character(at[strlen(endings[i])]))
			return true;
	}
	/* Rust's hash. */
	return *at == 'h' && strspn(at + 1, DIGITS "abcdef") == 16;
}

const char *name_ending(const char *name, size_t count)
{
	SCOPED(vec_free) VEC(const char *) starts = { 0 };
	for (const char *at = name; at && *at;) {
		size_t word = name_operator_length(name, at);
		size_t separator = text_starts_with(at, "::") ? 2 : *at == '.' && at > name;
		if (strchr("(<[{", *at))
			at = name_skip_group(name, at);
		else
			at += MAX(word + separator, 1);
		if (separator && *at && *at != '.' && !name_part_is_dependent(at))
			vec_push(&starts, at);
	}
	return count && starts.count >= count ? starts.items[starts.count - count] : name;
}

/* The length of an argument such as ", std::allocator<int>" at `at`, or 0. */
static size_t default_argument(const char *name, const char *at)
{
	static const char *const defaults[] = { "allocator<", "char_traits<",    "less<",
						"hash<",      "default_delete<", "equal_to<" };
	if (text_starts_with(at, ", alloc::alloc::Global>"))
		return strlen(", alloc::alloc::Global");
	if (!text_starts_with(at, ", std::"))
		return 0;
	const char *type = at + strlen(", std::");
	if (text_starts_with(type, "__") && type[strcspn(type, ":<, ")] == ':')
		type += strcspn(type, ":") + strspn(type + strcspn(type, ":"), ":");
	for (size_t i = 0; i < COUNT_OF(defaults); i++) {
		if (!text_starts_with(type, defaults[i]))
			continue;
		const char *end = name_skip_group(name, type + strlen(defaults[i]) - 1);
		return end ? (size_t)(end - at) : 0;
	}
	return 0;
}

static inline void replace_ending(struct buffer *out, const char *ending, const char *replacement)
{
	size_t length = strlen(ending);
	if (out->count < length || memcmp(out->items + out->count - length, ending, length) != 0)
		return;
	out->count -= length;
	buffer_puts(out, replacement);
}

void name_append_simplified(struct buffer *out, const char *name, struct name_span list)
{
	/* For each bracket that is open, where the type began that it belongs to. */
	SCOPED(vec_free) VEC(size_t) outer = { 0 };
	size_t type = out->count;
	for (const char *at = list.start; at < list.end; at++) {
		size_t skipped = *at == ',' ? default_argument(name, at) : 0;
		bool is_dot = *at == '.' && at > name && name_is_word_character(at[-1]) &&
			      isalpha((uint8_t)at[1]);
		if (skipped) {
			at += skipped - 1;
		} else if (is_dot || (text_starts_with(at, "::") && at[2] != '{')) {
			out->count = MIN(type, out->count);
			at += !is_dot;
		} else if (*at != ' ' || at[1] != '>') {
			vec_push(out, *at);
			if (strchr("(<[{", *at))
				vec_push(&outer, type);
			if (strchr(")>]}", *at) && outer.count)
				type = outer.items[--outer.count];
			else if (strchr("(<[{ ,&*", *at))
				type = out->count;
			replace_ending(out, "basic_string<char>", "string");
			replace_ending(out, "basic_string_view<char>", "string_view");
		}
	}
}
