#include "formats/text/lines.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "formats/reader.h"

/* Damage is borne while it is well under the noise of sampling. */
#define SAMPLES_PER_DAMAGE 100
/* More skipped lines than prompts and warnings explain, in a text that gave no sample. */
#define MAX_LINES_AROUND_NOTHING 20
/* With this much, and more than there are samples, reading on is a waste of time. */
#define HOPELESS_DAMAGE 10000

static char terminator_of(struct str text)
{
	return str_first(text, '\n') || !str_first(text, '\r') ? '\n' : '\r';
}

struct lines lines_of(struct bytes start)
{
	struct str text = str_over(start);
	return (struct lines){ .window = text, .terminator = terminator_of(text) };
}

/* A full stop after a digit is rather a time that was cut short. */
static bool ends_as_prose(struct str line)
{
	bool follows_digit = str_size(line) > 1 && is_digit(line.end[-2]);
	return line.end[-1] == '.' ? !follows_digit : strchr("!?`", line.end[-1]) != NULL;
}

/* `stop` is the line's terminator, or NULL for a last line that has none. */
static bool cut_line(struct lines *lines, const char *stop, struct str *out)
{
	struct str line = { lines->window.at, stop ? stop : lines->window.end };
	lines->window.at = stop ? stop + 1 : line.end;
	lines->number++;
	lines->unended = !stop;
	while (line.at < line.end &&
	       (is_blank(line.end[-1]) || line.end[-1] == '\r' || line.end[-1] == '\x1a'))
		line.end--;
	/* Files that were joined have a mark each. */
	str_take(&line, "\xef\xbb\xbf");
	*out = line;
	lines->may_be_cut =
		!stop && !str_empty(line) && !ends_as_prose(line) && !line_is_chatter(line);
	if (!str_first(line, '\0'))
		return true;
	lines_skip(lines, lines->number);
	return false;
}

bool lines_take(struct lines *lines, struct str *line)
{
	while (!str_empty(lines->window)) {
		if (cut_line(lines, str_first(lines->window, lines->terminator), line))
			return true;
	}
	return false;
}

/* Reads on until the window holds a whole line or the input's end. */
static struct error *refill(struct lines *lines, const char **stop)
{
	if (lines->damage.count > MAX(HOPELESS_DAMAGE, lines->samples))
		return line_error(lines->damage.shown, lines->damage.cause);
	size_t held = str_size(lines->window);
	input_consume(lines->input, lines->peeked - held);
	for (;; held = lines->peeked) {
		struct bytes next;
		TRY(input_peek(lines->input, MAX(held + 1, FORMAT_PROBE_BYTES), &next));
		lines->window = str_over(next);
		lines->peeked = next.size;
		if (!lines->number)
			lines->terminator = terminator_of(lines->window);
		*stop = memchr(next.data + held, lines->terminator, next.size - held);
		if (*stop || next.size == held)
			return NULL;
		if (next.size > MAX_LINE_BYTES)
			return error_new("line %" PRIu64 " is longer than the limit of %d bytes",
					 lines->number + 1, MAX_LINE_BYTES);
	}
}

struct error *lines_next(struct lines *lines, struct str *line)
{
	for (;;) {
		const char *stop = str_first(lines->window, lines->terminator);
		if (!stop)
			TRY(refill(lines, &stop));
		if (str_empty(lines->window)) {
			*line = (struct str){ 0 };
			return NULL;
		}
		if (!cut_line(lines, stop, line))
			continue;
		if (stop || !input_is_cut_off(lines->input))
			return NULL;
		/* What is left of a number would still read as one. */
		lines_skip(lines, lines->number);
	}
}

struct line_excerpt line_excerpt(uint64_t number, struct str line)
{
	struct line_excerpt excerpt = { .number = number };
	size_t size = 0;
	line = str_trim(line);
	for (; line.at < line.end && size < EXCERPT_BYTES; line.at++) {
		if (!is_blank(*line.at))
			excerpt.text[size++] = *line.at;
		else if (!is_blank(line.at[-1]))
			excerpt.text[size++] = ' ';
	}
	if (!str_empty(line))
		memcpy(excerpt.text + size, "...", sizeof("..."));
	return excerpt;
}

struct error *line_error(struct line_excerpt line, const char *cause)
{
	return error_new("line %" PRIu64 ": \"%s\" %s", line.number, line.text, cause);
}

void lines_skip(struct lines *lines, uint64_t number)
{
	if (!lines->skipped++ || number < lines->first_skipped)
		lines->first_skipped = number;
	lines->last_skipped = MAX(lines->last_skipped, number);
}

void lines_skip_damaged(struct lines *lines, struct line_excerpt line, const char *cause)
{
	lines_skip(lines, line.number);
	lines_count_damage(lines, line, cause);
}

void lines_count_damage(struct lines *lines, struct line_excerpt line, const char *cause)
{
	struct line_damage *damage = &lines->damage;
	if (damage->count == damage->at_start) {
		damage->shown = line;
		damage->cause = cause;
	}
	damage->at_start |= !damage->count && !lines->samples;
	damage->at_end = true;
	damage->count++;
}

struct error *lines_report_skipped(const struct lines *lines, const struct record_sink *sink)
{
	/* Part of a text, as head and tail give it, may begin and end anywhere. */
	const struct line_damage *damage = &lines->damage;
	uint64_t inner = damage->count - (lines->samples ? damage->at_start + damage->at_end : 0);
	if (inner * SAMPLES_PER_DAMAGE > lines->samples)
		return line_error(damage->shown, damage->cause);
	bool is_cut = damage->at_end ||
		      (lines->may_be_cut && lines->last_skipped == lines->number) ||
		      lines->ends_early;
	TRY(sink_note(sink, NOTE_CUT_OFF, is_cut && !input_is_cut_off(lines->input),
		      "the text is cut off at its end; what came before the cut was read"));
	if (lines->skipped == 1)
		return sink_note(sink, NOTE_LINES_SKIPPED, 1, "1 line was skipped: line %" PRIu64,
				 lines->first_skipped);
	TRY(sink_note(sink, NOTE_LINES_SKIPPED, lines->skipped,
		      "%" PRIu64 " lines were skipped; the first is line %" PRIu64, lines->skipped,
		      lines->first_skipped));
	if (!lines->samples && lines->skipped > MAX_LINES_AROUND_NOTHING)
		return error_new("line %" PRIu64 ": this and %" PRIu64 " more lines could not be "
				 "read, and no sample could; give the file as the tool wrote it",
				 lines->first_skipped, lines->skipped - 1);
	return NULL;
}

/* "me@host:~$ ", "[me@host dir]# ", "coral:/ $ ", "bash-5.2$ ", "/ # ", "PS C:\work> ". */
static bool is_prompt(struct str line)
{
	if (str_starts(line, "PS ") || (str_size(line) > 3 && !memcmp(line.at + 1, ":\\", 2)))
		return str_first(line, '>');
	for (const char *p = line.at; p + 1 < line.end; p++) {
		if ((*p != '$' && *p != '#' && *p != '%') || p[1] != ' ')
			continue;
		struct str before = { line.at, p };
		return str_empty(before) || str_first(before, '@') || str_first(before, '~') ||
		       str_find(before, ":/") || str_find(before, "sh-") || *line.at == '/';
	}
	return false;
}

bool line_is_chatter(struct str line)
{
	static const char *const starts[] = {
		"Warning:",
		"WARNING:",
		"warning:",
		"Error:",
		"ERROR:",
		"error:",
		"[ perf ",
		"Failed to ",
		"Processed ",
		"Filtering for ",
		"> ",
		"+ ",
		"\xe2\x9d\xaf ",
		"\xe2\x9e\x9c ",
		"simpleperf W ",
		"simpleperf I ",
		"simpleperf E ",
		"Script started on ",
		"Script done on ",
		"Last login: ",
		"Unrecognized line: ",
		"Ignored ",
		"addr2line: ",
		"BFD: ",
		"```",
		"^C",
		NULL,
	};
	return str_starts_any(line, starts) || is_prompt(line);
}
