#include "formats/trace_event/events.h"

#include "base/text.h"
#include "formats/text/str.h"
#include "formats/trace_event/own_events.h"

#define UNNAMED_SAMPLES "samples"

static uint32_t label_of(struct json_events *events, const char *text)
{
	return strpool_id(&events->labels, text, strlen(text));
}

/* Programs also use words for ids, and numbers of 64 bits. Those become the task's name. */
static int32_t task_id(struct json_events *events, const struct json_value *value, int32_t pid,
		       bool is_process)
{
	int64_t number;
	if (json_to_integer(value, &number) && number >= 0 && number <= INT32_MAX)
		return (int32_t)number;
	if (!value || !value->size)
		return NO_ID;
	uint32_t *id = idmap_at(&events->tasks, pack_ids(label_of(events, value->text), is_process),
				(uint32_t)pid);
	if (!*id) {
		struct task_table *tasks = &events->trace->tasks;
		struct task_fact fact = { .id = task_table_make_up_id(tasks), .pid = NO_ID };
		*(is_process ? &fact.process_name : &fact.name) = value->text;
		task_table_add(tasks, fact);
		*id = (uint32_t)fact.id;
	}
	return (int32_t)*id;
}

static int32_t pid_of(struct json_events *events, const struct json_value *json)
{
	const struct json_value *own = own_events_member(json, "pid");
	return task_id(events, own ? own : json_member(json, "pid"), NO_ID, true);
}

/* uftrace leaves out the tid of a main thread. */
static int32_t tid_of(struct json_events *events, const struct json_value *json, int32_t pid)
{
	const struct json_value *own = own_events_member(json, "tid"),
				*given = own ? own : json_member(json, "tid");
	int32_t tid = given ? task_id(events, given, pid, false) : pid;
	return task_table_claim(&events->trace->tasks, pid, tid);
}

static void read_metadata(struct json_events *events, const struct json_value *json,
			  const struct trace_event *event)
{
	const char *name = json_text(json_member(json, "args"), "name");
	struct task_fact fact = { .pid = NO_ID };
	if (!name || !event->name)
		return;
	if (text_equal(event->name, "process_name")) {
		fact.id = event->pid;
		fact.process_name = name;
	} else if (text_equal(event->name, "thread_name")) {
		fact.id = tid_of(events, json, event->pid);
		fact.name = name;
	} else {
		return;
	}
	task_table_add(&events->trace->tasks, fact);
}

static void read_id(const struct json_value *json, struct trace_event *event)
{
	const struct json_value *scoped = json_member(json, "id2");
	const char *id = json_text(scoped, "local");
	event->id_is_local = id;
	id = id ? id : json_text(scoped, "global");
	id = id ? id : json_text(json, "id");
	if (!id)
		return;
	struct str digits = str_of(id);
	if (!(str_take(&digits, "0x") ? str_to_hex : str_to_decimal)(digits, &event->id))
		event->id = hash_bytes(id, strlen(id));
	event->id = trace_scoped_id(event->id, json_text(json, "scope"));
}

static uint32_t stack_named(struct json_events *events, const char *id)
{
	if (!id)
		return 0;
	uint32_t *stack = idmap_at(&events->frames, label_of(events, id), 0);
	if (!*stack)
		*stack = held_add_stack(&events->trace->held, (struct held_stack){ 0 });
	return *stack;
}

static struct named_frame frame_named(struct json_events *events, const char *function,
				      const char *path)
{
	struct held_records *held = &events->trace->held;
	struct named_frame frame = { 0 };
	if (function)
		frame.function = held_text(
			held, (struct bytes){ (const uint8_t *)function, strlen(function) });
	if (path && *path) {
		frame.path = held_text(held, (struct bytes){ (const uint8_t *)path, strlen(path) });
		frame.kind = dso_kind_of_path(path, false);
	}
	return frame;
}

void json_events_add_frame(struct json_events *events, const struct json_value *frame)
{
	uint32_t stack = stack_named(events, frame->key);
	struct held_stack filled = {
		.frame =
			frame_named(events, json_text(frame, "name"), json_text(frame, "category")),
		.caller = stack_named(events, json_text(frame, "parent")),
	};
	if (stack)
		events->trace->held.stacks.items[stack - 1] = filled;
}

/* A stack is the id of a frame in stackFrames, or a list of names from the root on. */
static uint32_t stack_of(struct json_events *events, const struct json_value *json)
{
	uint32_t stack = stack_named(events, json_text(json, "sf"));
	json_each(name, stack ? NULL : json_member(json, "stack")) {
		uint32_t *callee =
			idmap_at(&events->frames, label_of(events, name->text), stack + 1);
		if (!*callee)
			*callee = held_add_stack(
				&events->trace->held,
				(struct held_stack){ .frame = frame_named(events, name->text, NULL),
						     .caller = stack });
		stack = *callee;
	}
	return stack;
}

static struct error *read_sample(struct json_events *events, const struct json_value *json,
				 const struct trace_event *event)
{
	int64_t cpu = NO_ID;
	json_to_integer(json_member(json, "cpu"), &cpu);
	struct record record = { RECORD_SAMPLE, event->time, event->pid, event->tid,
				 .sample = { .cpu = cpu >= 0 && cpu <= INT32_MAX ? (int32_t)cpu
										 : NO_ID,
					     .count = 1,
					     .weight = 1,
					     .may_be_off_cpu = true } };
	bool has_weight = json_to_weight(json_member(json, "weight"), &record.sample.weight);
	struct event_record kind = { .name = event->name && *event->name ? event->name
									 : UNNAMED_SAMPLES,
				     .call_graph = CALL_GRAPH_CHAIN };
	kind.unit = has_weight ? unit_of_event(kind.name) : UNIT_COUNT;
	TRY(held_event(&events->trace->held, &kind, &record.sample.event));
	return held_add(&events->trace->held, &record, stack_of(events, json));
}

static bool read_time(struct json_events *events, const struct json_value *json,
		      struct trace_event *event)
{
	if (json_to_nanoseconds(json_member(json, "ts"), MAX_HELD_TIME, &event->time))
		return true;
	tally_add(&events->trace->unusable, "events whose ts is no time in microseconds", 1);
	return false;
}

struct error *json_events_add_sample(struct json_events *events, const struct json_value *sample)
{
	struct trace_event event = { .name = json_text(sample, "name"),
				     .pid = pid_of(events, sample) };
	event.tid = tid_of(events, sample, event.pid);
	return read_time(events, sample, &event) ? read_sample(events, sample, &event) : NULL;
}

static struct error *read_span(struct json_events *events, const struct json_value *json,
			       struct trace_event *event)
{
	const struct json_value *arguments = json_member(json, "args"),
				*duration = json_member(json, "dur");
	if (!json_to_nanoseconds(duration, MAX_HELD_TIME - MAX(event->time, 0), &event->duration))
		event->duration = -1;
	if (own_events_is_state(json))
		return own_events_add_state(events->trace, json, event,
					    idmap_at(&events->stated, (uint32_t)event->tid, 0));
	own_events_describe_span(json, event);
	if (json_first(arguments))
		json_generate(events->trace->arguments, arguments);
	return trace_add_event(events->trace, event);
}

struct error *json_events_add(struct json_events *events, const struct json_value *json)
{
	const char *phase = json_text(json, "ph");
	/* An empty object is a way to end a list in which each event has a comma after it. */
	if (!phase || strlen(phase) != 1) {
		tally_add(&events->trace->unusable, "events without a phase",
			  json->first || json->size);
		return NULL;
	}
	struct trace_event event = { .phase = *phase,
				     .name = json_text(json, "name"),
				     .category = json_text(json, "cat"),
				     .pid = pid_of(events, json) };
	if (own_events_member(json, "length") && read_time(events, json, &event)) {
		event.tid = tid_of(events, json, event.pid);
		return own_events_add_extent(events->trace, json, &event);
	}
	if (event.phase == 'M') {
		read_metadata(events, json, &event);
		return NULL;
	}
	if (!trace_phase_is_span(event.phase) && !strchr("CP", event.phase)) {
		trace_skip_phase(events->trace, event.phase);
		return NULL;
	}
	if (!read_time(events, json, &event))
		return NULL;
	if (event.phase == 'C' && own_events_member(json, "name"))
		return own_events_add_counter(events->trace, json, &event);
	if (event.phase == 'C')
		return trace_add_counters(events->trace, &event, json_text(json, "id"),
					  json_member(json, "args"));
	event.tid = tid_of(events, json, event.pid);
	read_id(json, &event);
	bool is_profile = false;
	if (strchr("PIi", event.phase))
		TRY(v8_profiles_add(&events->profiles, &event, json_member(json, "args"),
				    &is_profile));
	if (is_profile)
		return NULL;
	return event.phase == 'P' ? read_sample(events, json, &event)
				  : read_span(events, json, &event);
}

void json_events_free(struct json_events *events)
{
	v8_profiles_free(&events->profiles);
	strpool_free(&events->labels);
	idmap_free(&events->tasks);
	idmap_free(&events->frames);
	idmap_free(&events->stated);
}
