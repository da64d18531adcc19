#include "formats/perfetto/track_events.h"

#include <math.h>

#include "base/text.h"
#include "formats/perfetto/annotations.h"

#define NANOSECONDS_PER_MICROSECOND 1000

enum {
	EVENT_TIME_DELTA = 1,
	EVENT_CATEGORY_ID = 3,
	EVENT_ANNOTATION = 4,
	EVENT_TASK = 5,
	EVENT_LEGACY = 6,
	EVENT_TYPE = 9,
	EVENT_NAME_ID = 10,
	EVENT_TRACK = 11,
	EVENT_COUNTER_VALUES = 12,
	EVENT_TIME = 16,
	EVENT_CATEGORY = 22,
	EVENT_NAME = 23,
	EVENT_COUNTER_VALUE = 30,
	EVENT_COUNTER_TRACKS = 31,
	EVENT_OLD_FLOWS = 36,
	EVENT_OLD_ENDING_FLOWS = 42,
	EVENT_DOUBLE_VALUE = 44,
	EVENT_DOUBLE_TRACKS = 45,
	EVENT_DOUBLE_VALUES = 46,
	EVENT_FLOWS = 47,
	EVENT_ENDING_FLOWS = 48,
	EVENT_STACK = 55,
	EVENT_STACK_ID = 56,
};
enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum {
	LEGACY_NAME_ID = 1,
	LEGACY_PHASE,
	LEGACY_DURATION,
	LEGACY_ID = 6,
	LEGACY_ID_SCOPE,
	LEGACY_LOCAL_ID = 10,
	LEGACY_GLOBAL_ID,
	LEGACY_PID = 18,
	LEGACY_TID,
};
enum { THREAD_REFERENCE_TIME = 6 };

/* A TrackEvent's single fields. */
struct parsed_event {
	struct cursor message;
	int64_t time;
	uint64_t type, track;
	bool has_annotations, has_values[2];
	struct bytes name;
	double value;
	struct cursor legacy;
};

static int64_t legacy_time(struct track_events *events, uint64_t microseconds)
{
	int64_t time;
	return microseconds < MAX_HELD_TIME / NANOSECONDS_PER_MICROSECOND &&
			       clocks_convert(events->clocks, CLOCK_ID_MONOTONIC, 0,
					      microseconds * NANOSECONDS_PER_MICROSECOND, &time)
		       ? time
		       : NO_TIME;
}

static void count_unread(struct track_events *events, const struct protobuf_field *field)
{
	uint64_t number = field->number;
	if (number == EVENT_FLOWS || number == EVENT_ENDING_FLOWS || number == EVENT_OLD_FLOWS ||
	    number == EVENT_OLD_ENDING_FLOWS)
		tally_add(&events->trace->unread, "flow events", 1);
	else if (number == EVENT_STACK || number == EVENT_STACK_ID)
		tally_add(&events->trace->unread, "call stacks of track events", 1);
	else if (field->is_bytes)
		tally_add(&events->trace->unread, "typed arguments of track events", 1);
}

static void parse_field(struct track_events *events, struct sequence *sequence,
			const struct protobuf_field *field, struct parsed_event *event)
{
	switch (field->number) {
	case EVENT_TIME_DELTA:
		event->time = legacy_time(events, sequence->reference_time += field->value);
		break;
	case EVENT_TIME:
		event->time = legacy_time(events, field->value);
		break;
	case EVENT_TYPE:
		event->type = field->value;
		break;
	case EVENT_TRACK:
		event->track = field->value;
		break;
	case EVENT_NAME:
		event->name = wire_bytes(field);
		break;
	case EVENT_NAME_ID:
		event->name = sequence_text(sequence, INTERNED_EVENT_NAME, field->value);
		break;
	case EVENT_COUNTER_VALUE:
		event->value = (double)(int64_t)field->value;
		break;
	case EVENT_DOUBLE_VALUE:
		event->value = wire_double(field->value);
		break;
	case EVENT_LEGACY:
		event->legacy = field->bytes;
		break;
	case EVENT_ANNOTATION:
	case EVENT_TASK:
		event->has_annotations = true;
		break;
	case EVENT_COUNTER_VALUES:
	case EVENT_DOUBLE_VALUES:
		event->has_values[field->number == EVENT_DOUBLE_VALUES] = true;
		break;
	case EVENT_CATEGORY:
	case EVENT_CATEGORY_ID:
	case EVENT_COUNTER_TRACKS:
	case EVENT_DOUBLE_TRACKS:
		break;
	default:
		count_unread(events, field);
	}
}

static struct error *add_value(struct track_events *events, struct sequence *sequence,
			       uint64_t uuid, int64_t time, double value)
{
	struct track *track = descriptors_find(&events->tracks, uuid);
	if (!track) {
		tally_add(&events->trace->unusable, "counter values whose track is not described",
			  1);
		return NULL;
	}
	if (track->is_incremental) {
		struct sequence_state *state = &sequence->state;
		uint32_t number = idmap_number(&state->total_index, uuid, 0);
		vec_extend_to(&state->totals, number);
		value = state->totals.items[number - 1] += value;
	}
	struct record record = { RECORD_COUNTER, time, track->pid, track->tid,
				 .counter = descriptors_series(&events->tracks, track) };
	record.counter.value = track->multiplier ? value * track->multiplier : value;
	if (isfinite(record.counter.value))
		return held_add(&events->trace->held, &record, 0);
	tally_add(&events->trace->unusable, "counter values that are not numbers", 1);
	return NULL;
}

/* Any event may bring the values of counters, such as its thread's CPU time. */
static struct error *add_further_values(struct track_events *events, struct sequence *sequence,
					const struct parsed_event *event, bool are_doubles)
{
	struct wire_list values = wire_list_of(event->message, are_doubles ? EVENT_DOUBLE_VALUES
									   : EVENT_COUNTER_VALUES);
	struct wire_list tracks = wire_list_of(event->message, are_doubles ? EVENT_DOUBLE_TRACKS
									   : EVENT_COUNTER_TRACKS);
	values.is_fixed = are_doubles;
	uint64_t value, uuid;
	bool has_own_tracks = false;
	for (size_t i = 0; wire_list_next(&values, &value); i++) {
		if (wire_list_next(&tracks, &uuid))
			has_own_tracks = true;
		else if (!has_own_tracks && i < sequence->state.counter_tracks[are_doubles].count)
			uuid = sequence->state.counter_tracks[are_doubles].items[i];
		else
			uuid = 0;
		TRY(add_value(events, sequence, uuid, event->time,
			      are_doubles ? wire_double(value) : (double)(int64_t)value));
	}
	return NULL;
}

static struct error *join_category(struct track_events *events, struct bytes category)
{
	if (events->category.count)
		buffer_puts(&events->category, ",");
	buffer_append(&events->category, category.data, category.size);
	return name_budget_spend(&events->trace->held.names, category.size);
}

static struct error *name_event(struct track_events *events, const struct sequence *sequence,
				const struct parsed_event *parsed, struct trace_event *event)
{
	events->name.count = events->category.count = 0;
	if (parsed->name.size)
		buffer_append(&events->name, parsed->name.data, parsed->name.size);
	struct wire_list ids = wire_list_of(parsed->message, EVENT_CATEGORY_ID);
	for (uint64_t id; wire_list_next(&ids, &id);)
		TRY(join_category(events, sequence_text(sequence, INTERNED_CATEGORY, id)));
	struct cursor message = parsed->message;
	wire_each(field, &message) {
		if (field.number == EVENT_CATEGORY)
			TRY(join_category(events, wire_bytes(&field)));
	}
	event->name = events->name.count ? buffer_text(&events->name) : NULL;
	event->category = events->category.count ? buffer_text(&events->category) : NULL;
	return name_budget_spend(&events->trace->held.names, parsed->name.size);
}

/* The thread that writes the sequence, as a track. */
static struct track own_track(const struct track_events *events, const struct sequence *sequence)
{
	const struct track *track = descriptors_find(&events->tracks, sequence->state.track);
	return track && track->is_thread ? *track
					 : (struct track){ .pid = sequence->pid,
							   .tid = sequence->tid,
							   .is_thread = sequence->tid != NO_ID };
}

/* Sets the event's task, and what it pairs by. Returns whether it is on its thread's own track. */
static bool place_event(const struct track_events *events, const struct sequence *sequence,
			uint64_t uuid, struct trace_event *event)
{
	struct track writer = own_track(events, sequence);
	const struct track *track = descriptors_find(&events->tracks, uuid);
	if (!uuid && writer.is_thread)
		track = &writer;
	event->pid = track && track->pid != NO_ID ? track->pid : writer.pid;
	event->tid = track ? track->tid : NO_ID;
	if (event->tid == NO_ID)
		event->tid = event->pid == writer.pid ? writer.tid : event->pid;
	event->id = uuid;
	event->track = track && track->name ? track->name : "";
	return track && track->is_thread;
}

static void read_legacy(struct track_events *events, const struct wire_fields *legacy,
			struct trace_event *event)
{
	const struct protobuf_field *at = legacy->at;
	event->phase = (char)at[LEGACY_PHASE].value;
	event->track = NULL;
	if (wire_has(&at[LEGACY_DURATION]) &&
	    at[LEGACY_DURATION].value <
		    (uint64_t)(MAX_HELD_TIME - MAX(event->time, 0)) / NANOSECONDS_PER_MICROSECOND)
		event->duration = (int64_t)at[LEGACY_DURATION].value * NANOSECONDS_PER_MICROSECOND;
	event->id = at[LEGACY_ID].value | at[LEGACY_LOCAL_ID].value | at[LEGACY_GLOBAL_ID].value;
	event->id_is_local = wire_has(&at[LEGACY_LOCAL_ID]);
	event->id = trace_scoped_id(
		event->id, held_text(&events->trace->held, wire_bytes(&at[LEGACY_ID_SCOPE])));
	if (wire_id(&at[LEGACY_PID]) != NO_ID)
		event->pid = event->tid = wire_id(&at[LEGACY_PID]);
	if (wire_id(&at[LEGACY_TID]) != NO_ID)
		event->tid = task_table_claim(&events->trace->tasks, event->pid,
					      wire_id(&at[LEGACY_TID]));
}

struct valued_event {
	struct track_events *events;
	const struct trace_event *event;
};

static struct error *accept_arguments(void *context, const char *section,
				      const struct json_value *arguments)
{
	(void)section;
	const struct valued_event *valued = context;
	struct trace *trace = valued->events->trace;
	if (valued->event->phase == 'C')
		return trace_add_counters(trace, valued->event, NULL, arguments);
	bool is_profile;
	TRY(v8_profiles_add(&valued->events->profiles, valued->event, arguments, &is_profile));
	if (!is_profile)
		trace_skip_phase(trace, valued->event->phase);
	return NULL;
}

/* Older counters and V8's samples have their values in the arguments, as they do in JSON. */
static struct error *read_arguments(struct track_events *events, const struct trace_event *event)
{
	struct bytes arguments = trace_take_arguments(events->trace);
	SCOPED(vec_free) struct buffer list = { 0 };
	buffer_puts(&list, "[");
	if (arguments.size)
		buffer_append(&list, arguments.data, arguments.size);
	SCOPED(input_close_at) struct input *input = NULL;
	TRY(input_open_memory((struct bytes){ (const uint8_t *)list.items, list.count }, &input));
	struct valued_event valued = { events, event };
	return error_wrap(json_read(input, (struct json_handler){ accept_arguments, &valued }),
			  "an event's arguments");
}

static void remember_track(struct sequence *sequence, uint64_t uuid)
{
	if (idmap_number(&sequence->is_written, uuid, 0) > sequence->written_tracks.count)
		vec_push(&sequence->written_tracks, uuid);
}

static struct error *add_slice(struct track_events *events, struct sequence *sequence,
			       struct parsed_event *parsed)
{
	struct trace_event event = { .time = parsed->time, .duration = -1 };
	bool is_on_thread = place_event(events, sequence, parsed->track, &event);
	if (parsed->type) {
		static const char phases[2][4] = { "ben", "BEI" };
		event.phase = phases[is_on_thread][parsed->type - TYPE_BEGIN];
	} else {
		struct wire_fields legacy = wire_fields_of(parsed->legacy);
		read_legacy(events, &legacy, &event);
		if (wire_has(&legacy.at[LEGACY_NAME_ID]))
			parsed->name = sequence_text(sequence, INTERNED_EVENT_NAME,
						     legacy.at[LEGACY_NAME_ID].value);
	}
	bool has_values = event.phase == 'C' || event.phase == 'P';
	if (!has_values && !trace_phase_is_span(event.phase)) {
		trace_skip_phase(events->trace, event.phase);
		return NULL;
	}
	if (parsed->type == TYPE_END)
		parsed->name.size = 0;
	else if (parsed->type == TYPE_BEGIN || event.phase == 'B')
		remember_track(sequence, parsed->track);
	TRY(name_event(events, sequence, parsed, &event));
	/* A slice without a name goes by its track's. */
	if (!event.name && parsed->type && parsed->type != TYPE_END && !is_on_thread)
		event.name = event.track;
	if (parsed->has_annotations)
		TRY(annotations_generate(events->trace, sequence, parsed->message));
	return has_values ? read_arguments(events, &event) : trace_add_event(events->trace, &event);
}

struct error *track_events_add(struct track_events *events, struct sequence *sequence,
			       struct cursor event, int64_t time)
{
	struct parsed_event parsed = { .message = event,
				       .time = time,
				       .track = sequence->state.track };
	wire_each(field, &event)
		parse_field(events, sequence, &field, &parsed);
	if (parsed.time == NO_TIME) {
		tally_add(&events->trace->unusable, "track events without a time", 1);
		return NULL;
	}
	sequence->last_time = MAX(sequence->last_time, parsed.time);
	for (size_t are_doubles = 0; are_doubles < COUNT_OF(parsed.has_values); are_doubles++) {
		if (parsed.has_values[are_doubles])
			TRY(add_further_values(events, sequence, &parsed, are_doubles));
	}
	if (parsed.type == TYPE_COUNTER)
		return add_value(events, sequence, parsed.track, parsed.time, parsed.value);
	if (parsed.type < TYPE_COUNTER && (parsed.type || parsed.legacy.size))
		return add_slice(events, sequence, &parsed);
	tally_add(&events->trace->unread, "track events of other types", 1);
	return NULL;
}

void track_events_set_thread(struct track_events *events, struct sequence *sequence,
			     struct cursor thread)
{
	struct track track = { 0 };
	descriptors_add_thread(&events->tracks, thread, &track);
	sequence->pid = track.pid;
	sequence->tid = track.tid;
	sequence->reference_time = wire_fields_of(thread).at[THREAD_REFERENCE_TIME].value;
}

struct error *track_events_lose(struct track_events *events, struct sequence *sequence)
{
	vec_each(uuid, &sequence->written_tracks) {
		struct trace_event event = { 0 };
		bool is_on_thread = place_event(events, sequence, *uuid, &event);
		struct span_record gap = { .edge = SPAN_GAP, .cpu = NO_ID, .process = event.pid };
		if (!is_on_thread)
			gap = (struct span_record){ .edge = SPAN_GAP,
						    .cpu = NO_ID,
						    .process = NO_ID,
						    .is_asynchronous = true,
						    .key = event.id,
						    .track = event.track };
		TRY(held_add(&events->trace->held,
			     &(struct record){ RECORD_SPAN_EDGE, sequence->last_time, event.pid,
					       event.tid, .span = gap },
			     0));
	}
	sequence->written_tracks.count = 0;
	idmap_free(&sequence->is_written);
	return NULL;
}

void track_events_free(struct track_events *events)
{
	descriptors_free(&events->tracks);
	v8_profiles_free(&events->profiles);
	vec_free(&events->name);
	vec_free(&events->category);
}
