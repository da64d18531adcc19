#include "formats/text/folded.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "formats/text/lines.h"

/* Beyond 2^64 it is no count, and sums must stay finite. */
#define MAX_COUNT 1.9e19

struct folded {
	struct lines lines;
	const struct record_sink *sink;
	struct buffer names;
	VEC(struct named_frame) frames;
};

/* "12", "0.5" or, as awk prints large sums, "1.2e+07". */
static bool parse_count(struct str word, double *count)
{
	char text[64], *end;
	size_t size = str_size(word);
	if (!size || size >= sizeof(text) || !(is_digit(*word.at) || *word.at == '.'))
		return false;
	memcpy(text, word.at, size);
	text[size] = '\0';
	*count = strtod(text, &end);
	return !*end && !strpbrk(text, "xX") && *count <= MAX_COUNT;
}

static bool split_line(struct str line, struct str *stack, double *count)
{
	if (!parse_count(str_drop_word(&line), count))
		return false;
	*stack = str_trim(line);
	/* "$ perf record -g sleep 10" ends in a number too. */
	return !str_empty(*stack) && (str_first(*stack, ';') || !line_is_chatter(*stack));
}

/* A thread's name, and so a stack, may start with '#'. */
static bool is_comment(struct str line)
{
	line = str_trim(line);
	return str_empty(line) ||
	       (*line.at == '#' && (str_starts(line, "# ") || !str_first(line, ';')));
}

struct census {
	size_t stacks, nested, one_word, two_counts, others;
};

static struct census take_census(struct bytes start)
{
	struct census census = { 0 };
	struct lines lines = lines_of(start);
	for (struct str line, stack; lines_take(&lines, &line);) {
		double count;
		if (is_comment(line))
			continue;
		if (str_empty(lines.window) && start.size >= FORMAT_PROBE_BYTES && lines.number > 1)
			break; /* the probe may end within this line */
		if (!split_line(line, &stack, &count)) {
			census.others += !line_is_chatter(line);
			continue;
		}
		census.stacks++;
		census.nested += str_first(stack, ';') != NULL;
		census.one_word += !str_first(stack, ' ');
		census.two_counts += split_line(stack, &stack, &count);
	}
	census.others += lines.skipped;
	return census;
}

/* Any prose may have a line that ends in a number, so lines with no ';' prove little. */
static bool is_folded(struct census census)
{
	if (census.nested)
		return census.stacks >= census.others;
	return census.stacks && census.one_word * 2 >= census.stacks &&
	       census.stacks > 4 * census.others;
}

bool folded_recognise(struct bytes start)
{
	return is_folded(take_census(start));
}

bool folded_is_differential(struct bytes start)
{
	struct census census = take_census(start);
	return census.nested && census.two_counts == census.stacks && is_folded(census);
}

/* Ends the name in place. */
static struct named_frame frame_of(char *name, size_t size)
{
	struct named_frame frame = { .function = name, .verbatim = true };
	struct str text = { name, name + size };
	if (size > strlen("_[k]")) {
		if (str_drop(&text, "_[k]")) {
			frame.kind = DSO_KERNEL;
			frame.path = KERNEL_NAME;
		} else if (str_drop(&text, "_[j]")) {
			frame.kind = DSO_JIT;
		} else {
			frame.inlined = str_drop(&text, "_[i]");
		}
	}
	name[str_size(text)] = '\0';
	return frame;
}

static struct error *emit_stack(struct folded *folded, struct str stack, double count)
{
	folded->names.count = folded->frames.count = 0;
	buffer_append(&folded->names, stack.at, str_size(stack));
	buffer_append(&folded->names, "", 1);
	char *names = folded->names.items;
	for (size_t end = str_size(stack);;) {
		char *separator = memrchr(names, ';', end);
		size_t start = separator ? (size_t)(separator - names) + 1 : 0;
		if (folded->frames.count == MAX_STACK_DEPTH)
			return error_new("the stack is deeper than the limit of %d frames",
					 MAX_STACK_DEPTH);
		if (end - start > MAX_NAME_BYTES)
			return error_new("a name is longer than the limit of %d bytes",
					 MAX_NAME_BYTES);
		vec_push(&folded->frames, frame_of(names + start, end - start));
		if (!separator)
			break;
		end = start - 1;
	}
	struct sample_record sample = { .cpu = NO_ID,
					.count = count,
					.weight = count,
					.depth = folded->frames.count,
					.frames = folded->frames.items };
	return sink_emit(folded->sink, &(struct record){ RECORD_SAMPLE, NO_TIME, NO_ID, NO_ID,
							 .sample = sample });
}

static struct error *read_lines(struct folded *folded)
{
	struct event_record event = { .name = UNNAMED_EVENT,
				      .counts_unknown = true,
				      .call_graph = CALL_GRAPH_CHAIN };
	TRY(sink_emit(folded->sink, &(struct record){ RECORD_EVENT, .event = event }));
	for (;;) {
		struct str line, stack;
		double count;
		TRY(lines_next(&folded->lines, &line));
		if (!line.at)
			return lines_report_skipped(&folded->lines, folded->sink);
		if (is_comment(line))
			continue;
		if (split_line(line, &stack, &count))
			TRY(error_wrap(emit_stack(folded, stack, count), "line %" PRIu64,
				       folded->lines.number));
		else
			lines_skip(&folded->lines, folded->lines.number);
	}
}

struct error *folded_read(struct input *input, const struct read_options *options,
			  const struct record_sink *sink)
{
	(void)options;
	struct folded folded = { .lines.input = input, .sink = sink };
	TRY(sink_fact(sink, FACT_FORMAT, "folded"));
	struct error *error = read_lines(&folded);
	vec_free(&folded.names);
	vec_free(&folded.frames);
	return error;
}
