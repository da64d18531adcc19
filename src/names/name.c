#include "names/name.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"
#include "names/stable.h"

#define ANONYMOUS_FUNCTION "<anonymous>"

/* The last `count` components of a path. */
static struct name_span path_ending(struct name_span path, size_t count)
{
	const char *start = path.end;
	while (start > path.start && (start[-1] != '/' || --count))
		start--;
	return (struct name_span){ .start = start, .end = path.end };
}

/* Without the lists that some words hold: "{lambda(int)#1}", "(*Tree[go.shape.int])". */
static void put_word(struct buffer *out, const struct parsed_name *name, struct name_span word,
		     bool has_arguments)
{
	const char *list = NULL;
	if (name->syntax == SYNTAX_SCOPED && text_starts_with(word.start, "{lambda("))
		list = strchr(word.start, '(');
	else if (name->syntax == SYNTAX_GO && !has_arguments)
		list = memchr(word.start, '[', name_span_length(word));
	const char *rest = list ? name_skip_group(name->text, list) : NULL;
	if (rest && rest <= word.end) {
		buffer_append(out, word.start, (size_t)(list - word.start));
		buffer_append(out, rest, (size_t)(word.end - rest));
	} else if (name->syntax == SYNTAX_SCOPED && *word.start == '<') {
		name_append_simplified(out, name->text, word);
	} else {
		name_span_append(out, word);
	}
}

static void put_parts(struct buffer *out, const struct parsed_name *name, size_t count,
		      bool has_parameters, bool has_arguments)
{
	size_t first = has_arguments ? name->type_parts : 0;
	if (first)
		name_append_simplified(out, name->text, name->implementation);
	for (size_t i = first; i < count; i++) {
		const struct name_part *part = &name->parts.items[i];
		buffer_puts(out, !i ? "" : name->syntax == SYNTAX_SCOPED ? "::" : ".");
		put_word(out, name, part->word, has_arguments);
		if (has_arguments && name_span_length(part->arguments)) {
			buffer_puts(out, out->count && *vec_last(out) == '<' ? " " : "");
			name_append_simplified(out, name->text, part->arguments);
		}
		if (has_parameters)
			name_append_simplified(out, name->text, part->parameters);
	}
}

/* " [clone .isra.0] [clone .cold]" is ".isra.0.cold", as it would be in C. */
static void put_suffix(struct buffer *out, struct name_span suffix)
{
	for (const char *at = suffix.start; at < suffix.end; at++) {
		if (text_starts_with(at, " [clone "))
			at += strlen(" [clone");
		else if (*at != ']')
			vec_push(out, *at);
	}
}

static void put_place(struct buffer *out, const struct parsed_name *name, const char *file,
		      enum name_detail detail)
{
	struct name_span path = name->file;
	if (!name_span_length(path) && file && (detail == NAME_FILE || detail == NAME_FOLDER))
		path = (struct name_span){ .start = file, .end = file + strlen(file) };
	if (!name_span_length(path))
		return;
	buffer_puts(out, " (");
	name_span_append(out, path_ending(path, detail == NAME_FOLDER ? 2 : 1));
	buffer_puts(out, name_span_length(name->line) ? ":" : "");
	name_span_append(out, name->line);
	buffer_puts(out, ")");
}

/* Not hash_bytes(), whose result may change from one version or machine to the next. */
static uint64_t add_to_tag(uint64_t tag, const char *text)
{
	for (; *text; text++)
		tag = hash_pair(tag, (uint8_t)*text);
	return tag;
}

void name_append_form(struct buffer *out, const struct parsed_name *name, const char *full,
		      const char *file, enum name_detail detail)
{
	bool has_parameters = detail == NAME_PARAMETERS || detail == NAME_BOTH_LISTS;
	bool has_arguments = detail == NAME_ARGUMENTS || detail == NAME_BOTH_LISTS;
	if (name->syntax != SYNTAX_GO || has_arguments)
		name_span_append(out, name->prefix);
	if (name->syntax == SYNTAX_SCRIPT && !name_span_length(name->parts.items->word))
		buffer_puts(out, ANONYMOUS_FUNCTION);
	put_parts(out, name, name->parts.count, has_parameters, has_arguments);
	put_suffix(out, name->suffix);
	if (detail >= NAME_TAG) {
		uint64_t tag = add_to_tag(add_to_tag(0, full), file ? file : "");
		bool is_long = detail == NAME_LONG_TAG;
		buffer_printf(out, "#%0*" PRIx64, is_long ? 12 : 4, tag >> (is_long ? 16 : 48));
	}
	put_place(out, name, file, detail);
}

char *name_brief(const char *full)
{
	SCOPED(parsed_name_free) struct parsed_name name;
	name_parse(&name, full);
	struct buffer out = { 0 };
	name_append_form(&out, &name, full, NULL, NAME_BRIEF);
	return buffer_take(&out);
}

/* Whether the digits at `at` count the closures or nameless classes in some scope. */
static bool is_ordinal(const struct parsed_name *name, const char *text, const char *at)
{
	static const char *const leads[] = { "#", "$_", "'lambda", "$" };
	static const char *const go_leads[] = { ".func", ".gowrap", ".deferwrap", "." };
	bool is_go = name->syntax == SYNTAX_GO;
	if (!isdigit((uint8_t)*at) || name->syntax == SYNTAX_PLAIN)
		return false;
	for (size_t i = 0; i < (is_go ? COUNT_OF(go_leads) : COUNT_OF(leads)); i++) {
		const char *lead = is_go ? go_leads[i] : leads[i];
		if ((size_t)(at - text) >= strlen(lead) &&
		    text_starts_with(at - strlen(lead), lead))
			return true;
	}
	return false;
}

char *name_matched(const char *full, bool *is_numbered)
{
	SCOPED(free_at) char *stable = name_stable(full);
	SCOPED(parsed_name_free) struct parsed_name name;
	name_parse(&name, stable);
	*is_numbered = name_span_length(name.line);
	for (const char *at = name.text; *at && name.syntax != SYNTAX_PLAIN; at++)
		*is_numbered |= is_ordinal(&name, name.text, at);

	SCOPED(vec_free) struct buffer path = { 0 };
	name_span_append(&path, name.prefix);
	put_parts(&path, &name, name.parts.count, false, false);
	put_suffix(&path, name.suffix);
	struct buffer out = { 0 };
	for (const char *text = buffer_text(&path), *at = text; *at; at++) {
		if (is_ordinal(&name, text, at))
			at += strspn(at, "0123456789") - 1;
		else
			vec_push(&out, *at);
	}
	name.line.end = name.line.start;
	put_place(&out, &name, NULL, NAME_BRIEF);
	return buffer_take(&out);
}

/* How many parts come before the function, or before the one that a closure is in. */
static size_t scope_length(const struct parsed_name *name)
{
	size_t own = name->parts.count - 1;
	while (own && name->syntax != SYNTAX_JAVA &&
	       name_part_is_dependent(name->parts.items[own].word.start) &&
	       !text_starts_with(name->parts.items[own].word.start, "operator"))
		own--;
	return own;
}

static char *join_scope(const struct parsed_name *name, size_t count)
{
	if (!count)
		return NULL;
	struct buffer out = { 0 };
	if (name->syntax == SYNTAX_GO)
		name_span_append(&out, name->prefix);
	put_parts(&out, name, count, false, false);
	return buffer_take(&out);
}

char *name_class(const char *full)
{
	SCOPED(free_at) char *stable = name_stable(full);
	SCOPED(parsed_name_free) struct parsed_name name;
	name_parse(&name, stable);
	size_t count = scope_length(&name);
	if (name.syntax != SYNTAX_GO)
		return join_scope(&name, count);
	if (count < 2)
		return NULL;
	/* The methods of "(*T)" and of "T" are of one type. */
	struct name_span *type = &name.parts.items[1].word;
	if (text_starts_with(type->start, "(*"))
		*type = (struct name_span){ .start = type->start + 2, .end = type->end - 1 };
	return join_scope(&name, 2);
}

char *name_package(const char *full)
{
	SCOPED(parsed_name_free) struct parsed_name name;
	name_parse(&name, full);
	if (name_span_length(name.file))
		return xstrndup(name.file.start, name_span_length(name.file));
	size_t count = scope_length(&name);
	if (name.syntax == SYNTAX_JAVA)
		return join_scope(&name, count ? count - 1 : 0);
	return *name.parts.items->word.start == '<' ? NULL : join_scope(&name, MIN(count, 1));
}
