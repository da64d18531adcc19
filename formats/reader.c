#include "formats/reader.h"

#include "base/bounds.h"
#include "formats/mistaken.h"
#include "formats/perf/reader.h"
#include "formats/pprof/reader.h"
#include "formats/simpleperf/report_sample.h"
#include "formats/simpleperf/report_sample_text.h"
#include "formats/text/folded.h"
#include "formats/text/ftrace.h"
#include "formats/text/script.h"
#include "formats/text/utf16.h"
#include "formats/translator.h"

/* The first row that recognises a file reads it, so the laxer formats come last. */
static const struct format {
	const char *name;
	bool (*recognise)(struct bytes start);
	struct error *(*read)(struct input *input, const struct read_options *options,
			      const struct record_sink *sink);
	bool is_text;
} formats[] = {
	{ "perf", perf_recognise, perf_read },
	{ "simpleperf-proto", report_sample_recognise, report_sample_read },
	{ "pprof", pprof_recognise, pprof_read },
	{ "simpleperf-text", report_sample_text_recognise, report_sample_text_read,
	  .is_text = true },
	{ "ftrace", ftrace_recognise, ftrace_read, .is_text = true },
	{ "perf-script", script_recognise, script_read, .is_text = true },
	{ "folded", folded_recognise, folded_read, .is_text = true },
};

static const struct format *find_format(struct bytes start, bool is_text)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (formats[i].is_text == is_text && formats[i].recognise(start))
			return &formats[i];
	}
	return NULL;
}

/* Text has no magic number, and a long header or first line can fill the probe. */
static struct error *probe(struct input *input, const struct format **out)
{
	for (size_t wanted = FORMAT_PROBE_BYTES; wanted <= MAX_LINE_BYTES; wanted *= 16) {
		struct bytes start;
		TRY(input_peek(input, wanted, &start));
		start.size = MIN(start.size, wanted);
		if ((*out = find_format(start, false)))
			return NULL;
		const char *advice = mistaken_file(start);
		if (advice && !start.size && input_is_cut_off(input))
			return error_new(
				"the compressed data is cut off at its start; copy it again");
		if (advice)
			return error_new("%s", advice);
		if ((*out = find_format(start, true)))
			return NULL;
		if (start.size < wanted)
			break;
		if (wanted == MAX_LINE_BYTES && !memchr(start.data, '\n', wanted) &&
		    !memchr(start.data, '\0', wanted))
			return error_new("line 1 is longer than the limit of %d bytes",
					 MAX_LINE_BYTES);
	}
	return error_new("not a capture that pdb knows; it reads perf.data, simpleperf and pprof "
			 "files, and perf script, ftrace and folded text");
}

static struct error *take_off_utf16(struct input *input)
{
	struct bytes start;
	struct input_filter filter;
	TRY(input_peek(input, FORMAT_PROBE_BYTES, &start));
	if (!utf16_filter_for(start, &filter))
		return NULL;
	input_add_filter(input, filter);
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

struct error *read_capture(struct input *input, const struct read_options *options,
			   const struct record_sink *sink)
{
	const struct format *format;
	TRY(take_off_utf16(input));
	TRY(probe(input, &format));
	SCOPED(translator_free) struct translator translator = { .sink = sink };
	struct record_sink translating = translator_sink(&translator);
	TRY(format->read(input, options, &translating));
	return sink_note(sink, NOTE_CUT_OFF, input_is_cut_off(input),
			 "the file is cut off; what came before the cut was read");
}
