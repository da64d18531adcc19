/*
 * A first pass takes what holds for the whole trace, wherever it stands: tracks, clocks, symbols
 * and the counts of losses. A second takes the events, which are then delivered in order of time.
 */
#include "formats/perfetto/reader.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/perfetto/bundles.h"
#include "formats/perfetto/kernel.h"
#include "formats/perfetto/samples.h"
#include "formats/perfetto/stats.h"
#include "formats/perfetto/track_events.h"

#define NANOSECONDS_PER_MICROSECOND 1000

enum { INFO_UNAME = 1, INFO_FINGERPRINT, INFO_VERSION = 4, INFO_PAGE_SIZE = 6 };
enum { UNAME_RELEASE = 3, UNAME_MACHINE };
enum { STATS_BUFFER = 1 };
enum { BUFFER_OVERWRITTEN = 3, BUFFER_DISCARDED = 18 };
enum { FTRACE_PHASE = 1, FTRACE_CPU };
enum { PHASE_START = 1 };
enum { CPU_OVERRUN = 3, CPU_COMMIT_OVERRUN, CPU_DROPPED = 8 };
enum { TREE_PROCESS = 1, TREE_THREAD };
enum { PROCESS_PID = 1, PROCESS_COMMAND = 3 };
enum { THREAD_TID = 1, THREAD_NAME, THREAD_PID };
enum { STREAMED_CALLSTACK = 1, STREAMED_TIME_DELTA };

struct reader {
	struct trace trace;
	struct clocks clocks;
	struct sequences sequences;
	struct track_events track_events;
	struct stack_samples samples;
	struct bundles bundles;
	struct kernel_follower kernel;

	bool has_ftrace;
	uint64_t overwritten, discarded; /* chunks of the recorder's buffers */
	uint64_t overruns_before, overruns_after;
	uint64_t drops; /* by writers of anything but ftrace */
};

static struct error *add_fact(struct reader *reader, const char *key,
			      const struct protobuf_field *field)
{
	const char *value = held_text(&reader->trace.held, wire_bytes(field));
	return value ? sink_fact(reader->trace.held.sink, key, value) : NULL;
}

static struct error *read_system_info(struct reader *reader, struct cursor message)
{
	struct wire_fields info = wire_fields_of(message);
	struct wire_fields uname = wire_fields_of(info.at[INFO_UNAME].bytes);
	reader->kernel.release =
		held_text(&reader->trace.held, wire_bytes(&uname.at[UNAME_RELEASE]));
	TRY(add_fact(reader, FACT_KERNEL_RELEASE, &uname.at[UNAME_RELEASE]));
	TRY(add_fact(reader, FACT_ARCH, &uname.at[UNAME_MACHINE]));
	TRY(add_fact(reader, FACT_RECORDER, &info.at[INFO_VERSION]));
	TRY(add_fact(reader, "android_build_fingerprint", &info.at[INFO_FINGERPRINT]));
	if (!info.at[INFO_PAGE_SIZE].value)
		return NULL;
	SCOPED(free_at) char *size = xasprintf("%" PRIu64, info.at[INFO_PAGE_SIZE].value);
	return sink_fact(reader->trace.held.sink, FACT_PAGE_SIZE, size);
}

/* Each gives the totals so far. */
static void read_trace_stats(struct reader *reader, struct cursor stats)
{
	reader->overwritten = reader->discarded = 0;
	wire_each(field, &stats) {
		if (field.number != STATS_BUFFER)
			continue;
		struct wire_fields buffer = wire_fields_of(field.bytes);
		reader->overwritten += buffer.at[BUFFER_OVERWRITTEN].value;
		reader->discarded += buffer.at[BUFFER_DISCARDED].value;
	}
}

static void read_ftrace_stats(struct reader *reader, struct cursor stats)
{
	bool is_start = wire_fields_of(stats).at[FTRACE_PHASE].value == PHASE_START;
	uint64_t *total = is_start ? &reader->overruns_before : &reader->overruns_after;
	*total = 0;
	wire_each(field, &stats) {
		if (field.number != FTRACE_CPU)
			continue;
		struct wire_fields cpu = wire_fields_of(field.bytes);
		*total += cpu.at[CPU_OVERRUN].value + cpu.at[CPU_COMMIT_OVERRUN].value +
			  cpu.at[CPU_DROPPED].value;
	}
}

static struct error *survey_packet(void *context, const struct packet *packet)
{
	struct reader *reader = context;
	if (packet->is_of_other_machine)
		return NULL;
	if (wire_has(&packet->snapshot))
		clocks_add_shared(&reader->clocks, packet->snapshot.bytes);
	switch (packet->kind) {
	case PACKET_FTRACE:
		reader->has_ftrace = true;
		bundles_survey(&reader->bundles, packet->data);
		break;
	case PACKET_TRACK_DESCRIPTOR:
		descriptors_add(&reader->track_events.tracks, packet->data);
		break;
	case PACKET_PROCESS_DESCRIPTOR:
		descriptors_add_process(&reader->track_events.tracks, packet->data,
					&(struct track){ 0 });
		break;
	case PACKET_MODULE_SYMBOLS:
		stack_samples_add_symbols(&reader->samples, packet->data);
		break;
	case PACKET_TRACE_STATS:
		read_trace_stats(reader, packet->data);
		break;
	case PACKET_FTRACE_STATS:
		read_ftrace_stats(reader, packet->data);
		break;
	case PACKET_SYSTEM_INFO:
		return read_system_info(reader, packet->data);
	default:
		break;
	}
	return NULL;
}

static bool is_surveyed(uint64_t kind)
{
	return kind == PACKET_TRACK_DESCRIPTOR || kind == PACKET_PROCESS_DESCRIPTOR ||
	       kind == PACKET_MODULE_SYMBOLS || kind == PACKET_TRACE_STATS ||
	       kind == PACKET_FTRACE_STATS || kind == PACKET_SYSTEM_INFO;
}

static void read_process(struct task_table *tasks, struct cursor process, int64_t time)
{
	struct task_fact fact = { .id = NO_ID, .time = time };
	wire_each(field, &process) {
		if (field.number == PROCESS_PID)
			fact.id = fact.pid = wire_id(&field);
		else if (field.number == PROCESS_COMMAND && !fact.process_name)
			fact.process_name = task_table_name(tasks, wire_bytes(&field));
	}
	/* As the kernel names a process after its program. */
	if (fact.process_name && *fact.process_name == '/')
		fact.process_name = path_base_name(fact.process_name);
	task_table_add(tasks, fact);
}

static void read_process_tree(struct task_table *tasks, struct cursor tree, int64_t time)
{
	wire_each(field, &tree) {
		if (field.number == TREE_PROCESS)
			read_process(tasks, field.bytes, time);
		if (field.number != TREE_THREAD)
			continue;
		struct wire_fields thread = wire_fields_of(field.bytes);
		task_table_add(
			tasks,
			(struct task_fact){ .id = wire_id(&thread.at[THREAD_TID]),
					    .time = time,
					    .pid = wire_id(&thread.at[THREAD_PID]),
					    .comm = task_table_name(
						    tasks, wire_bytes(&thread.at[THREAD_NAME])) });
	}
}

/* Its samples count on from the thread's descriptor, or else from the packet's own time. */
static struct error *read_streamed_profile(struct reader *reader, struct sequence *sequence,
					   struct cursor profile, int64_t time)
{
	const struct track *track =
		descriptors_find(&reader->track_events.tracks, sequence->state.track);
	struct record head = { RECORD_SAMPLE, .pid = track ? track->pid : sequence->pid,
			       .tid = track ? track->tid : sequence->tid };
	struct wire_list callstacks = wire_list_of(profile, STREAMED_CALLSTACK);
	struct wire_list deltas = wire_list_of(profile, STREAMED_TIME_DELTA);
	bool has_reference = sequence->reference_time || time == NO_TIME;
	for (uint64_t callstack, delta, elapsed = 0; wire_list_next(&callstacks, &callstack);) {
		bool has_time = wire_list_next(&deltas, &delta);
		if (has_time && has_reference) {
			sequence->reference_time += delta;
			has_time = clocks_convert(
				&reader->clocks, CLOCK_ID_MONOTONIC, 0,
				sequence->reference_time * NANOSECONDS_PER_MICROSECOND, &head.time);
		} else if (has_time) {
			elapsed += delta;
			head.time =
				(int64_t)((uint64_t)time + elapsed * NANOSECONDS_PER_MICROSECOND);
			has_time = head.time >= 0 && head.time < MAX_HELD_TIME;
		}
		if (has_time)
			TRY(stack_samples_add_streamed(&reader->samples, sequence, callstack,
						       &head));
		else
			tally_add(&reader->trace.unusable, "samples without a time", 1);
	}
	return NULL;
}

static int64_t time_of(struct reader *reader, const struct sequence *sequence,
		       const struct packet *packet)
{
	uint32_t clock = packet->clock ? packet->clock : sequence->state.clock;
	if (!clock)
		clock = reader->clocks.trace_clock ? reader->clocks.trace_clock : CLOCK_ID_BOOTTIME;
	int64_t time;
	return packet->has_timestamp && clocks_convert(&reader->clocks, clock, sequence->id,
						       packet->timestamp, &time)
		       ? time
		       : NO_TIME;
}

static void count_packet(struct tally *tally, const struct packet *packet, const char *why)
{
	SCOPED(free_at) char *kind = packet_kind_name(packet->kind);
	SCOPED(free_at) char *name = xasprintf("%s%s", kind, why);
	tally_add(tally, name, 1);
}

static struct error *read_data(struct reader *reader, struct sequence *sequence,
			       const struct packet *packet, int64_t time)
{
	bool needs_time = packet->kind == PACKET_PERF_SAMPLE ||
			  packet->kind == PACKET_SYSTEM_STATS ||
			  packet->kind == PACKET_PROCESS_STATS;
	if (needs_time && time == NO_TIME) {
		count_packet(&reader->trace.unusable, packet, " without a time");
		return NULL;
	}
	switch (packet->kind) {
	case PACKET_FTRACE:
		return bundles_add(&reader->bundles, sequence, packet->data);
	case PACKET_TRACK_EVENT:
		return track_events_add(&reader->track_events, sequence, packet->data, time);
	case PACKET_PERF_SAMPLE:
		return stack_samples_add_perf(&reader->samples, sequence, packet->data, time);
	case PACKET_STREAMING_PROFILE:
		return read_streamed_profile(reader, sequence, packet->data, time);
	case PACKET_SYSTEM_STATS:
		return stats_add_system(&reader->trace, packet->data, time);
	case PACKET_PROCESS_STATS:
		return stats_add_processes(&reader->trace, packet->data, time);
	case PACKET_PROCESS_TREE:
		read_process_tree(&reader->trace.tasks, packet->data, MAX(time, 0));
		return NULL;
	case PACKET_THREAD_DESCRIPTOR:
		track_events_set_thread(&reader->track_events, sequence, packet->data);
		return NULL;
	default:
		count_packet(&reader->trace.unread, packet, "");
		return NULL;
	}
}

static struct error *follow_drop(struct reader *reader, struct sequence *sequence,
				 const struct packet *packet)
{
	if (packet->kind == PACKET_FTRACE || sequence->has_ftrace) {
		reader->bundles.drops++;
		return NULL;
	}
	reader->drops++;
	return track_events_lose(&reader->track_events, sequence);
}

static struct error *read_packet(void *context, const struct packet *packet)
{
	struct reader *reader = context;
	if (packet->is_of_other_machine) {
		tally_add(&reader->trace.unread, "packets of other machines", 1);
		return NULL;
	}
	struct sequence *sequence = sequences_find(&reader->sequences, packet->sequence);
	if (packet->follows_loss && sequence->has_packets)
		TRY(follow_drop(reader, sequence, packet));
	sequence->has_ftrace |= packet->kind == PACKET_FTRACE;
	TRY(sequence_update(sequence, packet));
	if (wire_has(&packet->defaults))
		TRY(stack_samples_set_event(&reader->samples, sequence, packet->defaults.bytes));
	if (wire_has(&packet->snapshot))
		clocks_add_own(&reader->clocks, packet->snapshot.bytes, sequence->id);
	int64_t time = time_of(reader, sequence, packet);
	if (!packet->kind || is_surveyed(packet->kind) || packet_kind_is_housekeeping(packet->kind))
		return NULL;
	if (!packet->needs_state || !sequence->is_broken)
		return read_data(reader, sequence, packet, time);
	count_packet(&reader->trace.unusable, packet, " that refers to lost packets");
	return NULL;
}

static struct error *report_losses(const struct reader *reader)
{
	const struct record_sink *sink = reader->trace.held.sink;
	uint64_t overruns =
		reader->overruns_after - MIN(reader->overruns_before, reader->overruns_after);
	uint64_t gaps = reader->drops + (overruns ? 0 : reader->bundles.gaps);
	TRY(sink_note(sink, NOTE_RECORDS_LOST, overruns,
		      "the kernel lost %" PRIu64 " event%s; raise buffer_size_kb in ftrace_config",
		      overruns, plural((double)overruns)));
	TRY(sink_note(sink, NOTE_SAMPLES_DROPPED, reader->samples.lost,
		      "the kernel lost %" PRIu64 " sample%s; raise ring_buffer_pages",
		      reader->samples.lost, plural((double)reader->samples.lost)));
	TRY(sink_note(sink, NOTE_UNCOUNTED_LOSSES, gaps,
		      "an unknown number of records was lost in %" PRIu64 " place%s", gaps,
		      plural((double)gaps)));
	uint64_t chunks = reader->overwritten + reader->discarded;
	return sink_note(sink, NOTE_ENTRIES_OVERWRITTEN, chunks,
			 "Perfetto's buffer was full, so %" PRIu64
			 " chunk%s of the trace's %s missing; raise size_kb",
			 chunks, plural((double)chunks),
			 reader->overwritten ? (chunks == 1 ? "start is" : "start are")
					     : (chunks == 1 ? "end is" : "end are"));
}

static struct error *read_trace(struct reader *reader, struct input *input)
{
	struct held_records *held = &reader->trace.held;
	TRY(packets_read(input, (struct packet_handler){ survey_packet, reader },
			 &held->names.file_size));
	descriptors_inherit_tasks(&reader->track_events.tracks);
	reader->bundles.has_wrapped = reader->overwritten;
	if (reader->has_ftrace)
		TRY(sink_fact(held->sink, FACT_SCOPE, "system"));
	TRY(packets_read(input, (struct packet_handler){ read_packet, reader }, &(uint64_t){ 0 }));
	if (reader->discarded || input_is_cut_off(input))
		TRY(bundles_lose_rest(&reader->bundles));
	v8_profiles_finish(&reader->track_events.profiles);

	struct record_sink naming;
	TRY(held_finish(held));
	TRY(task_table_finish(&reader->trace.tasks, held->sink, &naming));
	reader->kernel.sink = &naming;
	struct record_sink following = kernel_follower_sink(&reader->kernel);
	TRY(held_deliver(held, INT64_MAX, &following));
	TRY(report_losses(reader));
	return trace_report(&reader->trace);
}

bool perfetto_recognise(struct bytes start)
{
	return packets_recognise(start);
}

struct error *perfetto_read(struct input *input, const struct read_options *options,
			    const struct record_sink *sink)
{
	(void)options;
	TRY(input_make_seekable(input));
	TRY(sink_fact(sink, FACT_FORMAT, "Perfetto"));
	struct reader reader = {
		.track_events = { .trace = &reader.trace,
				  .clocks = &reader.clocks,
				  .tracks.trace = &reader.trace,
				  .profiles.trace = &reader.trace },
		.samples.trace = &reader.trace,
		.bundles = { .trace = &reader.trace,
			     .clocks = &reader.clocks,
			     .kinds.held = &reader.trace.held },
		.kernel = { .held = &reader.trace.held, .tasks = &reader.trace.tasks },
	};
	trace_start(&reader.trace, sink);
	struct error *error = read_trace(&reader, input);
	kernel_follower_free(&reader.kernel);
	bundles_free(&reader.bundles);
	stack_samples_free(&reader.samples);
	track_events_free(&reader.track_events);
	sequences_free(&reader.sequences);
	clocks_free(&reader.clocks);
	trace_free(&reader.trace);
	return error;
}
