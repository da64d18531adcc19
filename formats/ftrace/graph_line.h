/*
 * One line of the function_graph tracer's text. Each column but the last is optional:
 *
 *     seconds |  cpu)  comm-tid  |  flags |  + 12.345 us |    function() {
 */
#pragma once

#include "formats/ftrace/calls.h"
#include "formats/text/stream.h"

enum graph_line_kind {
	GRAPH_CALL,
	GRAPH_COMMENT, /* any other entry, such as an event */
	GRAPH_INTERRUPT_ENTRY,
	GRAPH_INTERRUPT_EXIT,
	GRAPH_SWITCH, /* to the task in `head` */
};

struct graph_line {
	enum graph_line_kind kind;
	struct sample_head head; /* without its event */
	bool has_columns;
	struct str text;          /* a comment's inside, or a call from its duration on */
	struct str previous_comm; /* of a switch */
	int32_t previous_tid;
};

bool graph_parse_line(struct str line, struct graph_line *out);
/* The rules around a switch, and the line that funcgraph-overrun adds. */
bool graph_is_decoration(struct str line);

struct graph_call {
	struct call call; /* its edge, duration, function and depth */
	struct str retval;
};

/* "+ 12.345 us |    function();", which is also what trace-cmd prints after the event's name. */
bool graph_parse_call(struct str text, struct graph_call *out);
