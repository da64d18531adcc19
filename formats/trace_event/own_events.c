#include "formats/trace_event/own_events.h"

#include "base/text.h"

const struct json_value *own_events_member(const struct json_value *json, const char *key)
{
	return json_member(json_member(json, "pdb"), key);
}

/* The first of the names stands in for any other text. */
static int index_of(const char *const *names, const char *text)
{
	return text ? MAX(text_index(names, text), 0) : 0;
}

static int32_t id_of(const struct json_value *object, const char *key)
{
	int64_t id;
	return json_to_integer(json_member(object, key), &id) && id >= 0 && id <= INT32_MAX
		       ? (int32_t)id
		       : NO_ID;
}

void own_events_describe_span(const struct json_value *json, struct trace_event *event)
{
	const struct json_value *own = json_member(json, "pdb");
	event->source = (enum span_source)index_of(span_source_names, json_text(own, "source"));
	event->cpu = id_of(own, "cpu");
	event->has_cpu = event->cpu != NO_ID;
	event->is_gap = json_member(own, "gap");
}

bool own_events_is_state(const struct json_value *json)
{
	return own_events_member(json, "state");
}

struct error *own_events_add_state(struct trace *trace, const struct json_value *json,
				   const struct trace_event *event, uint32_t *is_known)
{
	const struct json_value *arguments = json_member(json, "args");
	struct record record = { RECORD_STATE, event->time, event->pid, event->tid,
				 .state = { .cpu = NO_ID, .waker = NO_ID } };
	/* A thread may wake another before its own first interval is over. And a time below 0 is
	 * known to be so only by a record that has it. */
	if (!*is_known || event->time < 0) {
		*is_known = true;
		TRY(held_add(&trace->held, &record, 0));
	}
	record.state = (struct state_record){
		.duration = MAX(event->duration, 0),
		.state = (enum thread_state)index_of(thread_state_names, event->name),
		.ending = (enum interval_ending)index_of(interval_ending_names,
							 json_text(arguments, "ended_by")),
		.cpu = id_of(arguments, "cpu"),
		.waker = id_of(arguments, "waker"),
	};
	record.time += record.state.duration;
	return held_add(&trace->held, &record, 0);
}

/* A gap in a nest that has no spans does nothing but take its place in time. */
struct error *own_events_add_extent(struct trace *trace, const struct json_value *json,
				    const struct trace_event *event)
{
	struct record record = { RECORD_SPAN_EDGE, event->time, event->pid, event->tid,
				 .span = { .edge = SPAN_GAP,
					   .cpu = NO_ID,
					   .process = NO_ID,
					   .is_asynchronous = true,
					   .key = UINT64_MAX } };
	int64_t length = 0;
	json_to_nanoseconds(own_events_member(json, "length"), MAX_HELD_TIME - MAX(event->time, 0),
			    &length);
	TRY(held_add(&trace->held, &record, 0));
	record.time += MAX(length, 0);
	return held_add(&trace->held, &record, 0);
}

struct error *own_events_add_counter(struct trace *trace, const struct json_value *json,
				     const struct trace_event *event)
{
	const struct json_value *own = json_member(json, "pdb");
	struct counter_record counter = {
		.name = json_text(own, "name"),
		.unit = json_text(own, "unit"),
		.source = json_text(own, "source"),
		.kind = (enum counter_kind)index_of(counter_kind_names, json_text(own, "kind")),
		.scope = (enum counter_scope)index_of(counter_scope_names, json_text(own, "scope")),
		.instance = id_of(own, "instance"),
		.instance_name = json_text(own, "instance_name"),
	};
	if (!counter.name ||
	    !json_to_double(json_member(json_member(json, "args"), "value"), &counter.value)) {
		tally_add(&trace->unusable, "counter values that are not numbers", 1);
		return NULL;
	}
	json_to_nanoseconds(json_member(own, "interval"), MAX_HELD_TIME, &counter.interval);
	counter.interval = MAX(counter.interval, 0);
	return held_add(
		&trace->held,
		&(struct record){ RECORD_COUNTER, event->time, NO_ID, NO_ID, .counter = counter },
		0);
}
