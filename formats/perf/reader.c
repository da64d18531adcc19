#include "formats/perf/reader.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/newlines.h"
#include "formats/perf/header.h"
#include "formats/perf/session.h"
#include "formats/perf/stream.h"

#define SORTING_MEMORY_BYTES (48 << 20)
#define EVENT_TYPE_BYTES 72
#define MAX_MISSING_IN_A_ROW 256

struct reading {
	struct perf_session session;
	struct perf_header header;
	struct perf_stream stream;
	struct input *input;
	const struct read_options *options;
	uint64_t id_bytes;
	bool was_killed, was_cut_off, was_mended;
};

static struct error *read_attr_entry(struct reading *reading, uint64_t offset)
{
	struct perf_attrs *attrs = &reading->session.attrs;
	uint64_t size = reading->header.attr_entry_size;
	bool big_endian = reading->header.big_endian;
	struct cursor entry, ids;
	TRY(perf_section_load((struct perf_section){ .offset = offset, .size = size },
			      reading->input, big_endian, &entry));
	TRY(perf_attrs_add(attrs, cursor_slice(&entry, size - SECTION_BYTES)));
	TRY(perf_section_load(perf_section_parse(&entry), reading->input, big_endian, &ids));
	reading->id_bytes += ids.size;
	if (reading->id_bytes > input_size(reading->input))
		return error_new("the events' lists of ids overlap");
	perf_attrs_add_ids(attrs, attrs->list.count - 1, ids);
	return NULL;
}

static struct error *read_attrs(struct reading *reading)
{
	const struct perf_header *header = &reading->header;
	uint64_t count = header->attrs.size / header->attr_entry_size;
	if (!count)
		return error_new("header: it lists no events");
	for (uint64_t i = 0; i < count; i++)
		TRY(error_wrap(read_attr_entry(reading,
					       header->attrs.offset + i * header->attr_entry_size),
			       "event %" PRIu64, i + 1));
	return NULL;
}

static struct error *read_event_types(struct reading *reading)
{
	struct cursor types;
	if (!perf_section_fits(reading->header.event_types, reading->input))
		return NULL;
	TRY(perf_section_load(reading->header.event_types, reading->input,
			      reading->header.big_endian, &types));
	while (cursor_left(&types) >= EVENT_TYPE_BYTES)
		perf_read_event_type(&reading->session, cursor_slice(&types, EVENT_TYPE_BYTES));
	return NULL;
}

static struct error *read_records(struct reading *reading, struct perf_section section)
{
	reading->stream.end = section.offset + MIN(section.size, UINT64_MAX - section.offset);
	input_seek(reading->input, section.offset);
	return perf_stream_read(&reading->stream, reading->input);
}

/* Fills `sections` from the table after the data. A section that is not there stays empty. */
static struct error *find_features(struct reading *reading, struct perf_section *sections)
{
	const struct perf_header *header = &reading->header;
	struct perf_section entry = { .offset = header->data.offset + header->data.size,
				      .size = SECTION_BYTES };
	for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!header->features[feature])
			continue;
		struct cursor c = { 0 };

		if (perf_section_fits(entry, reading->input))
			TRY(perf_section_load(entry, reading->input, header->big_endian, &c));
		struct perf_section section = perf_section_parse(&c);
		if (c.failed || !perf_section_fits(section, reading->input))
			reading->was_cut_off = true;
		else
			sections[feature] = section;
		entry.offset += SECTION_BYTES;
	}
	return NULL;
}

static struct error *read_features(struct reading *reading)
{
	struct perf_section sections[FEATURE_COUNT] = { 0 };
	TRY(find_features(reading, sections));
	for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!sections[feature].size || !perf_wants_feature(feature))
			continue;
		struct cursor body;
		struct error *error = perf_section_load(sections[feature], reading->input,
							reading->header.big_endian, &body);
		if (!error)
			error = perf_read_feature(&reading->session, feature, body);
		TRY(error_wrap(error, "feature at 0x%" PRIx64, sections[feature].offset));
	}
	return read_records(reading, sections[FEATURE_SIMPLEPERF_INIT_MAP]);
}

/* A data size of 0 means a killed recorder, unless the feature table really does come next. */
static struct error *check_ending(struct reading *reading)
{
	const struct perf_header *header = &reading->header;
	reading->was_cut_off = !perf_section_fits(header->data, reading->input);
	if (header->data.size || reading->was_cut_off)
		return NULL;
	struct perf_section first = { .offset = header->data.offset, .size = SECTION_BYTES };
	struct cursor c = { 0 };
	if (perf_section_fits(first, reading->input))
		TRY(perf_section_load(first, reading->input, header->big_endian, &c));
	first = perf_section_parse(&c);
	reading->was_killed =
		first.offset <= header->data.offset || !perf_section_fits(first, reading->input);
	return NULL;
}

static struct error *read_thread_file(struct reading *reading, const char *path)
{
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_new("not a regular file");
	SCOPED(input_close_at) struct input *input = NULL;
	TRY(input_open(path, &input));
	reading->stream.end = UINT64_MAX;
	return perf_stream_read(&reading->stream, input);
}

static struct error *read_thread_files(struct reading *reading)
{
	if (!reading->options->directory)
		return error_new("this is one file of a `perf record --threads` directory; "
				 "give the directory");
	unsigned end = 0, found = 0;
	for (unsigned number = 0; number < end + MAX_MISSING_IN_A_ROW; number++) {
		SCOPED(free_at) char *path =
			xasprintf("%s/data.%u", reading->options->directory, number);
		if (access(path, F_OK) != 0)
			continue;
		end = number + 1;
		found++;
		TRY(error_wrap(read_thread_file(reading, path), "data.%u", number));
	}
	reading->session.tallies.missing_files = end - found;
	return found ? NULL
		     : error_new(
			       "the directory has no data.0, data.1 and so on, which hold its samples");
}

static struct error *read_file(struct reading *reading)
{
	struct perf_section data = reading->header.data;
	TRY(input_make_seekable(reading->input));
	TRY(read_attrs(reading));
	TRY(check_ending(reading));
	reading->session.is_simpleperf = reading->header.never_written;
	for (size_t feature = FEATURE_SIMPLEPERF_FILE; feature < FEATURE_COUNT; feature++)
		reading->session.is_simpleperf |= reading->header.features[feature];
	/* simpleperf began to adjust call chains at about the time that it began to write this. */
	reading->session.simpleperf.adjusts_callers =
		reading->header.features[FEATURE_SIMPLEPERF_META_INFO];
	reading->session.is_directory = reading->header.features[FEATURE_DIRECTORY];
	reading->stream.may_be_cut_off = reading->was_killed;
	if (reading->was_killed)
		data.size = UINT64_MAX;
	else if (!reading->was_cut_off)
		TRY(read_features(reading));
	TRY(read_event_types(reading));
	TRY(read_records(reading, data));
	return reading->session.is_directory ? read_thread_files(reading) : NULL;
}

static struct error *read_pipe(struct reading *reading)
{
	input_consume(reading->input, reading->header.size);
	reading->stream.end = UINT64_MAX;
	return perf_stream_read(&reading->stream, reading->input);
}

static struct error *report_damage(struct reading *reading)
{
	const struct record_sink *sink = reading->session.sink;
	const char *missing = "; every whole record was read, but the build ids, event names and "
			      "tracepoint formats that end a file may be missing";
	uint64_t unused = reading->stream.unused_bytes;
	TRY(sink_note(sink, NOTE_RECORDER_KILLED, reading->was_killed,
		      "the recorder was killed before it finished the file%s", missing));
	TRY(sink_note(sink, NOTE_CUT_OFF, reading->was_cut_off, "the file is cut off%s", missing));
	TRY(sink_note(sink, NOTE_CUT_OFF, unused,
		      "the records are cut off: the last %" PRIu64 " bytes hold no whole record",
		      unused));
	TRY(sink_note(sink, NOTE_NEWLINES_REPAIRED, reading->was_mended,
		      "every LF had been turned into CRLF, as `adb shell cat` does; that was "
		      "repaired, but use `adb pull` to copy a capture"));
	TRY(sink_note(sink, NOTE_RECORDER_MESSAGES, reading->stream.message_bytes,
		      "%" PRIu64 " bytes of the recorder's text messages were skipped",
		      reading->stream.message_bytes));
	if (reading->session.knows_arch || !(reading->was_killed || reading->was_cut_off))
		return NULL;
	return sink_note(sink, NOTE_ARCH_NOT_RECORDED, 1, "%s",
			 reading->session.has_guessed_arch
				 ? "the architecture was inferred; --arch overrides it"
				 : "the capture does not say its architecture; --arch gives it");
}

static struct error *report_tallies(struct reading *reading)
{
	const struct record_sink *sink = reading->session.sink;
	const struct perf_tallies *tallies = &reading->session.tallies;
	uint64_t lost = MAX(MAX(tallies->lost_records, tallies->lost_restated),
			    reading->session.simpleperf.lost_records);
	const struct {
		enum note_id id;
		uint64_t count;
		const char *what, *sequel;
	} notes[] = {
		{ NOTE_RECORDS_LOST, lost, "record",
		  "lost to a full buffer; a larger -m may help" },
		{ NOTE_SAMPLES_DROPPED, tallies->lost_samples, "sample",
		  "dropped by the hardware or the kernel" },
		{ NOTE_SAMPLING_THROTTLED, tallies->throttles, "pause",
		  "in sampling, when the kernel throttled it; a lower frequency may help" },
		{ NOTE_SAMPLES_WITHOUT_EVENT, tallies->samples_without_event, "sample",
		  "skipped for having the id of no event" },
		{ NOTE_SAMPLES_WITHOUT_FORMAT, tallies->samples_without_format, "tracepoint sample",
		  "left without fields for want of a format; --formats DIR gives a copy of "
		  "the device's /sys/kernel/tracing/events" },
		{ NOTE_SHORT_PAYLOADS, tallies->short_raw_data, "tracepoint sample",
		  "too short to hold all the format's fields" },
		{ NOTE_CHAINS_UNJOINED, tallies->unjoined_chains, "sample",
		  "left without user frames, as the deferred call chain never came" },
		{ NOTE_FILES_MISSING, tallies->missing_files, "data.N file",
		  "missing from the directory" },
		{ NOTE_WEIGHTS_ESTIMATED, tallies->estimated_weights, "first sample",
		  "weighed by period alone, as the counters may have run before the file began" },
		{ NOTE_MAPS_CUT_SHORT, tallies->map_timeouts, "list",
		  "of a process's maps cut short by the recorder; raise --proc-map-timeout" },
	};
	for (size_t i = 0; i < COUNT_OF(notes); i++)
		TRY(sink_note(sink, notes[i].id, notes[i].count, "%" PRIu64 " %s%s %s",
			      notes[i].count, notes[i].what, notes[i].count == 1 ? "" : "s",
			      notes[i].sequel));
	TRY(sink_note(sink, NOTE_UNKNOWN_RECORDS, tallies->unknown_records,
		      "%" PRIu64 " record%s of unknown type skipped; the first is type %" PRIu32,
		      tallies->unknown_records, tallies->unknown_records == 1 ? "" : "s",
		      tallies->first_unknown_type));
	return sink_note(
		sink, NOTE_HARDWARE_TRACE,
		MAX(reading->stream.hardware_trace_bytes, tallies->hardware_traces),
		"a hardware trace was skipped: pdb does not decode Intel PT, CoreSight or SPE");
}

/* The kernel tells of a loss with the next record that fits, so of the last one only perf does. */
static struct error *report_last_loss(const struct perf_session *session)
{
	struct record loss = {
		.type = RECORD_LOSS, .time = NO_TIME, .pid = NO_ID, .tid = NO_ID, .loss.cpu = NO_ID
	};
	return session->tallies.lost_restated > session->tallies.lost_records
		       ? sink_emit(session->sink, &loss)
		       : NULL;
}

static struct error *report_facts(struct reading *reading)
{
	const struct perf_session *session = &reading->session;
	const char *format = session->is_simpleperf    ? "simpleperf"
			     : reading->header.is_pipe ? "perf.data (pipe)"
			     : session->is_directory   ? "perf.data (directory)"
						       : "perf.data";
	TRY(sink_fact(session->sink, FACT_FORMAT, format));
	if (!session->tracing.page_size)
		return NULL;
	SCOPED(free_at) char *page_size = xasprintf("%" PRIu32, session->tracing.page_size);
	/* The tracing data has the recorder's long, which may be narrower than the kernel's. */
	SCOPED(free_at) char *long_size =
		xasprintf("%d", session->has_64_bit_kernel ? 8 : session->tracing.long_size);
	TRY(sink_fact(session->sink, FACT_PAGE_SIZE, page_size));
	return sink_fact(session->sink, FACT_LONG_SIZE, long_size);
}

static struct error *read_everything(struct reading *reading)
{
	struct perf_session *session = &reading->session;
	struct bytes start;
	TRY(newlines_mend(reading->input, &reading->was_mended));
	TRY(input_peek(reading->input, FORMAT_PROBE_BYTES, &start));
	TRY(perf_header_parse(start, &reading->header));
	session->big_endian = reading->header.big_endian;
	reading->stream = (struct perf_stream){ .big_endian = session->big_endian,
						.is_pipe = reading->header.is_pipe,
						.handle = perf_take_record,
						.context = session,
						.order = session->order };
	TRY(sink_fact(session->sink, FACT_BYTE_ORDER, session->big_endian ? "big" : "little"));
	if (reading->options->formats)
		TRY(error_wrap(tracing_read_directory(&session->tracing, reading->options->formats),
			       "--formats"));

	TRY(reading->header.is_pipe ? read_pipe(reading) : read_file(reading));
	TRY(perf_order_finish(session->order));
	TRY(perf_release_all_waiting(session));
	TRY(perf_declare_events(session));
	TRY(stat_records_deliver(&session->stat, &session->attrs, session->sink));
	TRY(report_last_loss(session));
	TRY(report_facts(reading));
	TRY(report_damage(reading));
	return report_tallies(reading);
}

struct error *perf_read(struct input *input, const struct read_options *options,
			const struct record_sink *sink)
{
	struct reading reading = { .input = input, .options = options };
	struct perf_session *session = &reading.session;
	session->sink = session->simpleperf.sink = sink;
	session->order = perf_order_new(SORTING_MEMORY_BYTES, perf_apply_record, session);

	struct error *error = read_everything(&reading);
	if (reading.was_mended)
		error = error_wrap(error, "every LF was turned into CRLF, as `adb shell cat` does, "
					  "and repair failed; copy it with `adb pull`");

	perf_order_free(session->order);
	perf_attrs_free(&session->attrs);
	tracing_free(&session->tracing);
	simpleperf_free(&session->simpleperf);
	perf_free_waiting(session);
	stat_records_free(&session->stat);
	perf_stack_free(&session->stack);
	idmap_free(&session->threads);
	idmap_free(&session->counter_index);
	vec_free(&session->counter_totals);
	vec_free(&session->weights);
	vec_free(&session->fields);
	return error;
}
