#include "formats/text/folded_line.h"

#include <strings.h>

#include "formats/text/lines.h"

/* Beyond 2^64 it is no count, and sums must stay finite. */
#define MAX_COUNT 1.9e19

/* "12", "0.5" or, as awk prints large sums, "1.2e+07". */
static bool parse_count(struct str word, double *count)
{
	char text[64], *end;
	size_t size = str_size(word);
	if (!size || size >= sizeof(text) || !(is_digit(*word.at) || *word.at == '.'))
		return false;
	memcpy(text, word.at, size);
	text[size] = '\0';
	*count = strtod(text, &end);
	return !*end && !strpbrk(text, "xX") && *count <= MAX_COUNT;
}

/* In a sentence or a command a blank follows the semicolon. */
static bool has_separator(struct str text)
{
	for (const char *p; (p = str_first(text, ';')); text.at = p + 1) {
		if (p + 1 < text.end && !is_blank(p[1]))
			return true;
	}
	return false;
}

struct folded_line folded_line_parse(struct str line)
{
	struct str text = str_trim(line), stack = text;
	struct folded_line out = { .kind = FOLDED_COMMENT };
	bool has_count = parse_count(str_drop_word(&stack), &out.count);
	out.stack = str_trim(stack);
	bool is_nested = has_separator(text) || (has_count && str_ends(out.stack, ";"));
	const char *separator = is_nested ? str_first(out.stack, ';') : NULL;
	out.root = (struct str){ out.stack.at, separator ? separator : out.stack.end };
	/* A thread's name, and so a stack, may start with '#'. */
	if (str_empty(text) || (*text.at == '#' && (!is_nested || str_starts(text, "# "))))
		return out;
	if (!has_count || str_empty(out.stack))
		out.kind = is_nested && !line_is_chatter(text) ? FOLDED_BROKEN : FOLDED_OTHER;
	else if (is_nested)
		out.kind = FOLDED_NESTED;
	else /* "$ perf record -g sleep 10" ends in a number too. */
		out.kind = line_is_chatter(out.stack) ? FOLDED_OTHER : FOLDED_FLAT;
	return out;
}

static bool is_plain_word(struct str word)
{
	while (word.at < word.end && strchr(".,:;!?", word.end[-1]))
		word.end--;
	const char *p = word.at;
	while (p < word.end && (is_letter(*p) || *p == '\'' || (uint8_t)*p >= 0x80))
		p++;
	return p == word.end && !str_empty(word);
}

/* "f(int)", "run (job.py:4)", "block in run - job.rb:30" */
static bool ends_like_code(struct str name)
{
	str_drop(&name, " const");
	struct str word = str_drop_word(&name);
	const char *colon = str_last(word, ':');
	return str_empty(word) || strchr(")]>", word.end[-1]) || str_find(word, "_[") ||
	       (colon && str_first(word, '.') && colon + 1 < word.end && is_digit(colon[1]));
}

enum wording folded_line_wording(const struct folded_line *line)
{
	/* Outside brackets, which hold a function's parameters or a thread's name. */
	size_t words = 0, plain = 0, lower_case = 0;
	struct str name = line->root;
	for (struct str word; word = str_take_word(&name), !str_empty(word); words++) {
		if (str_first(word, '(') || *word.at == '[')
			break;
		plain += is_plain_word(word);
		lower_case += is_plain_word(word) && words && *word.at >= 'a';
	}
	name = line->root;
	if (line->kind == FOLDED_NESTED)
		return line_is_chatter(name) || (lower_case >= 3 && !ends_like_code(name))
			       ? WORDING_PROSE
			       : WORDING_CODE;
	if (ends_like_code(name))
		return lower_case >= 2 ? WORDING_WORD : WORDING_CODE;
	bool is_total = str_size(name) == 5 && !strncasecmp(name.at, "total", 5);
	if (lower_case || plain >= 3 || is_total || strchr(":=,", name.end[-1]) ||
	    str_find(name, ": "))
		return WORDING_PROSE;
	return plain || words > 1 ? WORDING_WORD : WORDING_CODE;
}
