#include "names/parse.h"

#include <ctype.h>

#include "base/text.h"
#include "names/stable.h"

#define ANONYMOUS_NAMESPACE "(anonymous namespace)::"

static struct name_span span_of(const char *start, const char *end)
{
	return (struct name_span){ .start = start, .end = end };
}

static struct name_part part_at(const char *at)
{
	return (struct name_part){ span_of(at, at), span_of(at, at), span_of(at, at) };
}

static void add_word(struct parsed_name *name, const char *start, const char *end)
{
	vec_push(&name->parts, part_at(start));
	vec_last(&name->parts)->word.end = end;
}

/* The space before a script's path. Both the function's name and the path may have spaces. */
static const char *find_script_path(const char *text)
{
	static const char *const starts[] = { " /", " file:", " node:", " http" };
	const char *first = NULL;
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		const char *found = strstr(text, starts[i]);
		first = found && (!first || found < first) ? found : first;
	}
	return first ? first : strrchr(text, ' ');
}

/* "JS:render /app/view.js:10:3" and "py::render:/app/view.py". */
static bool parse_script(struct parsed_name *name, const char *end)
{
	const char *text = name->text;
	bool is_python = text_starts_with(text, "py::");
	if (!is_python && (!text_starts_with(text, "JS:") || text_starts_with(text, "JS::")))
		return false;
	text += strlen(is_python ? "py::" : "JS:");
	const char *gap = is_python ? strchr(text, ':') : find_script_path(text);
	/* A C++ namespace may be called py too. */
	if (is_python && (!gap || gap[1] == ':'))
		return false;
	add_word(name, text, gap ? gap : end);
	name->file = span_of(gap ? gap + 1 : end, end);
	for (int numbers = 0; numbers < 2; numbers++) {
		const char *digits = name->file.end;
		while (digits > name->file.start && isdigit((uint8_t)digits[-1]))
			digits--;
		if (digits == name->file.end || digits == name->file.start || digits[-1] != ':')
			break;
		name->line = span_of(digits, name->file.end);
		name->file.end = digits - 1;
	}
	return true;
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
		if (text_starts_with(at, qualifiers[i]) &&
		    !name_is_word_character(at[strlen(qualifiers[i])]))
			at += strlen(qualifiers[i]);
	}
	return at;
}

/* Reads up to a "::" or a space. Returns where it stopped, or NULL if the brackets do not pair. */
static const char *read_scoped_part(const char *text, const char *at, const char *end,
				    struct name_part *part)
{
	*part = part_at(at);
	while (at && at < end && *at != ' ' && !text_starts_with(at, "::")) {
		size_t word = name_operator_length(text, at);
		const char *start = at;
		bool follows_word = at > part->word.start;
		if (word)
			at += word + text_starts_with(at + word, " <");
		else
			at = strchr("(<[{", *at) ? name_skip_group(text, at) : at + 1;
		if (!at)
			return NULL;
		if (*start == '(' && follows_word)
			part->parameters = span_of(start, at = skip_qualifiers(at));
		else if (*start == '<' && follows_word)
			part->arguments = span_of(start, at);
		else if (!text_starts_with(start, "[abi:"))
			part->word.end = word ? start + word : at;
		/* Rust's "function::<T>". */
		if (text_starts_with(at, "::<") && !text_starts_with(at, "::<impl "))
			at += strlen("::");
	}
	return at;
}

static bool has_arguments(const struct parsed_name *name)
{
	vec_each(part, &name->parts) {
		if (name_span_length(part->arguments))
			return true;
	}
	return false;
}

/* Adds the parts after the last space, and returns where those begin; or NULL. */
static const char *read_scoped_parts(struct parsed_name *name, struct name_span span)
{
	const char *first = span.start;
	size_t known = name->parts.count;
	for (const char *at = first; at < span.end;) {
		if (text_starts_with(at, ANONYMOUS_NAMESPACE)) {
			at += strlen(ANONYMOUS_NAMESPACE);
			continue;
		}
		struct name_part part;
		at = read_scoped_part(name->text, at, span.end, &part);
		if (!at)
			return NULL;
		vec_push(&name->parts, part);
		if (at < span.end && *at == ' ') {
			name->parts.count = known;
			first = ++at;
		} else if (at < span.end) {
			at += strspn(at, ":");
		}
	}
	return name->parts.count > known && name_span_length(vec_last(&name->parts)->word) ? first
											   : NULL;
}

/* Puts the parts of Type in place of Rust's "<Type as Trait>", if Type has a path. */
static void open_implementation(struct parsed_name *name)
{
	struct name_span whole = name->parts.items[0].word;
	if (*whole.start != '<' || !name_is_word_character(whole.start[1]))
		return;
	const char *end = whole.start + 1;
	while (end && end < whole.end - 1 && *end != ' ')
		end = strchr("(<[{", *end) ? name_skip_group(name->text, end) : end + 1;
	if (!end || (end != whole.end - 1 && !text_starts_with(end, " as ")))
		return;
	struct parsed_name type = { .text = name->text };
	if (read_scoped_parts(&type, span_of(whole.start + 1, end)) && type.parts.count > 1) {
		name->implementation = whole;
		name->type_parts = type.parts.count;
		for (size_t i = 1; i < name->parts.count; i++)
			vec_push(&type.parts, name->parts.items[i]);
		name->parts.count = 0;
		vec_each(part, &type.parts)
			vec_push(&name->parts, *part);
	}
	vec_free(&type.parts);
}

static bool parse_scoped(struct parsed_name *name, const char *end)
{
	const char *text = name->text, *first = read_scoped_parts(name, span_of(text, end));
	if (!first)
		return false;
	const struct name_part *last = vec_last(&name->parts);
	bool has_parameters = name_span_length(last->parameters);
	if (name->parts.count == 1 &&
	    ((!has_parameters && !has_arguments(name)) ||
	     memchr(last->word.start, ':', name_span_length(last->word)) ||
	     (!has_parameters && last->arguments.end != end)))
		return false;
	/* Only a template has its return type in its name. .NET has that and an assembly. */
	const char *thunk = strstr(text, "thunk to ");
	if (thunk && thunk < first)
		name->prefix = span_of(text, thunk + strlen("thunk to "));
	else if (!has_arguments(name) && !(first - text > 1 && first[-2] == ']'))
		name->prefix = span_of(text, first);
	open_implementation(name);
	/* A lambda is its class's only function. */
	last = vec_last(&name->parts);
	if (name->parts.count > 1 && text_starts_with(last->word.start, "operator()") &&
	    last[-1].word.start > text && name_part_is_dependent(last[-1].word.start)) {
		struct name_part call = name->parts.items[--name->parts.count];
		vec_last(&name->parts)->arguments = call.arguments;
		vec_last(&name->parts)->parameters = call.parameters;
	}
	return true;
}

static const char *skip_word(const char *at, const char *also)
{
	while (name_is_word_character(*at) || (*at && strchr(also, *at)))
		at++;
	return at;
}

/* "void a.b.Type.method(int)", "a.b.Type.method", "La/b/Type;::method" and "a/b/Type.method". */
static bool parse_java(struct parsed_name *name, const char *end)
{
	const char *at = name->text, *list = at + strcspn(at, "(");
	const char *space = memchr(at, ' ', (size_t)(list - at));
	if (space && (!*list || skip_word(at, ".[]") != space))
		return false;
	at = space ? space + 1 : at + (*at == 'L' && strstr(at, ";:"));
	bool has_class = false, has_package = false;
	for (;;) {
		const char *stop = skip_word(at, "-");
		if (stop == at &&
		    (text_starts_with(at, "<init>") || text_starts_with(at, "<clinit>")))
			stop = strchr(at, '>') + 1;
		if (stop == at)
			return false;
		add_word(name, at, stop);
		if (stop == end || stop == list)
			break;
		/* Go's packages are in lower case, but its folders need not be. */
		has_class = *stop != '/' && (has_class || isupper((uint8_t)*at) || *at == '-');
		has_package |= *stop != ':';
		at = stop + strspn(stop, "./;:");
		if (at == stop || (*stop == ':' && !has_class))
			return false;
	}
	if (*list && name_skip_group(name->text, list) != end)
		return false;
	vec_last(&name->parts)->parameters = span_of(MIN(list, end), end);
	return has_package && (has_class || space);
}

/* "net/http.(*conn).serve" and "main.Map[go.shape.int].func1". */
static bool parse_go(struct parsed_name *name, const char *end)
{
	const char *text = name->text, *at = text;
	if (!isalpha((uint8_t)*text))
		return false;
	for (const char *next = text; *(next = skip_word(next, ".-%~")) == '/';)
		at = ++next;
	name->prefix = span_of(text, at);
	for (;; at++) {
		struct name_part part = part_at(at);
		at = *at == '(' ? name_skip_group(text, at) : skip_word(at, "-%");
		part.word.end = at;
		if (at && *at == '[' && at[1] != '+')
			at = name_skip_group(text, at);
		if (!at)
			return false;
		part.arguments = span_of(part.word.end, at);
		vec_push(&name->parts, part);
		if (at >= end || *at != '.')
			break;
	}
	/* Otherwise it is a file's name, or a C function's clone. */
	return at == end && name->parts.count > 1 &&
	       !name_part_is_dependent(name->parts.items[1].word.start);
}

void name_parse(struct parsed_name *name, const char *full)
{
	static bool (*const parsers[])(struct parsed_name *, const char *) = { parse_script,
									       parse_java, parse_go,
									       parse_scoped };
	static const enum name_syntax syntaxes[] = { SYNTAX_SCRIPT, SYNTAX_JAVA, SYNTAX_GO,
						     SYNTAX_SCOPED };
	char *text = name_without_hashes(full);
	const char *last = text + strlen(text), *clone = strstr(text, " [clone .");
	const char *end = clone ? clone : text_ends_with(text, "@plt") ? strrchr(text, '@') : last;
	struct name_span none = span_of(text, text);
	const struct parsed_name blank = { .text = text,
					   .prefix = none,
					   .implementation = none,
					   .suffix = none,
					   .file = none,
					   .line = none };
	bool is_plain = !strpbrk(text, ".:(<") || text_starts_with(text, "RegExp:");
	for (size_t i = 0; !is_plain && i < COUNT_OF(parsers); i++) {
		*name = blank;
		name->syntax = syntaxes[i];
		if (name->syntax != SYNTAX_SCRIPT)
			name->suffix = span_of(end, last);
		if (parsers[i](name, name->suffix.start > text ? end : last))
			return;
		vec_free(&name->parts);
	}
	*name = blank;
	add_word(name, text, last);
}

void parsed_name_free(struct parsed_name *name)
{
	free(name->text);
	vec_free(&name->parts);
}
