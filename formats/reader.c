#include "formats/reader.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/text.h"
#include "formats/counters/perf_stat.h"
#include "formats/counters/proc_dumps.h"
#include "formats/counters/sadf.h"
#include "formats/counters/sysstat.h"
#include "formats/counters/time_table.h"
#include "formats/counters/vmstat.h"
#include "formats/ftrace/dat.h"
#include "formats/ftrace/systrace.h"
#include "formats/ftrace/text.h"
#include "formats/mistaken.h"
#include "formats/perf/reader.h"
#include "formats/perfetto/reader.h"
#include "formats/pprof/reader.h"
#include "formats/simpleperf/report_sample.h"
#include "formats/simpleperf/report_sample_text.h"
#include "formats/text/bcc.h"
#include "formats/text/bpftrace.h"
#include "formats/text/folded.h"
#include "formats/text/prefix.h"
#include "formats/text/script.h"
#include "formats/text/utf16.h"
#include "formats/trace_event/reader.h"
#include "formats/translator.h"

/* X(name, prefix of its functions, is text). The first that recognises a file reads it, so the
 * laxer formats come last. */
#define EACH_FORMAT(X)                                                                             \
	X("perf", perf, false)                                                                     \
	X("simpleperf-proto", report_sample, false)                                                \
	X("trace-dat", trace_dat, false)                                                           \
	X("systrace", systrace, false)                                                             \
	X("pprof", pprof, false)                                                                   \
	X("perfetto", perfetto, false)                                                             \
	X("trace-event", trace_event, false)                                                       \
	X("simpleperf-text", report_sample_text, true)                                             \
	X("ftrace", ftrace, true)                                                                  \
	X("perf-stat", perf_stat, true)                                                            \
	X("sysstat", sysstat, true)                                                                \
	X("sadf", sadf, true)                                                                      \
	X("vmstat", vmstat, true)                                                                  \
	X("proc-dumps", proc_dumps, true)                                                          \
	X("bpftrace", bpftrace, true)                                                              \
	X("bcc", bcc, true)                                                                        \
	X("perf-script", script, true)                                                             \
	X("table", time_table, true)                                                               \
	X("folded", folded, true)

#define FORMAT_NAME(name, prefix, is_text) name,
#define FORMAT_ROW(name, prefix, is_text) { name, prefix##_recognise, prefix##_read, is_text },

const char *const capture_format_names[] = { EACH_FORMAT(FORMAT_NAME) NULL };

static const struct format {
	const char *name;
	bool (*recognise)(struct bytes start);
	struct error *(*read)(struct input *input, const struct read_options *options,
			      const struct record_sink *sink);
	bool is_text;
} formats[] = { EACH_FORMAT(FORMAT_ROW) };

static const struct format *find_format(struct bytes start, bool is_text)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (formats[i].is_text == is_text && formats[i].recognise(start))
			return &formats[i];
	}
	return NULL;
}

static struct error *peek_start(struct input *input, size_t size, struct bytes *out)
{
	TRY(input_peek(input, size, out));
	out->size = MIN(out->size, size);
	return NULL;
}

/* Empty unless it is text. The caller owns the result. */
static char *describe_first_line(struct bytes start)
{
	struct lines lines = lines_of(start);
	struct str line = { 0 };
	while (lines_take(&lines, &line) && str_empty(line))
		continue;
	if (memchr(start.data, '\0', start.size))
		return xstrdup("");
	return xasprintf(" (line %" PRIu64 " is \"%s\")", lines.number,
			 line_excerpt(lines.number, line).text);
}

/* Text has no magic number, and a long header or first line can fill the probe. */
static struct error *probe(struct input *input, const struct format **out)
{
	struct bytes start;
	for (size_t wanted = FORMAT_PROBE_BYTES; wanted <= MAX_LINE_BYTES; wanted *= 16) {
		TRY(peek_start(input, wanted, &start));
		if ((*out = find_format(start, false)))
			return NULL;
		const char *advice = mistaken_file(start);
		if (advice && !start.size && input_is_cut_off(input))
			return error_new(
				"the compressed data is cut off at its start; copy it again");
		if (advice)
			return error_new("%s", advice);
		TRY(prefix_check(start, false));
		if ((*out = find_format(start, true)))
			return NULL;
		if (start.size < wanted)
			break;
		if (wanted == MAX_LINE_BYTES && !memchr(start.data, '\n', wanted) &&
		    !memchr(start.data, '\0', wanted))
			return error_new("line 1 is longer than the limit of %d bytes",
					 MAX_LINE_BYTES);
	}
	TRY(prefix_check(start, true));
	SCOPED(free_at) char *first = describe_first_line(start);
	return error_new(
		"not a capture that pdb knows%s; it reads perf.data, simpleperf, pprof, trace.dat, systrace, "
		"Perfetto and Trace Event files, perf script, ftrace, bpftrace, bcc and folded text, and logs of counters, which "
		"--input-format can name",
		first);
}

static struct error *take_off_utf16(struct input *input)
{
	struct bytes start;
	bool was_utf16;
	TRY(utf16_take_off(input, &was_utf16));
	if (!was_utf16)
		return NULL;
	TRY(input_peek(input, FORMAT_PROBE_BYTES, &start));
	struct cursor text = cursor_over(start, false);
	cursor_skip(&text, bytes_start_with(start, "\xef\xbb\xbf", 3) ? 3 : 0);
	start = cursor_bytes(&text, cursor_left(&text));
	/* Only the magic number is left to go by, and gzip's starts with 0x1f. */
	if (bytes_start_with(start, "PERFILE2", 8) || bytes_start_with(start, "2ELIFREP", 8) ||
	    bytes_start_with(start, "SIMPLEPERF", 10) || bytes_start_with(start, "\x1f", 1))
		return error_new(
			"this binary capture was saved as UTF-16 text, as PowerShell's > "
			"does, and cannot be repaired; copy it again with `adb pull` or scp");
	return NULL;
}

const char *capture_format_name(struct input *input)
{
	const struct format *format = NULL;
	struct error *error = take_off_utf16(input);
	error_free(error ? error : probe(input, &format));
	return format ? format->name : NULL;
}

/* Text that does not look like the format that it is said to have must prove to be nothing else. */
struct trial {
	const struct record_sink *sink;
	const char *format;
	bool has_samples;
};

static struct error *accept_on_trial(void *context, const struct record *record)
{
	struct trial *trial = context;
	trial->has_samples |= record->type == RECORD_SAMPLE || record->type == RECORD_COUNTER;
	if (record->type == RECORD_NOTE && record->note.id == NOTE_LINES_SKIPPED)
		return error_new("this is not %s text, or not all of it is: %s", trial->format,
				 record->note.message);
	return sink_emit(trial->sink, record);
}

static struct error *read_as_named(struct input *input, const struct read_options *options,
				   const struct record_sink *sink)
{
	const struct format *format = &formats[text_index(capture_format_names, options->format)];
	struct bytes start;
	TRY(peek_start(input, FORMAT_PROBE_BYTES, &start));
	if (format->is_text)
		TRY(prefix_check(start, false));
	if (format->recognise(start))
		return format->read(input, options, sink);
	const struct format *binary = find_format(start, false);
	if (binary || !format->is_text)
		return error_new("this is no %s file%s%s", format->name, binary ? ", but " : "",
				 binary ? binary->name : "");
	struct trial trial = { .sink = sink, .format = format->name };
	TRY(format->read(input, options,
			 &(struct record_sink){ .accept = accept_on_trial, .context = &trial }));
	return trial.has_samples
		       ? NULL
		       : error_new("this is not %s text: it has no samples", format->name);
}

static struct error *read_as_recognised(struct input *input, const struct read_options *options,
					const struct record_sink *sink)
{
	const struct format *format;
	TRY(probe(input, &format));
	return format->read(input, options, sink);
}

struct error *capture_read(struct input *input, const struct read_options *options,
			   const struct record_sink *sink)
{
	TRY(take_off_utf16(input));
	SCOPED(translator_free) struct translator translator = { .sink = sink };
	struct record_sink translating = translator_sink(&translator);
	TRY((options->format ? read_as_named : read_as_recognised)(input, options, &translating));
	return sink_note(sink, NOTE_CUT_OFF, input_is_cut_off(input),
			 "the file is cut off; what came before the cut was read");
}
