#include "formats/ftrace/systrace.h"

#include <inttypes.h>

#include "base/decompress.h"
#include "base/text.h"
#include "formats/ftrace/text.h"
#include "formats/newlines.h"
#include "formats/text/lines.h"

/* Before "TRACE:" there is only what atrace and the shell have to say. */
#define ATRACE_PREAMBLE_BYTES 4096

#define BLOCK_START "<script class=\"trace-data\""
#define STRING_START "var linuxPerfData = \""
/* How a line ends inside that string. */
#define STRING_LINE_END "\\n\\"

/* Where the zlib stream begins, or 0. A terminal has put as many CRs before each of its LFs as
 * before the one that ends "TRACE:". */
static size_t find_compressed(struct bytes start, size_t *returns)
{
	start.size = MIN(start.size, ATRACE_PREAMBLE_BYTES);
	struct str text = str_over(start);
	const char *title = str_find(text, "TRACE:");
	if (!title || str_first((struct str){ text.at, title }, '\0'))
		return 0;
	text.at = title + strlen("TRACE:");
	for (*returns = 0; *returns < MAX_ADDED_RETURNS && str_take(&text, "\r");)
		++*returns;
	if (!str_take(&text, "\nx") || str_empty(text) || ('x' << 8 | (uint8_t)*text.at) % 31 ||
	    *text.at & 0x20)
		return 0;
	return (size_t)(text.at - 1 - (const char *)start.data);
}

enum page_part { IN_MARKUP, AT_BLOCK_START, IN_TRACE, IN_PROCESSES, IN_THREADS, IN_OTHER_BLOCK };

/* Where the trace begins: in a page's markup, or straight away if it was cut out of its string. */
static bool find_page(struct bytes start, enum page_part *first_part)
{
	struct lines lines = lines_of(start);
	struct str line = { 0 };
	while (lines_take(&lines, &line) && str_empty(line))
		continue;
	*first_part = str_ends(line, STRING_LINE_END) ? IN_TRACE : IN_MARKUP;
	if (*first_part == IN_TRACE)
		return str_starts(line, "# tracer: ");
	/* The trace itself is megabytes further on, after the viewer. */
	static const char *const signs[] = { "Android System Trace", "tr-ui-timeline-view",
					     BLOCK_START, STRING_START };
	bool is_markup = str_starts(str_trim(line), "<") && !str_starts(str_trim(line), "<...>") &&
			 !str_starts(str_trim(line), "<idle>");
	for (size_t i = 0; is_markup && i < COUNT_OF(signs); i++) {
		if (str_find(str_over(start), signs[i]))
			return true;
	}
	return false;
}

/* Passes on the lines of the trace, and a blank one for each other, so that they keep their
 * numbers. */
struct page_filter {
	const struct record_sink *sink;
	struct lines lines;
	enum page_part part;
	bool is_in_string, has_trace;
	uint64_t skipped_blocks, lines_passed;
	struct buffer text;
	size_t taken;
};

/* A row of `ps -AT -o USER,PID,TID,CMD`, which knows the process where the kernel has forgotten. */
static struct error *read_thread(const struct page_filter *page, struct str line)
{
	struct record record = { .type = RECORD_COMM, .time = NO_TIME };
	str_take_word(&line);
	if (!str_to_id(str_take_word(&line), &record.pid) ||
	    !str_to_id(str_take_word(&line), &record.tid) || record.pid <= 0 || record.tid <= 0)
		return NULL;
	line = str_trim(line);
	SCOPED(free_at) char *name = xstrndup(line.at, str_size(line));
	record.comm.name = name;
	return sink_emit(page->sink, &record);
}

static bool is_title_of_threads(struct str line)
{
	static const char *const titles[] = { "USER", "PID", "TID", "CMD" };
	for (size_t i = 0; i < COUNT_OF(titles); i++) {
		if (!str_is(str_take_word(&line), titles[i]))
			return false;
	}
	return true;
}

/* Each of systrace's agents writes a block. Its own holds only the marks that align their clocks.
 */
static enum page_part kind_of_block(struct page_filter *page, struct str first_line)
{
	if (str_is(first_line, "PROCESS DUMP"))
		return IN_PROCESSES;
	if (ftrace_recognise(
		    (struct bytes){ (const uint8_t *)first_line.at, str_size(first_line) }) ||
	    str_is(first_line, "TRACE:"))
		return IN_TRACE;
	page->skipped_blocks += !str_find(first_line, "\"clock-domain\": \"SYSTRACE\"");
	return IN_OTHER_BLOCK;
}

static void pass_on(struct page_filter *page, struct str line)
{
	page->has_trace = true;
	if (page->is_in_string && !str_drop(&line, STRING_LINE_END) &&
	    (str_drop(&line, "\\n\";") || str_drop(&line, "\";")))
		page->part = IN_MARKUP;
	buffer_append(&page->text, line.at, str_size(line));
}

static struct error *read_page_line(struct page_filter *page, struct str line)
{
	struct str trimmed = str_trim(line);
	if (page->part == IN_MARKUP) {
		page->is_in_string = str_starts(trimmed, STRING_START);
		if (page->is_in_string || str_starts(trimmed, BLOCK_START))
			page->part = page->is_in_string ? IN_TRACE : AT_BLOCK_START;
		return NULL;
	}
	/* A marker's text may end with the tag too, but not indented as systrace writes it. */
	bool ends_block = str_starts(trimmed, "</script>") || str_drop(&line, "  </script>") ||
			  (page->part != IN_TRACE && str_ends(line, "</script>"));
	if (str_starts(trimmed, "</script>"))
		line.end = line.at;
	if (page->part == AT_BLOCK_START && !str_empty(str_trim(line)))
		page->part = kind_of_block(page, str_trim(line));
	if (page->part == IN_TRACE)
		pass_on(page, line);
	else if (page->part == IN_THREADS)
		TRY(read_thread(page, line));
	else if (page->part == IN_PROCESSES && is_title_of_threads(line))
		page->part = IN_THREADS;
	if (ends_block)
		page->part = IN_MARKUP;
	return NULL;
}

/* Of a last line that has no newline. */
static bool is_whole(struct str line)
{
	return str_ends(line, "</script>") || str_ends(line, STRING_LINE_END) ||
	       str_ends(line, "\";");
}

static struct error *refill(struct page_filter *page, struct input *source, size_t wanted)
{
	page->lines.input = source;
	page->text.count = page->taken = 0;
	while (page->text.count < wanted) {
		struct str line;
		TRY(lines_next(&page->lines, &line));
		/* A line with a NUL in it was left out. In its place goes one that will be counted.
		 */
		for (; page->lines_passed + (line.at != NULL) < page->lines.number;
		     page->lines_passed++)
			buffer_puts(&page->text, page->part == IN_TRACE ? "?\n" : "\n");
		if (!line.at)
			break;
		if (page->lines.unended && page->part == IN_TRACE && !is_whole(line))
			input_mark_cut_off(source);
		else
			TRY(read_page_line(page, line));
		buffer_puts(&page->text, "\n");
		page->lines_passed++;
	}
	return NULL;
}

static struct error *finish_page(const struct page_filter *page, struct input *source)
{
	if (!page->has_trace)
		return error_new(
			"this systrace page holds no ftrace text; it may be cut off, so copy it again");
	if (page->part == IN_TRACE && !page->is_in_string)
		input_mark_cut_off(source);
	return sink_note(page->sink, NOTE_PAGE_PARTS_SKIPPED, page->skipped_blocks,
			 "%" PRIu64
			 " block%s of the page, such as JSON, %s not ftrace text and went unread",
			 page->skipped_blocks, plural((double)page->skipped_blocks),
			 page->skipped_blocks == 1 ? "is" : "are");
}

static struct error *read_page(void *state, struct input *source, uint8_t *out, size_t room,
			       size_t *size)
{
	struct page_filter *page = state;
	if (page->taken == page->text.count)
		TRY(refill(page, source, room));
	*size = MIN(room, page->text.count - page->taken);
	if (*size)
		memcpy(out, page->text.items + page->taken, *size);
	page->taken += *size;
	return *size ? NULL : finish_page(page, source);
}

static void release_page(void *state)
{
	struct page_filter *page = state;
	vec_free(&page->text);
	free(page);
}

bool systrace_recognise(struct bytes start)
{
	return find_compressed(start, &(size_t){ 0 }) || find_page(start, &(enum page_part){ 0 });
}

struct error *systrace_read(struct input *input, const struct read_options *options,
			    const struct record_sink *sink)
{
	(void)options;
	struct bytes start;
	size_t returns;
	TRY(input_peek(input, FORMAT_PROBE_BYTES, &start));
	size_t offset = find_compressed(start, &returns);
	if (offset) {
		input_consume(input, offset);
		newlines_remove_returns(input, returns);
		input_add_filter(input, decompress_zlib_filter());
	} else {
		struct page_filter *page = xcalloc(1, sizeof(*page));
		find_page(start, &page->part);
		page->sink = sink;
		page->is_in_string = page->part == IN_TRACE;
		input_add_filter(input, (struct input_filter){ .read = read_page,
							       .release = release_page,
							       .state = page });
	}
	TRY(sink_fact(sink, FACT_FORMAT, offset ? "atrace" : "systrace"));
	return ftrace_read_entries(input, sink);
}
