#include "formats/ftrace/graph_sample.h"

static void add_number(struct text_stream *stream, const char *name, int64_t number)
{
	vec_push(&stream->fields, (struct field_value){ .name = name,
							.type = FIELD_SIGNED,
							.number = (uint64_t)number });
}

/* The kernel prints what looks like an error code in decimal, and the rest in hex. */
static bool parse_retval(struct str text, int64_t *out)
{
	uint64_t number;
	bool is_negative = str_take(&text, "-");
	if (str_take(&text, "0x") ? !str_to_hex(text, &number) : !str_to_decimal(text, &number))
		return false;
	*out = (int64_t)(is_negative ? -number : number);
	return true;
}

static struct error *add_function(struct text_stream *stream, struct str name)
{
	if (str_empty(name))
		return NULL;
	vec_push(&stream->fields,
		 (struct field_value){ .name = "func",
				       .type = FIELD_CODE,
				       .data = { (const uint8_t *)name.at, str_size(name) } });
	struct frame_text frame = frame_parse_ftrace(name, true);
	return text_stack_add(&stream->stack, &frame);
}

struct error *graph_sample_deliver(struct text_stream *stream, struct calls *calls,
				   struct sample_head head, struct graph_call printed)
{
	struct call *call = &printed.call;
	call->pid = head.pid;
	call->tid = head.tid;
	call->cpu = head.cpu;
	call->time = head.time;
	if (call->edge == CALL_EXIT && str_empty(call->function))
		calls_name_exit(calls, call);
	TRY(add_function(stream, call->function));
	add_number(stream, "depth", call->depth);
	if (call->duration != NO_DURATION)
		add_number(stream, "duration", call->duration);
	int64_t retval;
	if (parse_retval(printed.retval, &retval))
		add_number(stream, "retval", retval);
	head.event = str_of(call->edge == CALL_EXIT ? "funcgraph_exit" : "funcgraph_entry");
	head.unended_line = 0;
	TRY(text_stream_deliver(stream, &head, str_of("")));
	return calls_add(calls, call);
}
