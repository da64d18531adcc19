#include "formats/text/fields.h"

#include "base/bounds.h"
#include "base/text.h"

struct parser {
	struct field_list *fields;
	struct arena *arena;
	struct str event;
	size_t withheld;
};

struct str event_base_name(struct str event)
{
	const char *colon = str_first(event, ':');
	return colon ? (struct str){ colon + 1, event.end } : event;
}

/* Of two fields with one name, the first stays. */
static void add(struct field_list *fields, struct field_value field)
{
	vec_each(known, fields) {
		if (text_equal(known->name, field.name))
			return;
	}
	/* One too many is enough for the sample to be refused. */
	if (fields->count <= MAX_FIELDS)
		vec_push(fields, field);
}

static struct field_value text_field(const char *name, struct str text)
{
	return (struct field_value){ .name = name,
				     .type = FIELD_TEXT,
				     .data = { (const uint8_t *)text.at, str_size(text) } };
}

static struct field_value pointer_field(const char *name, uint64_t address)
{
	return (struct field_value){ .name = name,
				     .type = field_names_code(name) ? FIELD_CODE : FIELD_POINTER,
				     .number = address };
}

/* A task may be called "1234" or "deadbeef". */
static bool names_text(const char *name)
{
	struct str s = str_of(name);
	return str_ends(s, "comm") || str_ends(s, "name") || str_is(s, "usage");
}

/* Fields that kernels print with %p or %lx, where "12345678" is hex though nothing says so. */
static bool names_pointer(const char *name)
{
	static const char *const names[] = { "ptr",   "page",    "skbaddr", "base_addr",
					     "timer", "hrtimer", "work",    NULL };
	return str_is_any(str_of(name), names) || field_names_code(name);
}

static bool parse_integer(const char *name, struct str text, struct field_value *out)
{
	bool negative = str_take(&text, "-");
	uint64_t number;
	if (!str_to_decimal(text, &number) || (negative && number > (uint64_t)INT64_MAX + 1))
		return false;
	*out = (struct field_value){ .name = name,
				     .type = negative || number <= INT64_MAX ? FIELD_SIGNED
									     : FIELD_UNSIGNED,
				     .number = negative ? -number : number };
	return true;
}

/* %p pads to the width of a pointer and writes no "0x". No decimal is padded that far. */
static bool is_bare_pointer(const char *name, struct str text)
{
	uint64_t unused;
	/* "1048576B" is a size: the kernel's hex is in lower case. */
	if (str_ends(text, "B") && !names_pointer(name))
		return false;
	if (str_size(text) != 8 && str_size(text) != 16)
		return text_equal(name, "ptr") || field_names_code(name);
	return *text.at == '0' || !str_to_decimal(text, &unused) || names_pointer(name);
}

static bool parse_number(const char *name, struct str text, struct field_value *out)
{
	static const char *const nulls[] = { "(nil)", "(null)", NULL };
	uint64_t address = 0;
	struct str digits = text;
	if (str_is_any(text, nulls) ||
	    (str_take(&digits, "0x") ? str_to_hex(digits, &address)
				     : str_to_hex(text, &address) && is_bare_pointer(name, text))) {
		*out = pointer_field(name, address);
		return true;
	}
	/* "len=-4096B", "runtime=1200 [ns]", "vec=1 [action=TIMER]" */
	struct str number = str_take_word(&text);
	str_drop(&number, "B");
	return (str_empty(text) || (str_starts(text, " [") && str_ends(text, "]"))) &&
	       parse_integer(name, number, out);
}

/* The name in the event's format, where its text uses another that pairing depends on. */
static const char *field_name(struct parser *parser, struct str printed)
{
	if (str_is(printed, "transaction") && str_starts(parser->event, "binder_transaction"))
		return "debug_id";
	return str_copy(parser->arena, printed);
}

static void add_value(struct parser *parser, const char *name, struct str text)
{
	static const char *const withheld[] = { "(ptrval)", "(____ptrval____)", NULL };
	struct field_value field;
	text = str_trim(text);
	if (str_size(text) >= 2 && *text.at == '"' && text.end[-1] == '"') {
		field = text_field(name, (struct str){ text.at + 1, text.end - 1 });
	} else if (str_is_any(text, withheld)) {
		parser->withheld++;
		return;
	} else if (names_text(name) || !parse_number(name, text, &field)) {
		field = text_field(name, text);
		if (field_names_code(name)) {
			/* ftrace goes on with the function's size and module. */
			field = text_field(name, str_take_word(&text));
			const char *size = memchr(field.data.data, '/', field.data.size);
			if (size)
				field.data.size = (size_t)(size - (const char *)field.data.data);
			field.type = FIELD_CODE;
		}
	}
	add(parser->fields, field);
}

static bool is_name_character(char c)
{
	return is_letter(c) || is_digit(c) || c == '_';
}

/* The first name in `text` that starts a word and has `separator` after it; empty, and at the
 * end of `text`, if there is none. */
static struct str find_key(struct str text, const char *separator, bool at_word_start)
{
	for (const char *p = text.at; p < text.end;
	     p++, at_word_start = p[-1] == ' ' || p[-1] == ',') {
		if (!at_word_start || !is_name_character(*p) || is_digit(*p))
			continue;
		const char *start = p;
		while (p + 1 < text.end && is_name_character(p[1]))
			p++;
		struct str after = { p + 1, text.end };
		if (str_take(&after, separator) && !str_starts(after, "="))
			return (struct str){ start, p + 1 };
	}
	return (struct str){ text.end, text.end };
}

/* `key` is the first one. A value runs up to the next key, since names of tasks hold spaces. */
static void add_pairs(struct parser *parser, struct str key, const char *separator, const char *end)
{
	while (!str_empty(key)) {
		struct str value = { key.end + strlen(separator), end }, rest = value;
		const char *quote = str_take(&rest, "\"") ? str_first(rest, '"') : NULL;
		rest.at = quote ? quote : value.at;
		struct str next = find_key(rest, separator, false);
		value.end = next.at;
		value = str_trim(value);
		if (!str_empty(next) && !str_drop(&value, " ==>"))
			str_drop(&value, ",");
		const char *name = field_name(parser, key);
		uint64_t number;
		/* The arguments of system calls are in hex, and older kernels do not say so. */
		if (*separator == ':' && str_to_hex(value, &number) &&
		    str_starts(parser->event, "sys_enter_"))
			add(parser->fields, pointer_field(name, number));
		else
			add_value(parser, name, value);
		key = next;
	}
}

/* "comm:pid [prio]" */
static bool split_task(struct str text, struct str parts[3])
{
	parts[2] = str_drop_word(&text);
	const char *colon = str_last(text, ':');
	if (!colon || !str_take(&parts[2], "[") || !str_drop(&parts[2], "]"))
		return false;
	parts[0] = (struct str){ text.at, colon };
	parts[1] = (struct str){ colon + 1, text.end };
	return true;
}

/* libtraceevent's plugin prints "a:1 [120] S ==> b:2 [120]". */
static bool add_short_switch(struct parser *parser, struct str text)
{
	static const char *const names[] = { "prev_comm", "prev_pid", "prev_prio", "prev_state",
					     "next_comm", "next_pid", "next_prio" };
	struct str parts[COUNT_OF(names)], previous = { text.at, str_find(text, " ==> ") };
	if (!previous.end)
		return false;
	text.at = previous.end + strlen(" ==> ");
	parts[3] = str_drop_word(&previous);
	if (!split_task(previous, parts) || !split_task(text, parts + 4))
		return false;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		add_value(parser, names[i], parts[i]);
	return true;
}

/* And for a wakeup "a:1 [120] success=1 CPU:000", where the success is optional. */
static bool add_short_wakeup(struct parser *parser, struct str text)
{
	static const char *const names[] = { "comm", "pid", "prio" };
	struct str parts[COUNT_OF(names)], cpu = str_drop_word(&text);
	struct str rest = text, success = str_drop_word(&rest);
	bool has_success = str_take(&success, "success=");
	if (!str_take(&cpu, "CPU:") || !split_task(has_success ? rest : text, parts))
		return false;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		add_value(parser, names[i], parts[i]);
	if (has_success)
		add_value(parser, "success", success);
	add_value(parser, "target_cpu", cpu);
	return true;
}

/* A probe starts "(4005d0)", and a return probe "(4005d0 <- 400731)". */
static bool add_probe_site(struct parser *parser, struct str text)
{
	uint64_t function, caller;
	if (!str_take(&text, "(") || !str_drop(&text, ")"))
		return false;
	str_take(&text, "0x");
	if (!str_take_hex(&text, &function))
		return false;
	if (str_empty(text)) {
		add(parser->fields, pointer_field("__probe_ip", function));
		return true;
	}
	bool in_ftrace_order = str_take(&text, " <- 0x");
	if (!(in_ftrace_order || str_take(&text, " <- ")) || !str_to_hex(text, &caller))
		return false;
	add(parser->fields, pointer_field("__probe_func", in_ftrace_order ? caller : function));
	add(parser->fields, pointer_field("__probe_ret_ip", in_ftrace_order ? function : caller));
	return true;
}

static bool add_system_call(struct parser *parser, struct str text)
{
	if (str_starts(parser->event, "sys_exit_") && !str_first(text, ' ')) {
		add_value(parser, "ret", text);
		return true;
	}
	struct str key = find_key(text, ": ", true);
	if (!str_starts(parser->event, "sys_enter_") || key.at != text.at)
		return false;
	add_pairs(parser, key, ": ", text.end);
	return true;
}

size_t fields_parse(struct field_list *fields, struct arena *arena, struct str event,
		    struct str text)
{
	static const char *const prose[] = {
		"tracing_mark_write", "print", "bprint", "bputs", "console", "0", NULL
	};
	struct parser parser = { .fields = fields,
				 .arena = arena,
				 .event = event_base_name(event) };
	text = str_trim(text);
	if (str_empty(text) || add_system_call(&parser, text) ||
	    (str_is(parser.event, "sched_switch") && add_short_switch(&parser, text)) ||
	    (str_starts(parser.event, "sched_wak") && add_short_wakeup(&parser, text)))
		return parser.withheld;
	struct str key = find_key(text, "=", true);
	if (str_is_any(parser.event, prose))
		key.at = key.end = text.end;
	struct str lead = str_trim((struct str){ text.at, key.at });
	/* libtraceevent's kmem plugin prints "(symbol+0x10) call_site=ffffffff81000010". */
	if (str_is(key, "call_site") && str_take(&lead, "(") && str_drop(&lead, ")")) {
		if (str_first(lead, '+'))
			add_value(&parser, "call_site", lead);
	} else if (!str_empty(lead) && !add_probe_site(&parser, lead)) {
		add(fields, text_field("message", text));
	}
	add_pairs(&parser, key, "=", text.end);
	return parser.withheld;
}

void fields_add_raw(struct field_list *fields, struct arena *arena, struct str name,
		    struct str value)
{
	if (str_starts(name, "common_"))
		return;
	const char *copy = str_copy(arena, name);
	struct field_value field;
	if (names_text(copy) || !parse_integer(copy, value, &field))
		field = text_field(copy, str_of(str_copy(arena, value)));
	else if (names_pointer(copy))
		field = pointer_field(copy, field.number);
	add(fields, field);
}
