#include "formats/text/folded.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/bounds.h"
#include "base/strpool.h"
#include "formats/text/folded_line.h"
#include "formats/text/prefix.h"

/* What the first lines of a text are. */
struct survey {
	size_t stacks, nested, others, two_counts;
	size_t prose, padded; /* of the flat lines */
	bool has_nested_pair; /* two in a row */
	size_t prefixed;
	struct line_excerpt first_prefixed;
	size_t marked_leaves, class_leaves, kernel_callers;
};

/* The lines that begin with one name. */
struct root {
	enum wording wording;
	bool is_proven; /* by a nested stack */
	bool is_nested, is_capitalised;
	uint64_t first_line, last_line;
};

struct folded {
	struct lines lines;
	const struct record_sink *sink;
	bool leaves_are_classes;
	struct buffer names;
	VEC(struct named_frame) frames;

	/* To tell, at the end, whether a line of prose has been taken for a stack. */
	struct strpool root_names;
	VEC(struct root) roots; /* by id in root_names, less one */
	bool has_nested, has_capitalised_nested;
	uint64_t first_nested, last_nested; /* lines */
	/* The gaps around the nested stacks: lines that are blank or no stack. */
	uint64_t gap_above, gap_below;
};

/* "byte[]" or "java.lang.String". A method's name would not start with a capital. */
static bool is_java_class(struct str name, bool marked_as_kernel)
{
	if (str_ends(name, "[]"))
		return true;
	const char *dot = str_last(name, '.');
	return dot && dot + 1 < name.end && dot[1] >= 'A' && dot[1] <= 'Z' &&
	       !str_first(name, '/') && !str_first(name, '(') &&
	       (marked_as_kernel || (*name.at >= 'a' && str_first(name, '.') != dot));
}

static void count_leaf(struct survey *survey, struct str stack)
{
	const char *separator = str_last(stack, ';');
	struct str leaf = { separator ? separator + 1 : stack.at, stack.end };
	bool as_kernel = str_drop(&leaf, "_[k]");
	if (as_kernel || str_drop(&leaf, "_[i]")) {
		survey->marked_leaves++;
		survey->class_leaves += is_java_class(leaf, as_kernel);
	}
	survey->kernel_callers += str_find(stack, "_[k];") != NULL;
}

static void count_stack(struct survey *survey, uint64_t number, struct str text,
			const struct folded_line *line)
{
	survey->stacks++;
	survey->nested += line->kind == FOLDED_NESTED;
	survey->two_counts += folded_line_parse(line->stack).kind >= FOLDED_FLAT;
	if (line->kind == FOLDED_FLAT) {
		survey->prose += folded_line_wording(line) == WORDING_PROSE;
		/* Such as `perf script -F comm,tid`, which right-aligns the name. */
		survey->padded +=
			(is_blank(*text.at) && line->stack.end - text.at == MAX_COMM_BYTES + 1) ||
			is_blank(line->stack.end[1]) || str_find(line->stack, "  ");
	}
	if (prefix_is_in_name(line->root) && !survey->prefixed++)
		survey->first_prefixed = line_excerpt(number, text);
	count_leaf(survey, line->stack);
}

static struct survey take_survey(struct bytes start)
{
	struct survey survey = { 0 };
	struct lines lines = lines_of(start);
	bool after_nested = false;
	for (struct str text; lines_take(&lines, &text);) {
		if (str_empty(lines.window) && start.size >= FORMAT_PROBE_BYTES && lines.number > 1)
			break; /* the probe may end within this line */
		struct folded_line line = folded_line_parse(text);
		if (line.kind >= FOLDED_FLAT)
			count_stack(&survey, lines.number, text, &line);
		else if (line.kind != FOLDED_COMMENT)
			survey.others += !line_is_chatter(text);
		survey.has_nested_pair |= after_nested && line.kind == FOLDED_NESTED;
		after_nested = line.kind == FOLDED_NESTED;
	}
	survey.others += lines.skipped;
	survey.has_nested_pair &= !lines.skipped;
	return survey;
}

/* Prose and tables have lines that end in a number too, so lines with no ';' prove little. */
static bool is_folded(struct survey survey)
{
	if (survey.nested)
		return survey.stacks >= survey.others || survey.has_nested_pair;
	return survey.stacks > 4 * survey.others && survey.prose * 2 <= survey.stacks &&
	       survey.padded * 2 < survey.stacks;
}

bool folded_recognise(struct bytes start)
{
	return is_folded(take_survey(start));
}

bool folded_is_differential(struct bytes start)
{
	struct survey survey = take_survey(start);
	return survey.nested && survey.two_counts == survey.stacks && is_folded(survey);
}

/* Ends the name in place. */
static struct named_frame frame_of(char *name, size_t size, bool is_class)
{
	struct named_frame frame = { .function = name, .verbatim = true };
	struct str text = { name, name + size };
	if (size > strlen("_[k]") && name[size - 1] == ']') {
		/* async-profiler adds _[0] for interpreted Java and _[1] for its first compiler. */
		if (str_drop(&text, "_[j]") || str_drop(&text, "_[0]") || str_drop(&text, "_[1]")) {
			frame.kind = DSO_JIT;
		} else if (str_drop(&text, "_[i]")) {
			frame.inlined = !is_class;
		} else if (str_drop(&text, "_[k]") && !is_class) {
			frame.kind = DSO_KERNEL;
			frame.path = KERNEL_NAME;
		}
	}
	name[str_size(text)] = '\0';
	return frame;
}

static struct error *split_frames(struct folded *folded, struct str stack)
{
	folded->names.count = folded->frames.count = 0;
	buffer_append(&folded->names, stack.at, str_size(stack));
	buffer_append(&folded->names, "", 1);
	char *names = folded->names.items;
	for (size_t end = str_size(stack);;) {
		char *separator = memrchr(names, ';', end);
		size_t start = separator ? (size_t)(separator - names) + 1 : 0;
		if (end - start > MAX_NAME_BYTES)
			return error_new("a name is longer than the limit of %d bytes",
					 MAX_NAME_BYTES);
		bool is_class = folded->leaves_are_classes && !folded->frames.count;
		/* Some tools end every frame with a semicolon. */
		if (end > start)
			vec_push(&folded->frames, frame_of(names + start, end - start, is_class));
		if (folded->frames.count > MAX_STACK_DEPTH)
			return error_new("the stack is deeper than the limit of %d frames",
					 MAX_STACK_DEPTH);
		if (!separator)
			break;
		end = start - 1;
	}
	/* Inlined code is its holder's kind of code. */
	for (size_t i = folded->frames.count; i-- > 1;) {
		struct named_frame *holder = &folded->frames.items[i], *frame = holder - 1;
		if (frame->inlined) {
			frame->kind = holder->kind;
			frame->path = holder->path;
		}
	}
	return NULL;
}

static void note_root(struct folded *folded, const struct folded_line *line)
{
	uint64_t number = folded->lines.number;
	uint32_t id = strpool_id(&folded->root_names, line->root.at, str_size(line->root));
	bool is_new = id > folded->roots.count;
	if (is_new)
		vec_push(&folded->roots, (struct root){ .wording = folded_line_wording(line),
							.first_line = number });
	struct root *root = &folded->roots.items[id - 1];
	root->last_line = number;
	root->is_capitalised = !str_empty(line->root) && isupper((unsigned char)*line->root.at);
	if (line->kind == FOLDED_NESTED) {
		root->is_proven |= !is_new;
		root->is_nested = true;
		folded->has_capitalised_nested |= root->is_capitalised;
		folded->first_nested = folded->has_nested ? folded->first_nested : number;
		folded->last_nested = number;
		folded->has_nested = true;
		folded->gap_below = 0;
	}
}

static void note_gap(struct folded *folded)
{
	if (!folded->has_nested)
		folded->gap_above = folded->lines.number;
	else if (!folded->gap_below)
		folded->gap_below = folded->lines.number;
}

/* "Build 4711", next to stacks none of which starts with a capital. */
static bool is_caption(const struct folded *folded, const struct root *root)
{
	return folded->has_nested && !root->is_nested && root->is_capitalised &&
	       !folded->has_capitalised_nested && root->first_line == root->last_line &&
	       (root->first_line < folded->first_nested || root->first_line > folded->last_nested);
}

/* A word is believed among the stacks, but not apart from them. */
static uint64_t doubtful_line(const struct folded *folded, const struct root *root)
{
	if (is_caption(folded, root))
		return root->first_line;
	if (root->is_proven || root->wording == WORDING_CODE)
		return 0;
	if (root->wording == WORDING_PROSE ||
	    (folded->has_nested && root->first_line < folded->gap_above))
		return root->first_line;
	return folded->gap_below && root->last_line > folded->gap_below ? root->last_line : 0;
}

static struct error *check_roots(const struct folded *folded)
{
	for (uint32_t i = 0; i < folded->roots.count; i++) {
		uint64_t number = doubtful_line(folded, &folded->roots.items[i]);
		if (number)
			return line_error(
				line_excerpt(number,
					     str_of(strpool_text(&folded->root_names, i + 1))),
				"reads like prose, but the line ends in a number as a stack does; "
				"delete the line, or start it with ';' if it is a stack");
	}
	return NULL;
}

static struct error *read_line(struct folded *folded, struct str text)
{
	struct lines *lines = &folded->lines;
	struct folded_line line = folded_line_parse(text);
	if (line.kind >= FOLDED_FLAT) {
		note_root(folded, &line);
		lines_count_sample(lines);
		TRY(error_wrap(split_frames(folded, line.stack), "line %" PRIu64, lines->number));
		struct sample_record sample = { .cpu = NO_ID,
						.count = line.count,
						.weight = line.count,
						.depth = folded->frames.count,
						.frames = folded->frames.items };
		return sink_emit(folded->sink, &(struct record){ .type = RECORD_SAMPLE,
								 .time = NO_TIME,
								 .pid = NO_ID,
								 .tid = NO_ID,
								 .sample = sample });
	}
	/* One line can hold most of the profile, so none may be dropped unless the text was cut. */
	if (line.kind == FOLDED_BROKEN && !lines->unended)
		return line_error(line_excerpt(lines->number, text),
				  "is a stack that does not end in a plain number; mend its count, "
				  "or join the line to the next if it was wrapped");
	if (line.kind != FOLDED_COMMENT)
		lines_skip(lines, lines->number);
	if (line.kind != FOLDED_COMMENT || str_empty(text))
		note_gap(folded);
	return NULL;
}

static struct error *read_lines(struct folded *folded, bool may_be_prose)
{
	struct event_record event = { .name = UNNAMED_EVENT,
				      .counts_unknown = true,
				      .call_graph = CALL_GRAPH_CHAIN };
	TRY(sink_emit(folded->sink, &(struct record){ .type = RECORD_EVENT, .event = event }));
	for (struct str text;;) {
		TRY(lines_next(&folded->lines, &text));
		if (!text.at)
			break;
		TRY(read_line(folded, text));
	}
	if (may_be_prose || folded->has_nested)
		TRY(check_roots(folded));
	return lines_report_skipped(&folded->lines, folded->sink);
}

struct error *folded_read(struct input *input, const struct read_options *options,
			  const struct record_sink *sink)
{
	struct bytes start;
	TRY(input_peek(input, FORMAT_PROBE_BYTES, &start));
	start.size = MIN(start.size, FORMAT_PROBE_BYTES);
	struct survey survey = take_survey(start);
	if (survey.prefixed * 2 > survey.stacks)
		return line_error(survey.first_prefixed, PREFIX_CAUSE
				  ", or start each with ';' if that is a frame's name");
	/* async-profiler ends the stack of an allocation or a lock with the object's class, and
	 * there its marks say where the object was put. */
	struct folded folded = { .lines.input = input,
				 .sink = sink,
				 .leaves_are_classes = survey.class_leaves &&
						       survey.marked_leaves >= survey.nested &&
						       !survey.kernel_callers };
	TRY(sink_fact(sink, FACT_FORMAT, "folded"));
	/* A list of single frames is whatever the user says that it is. */
	struct error *error = read_lines(&folded, !options->format);
	vec_free(&folded.names);
	vec_free(&folded.frames);
	strpool_free(&folded.root_names);
	vec_free(&folded.roots);
	return error;
}
