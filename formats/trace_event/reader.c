#include "formats/trace_event/reader.h"

#include "base/text.h"
#include "formats/ftrace/text.h"
#include "formats/text/str.h"
#include "formats/trace_event/events.h"

struct reader {
	struct input *input;
	struct trace trace;
	struct json_events events;
	bool has_events;

	struct buffer kernel_text;   /* systemTraceEvents */
	VEC(uint32_t) kernel_events; /* from its reader's numbers to the trace's */
	struct record_sink naming;
};

/* What says how to show the trace, or where it was made, and holds none of its events. */
static bool is_description(const char *section)
{
	static const char *const sections[] = { "metadata", "otherData", "", NULL };
	return text_index(sections, section) >= 0;
}

static struct error *accept_piece(void *context, const char *section,
				  const struct json_value *piece)
{
	struct reader *reader = context;
	reader->trace.held.names.file_size = input_offset(reader->input);
	if (!section || text_equal(section, "traceEvents")) {
		reader->has_events = true;
		return json_events_add(&reader->events, piece);
	}
	if (text_equal(section, "samples")) {
		reader->has_events = true;
		return json_events_add_sample(&reader->events, piece);
	}
	if (text_equal(section, "stackFrames")) {
		json_events_add_frame(&reader->events, piece);
	} else if (text_equal(section, "systemTraceEvents") && piece->type == JSON_STRING &&
		   ftrace_recognise((struct bytes){ (const uint8_t *)piece->text,
						    MIN(piece->size, FORMAT_PROBE_BYTES) })) {
		reader->has_events = true;
		buffer_append(&reader->kernel_text, piece->text, piece->size);
	} else if ((piece->first || piece->size > FORMAT_PROBE_BYTES ||
		    (piece->size && text_ends_with(section, "Events"))) &&
		   !is_description(section)) {
		tally_add(&reader->trace.unread, section, 1);
	}
	return NULL;
}

/* The kernel's records are in order already, and the others are slotted in between them. */
static struct error *accept_kernel_record(void *context, const struct record *record)
{
	struct reader *reader = context;
	struct held_records *held = &reader->trace.held;
	if (record->type == RECORD_FACT && text_equal(record->fact.key, FACT_FORMAT))
		return NULL;
	if (record->type == RECORD_EVENT)
		vec_push(&reader->kernel_events, held->event_count++);
	if (record->type < RECORD_MAP || record->time == NO_TIME)
		return sink_emit(held->sink, record);
	struct record merged = *record;
	merged.time = MIN(record->time, MAX_HELD_TIME) + held->shift;
	if (record->type == RECORD_SAMPLE)
		merged.sample.event = reader->kernel_events.items[record->sample.event];
	TRY(held_deliver(held, merged.time, &reader->naming));
	return sink_emit(&reader->naming, &merged);
}

static struct error *read_kernel_text(struct reader *reader, const struct read_options *options)
{
	SCOPED(input_close_at) struct input *text = NULL;
	TRY(input_open_memory((struct bytes){ (const uint8_t *)reader->kernel_text.items,
					      reader->kernel_text.count },
			      &text));
	return ftrace_read(
		text, options,
		&(struct record_sink){ .accept = accept_kernel_record, .context = reader });
}

static struct error *read_document(struct reader *reader, const struct read_options *options)
{
	struct held_records *held = &reader->trace.held;
	TRY(json_read(reader->input, (struct json_handler){ accept_piece, reader }));
	if (!reader->has_events)
		return error_new(input_is_cut_off(reader->input)
					 ? "the file is cut off before its first event"
					 : "this is JSON, but has no trace events");
	v8_profiles_finish(&reader->events.profiles);
	TRY(held_finish(held));
	TRY(task_table_finish(&reader->trace.tasks, held->sink, &reader->naming));
	if (reader->kernel_text.count)
		TRY(error_wrap(read_kernel_text(reader, options), "systemTraceEvents"));
	TRY(held_deliver(held, INT64_MAX, &reader->naming));
	return trace_report(&reader->trace);
}

static bool take_token(struct str *text, const char *token)
{
	while (!str_empty(*text) && *text->at && strchr(" \t\r\n", *text->at))
		text->at++;
	return str_take(text, token);
}

bool trace_event_recognise(struct bytes start)
{
	/* Each of these can be longer than the probe, and come before the events. */
	static const char *const first_keys[] = { "metadata\"", "otherData\"", "stackFrames\"",
						  "schemaVersion\"", NULL };
	struct str text = str_over(start);
	str_take(&text, "\xef\xbb\xbf");
	if (take_token(&text, "["))
		return take_token(&text, "{") && str_find(text, "\"ph\"");
	if (!take_token(&text, "{") || !take_token(&text, "\""))
		return false;
	bool is_likely = start.size >= FORMAT_PROBE_BYTES && str_starts_any(text, first_keys);
	text.at--;
	return is_likely || str_find(text, "\"traceEvents\"") ||
	       str_find(text, "\"systemTraceEvents\"");
}

struct error *trace_event_read(struct input *input, const struct read_options *options,
			       const struct record_sink *sink)
{
	TRY(sink_fact(sink, FACT_FORMAT, "Trace Event JSON"));
	struct reader reader = { .input = input };
	trace_start(&reader.trace, sink);
	reader.events.trace = reader.events.profiles.trace = &reader.trace;
	struct error *error = read_document(&reader, options);
	json_events_free(&reader.events);
	trace_free(&reader.trace);
	vec_free(&reader.kernel_text);
	vec_free(&reader.kernel_events);
	return error;
}
