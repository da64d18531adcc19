#include "formats/ftrace/graph_line.h"

#include "formats/ftrace/line.h"

#define INDENT_PER_CALL 2
#define OVERHEAD_MARKS "+!#*@$"

static void skip_blanks(struct str *text)
{
	while (!str_empty(*text) && is_blank(*text->at))
		text->at++;
}

static bool take_bar(struct str *text)
{
	struct str rest = *text;
	skip_blanks(&rest);
	if (!str_take(&rest, "|"))
		return false;
	*text = rest;
	return true;
}

/* "12.345 us", with fewer decimals as it grows. */
static bool take_microseconds(struct str *text, int64_t *nanoseconds)
{
	struct str rest = *text, number = str_take_word(&rest);
	uint64_t whole;
	skip_blanks(&rest);
	if (!str_take(&rest, "us"))
		return false;
	if (str_to_time(number, nanoseconds))
		*nanoseconds /= 1000000;
	else if (str_take_decimal(&number, &whole) && whole < INT64_MAX / 1000 &&
		 (str_empty(number) || str_is(number, ".")))
		*nanoseconds = (int64_t)whole * 1000;
	else
		return false;
	*text = rest;
	return true;
}

/* The column is blank where a call begins. */
static bool take_duration(struct str *text, int64_t *duration)
{
	struct str rest = *text;
	*duration = NO_DURATION;
	skip_blanks(&rest);
	if (!str_empty(rest) && strchr(OVERHEAD_MARKS, *rest.at))
		rest.at++;
	take_microseconds(&rest, duration);
	if (!take_bar(&rest))
		return false;
	*text = rest;
	return true;
}

static bool take_cpu(struct str *text, int32_t *cpu)
{
	struct str rest = *text;
	int32_t number;
	skip_blanks(&rest);
	if (!str_take_id(&rest, &number) || !str_take(&rest, ")"))
		return false;
	*cpu = number;
	*text = rest;
	return true;
}

/* The latency tracers count microseconds from their start. */
static void take_time_and_cpu(struct str *text, struct sample_head *head)
{
	struct str rest = *text;
	int64_t time;
	if (str_to_time(str_take_word(&rest), &time) && take_bar(&rest)) {
		head->time = time;
		*text = rest;
	}
	rest = *text;
	if (take_microseconds(&rest, &time) && take_bar(&rest) && take_cpu(&rest, &head->cpu)) {
		head->time = head->time == NO_TIME ? time : head->time;
		*text = rest;
	} else {
		take_cpu(text, &head->cpu);
	}
}

static bool parse_task(struct str text, struct str *comm, int32_t *tid)
{
	text = str_trim(text);
	const char *dash = str_last(text, '-');
	if (!dash || str_starts(text, "/*") || !str_to_id((struct str){ dash + 1, text.end }, tid))
		return false;
	*comm = (struct str){ text.at, dash };
	if (str_is(*comm, "<...>"))
		comm->at = dash;
	return true;
}

static void take_task(struct str *text, struct sample_head *head)
{
	const char *bar = str_first(*text, '|');
	struct str comm;
	int32_t tid;
	if (bar && parse_task((struct str){ text->at, bar }, &comm, &tid)) {
		head->comm = comm;
		head->tid = tid;
		text->at = bar + 1;
	}
}

/* Older kernels put no bar after them. */
static void take_flags(struct str *text, struct sample_head *head)
{
	struct str rest = *text, flags = str_take_word(&rest);
	if (str_size(flags) < 4 || str_size(flags) > 6 || !strchr(".dXbD", *flags.at) ||
	    !str_consists_of(flags, ".XDNnpBLlhHsZz0123456789abcdef"))
		return;
	head->context = ftrace_context_in(flags);
	if (!str_take(&rest, " |"))
		str_take(&rest, "|");
	*text = rest;
}

static bool parse_switch(struct str text, struct graph_line *out)
{
	const char *arrow = str_find(text, " => ");
	return arrow && out->head.cpu != NO_ID &&
	       parse_task((struct str){ text.at, arrow }, &out->previous_comm,
			  &out->previous_tid) &&
	       parse_task((struct str){ arrow + strlen(" => "), text.end }, &out->head.comm,
			  &out->head.tid);
}

bool graph_parse_line(struct str line, struct graph_line *out)
{
	*out = (struct graph_line){ .head = { .comm = { line.at, line.at },
					      .pid = NO_ID,
					      .tid = NO_ID,
					      .cpu = NO_ID,
					      .time = NO_TIME } };
	struct str rest = line;
	take_time_and_cpu(&rest, &out->head);
	take_task(&rest, &out->head);
	take_flags(&rest, &out->head);
	out->text = rest;
	take_duration(&rest, &(int64_t){ 0 });
	out->has_columns = rest.at != line.at;
	rest = str_trim(rest);
	if (str_starts(rest, "==========>") || str_starts(rest, "<==========")) {
		out->kind = *rest.at == '=' ? GRAPH_INTERRUPT_ENTRY : GRAPH_INTERRUPT_EXIT;
	} else if (str_take(&rest, "/*")) {
		str_drop(&rest, "*/");
		out->kind = GRAPH_COMMENT;
		out->text = str_trim(rest);
	} else if (graph_parse_call(out->text, &(struct graph_call){ 0 })) {
		out->kind = GRAPH_CALL;
	} else {
		out->kind = GRAPH_SWITCH;
		return parse_switch(rest, out);
	}
	return true;
}

bool graph_is_decoration(struct str line)
{
	line = str_trim(line);
	return str_starts(line, "(Overruns: ") ||
	       (str_starts(line, "----------") && str_consists_of(line, "-"));
}

/* "name" or "name [module]". */
static void take_function(struct str *text, struct graph_call *out)
{
	struct str *name = &out->call.function;
	skip_blanks(text);
	for (name->at = text->at;
	     !str_empty(*text) &&
	     (is_letter(*text->at) || is_digit(*text->at) || strchr("_.$", *text->at));)
		text->at++;
	const char *close = str_starts(*text, " [") ? str_first(*text, ']') : NULL;
	name->end = text->at = close ? close + 1 : text->at;
}

/* Linux 6.5 prints " = 0x0", and later ones and trace-cmd "ret=0x0". */
static struct str retval_in(struct str text)
{
	const char *equals = str_last(text, '=');
	struct str before = { text.at, equals }, value = { equals, text.end };
	if (!equals || !(str_ends(before, "ret") || str_ends(before, " ")))
		return (struct str){ 0 };
	value.at++;
	value = str_take_word(&value);
	str_drop(&value, ")");
	return value;
}

bool graph_parse_call(struct str text, struct graph_call *out)
{
	*out = (struct graph_call){ .call.duration = NO_DURATION };
	take_duration(&text, &out->call.duration);
	/* One level's worth of blanks parts the columns. */
	out->call.depth = (uint32_t)(MAX(str_indent(text) / INDENT_PER_CALL, 1) - 1);
	text = str_trim(text);
	if (str_take(&text, "}")) {
		out->call.edge = CALL_EXIT;
		text = str_trim(text);
		/* A name with no end to its comment may have been cut short. */
		if (str_take(&text, "/*") && str_find(text, "*/"))
			take_function(&text, out);
		out->retval = retval_in(text);
		return true;
	}
	take_function(&text, out);
	if (str_empty(out->call.function) || !str_take(&text, "("))
		return false;
	/* Arguments may stand between the brackets. */
	const char *leaf = str_find(text, ");"), *nested = str_find(text, ") {");
	out->call.edge = nested ? CALL_ENTRY : CALL_LEAF;
	if (!nested && leaf)
		out->retval = retval_in((struct str){ leaf, text.end });
	return nested || leaf;
}
