#include "formats/ftrace/text.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/text.h"
#include "formats/ftrace/gap.h"
#include "formats/ftrace/graph_line.h"
#include "formats/ftrace/graph_sample.h"
#include "formats/ftrace/line.h"
#include "formats/ftrace/survey.h"
#include "formats/text/prefix.h"

/*
 * A stack is an entry of its own, which follows its event on the same CPU, with the entries of
 * other CPUs in between. So events wait in a ring, which keeps them in order of time.
 */
#define RING_ENTRIES 4096
#define RING_BYTES (64 << 20)
/* How many events of interrupts may come between an event and its stack. */
#define MAX_NESTED_EVENTS 8

enum stack_side { KERNEL_STACK, USER_STACK, STACK_SIDES };

struct entry {
	struct sample_head head;
	uint64_t line;
	uint64_t previous;  /* the number of the entry before it on its CPU, or 0 */
	struct buffer text; /* comm, then all that follows the time */
	size_t comm_size;
	bool follows_loss;
	bool has_stack[STACK_SIDES];
	struct buffer stacks[STACK_SIDES]; /* a line for each frame */
};

struct cpu_buffer {
	uint64_t last;          /* the entry that a stack would belong to, or 0 */
	bool has_lost;          /* entries since its last */
	int64_t reported_until; /* the end of a gap at its start */
	int32_t cpu;
	/* As function_graph's last switch and arrows have it. */
	struct named_task task;
	bool is_in_interrupt;
};

struct ftrace {
	struct text_stream stream;
	struct calls calls;
	bool is_graph;
	int32_t only_cpu; /* for lines that name none: NO_ID unless the text tells of just one */
	bool has_several_cpus;
	struct entry *ring;
	uint64_t delivered, added; /* entries are numbered from 1 */
	size_t held_bytes;
	struct idmap cpu_index; /* to an index into `cpus`, plus one */
	VEC(struct cpu_buffer) cpus;
	struct buffer *open_stack;
	uint64_t overwritten, gaps;
	bool counts_ticks;
	bool after_entry; /* the line before was one, and may have been wrapped */
};

static struct entry *entry_at(const struct ftrace *ftrace, uint64_t number)
{
	return number > ftrace->delivered ? &ftrace->ring[number % RING_ENTRIES] : NULL;
}

static struct cpu_buffer *buffer_of(struct ftrace *ftrace, int32_t cpu)
{
	uint32_t *id = idmap_at(&ftrace->cpu_index, (uint32_t)cpu, 0);
	if (!*id) {
		/* Each CPU overwrites its own oldest entries, so they begin at different times. */
		vec_push(&ftrace->cpus, (struct cpu_buffer){ .has_lost = ftrace->overwritten,
							     .cpu = cpu,
							     .task.kernel_tid = NO_ID });
		*id = (uint32_t)ftrace->cpus.count;
	}
	return &ftrace->cpus.items[*id - 1];
}

/* What an entry says after its time. */
struct entry_text {
	const char *prefix; /* of the event's name */
	struct str event, fields;
	struct str function, caller;
};

static bool parse_entry_text(struct str text, struct entry_text *out)
{
	struct str rest = text, word = str_take_word(&rest);
	const char *bracket = str_first(word, '('), *arrow = str_find(text, " <-");
	*out = (struct entry_text){ .prefix = "", .event = word, .fields = rest };
	if (str_take(&text, "sys_") && bracket && str_drop(&text, ")")) {
		*out = (struct entry_text){ .prefix = "sys_enter_",
					    .event = { text.at, bracket },
					    .fields = { bracket + 1, text.end } };
		return true;
	}
	if (str_starts(word, "sys_") && str_take(&rest, " -> ")) {
		*out = (struct entry_text){ .prefix = "sys_exit_",
					    .event = { word.at + strlen("sys_"), word.end },
					    .fields = rest };
		return true;
	}
	if (str_is(word, "function:")) { /* trace-cmd's, with "<-- caller" if it is asked to */
		out->function = str_take_word(&rest);
		if (str_is(str_take_word(&rest), "<--"))
			out->caller = rest;
	}
	if (str_drop(&out->event, ":"))
		return !str_empty(out->event);
	if (!arrow)
		return false;
	*out = (struct entry_text){ .prefix = "",
				    .event = str_of("function"),
				    .fields = { rest.end, rest.end },
				    .function = { word.at, arrow },
				    .caller = { arrow + strlen(" <-"), rest.end } };
	return true;
}

static struct error *add_frame(struct ftrace *ftrace, struct str text, enum stack_side side)
{
	struct frame_text frame = frame_parse_ftrace(text, side == KERNEL_STACK);
	return text_stack_add(&ftrace->stream.stack, &frame);
}

static struct error *deliver(struct ftrace *ftrace, struct entry *entry)
{
	const char *copy = buffer_text(&entry->text);
	struct entry_text text;
	parse_entry_text((struct str){ copy + entry->comm_size, copy + entry->text.count }, &text);
	entry->head.comm = (struct str){ copy, copy + entry->comm_size };
	struct graph_call call;
	if (str_starts(text.event, "funcgraph_") && graph_parse_call(text.fields, &call))
		return graph_sample_deliver(&ftrace->stream, &ftrace->calls, entry->head, call);
	if (text.function.at && !entry->has_stack[KERNEL_STACK])
		TRY(add_frame(ftrace, text.function, KERNEL_STACK));
	if (text.caller.at && !entry->has_stack[KERNEL_STACK])
		TRY(add_frame(ftrace, text.caller, KERNEL_STACK));
	for (enum stack_side side = 0; side < STACK_SIDES; side++) {
		struct str frames = str_of(buffer_text(&entry->stacks[side]));
		for (const char *end; (end = str_first(frames, '\n')); frames.at = end + 1)
			TRY(add_frame(ftrace, (struct str){ frames.at, end }, side));
	}
	SCOPED(vec_free) struct buffer name = { 0 };
	if (*text.prefix) {
		buffer_printf(&name, "%s%.*s", text.prefix, (int)str_size(text.event),
			      text.event.at);
		text.event = str_of(buffer_text(&name));
	}
	entry->head.event = text.event;
	return text_stream_deliver(&ftrace->stream, &entry->head, text.fields);
}

static void entry_free(struct entry *entry)
{
	vec_free(&entry->text);
	for (enum stack_side side = 0; side < STACK_SIDES; side++)
		vec_free(&entry->stacks[side]);
}

static struct error *deliver_oldest(struct ftrace *ftrace)
{
	struct entry *entry = entry_at(ftrace, ftrace->delivered + 1);
	if (entry->follows_loss)
		TRY(ftrace_deliver_gap(ftrace->stream.sink, entry->head.cpu, entry->head.time));
	TRY(error_wrap(deliver(ftrace, entry), "line %" PRIu64, entry->line));
	ftrace->delivered++;
	ftrace->held_bytes -= entry->text.count + entry->stacks[KERNEL_STACK].count +
			      entry->stacks[USER_STACK].count;
	entry_free(entry);
	return NULL;
}

/* `event` goes before a text that does not name its own. */
static struct error *add_entry(struct ftrace *ftrace, const struct ftrace_line *line,
			       const char *event)
{
	while (ftrace->added - ftrace->delivered == RING_ENTRIES || ftrace->held_bytes > RING_BYTES)
		TRY(deliver_oldest(ftrace));
	struct cpu_buffer *buffer = buffer_of(ftrace, line->head.cpu);
	struct entry *entry = entry_at(ftrace, ++ftrace->added);
	*entry = (struct entry){ .head = line->head,
				 .line = ftrace->stream.lines.number,
				 .previous = buffer->last,
				 .follows_loss = buffer->has_lost &&
						 line->head.time > buffer->reported_until,
				 .comm_size = str_size(line->head.comm) };
	entry->head.unended_line = lines_unended(&ftrace->stream.lines);
	buffer->last = ftrace->added;
	buffer->has_lost = false;
	buffer_append(&entry->text, line->head.comm.at, entry->comm_size);
	buffer_puts(&entry->text, event);
	buffer_append(&entry->text, line->text.at, str_size(line->text));
	ftrace->held_bytes += entry->text.count;
	ftrace->counts_ticks |= line->counts_ticks;
	return NULL;
}

/* NULL if the stack's event is not there, as when it was overwritten. */
static struct buffer *find_stack(struct ftrace *ftrace, const struct sample_head *head,
				 enum stack_side side)
{
	struct entry *entry = entry_at(ftrace, buffer_of(ftrace, head->cpu)->last);
	for (int i = 0; entry && entry->head.tid == head->tid && i < MAX_NESTED_EVENTS; i++) {
		if (!entry->has_stack[side]) {
			entry->has_stack[side] = true;
			return &entry->stacks[side];
		}
		entry = entry_at(ftrace, entry->previous);
	}
	return NULL;
}

/* STACK_SIDES if the entry is no stack. */
static enum stack_side stack_side_of(struct str text)
{
	if (str_starts(text, "<stack trace") || str_starts(text, "kernel_stack:"))
		return KERNEL_STACK;
	if (str_starts(text, "<user stack trace") || str_starts(text, "user_stack:"))
		return USER_STACK;
	return STACK_SIDES;
}

static bool read_gap(struct ftrace *ftrace, struct str line)
{
	struct ftrace_gap gap;
	if (!ftrace_parse_gap(line, &gap))
		return false;
	ftrace->stream.lost += gap.count;
	ftrace->gaps += !gap.count;
	struct cpu_buffer *buffer = buffer_of(ftrace, gap.cpu);
	buffer->last = 0;
	buffer->has_lost = true;
	buffer->is_in_interrupt = false;
	return true;
}

static void read_comment(struct ftrace *ftrace, struct str line)
{
	uint64_t overwritten;
	if (ftrace_parse_counts(line, &overwritten))
		ftrace->overwritten += overwritten;
}

/* What atrace and trace-cmd print above the entries. */
static bool is_preamble(struct str line)
{
	static const char *const starts[] = { "TRACE:", "capturing trace...",
					      "version = ", "cpus=", NULL };
	return str_empty(line) || *line.at == '#' || str_starts_any(line, starts) ||
	       (str_starts(line, "CPU ") && str_ends(line, " is empty"));
}

/* `frame` follows the "=>". */
static struct error *read_frame(struct ftrace *ftrace, struct str frame)
{
	struct lines *lines = &ftrace->stream.lines;
	if (!ftrace->open_stack) {
		lines_skip(lines, lines->number);
		return NULL;
	}
	if (ftrace->open_stack->count > MAX_LINE_BYTES)
		return error_new("line %" PRIu64 ": the stack is longer than the limit of %d bytes",
				 lines->number, MAX_LINE_BYTES);
	buffer_append(ftrace->open_stack, frame.at, str_size(frame));
	buffer_append(ftrace->open_stack, "\n", 1);
	ftrace->held_bytes += str_size(frame) + 1;
	return NULL;
}

/* Whether a line that is neither an entry nor a frame is what has become of one. */
static bool holds_data(const struct ftrace *ftrace, struct str line)
{
	if (line_is_chatter(line) && !str_find(line, "=> "))
		return false;
	if (ftrace->open_stack && str_find(line, "=>"))
		return true;
	/* An event that prints a second line indents it. */
	if (ftrace->after_entry && !str_indent(line) && str_first(line, '='))
		return true;
	for (struct str word; word = str_take_word(&line), !str_empty(word);) {
		if (str_drop(&word, ":") && str_size(word) > 7 &&
		    str_to_time(word, &(int64_t){ 0 }))
			return true;
	}
	return false;
}

static void read_other_line(struct ftrace *ftrace, struct str line)
{
	struct lines *lines = &ftrace->stream.lines;
	if (read_gap(ftrace, line)) {
		ftrace->open_stack = NULL;
	} else if (holds_data(ftrace, line)) {
		/* The frames below it need not be the open stack's. */
		ftrace->open_stack = NULL;
		lines_skip_damaged(lines, line_excerpt(lines->number, line),
				   "is not laid out as an entry or a frame; give the file as it "
				   "was written, with no prefix and no lines wrapped");
	} else {
		lines_skip(lines, lines->number);
	}
}

/* function_graph prints a marker or trace_printk() as a comment with no event's name. */
static bool names_event(struct str comment)
{
	struct entry_text text;
	return parse_entry_text(comment, &text) && !text.caller.at && !str_first(text.event, '|');
}

static struct error *read_graph_line(struct ftrace *ftrace, struct graph_line *line)
{
	struct sample_head *head = &line->head;
	if (head->cpu == NO_ID && head->tid == NO_ID && ftrace->has_several_cpus)
		return error_new("line %" PRIu64
				 " names neither its CPU nor its task, and the calls of "
				 "several CPUs are mixed; turn on the trace option funcgraph-proc",
				 ftrace->stream.lines.number);
	head->cpu = head->cpu == NO_ID ? ftrace->only_cpu : head->cpu;
	struct cpu_buffer *buffer = buffer_of(ftrace, head->cpu);
	if (head->tid == NO_ID) {
		head->tid = buffer->task.kernel_tid;
		head->comm = str_of(buffer->task.comm);
	} else if (head->tid != buffer->task.kernel_tid) {
		buffer->task = ftrace_task_of(head->tid, head->comm);
		buffer->is_in_interrupt = false;
	}
	if (line->kind == GRAPH_INTERRUPT_ENTRY || line->kind == GRAPH_INTERRUPT_EXIT)
		buffer->is_in_interrupt = line->kind == GRAPH_INTERRUPT_ENTRY;
	if (line->kind != GRAPH_CALL && line->kind != GRAPH_COMMENT)
		return NULL;
	if (buffer->is_in_interrupt && !head->context)
		head->context = CONTEXT_HARDIRQ;
	lines_count_sample(&ftrace->stream.lines);
	ftrace->open_stack = NULL;
	/* A call's depth is counted from two blanks, of which a column leaves one. */
	const char *event = line->has_columns ? "funcgraph_entry: " : "funcgraph_entry:  ";
	if (line->kind == GRAPH_COMMENT)
		event = names_event(line->text) ? "" : "print: ";
	return add_entry(ftrace, &(struct ftrace_line){ .head = *head, .text = line->text }, event);
}

static struct error *read_line(struct ftrace *ftrace, struct str line)
{
	struct lines *lines = &ftrace->stream.lines;
	struct str trimmed = str_trim(line);
	if (str_take(&trimmed, "=>"))
		return read_frame(ftrace, trimmed);
	struct ftrace_line entry;
	struct entry_text text;
	bool is_entry = ftrace_parse_line(line, &entry);
	struct graph_line graph;
	if (!is_entry && graph_parse_line(line, &graph) &&
	    (graph.has_columns || ftrace->is_graph)) {
		ftrace->after_entry = false;
		return read_graph_line(ftrace, &graph);
	}
	if (!is_entry && (is_preamble(trimmed) || graph_is_decoration(line)))
		read_comment(ftrace, trimmed);
	else if (!is_entry)
		read_other_line(ftrace, line);
	/* What programs write to trace_marker may go on in any way. */
	ftrace->after_entry = is_entry && !str_starts(entry.text, "tracing_mark_write:");
	if (!is_entry)
		return NULL;
	if (prefix_is_in_comm(entry.head.comm))
		return line_error(line_excerpt(lines->number, line), PREFIX_CAUSE);
	lines_count_sample(lines);
	enum stack_side side = stack_side_of(entry.text);
	ftrace->open_stack = side == STACK_SIDES ? NULL : find_stack(ftrace, &entry.head, side);
	if (side == STACK_SIDES) {
		if (parse_entry_text(entry.text, &text))
			return add_entry(ftrace, &entry, "");
		buffer_of(ftrace, entry.head.cpu)->last = 0;
	}
	/* Without its plugins, trace-cmd puts the first frame on the entry's own line. */
	const char *arrow = str_find(entry.text, "=>");
	if (!ftrace->open_stack)
		lines_skip(lines, lines->number);
	else if (arrow)
		return read_frame(ftrace, (struct str){ arrow + strlen("=>"), entry.text.end });
	return NULL;
}

/* A CPU whose first entries are missing is reported before the other CPUs' that fall in its gap. */
static struct error *look_ahead(struct ftrace *ftrace)
{
	SCOPED(ftrace_survey_free) struct ftrace_survey survey = { 0 };
	TRY(ftrace_survey_take(&survey, ftrace->stream.lines.input));
	ftrace->is_graph = survey.is_graph;
	size_t cpus = 0;
	vec_each(start, &survey.cpus) {
		if (start->cpu == NO_ID)
			continue;
		ftrace->only_cpu = cpus++ ? NO_ID : start->cpu;
		struct cpu_buffer *buffer = buffer_of(ftrace, start->cpu);
		buffer->task = start->task;
		if (!start->follows_gap || start->time == NO_TIME)
			continue;
		buffer->reported_until = start->time;
		TRY(ftrace_deliver_gap(ftrace->stream.sink, start->cpu, start->time));
	}
	ftrace->has_several_cpus = cpus > 1;
	ftrace->only_cpu = survey.lacks_tasks ? ftrace->only_cpu : NO_ID;
	return NULL;
}

static struct error *read_lines(struct ftrace *ftrace)
{
	const struct record_sink *sink = ftrace->stream.sink;
	TRY(look_ahead(ftrace));
	for (struct str line;;) {
		TRY(lines_next(&ftrace->stream.lines, &line));
		if (!line.at)
			break;
		TRY(read_line(ftrace, line));
	}
	while (ftrace->delivered < ftrace->added)
		TRY(deliver_oldest(ftrace));
	vec_each(buffer, &ftrace->cpus) {
		if (buffer->has_lost)
			TRY(ftrace_deliver_gap(ftrace->stream.sink, buffer->cpu, NO_TIME));
	}
	TRY(calls_finish(&ftrace->calls));
	TRY(sink_note(sink, NOTE_ENTRIES_OVERWRITTEN, ftrace->overwritten,
		      "%" PRIu64
		      " older entries were overwritten or read before; raise buffer_size_kb",
		      ftrace->overwritten));
	TRY(sink_note(sink, NOTE_UNCOUNTED_LOSSES, ftrace->gaps,
		      "an unknown number of records was lost in %" PRIu64 " place%s", ftrace->gaps,
		      plural((double)ftrace->gaps)));
	TRY(sink_note(sink, NOTE_CLOCK_TICKS, ftrace->counts_ticks,
		      "the trace clock counts ticks, which are shown as if they were nanoseconds"));
	return text_stream_finish(&ftrace->stream);
}

bool ftrace_recognise(struct bytes start)
{
	struct lines lines = lines_of(start);
	size_t entries = 0, others = 0;
	bool has_title = false;
	for (struct str line; lines_take(&lines, &line);) {
		struct ftrace_line entry;
		struct graph_line graph;
		has_title |= str_starts(line, "# tracer: ");
		/* In perf script's text, a task called "gc-1" can look like an entry. */
		if (ftrace_parse_line(line, &entry) ||
		    (graph_parse_line(line, &graph) &&
		     (graph.head.cpu != NO_ID || graph.head.time != NO_TIME ||
		      str_find(graph.text, " us "))))
			entries++;
		else if (!is_preamble(line) && str_find(line, "] ") && str_find(line, ": "))
			others++;
	}
	return has_title || entries > others;
}

struct error *ftrace_read_entries(struct input *input, const struct record_sink *sink)
{
	struct ftrace ftrace = {
		.stream = { .lines.input = input, .sink = sink, .only_tracepoints = true },
		.calls.sink = sink,
		.only_cpu = NO_ID,
		.ring = xcalloc(RING_ENTRIES, sizeof(struct entry)),
	};
	struct error *error = read_lines(&ftrace);
	for (size_t i = 0; i < RING_ENTRIES; i++)
		entry_free(&ftrace.ring[i]);
	free(ftrace.ring);
	idmap_free(&ftrace.cpu_index);
	vec_free(&ftrace.cpus);
	calls_free(&ftrace.calls);
	text_stream_free(&ftrace.stream);
	return error;
}

struct error *ftrace_read(struct input *input, const struct read_options *options,
			  const struct record_sink *sink)
{
	(void)options;
	TRY(sink_fact(sink, FACT_FORMAT, "ftrace"));
	return ftrace_read_entries(input, sink);
}
