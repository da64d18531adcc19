/*
 * A blank line ends each block, and stackcount indents its frames by two:
 *
 *         vfs_read                       the kernel's frames
 *         --                             with -d
 *         read                           the user's
 *         -                dd (25036)    or stackcount's "dd [25036]"
 *             4
 */
#include "formats/text/bcc.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "formats/text/lines.h"
#include "formats/text/summed.h"

#define CHANGED "; give the file as the tool wrote it"

struct bcc {
	struct lines lines;
	const struct record_sink *sink;
	bool is_declared, counts_microseconds;
	struct text_stack stack;

	/* The open block. */
	struct arena arena;
	VEC(struct str) frames;
	size_t kernel_frames, indent;
	struct line_excerpt first_line; /* its number is 0 if no block is open */
	bool has_delimiter;
	const char *comm;
	int32_t pid, tid;
};

static bool parse_count(struct str line, uint64_t *count)
{
	return str_indent(line) && str_to_decimal(str_trim(line), count);
}

/* "-   name (id)", in which offcputime gives the tid, or "name [pid]". */
static bool parse_task(struct str line, struct str *comm, int32_t *id)
{
	*comm = str_trim(line);
	bool has_dash = str_take(comm, "- ");
	struct str word = str_drop_word(comm);
	*comm = str_trim(*comm);
	return str_take(&word, has_dash ? "(" : "[") && str_drop(&word, has_dash ? ")" : "]") &&
	       str_to_id(word, id);
}

static bool is_title(struct str line)
{
	static const char *const starts[] = { "Sampling at ", "Tracing ", "Detaching...", NULL };
	line = str_trim(line);
	return str_starts_any(line, starts) || str_is(line, "^C") ||
	       (str_size(line) == strlen("12:00:00") && line.at[2] == ':' &&
		str_consists_of(line, "0123456789:"));
}

bool bcc_recognise(struct bytes start)
{
	struct lines lines = lines_of(start);
	struct str above = { 0 }, comm;
	bool after_count = false;
	for (struct str line; lines_take(&lines, &line); above = line) {
		uint64_t count;
		int32_t id;
		if (after_count && str_empty(line))
			return true;
		/* perf script right-aligns an address that happens to have no letter. */
		after_count =
			parse_count(line, &count) && str_indent(above) &&
			!str_to_hex(str_take_word(&(struct str){ above.at, above.end }), &count) &&
			(parse_task(above, &comm, &id) ||
			 str_indent(line) == str_indent(above) + 2 ||
			 str_indent(line) == str_indent(above) + 4);
		if (str_find(line, " Hertz of ") && str_starts(str_trim(line), "Sampling at "))
			return true;
	}
	return after_count && start.size < FORMAT_PROBE_BYTES;
}

static void clear_block(struct bcc *bcc)
{
	arena_reset(&bcc->arena);
	bcc->frames.count = bcc->kernel_frames = bcc->first_line.number = 0;
	bcc->has_delimiter = false;
	bcc->comm = NULL;
	bcc->pid = bcc->tid = NO_ID;
}

static struct error *declare_event(struct bcc *bcc)
{
	struct event_record event = { .name = UNNAMED_EVENT,
				      .counts_unknown = true,
				      .call_graph = CALL_GRAPH_CHAIN };
	if (bcc->counts_microseconds) {
		event.name = "offcputime";
		event.unit = UNIT_NANOSECONDS;
	}
	bcc->is_declared = true;
	return sink_emit(bcc->sink, &(struct record){ .type = RECORD_EVENT, .event = event });
}

static struct error *deliver(struct bcc *bcc, uint64_t count)
{
	if (!bcc->is_declared)
		TRY(declare_event(bcc));
	text_stack_clear(&bcc->stack);
	for (size_t i = 0; i < bcc->frames.count; i++)
		TRY(summed_add_frame(&bcc->stack, bcc->frames.items[i], i < bcc->kernel_frames));
	struct sample_record sample = {
		.cpu = NO_ID,
		.count = bcc->counts_microseconds ? 1 : (double)count,
		.weight = (double)count * (bcc->counts_microseconds ? 1000 : 1),
		.comm = bcc->comm,
		.depth = bcc->stack.frames.count,
		.frames = bcc->stack.frames.items,
	};
	TRY(sink_emit(bcc->sink, &(struct record){ .type = RECORD_SAMPLE,
						   .time = NO_TIME,
						   .pid = bcc->pid,
						   .tid = bcc->tid,
						   .sample = sample }));
	lines_count_sample(&bcc->lines);
	clear_block(bcc);
	return NULL;
}

/* The largest sums come last, so a block without its sum cannot be left out. */
static struct error *abandon_block(struct bcc *bcc)
{
	if (!bcc->first_line.number)
		return NULL;
	if (bcc->lines.samples)
		return line_error(bcc->first_line,
				  "begins a stack that has no count under it" CHANGED);
	for (size_t i = 0; i < MAX(bcc->frames.count, 1); i++)
		lines_skip(&bcc->lines, bcc->first_line.number + i);
	clear_block(bcc);
	return NULL;
}

static struct error *read_frame(struct bcc *bcc, struct str line)
{
	struct str text = str_trim(line);
	if (str_is(text, "--")) {
		bcc->kernel_frames = bcc->frames.count;
		bcc->has_delimiter = true;
		return NULL;
	}
	if (bcc->frames.count == MAX_STACK_DEPTH)
		return error_new("line %" PRIu64
				 ": the stack is deeper than the limit of %d frames",
				 bcc->lines.number, MAX_STACK_DEPTH);
	if (bcc->comm || (bcc->frames.count && str_indent(line) != bcc->indent))
		return line_error(line_excerpt(bcc->lines.number, line),
				  "does not line up with the frames above it" CHANGED);
	bcc->indent = str_indent(line);
	vec_push(&bcc->frames, str_of(str_copy(&bcc->arena, text)));
	if (!bcc->has_delimiter && summed_frame_enters_kernel(text))
		bcc->kernel_frames = bcc->frames.count;
	return NULL;
}

static struct error *read_title(struct bcc *bcc, struct str line)
{
	bool counts_microseconds = str_find(line, " time (us) ");
	if (!str_first(line, ' '))
		return NULL;
	if (bcc->is_declared && counts_microseconds != bcc->counts_microseconds)
		return line_error(line_excerpt(bcc->lines.number, line),
				  "begins the output of another tool; give each its own file");
	bcc->counts_microseconds = counts_microseconds;
	return NULL;
}

static struct error *read_line(struct bcc *bcc, struct str line)
{
	struct lines *lines = &bcc->lines;
	struct str text = str_trim(line), comm;
	uint64_t count;
	int32_t id;
	if (str_empty(line))
		return abandon_block(bcc);
	if (is_title(line))
		return read_title(bcc, text);
	if (!str_indent(line)) {
		if (str_to_decimal(line, &count) && !lines->samples)
			return line_error(line_excerpt(lines->number, line),
					  "is a count that has lost its indentation" CHANGED);
		if (bcc->first_line.number && lines->samples && !line_is_chatter(line))
			return line_error(line_excerpt(lines->number, line),
					  "stands inside a stack" CHANGED);
		lines_skip(lines, lines->number);
		return NULL;
	}
	if (parse_count(line, &count))
		return error_wrap(deliver(bcc, count), "line %" PRIu64, lines->number);
	if (str_starts(text, "waker: ") || str_starts(text, "target: "))
		return line_error(line_excerpt(lines->number, line),
				  "belongs to a pair of stacks, of a waker and its target; run the "
				  "tool with -f, which prints them as one");
	if (!bcc->first_line.number)
		bcc->first_line = line_excerpt(lines->number, line);
	if (!parse_task(line, &comm, &id))
		return read_frame(bcc, line);
	bcc->comm = str_copy(&bcc->arena, comm);
	*(bcc->counts_microseconds ? &bcc->tid : &bcc->pid) = id;
	return NULL;
}

static struct error *read_lines(struct bcc *bcc)
{
	clear_block(bcc);
	for (struct str line;;) {
		TRY(lines_next(&bcc->lines, &line));
		if (!line.at)
			break;
		TRY(read_line(bcc, line));
	}
	TRY(abandon_block(bcc));
	return lines_report_skipped(&bcc->lines, bcc->sink);
}

struct error *bcc_read(struct input *input, const struct read_options *options,
		       const struct record_sink *sink)
{
	(void)options;
	TRY(sink_fact(sink, FACT_FORMAT, "bcc"));
	struct bcc bcc = { .lines.input = input, .sink = sink };
	struct error *error = read_lines(&bcc);
	text_stack_free(&bcc.stack);
	arena_free(&bcc.arena);
	vec_free(&bcc.frames);
	return error;
}
