#include "formats/print_expression.h"

#include <inttypes.h>

/* The kernel's longest flags nest about 25 deep. */
#define MAX_NESTING 128
#define MAX_STRING_BYTES 1024

/* The parser evaluates as it goes. Strings gather in `strings`, and values refer to them. */
struct evaluator {
	struct str text;
	uint64_t field;
	struct buffer strings;
	int nesting;
	bool failed;
};

struct operand {
	/* Older kernels leave the names of enumerators in the text: those are unknown. */
	enum { OPERAND_UNKNOWN, OPERAND_NUMBER, OPERAND_STRING } type;
	uint64_t number;
	size_t start, size;
};

bool print_take_string(struct str *text, struct str *contents)
{
	if (!str_starts(*text, "\""))
		return false;
	const char *p = text->at + 1;
	while (p < text->end && *p != '"')
		p += *p == '\\' && p + 1 < text->end ? 2 : 1;
	*contents = (struct str){ text->at + 1, p };
	text->at = p + (p < text->end);
	return true;
}

struct str print_take_name(struct str *text)
{
	const char *start = text->at;
	while (!str_empty(*text) &&
	       (is_letter(*text->at) || is_digit(*text->at) || *text->at == '_'))
		text->at++;
	return (struct str){ start, text->at };
}

struct str print_take_argument(struct str *text)
{
	const char *start = text->at;
	for (size_t depth = 0; !str_empty(*text);) {
		struct str unused;
		if (print_take_string(text, &unused))
			continue;
		bool closes = *text->at == ')' || *text->at == '}';
		if (!depth && (closes || *text->at == ','))
			break;
		depth += *text->at == '(' || *text->at == '{';
		depth -= closes;
		text->at++;
	}
	return (struct str){ start, text->at };
}

static void skip_blanks(struct evaluator *e)
{
	while (!str_empty(e->text) && is_blank(*e->text.at))
		e->text.at++;
}

static bool accept(struct evaluator *e, const char *token)
{
	skip_blanks(e);
	return !e->failed && str_take(&e->text, token);
}

static void expect(struct evaluator *e, const char *token)
{
	if (!accept(e, token))
		e->failed = true;
}

static struct operand number(uint64_t value)
{
	return (struct operand){ .type = OPERAND_NUMBER, .number = value };
}

static struct operand string(struct evaluator *e, const char *text, size_t size)
{
	struct operand result = { .type = OPERAND_STRING, .start = e->strings.count, .size = size };
	buffer_append(&e->strings, text, size);
	return result;
}

static struct operand parse_expression(struct evaluator *e);

/* Reads the `{ value, "name" }` pairs and matches them as the kernel does: flags take their bits
 * away in the table's order, and what no name covers is shown in hex. */
static struct operand parse_table(struct evaluator *e, bool is_flags)
{
	expect(e, "(");
	struct operand subject = parse_expression(e), separator = { 0 };
	if (is_flags) {
		expect(e, ",");
		separator = parse_expression(e);
	}
	SCOPED(vec_free) struct buffer names = { 0 };
	SCOPED(free_at) char *between =
		xstrndup(buffer_text(&e->strings) + separator.start, separator.size);
	uint64_t left = subject.number;
	while (accept(e, ",") && accept(e, "{")) {
		if (accept(e, "}"))
			continue;
		struct operand key = parse_expression(e);
		expect(e, ",");
		struct operand name = parse_expression(e);
		expect(e, "}");
		bool matches = is_flags ? key.number && (left & key.number) == key.number
					: !names.count && left == key.number;
		if (key.type != OPERAND_NUMBER || name.type != OPERAND_STRING || !matches)
			continue;
		buffer_puts(&names, names.count ? between : "");
		buffer_append(&names, buffer_text(&e->strings) + name.start, name.size);
		e->failed |= names.count > MAX_STRING_BYTES;
		left &= ~key.number;
	}
	expect(e, ")");
	if (is_flags ? left != 0 : !names.count)
		buffer_printf(&names, "%s0x%" PRIx64, names.count ? between : "", left);
	return subject.type == OPERAND_NUMBER ? string(e, buffer_text(&names), names.count)
					      : (struct operand){ 0 };
}

static struct operand parse_word(struct evaluator *e)
{
	struct str word = print_take_name(&e->text);
	e->failed |= str_empty(word);
	if (!str_empty(word) && is_digit(*word.at)) {
		SCOPED(free_at) char *digits = xstrndup(word.at, str_size(word));
		return number(strtoull(digits, NULL, 0));
	}
	if (str_is(word, "REC") && accept(e, "->")) {
		print_take_name(&e->text);
		return number(e->field);
	}
	if (str_starts(word, "__print_flags") || str_starts(word, "__print_symbolic"))
		return parse_table(e, str_starts(word, "__print_flags"));
	while (accept(e, "(")) {
		do
			print_take_argument(&e->text);
		while (accept(e, ","));
		expect(e, ")");
	}
	return (struct operand){ 0 };
}

/* After "(": words and stars, then ")" and the start of an operand. A name that is followed by a
 * minus is taken for a value, unless it is a type that C or the kernel is known to have. */
static bool skip_cast(struct evaluator *e)
{
	static const char *const types[] = { "unsigned", "long", "int", NULL };
	struct str rest = str_trim(e->text), first = print_take_name(&rest);
	if (str_empty(first) || is_digit(*first.at))
		return false;
	while (str_take(&rest, " ") || str_take(&rest, "*") || !str_empty(print_take_name(&rest)))
		continue;
	if (!str_take(&rest, ")"))
		return false;
	rest = str_trim(rest);
	bool is_type = str_is_any(first, types) || str_ends(first, "_t");
	if (str_empty(rest) || !(is_letter(*rest.at) || is_digit(*rest.at) ||
				 strchr(is_type ? "(~_-" : "(~_", *rest.at)))
		return false;
	e->text = rest;
	return true;
}

static struct operand parse_unary(struct evaluator *e)
{
	struct operand result = { 0 };
	struct str contents;
	e->failed |= ++e->nesting > MAX_NESTING;
	if (accept(e, "~")) {
		result = parse_unary(e);
		result.number = ~result.number;
	} else if (accept(e, "-")) {
		result = parse_unary(e);
		result.number = -result.number;
	} else if (accept(e, "!")) {
		result = parse_unary(e);
		result.number = !result.number;
	} else if (accept(e, "(")) {
		bool is_cast = skip_cast(e);
		result = is_cast ? parse_unary(e) : parse_expression(e);
		if (!is_cast)
			expect(e, ")");
	} else if (print_take_string(&e->text, &contents)) {
		result = string(e, contents.at, str_size(contents));
	} else if (!e->failed) {
		result = parse_word(e);
	}
	e->nesting--;
	return result;
}

/* Longer tokens come before those that they begin with. */
static const struct binary_operator {
	const char *token;
	char code;
	int precedence;
} binary_operators[] = {
	{ "||", 'o', 1 }, { "&&", 'a', 2 }, { "|", '|', 3 },  { "^", '^', 4 },
	{ "&", '&', 5 },  { "==", '=', 6 }, { "!=", '!', 6 }, { "<<", 'l', 8 },
	{ ">>", 'r', 8 }, { "<=", 'L', 7 }, { ">=", 'G', 7 }, { "<", '<', 7 },
	{ ">", '>', 7 },  { "+", '+', 9 },  { "-", '-', 9 },  { "*", '*', 10 },
};

static uint64_t apply(char code, uint64_t a, uint64_t b)
{
	switch (code) {
	case 'o':
		return a || b;
	case 'a':
		return a && b;
	case '|':
		return a | b;
	case '^':
		return a ^ b;
	case '&':
		return a & b;
	case '=':
		return a == b;
	case '!':
		return a != b;
	case 'l':
		return b < 64 ? a << b : 0;
	case 'r':
		return b < 64 ? a >> b : 0;
	case 'L':
		return (int64_t)a <= (int64_t)b;
	case 'G':
		return (int64_t)a >= (int64_t)b;
	case '<':
		return (int64_t)a < (int64_t)b;
	case '>':
		return (int64_t)a > (int64_t)b;
	case '+':
		return a + b;
	case '-':
		return a - b;
	default:
		return a * b;
	}
}

static const struct binary_operator *next_operator(struct evaluator *e)
{
	skip_blanks(e);
	for (size_t i = 0; !e->failed && i < COUNT_OF(binary_operators); i++) {
		if (str_starts(e->text, binary_operators[i].token))
			return &binary_operators[i];
	}
	return NULL;
}

static struct operand parse_binary(struct evaluator *e, int lowest)
{
	struct operand left = parse_unary(e);
	for (const struct binary_operator *op;
	     (op = next_operator(e)) && op->precedence >= lowest;) {
		expect(e, op->token);
		struct operand right = parse_binary(e, op->precedence + 1);
		left = left.type == OPERAND_NUMBER && right.type == OPERAND_NUMBER
			       ? number(apply(op->code, left.number, right.number))
			       : (struct operand){ 0 };
	}
	return left;
}

static struct operand parse_expression(struct evaluator *e)
{
	struct operand condition = parse_binary(e, 0);
	if (!accept(e, "?"))
		return condition;
	e->failed |= ++e->nesting > MAX_NESTING;
	struct operand if_true = parse_expression(e);
	expect(e, ":");
	struct operand if_false = parse_expression(e);
	e->nesting--;
	if (condition.type != OPERAND_NUMBER)
		return (struct operand){ 0 };
	return condition.number ? if_true : if_false;
}

bool print_expression_evaluate(struct str expression, uint64_t value, struct buffer *out)
{
	struct evaluator e = { .text = str_trim(expression), .field = value };
	struct operand result = parse_expression(&e);
	bool is_string = !e.failed && str_empty(e.text) && result.type == OPERAND_STRING &&
			 result.size <= MAX_STRING_BYTES;
	if (is_string)
		buffer_append(out, buffer_text(&e.strings) + result.start, result.size);
	vec_free(&e.strings);
	return is_string;
}
