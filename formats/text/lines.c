#include "formats/text/lines.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "formats/reader.h"

static char terminator_of(struct span text)
{
	return span_first(text, '\n') || !span_first(text, '\r') ? '\n' : '\r';
}

struct lines lines_of(struct bytes start)
{
	struct span text = span_over(start);
	return (struct lines){ .window = text, .terminator = terminator_of(text) };
}

/* `stop` is the line's terminator, or NULL for a last line that has none. */
static bool cut_line(struct lines *lines, const char *stop, struct span *out)
{
	struct span line = { lines->window.at, stop ? stop : lines->window.end };
	lines->window.at = stop ? stop + 1 : line.end;
	lines->number++;
	lines->unended = !stop;
	while (line.at < line.end &&
	       (is_blank(line.end[-1]) || line.end[-1] == '\r' || line.end[-1] == '\x1a'))
		line.end--;
	/* Files that were joined have a mark each. */
	span_take(&line, "\xef\xbb\xbf");
	*out = line;
	if (!span_first(line, '\0'))
		return true;
	lines_skip(lines, lines->number);
	return false;
}

bool lines_take(struct lines *lines, struct span *line)
{
	while (!span_empty(lines->window)) {
		if (cut_line(lines, span_first(lines->window, lines->terminator), line))
			return true;
	}
	return false;
}

/* Reads on until the window holds a whole line or the input's end. */
static struct error *refill(struct lines *lines, const char **stop)
{
	size_t held = span_size(lines->window);
	input_consume(lines->input, lines->peeked - held);
	for (;; held = lines->peeked) {
		struct bytes next;
		TRY(input_peek(lines->input, MAX(held + 1, FORMAT_PROBE_BYTES), &next));
		lines->window = span_over(next);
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

struct error *lines_next(struct lines *lines, struct span *line)
{
	for (;;) {
		const char *stop = span_first(lines->window, lines->terminator);
		if (!stop)
			TRY(refill(lines, &stop));
		if (span_empty(lines->window)) {
			*line = (struct span){ 0 };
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

void lines_skip(struct lines *lines, uint64_t number)
{
	if (!lines->skipped++ || number < lines->first_skipped)
		lines->first_skipped = number;
}

struct error *lines_report_skipped(const struct lines *lines, const struct record_sink *sink)
{
	if (lines->skipped == 1)
		return emit_note(sink, NOTE_LINES_SKIPPED, 1, "1 line was skipped: line %" PRIu64,
				 lines->first_skipped);
	return emit_note(sink, NOTE_LINES_SKIPPED, lines->skipped,
			 "%" PRIu64 " lines were skipped; the first is line %" PRIu64,
			 lines->skipped, lines->first_skipped);
}

/* "me@host:~$ ", "[me@host dir]# ", "coral:/ $ ", "bash-5.2$ ", "/ # ", "PS C:\work> ". */
static bool is_prompt(struct span line)
{
	if (span_starts(line, "PS ") || (span_size(line) > 3 && !memcmp(line.at + 1, ":\\", 2)))
		return span_first(line, '>');
	for (const char *p = line.at; p + 1 < line.end; p++) {
		if ((*p != '$' && *p != '#' && *p != '%') || p[1] != ' ')
			continue;
		struct span before = { line.at, p };
		return span_empty(before) || span_first(before, '@') || span_first(before, '~') ||
		       span_find(before, ":/") || span_find(before, "sh-") || *line.at == '/';
	}
	return false;
}

bool line_is_chatter(struct span line)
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
		NULL,
	};
	return span_starts_any(line, starts) || is_prompt(line);
}
