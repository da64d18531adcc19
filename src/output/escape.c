#include "output/escape.h"

#include <ctype.h>

#include "base/text.h"

static bool is_control(uint32_t character)
{
	bool reorders_text = (character >= 0x2028 && character <= 0x202e) ||
			     (character >= 0x2066 && character <= 0x2069);
	bool is_not_xml = character == 0xfffe || character == 0xffff;
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) || reorders_text ||
	       is_not_xml;
}

/* `spell` gives the replacement for the printable ASCII character at `at`, or NULL. */
static void escape(struct buffer *out, const char *text, bool is_json,
		   const char *(*spell)(const char *text, const char *at))
{
	for (const char *at = text, *end = text + strlen(text); at < end;) {
		if (*at >= ' ' && *at < 0x7f) {
			const char *spelling = spell ? spell(text, at) : NULL;
			if (spelling)
				buffer_puts(out, spelling);
			else
				vec_push(out, *at);
			at++;
			continue;
		}
		uint32_t character;
		at += utf8_decode(at, (size_t)(end - at), &character);
		if (!is_control(character))
			utf8_append(out, character);
		else if (is_json || character > 0xff)
			buffer_printf(out, "\\u%04x", character);
		else
			buffer_printf(out, "\\x%02x", character);
	}
}

void escape_terminal(struct buffer *out, const char *text)
{
	escape(out, text, false, NULL);
}

static const char *spell_json(const char *text, const char *at)
{
	(void)text;
	if (*at == '<' && (at[1] == '/' || at[1] == '!'))
		return "\\u003c";
	return *at == '"' ? "\\\"" : *at == '\\' ? "\\\\" : NULL;
}

void escape_json(struct buffer *out, const char *text)
{
	vec_push(out, '"');
	escape(out, text, true, spell_json);
	vec_push(out, '"');
}

static const char *spell_xml(const char *text, const char *at)
{
	static const char *const entities[128] = {
		['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
	};
	(void)text;
	return entities[(uint8_t)*at];
}

void escape_xml(struct buffer *out, const char *text)
{
	escape(out, text, false, spell_xml);
}

static const char *spell_markdown(const char *text, const char *at)
{
	static const char *const spellings[128] = {
		['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\\'] = "\\\\",
		['`'] = "\\`",   ['*'] = "\\*",  ['_'] = "\\_",  ['['] = "\\[",
		[']'] = "\\]",   ['|'] = "\\|",  ['~'] = "\\~",  ['$'] = "\\$",
	};
	/* Inside a word an underscore is no emphasis, and most names have one. */
	if (*at == '_' && at > text && isalnum((uint8_t)at[-1]) && isalnum((uint8_t)at[1]))
		return NULL;
	return spellings[(uint8_t)*at];
}

void escape_markdown(struct buffer *out, const char *text)
{
	escape(out, text, false, spell_markdown);
}

static const char *spell_csv(const char *text, const char *at)
{
	(void)text;
	return *at == '"' ? "\"\"" : NULL;
}

void escape_csv(struct buffer *out, const char *text)
{
	/* Some spreadsheets split at semicolons. */
	const char *quote = strpbrk(text, "\",;") ? "\"" : "";
	char first = text[strspn(text, " ")];
	buffer_puts(out, quote);
	if (first && strchr("=+-@", first))
		vec_push(out, '\'');
	escape(out, text, false, spell_csv);
	buffer_puts(out, quote);
}
