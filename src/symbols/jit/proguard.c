/*
 * shop.Cart -> a.b:
 *     int count -> a
 *     1:3:int shop.Item.price():10:12 -> c
 *     1:3:int total(shop.Item,int):20 -> c
 *
 * Successive lines with one range are a chain of inlined calls, and the last is the real method.
 */
#include "symbols/jit/proguard.h"

#include <ctype.h>

#include "base/strpool.h"
#include "base/text.h"
#include "symbols/words.h"

#define ARROW "->"
#define MAX_MAPPING_LINE_BYTES 65536
/* Of one name in one class. Past this, none is chosen. */
#define MAX_METHODS 4096

/* All but `next` are strings of the mapping. */
struct method {
	uint32_t name; /* with its class, if it was moved here from another */
	uint32_t parameters, result;
	uint32_t next; /* with the same obfuscated name */
};

struct proguard_mapping {
	struct strpool strings;
	struct idmap string_of_hash; /* finds a string without adding it */
	struct idmap classes;        /* by obfuscated name */
	struct idmap first_methods;  /* by the obfuscated names of class and method */
	struct idmap known_methods;
	VEC(struct method) methods;
};

/* A method's line. It is held back until the next shows whether it was only inlined. */
struct member {
	struct bytes range;
	uint32_t class, obfuscated;
	struct method method;
};

static struct bytes span(const void *start, const void *end)
{
	return (struct bytes){ start, (size_t)((const uint8_t *)end - (const uint8_t *)start) };
}

static struct bytes trimmed(struct bytes text)
{
	skip_blanks(&text);
	while (text.size && isblank(text.data[text.size - 1]))
		text.size--;
	return text;
}

static uint32_t add_string(struct proguard_mapping *mapping, struct bytes text)
{
	uint32_t id = strpool_id(&mapping->strings, text.data, text.size);
	return *idmap_at(&mapping->string_of_hash, hash_bytes(text.data, text.size), 0) = id;
}

static uint32_t find_string(const struct proguard_mapping *mapping, struct bytes text)
{
	uint32_t id = idmap_get(&mapping->string_of_hash, hash_bytes(text.data, text.size), 0);
	const struct pooled_string *found = id ? &mapping->strings.strings.items[id - 1] : NULL;
	return found && found->length == text.size && !memcmp(found->text, text.data, text.size)
		       ? id
		       : 0;
}

static void add_method(struct proguard_mapping *mapping, struct member *member)
{
	if (!member->obfuscated)
		return;
	struct method method = member->method;
	uint64_t key = pack_ids(member->class, member->obfuscated);
	member->obfuscated = 0;
	if ((*idmap_at(&mapping->known_methods,
		       hash_pair(key, pack_ids(method.name, method.parameters)), method.result))++)
		return;
	uint32_t *first = idmap_at(&mapping->first_methods, key, 0);
	method.next = *first;
	vec_push(&mapping->methods, method);
	*first = (uint32_t)mapping->methods.count;
}

static bool is_same_range(const struct member *a, const struct member *b)
{
	return a->obfuscated == b->obfuscated && a->range.size && a->range.size == b->range.size &&
	       !memcmp(a->range.data, b->range.data, a->range.size);
}

static bool read_method(struct proguard_mapping *mapping, struct member *held, struct bytes left,
			struct bytes right)
{
	struct member member = { .class = held->class, .obfuscated = add_string(mapping, right) };
	size_t digits = 0;
	while (digits < left.size && (isdigit(left.data[digits]) || left.data[digits] == ':'))
		digits++;
	member.range = take_bytes(&left, digits);
	member.method.result = add_string(mapping, take_word(&left));
	const uint8_t *open = memchr(left.data, '(', left.size);
	const uint8_t *close = memchr(left.data, ')', left.size);
	if (!open || !close || close < open)
		return false;
	member.method.name = add_string(mapping, trimmed(span(left.data, open)));
	member.method.parameters = add_string(mapping, span(open + 1, close));
	/* Methods that merely share a range say nothing of their original lines. */
	bool has_original_lines = close + 1 < left.data + left.size;
	if (!is_same_range(held, &member) || !has_original_lines)
		add_method(mapping, held);
	*held = member;
	return true;
}

static bool read_line(struct proguard_mapping *mapping, struct member *held, struct bytes line)
{
	const uint8_t *arrow = memmem(line.data, line.size, ARROW, strlen(ARROW));
	if (!arrow)
		return false;
	struct bytes left = trimmed(span(line.data, arrow));
	struct bytes right = trimmed(span(arrow + strlen(ARROW), line.data + line.size));
	if (!left.size || !right.size)
		return false;
	if (right.data[right.size - 1] == ':') {
		add_method(mapping, held);
		right.size--;
		held->class = add_string(mapping, trimmed(right));
		uint32_t original = add_string(mapping, left);
		*idmap_at(&mapping->classes, held->class, 0) = original;
		return true;
	}
	bool is_field = !memchr(left.data, '(', left.size);
	return held->class && (is_field || read_method(mapping, held, left, right));
}

struct error *proguard_read(struct bytes text, struct proguard_mapping **out)
{
	SCOPED(proguard_free_at) struct proguard_mapping *mapping = xcalloc(1, sizeof(*mapping));
	struct member held = { 0 };
	if (bytes_start_with(text, "\xef\xbb\xbf", 3))
		take_bytes(&text, 3);
	if (bytes_start_with(text, "\xff\xfe", 2) || bytes_start_with(text, "\xfe\xff", 2))
		return error_new("it is in UTF-16; save it as UTF-8");
	for (size_t number = 1; text.size; number++) {
		struct bytes line = trimmed(take_line(&text));
		if (!line.size || line.data[0] == '#')
			continue;
		if (line.size > MAX_MAPPING_LINE_BYTES)
			return error_new("line %zu is longer than the limit of %d bytes", number,
					 MAX_MAPPING_LINE_BYTES);
		if (!read_line(mapping, &held, line))
			return error_new(
				"line %zu is neither \"CLASS -> NAME:\" nor a member of one; "
				"give the mapping.txt of ProGuard or R8",
				number);
	}
	add_method(mapping, &held);
	if (!mapping->classes.count)
		return error_new("no line has the form \"CLASS -> NAME:\"");
	*out = mapping;
	mapping = NULL;
	return NULL;
}

void proguard_free(struct proguard_mapping *mapping)
{
	if (!mapping)
		return;
	strpool_free(&mapping->strings);
	idmap_free(&mapping->string_of_hash);
	idmap_free(&mapping->classes);
	idmap_free(&mapping->first_methods);
	idmap_free(&mapping->known_methods);
	vec_free(&mapping->methods);
	free(mapping);
}

static const char *text_of(const struct proguard_mapping *mapping, uint32_t id)
{
	return strpool_text(&mapping->strings, id);
}

/* Copies a list of types, with the classes among them restored. */
static void append_types(const struct proguard_mapping *mapping, struct buffer *out,
			 struct bytes types, bool keeps_spaces)
{
	while (types.size) {
		size_t length = 0;
		while (length < types.size && !strchr(" ,()[]", types.data[length]))
			length++;
		struct bytes word = take_bytes(&types, MAX(length, 1));
		uint32_t original = idmap_get(&mapping->classes, find_string(mapping, word), 0);
		if (original)
			buffer_puts(out, text_of(mapping, original));
		else if (keeps_spaces || word.data[0] != ' ')
			buffer_append(out, word.data, word.size);
	}
}

struct java_name {
	struct bytes result, class, method, parameters, rest;
	bool has_parameters, has_slashes, is_descriptor;
};

static bool split_name(const char *name, struct java_name *out)
{
	const char *end = name + strcspn(name, "("), *start = end, *close = strchr(end, ')');
	while (start > name && start[-1] != ' ')
		start--;
	const char *mark = memmem(start, (size_t)(end - start), ";::", 3);
	bool is_descriptor = mark && *start == 'L';
	mark = is_descriptor ? mark : memrchr(start, '.', (size_t)(end - start));
	if (!mark)
		return false;
	*out = (struct java_name){
		.result = span(name, start),
		.class = span(start + is_descriptor, mark),
		.method = span(mark + (is_descriptor ? 3 : 1), end),
		.parameters = span(close ? end + 1 : end, close ? close : end),
		.rest = span(end, end + strlen(end)),
		.has_slashes = is_descriptor || memchr(start, '/', (size_t)(mark - start)),
		.is_descriptor = is_descriptor,
	};
	out->has_parameters = close && !out->has_slashes;
	return true;
}

struct method_names {
	uint32_t *items;
	size_t count, capacity;
};

/* A type of 0 is any. The names come last first. */
static void find_methods(const struct proguard_mapping *mapping, uint32_t first,
			 uint32_t parameters, uint32_t result, struct method_names *out)
{
	SCOPED(idmap_free) struct idmap seen = { 0 };
	size_t visited = 0;
	for (uint32_t id = first; id; id = mapping->methods.items[id - 1].next) {
		const struct method *method = &mapping->methods.items[id - 1];
		if (++visited > MAX_METHODS) {
			out->count = 0;
			return;
		}
		if ((!parameters || method->parameters == parameters) &&
		    (!result || method->result == result) && !(*idmap_at(&seen, method->name, 0))++)
			vec_push(out, method->name);
	}
}

static uint32_t find_types(const struct proguard_mapping *mapping, struct bytes types)
{
	SCOPED(vec_free) struct buffer restored = { 0 };
	append_types(mapping, &restored, types, false);
	return find_string(mapping, buffer_bytes(&restored));
}

/* R8 may have changed the signature, so one that fits no method rules none out. */
static struct method_names choose_methods(const struct proguard_mapping *mapping, uint32_t class,
					  const struct java_name *name)
{
	struct method_names names = { 0 };
	uint32_t first = idmap_get(&mapping->first_methods,
				   pack_ids(class, find_string(mapping, name->method)), 0);
	uint32_t parameters = name->has_parameters ? find_types(mapping, name->parameters) : 0;
	if (parameters && name->result.size)
		find_methods(mapping, first, parameters, find_types(mapping, name->result), &names);
	if (parameters && !names.count)
		find_methods(mapping, first, parameters, 0, &names);
	if (!names.count)
		find_methods(mapping, first, 0, 0, &names);
	return names;
}

static void replace_all(struct buffer *text, size_t from, char old, char new)
{
	for (size_t i = from; i < text->count; i++) {
		if (text->items[i] == old)
			text->items[i] = new;
	}
}

char *proguard_restore(const struct proguard_mapping *mapping, const char *name)
{
	struct java_name parts;
	if (!split_name(name, &parts))
		return NULL;
	SCOPED(vec_free) struct buffer text = { 0 };
	buffer_append(&text, parts.class.data, parts.class.size);
	replace_all(&text, 0, '/', '.');
	uint32_t class = find_string(mapping, buffer_bytes(&text));
	uint32_t original = idmap_get(&mapping->classes, class, 0);
	if (!original)
		return NULL;
	SCOPED(vec_free) struct method_names methods = choose_methods(mapping, class, &parts);

	const char *owner = text_of(mapping, original);
	const char *only = methods.count == 1 ? text_of(mapping, methods.items[0]) : NULL;
	const char *dot = only ? strrchr(only, '.') : NULL;
	text.count = 0;
	append_types(mapping, &text, parts.result, true);
	buffer_puts(&text, parts.is_descriptor ? "L" : "");
	size_t start = text.count;
	buffer_append(&text, dot ? only : owner, dot ? (size_t)(dot - only) : strlen(owner));
	if (parts.has_slashes)
		replace_all(&text, start, '.', '/');
	buffer_puts(&text, parts.is_descriptor ? ";::" : ".");
	if (!methods.count)
		buffer_append(&text, parts.method.data, parts.method.size);
	for (size_t i = methods.count; i--;)
		buffer_printf(&text, "%s%s", dot ? dot + 1 : text_of(mapping, methods.items[i]),
			      i ? "|" : "");
	append_types(mapping, &text, parts.rest, true);
	return text_equal(buffer_text(&text), name) ? NULL : buffer_take(&text);
}
