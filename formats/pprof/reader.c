#include "formats/pprof/reader.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/text.h"
#include "formats/pprof/profile.h"

/* An event, and the columns of a sample's values that hold its count and its weight. */
struct column_pair {
	const char *name;
	enum unit unit;
	double scale; /* from the profile's unit to ours */
	size_t count, weight;
	bool counts_unknown;
};

struct sample_type {
	const char *name, *unit;
};

typedef VEC(uint64_t) number_list;

struct reader {
	const struct record_sink *sink;
	struct pprof_profile profile;
	VEC(struct sample_type) types;
	VEC(struct column_pair) events;
	number_list location_ids, values;
	VEC(struct named_frame) frames;
};

static struct column_pair column_for(const struct reader *reader, size_t index)
{
	static const struct {
		const char *name;
		enum unit unit;
		double scale;
	} units[] = {
		{ "nanoseconds", UNIT_NANOSECONDS, 1 },    { "ns", UNIT_NANOSECONDS, 1 },
		{ "microseconds", UNIT_NANOSECONDS, 1e3 }, { "us", UNIT_NANOSECONDS, 1e3 },
		{ "milliseconds", UNIT_NANOSECONDS, 1e6 }, { "ms", UNIT_NANOSECONDS, 1e6 },
		{ "seconds", UNIT_NANOSECONDS, 1e9 },      { "bytes", UNIT_BYTES, 1 },
		{ "kilobytes", UNIT_BYTES, 1 << 10 },      { "megabytes", UNIT_BYTES, 1 << 20 },
	};
	const struct sample_type *type = &reader->types.items[index];
	struct column_pair event = { *type->name ? type->name : "samples",
				     UNIT_COUNT,
				     1,
				     index,
				     index,
				     .counts_unknown = !text_equal(type->name, "samples") };
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (text_equal(type->unit, units[i].name)) {
			event.unit = units[i].unit;
			event.scale = units[i].scale;
		}
	}
	return event;
}

/* "samples" and "cpu"; perf_to_profile's "cycles_sample" and "cycles_event"; simpleperf's
 * "cycles_samples" and "cycles". */
static bool counts_samples(const char *name)
{
	return text_equal(name, "samples") || text_equal(name, "sample") ||
	       text_ends_with(name, "_samples") || text_ends_with(name, "_sample");
}

static void pair_columns(struct reader *reader, const char *default_type)
{
	for (size_t i = 0; i < reader->types.count; i++) {
		const char *name = reader->types.items[i].name;
		bool is_pair = counts_samples(name) && i + 1 < reader->types.count;
		struct column_pair event = column_for(reader, i + is_pair);
		if (is_pair) {
			/* pdb's export of folded text: nothing says what its counts are. */
			event.counts_unknown = text_equal(event.name, "samples");
			event.count = i++;
		}
		vec_push(&reader->events, event);
		/* Reports show the first event, and pprof the last type unless one is named. */
		if (*default_type ? text_equal(event.name, default_type)
				  : !is_pair && i + 1 == reader->types.count) {
			memmove(reader->events.items + 1, reader->events.items,
				(reader->events.count - 1) * sizeof(event));
			reader->events.items[0] = event;
		}
	}
}

static struct error *read_events(struct reader *reader, struct cursor message)
{
	const char *default_type = "";
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.number == PROFILE_DEFAULT_TYPE)
			TRY(pprof_get_string(&reader->profile, field.value, &default_type));
		if (field.number != PROFILE_SAMPLE_TYPE)
			continue;
		struct pprof_numbers numbers;
		struct sample_type type;
		TRY(pprof_get_numbers(field.bytes, &numbers));
		TRY(pprof_get_string(&reader->profile, numbers.of[VALUE_TYPE], &type.name));
		TRY(pprof_get_string(&reader->profile, numbers.of[VALUE_UNIT], &type.unit));
		if (reader->types.count == MAX_EVENTS)
			return error_new("more than the limit of %d", MAX_EVENTS);
		TRY(name_budget_spend(&reader->profile.names, strlen(type.name)));
		vec_push(&reader->types, type);
	}
	pair_columns(reader, default_type);
	vec_each(column, &reader->events) {
		struct event_record event = { .name = column->name,
					      .unit = column->unit,
					      .counts_unknown = column->counts_unknown,
					      .call_graph = CALL_GRAPH_CHAIN };
		TRY(sink_emit(reader->sink, &(struct record){ RECORD_EVENT, .event = event }));
	}
	return NULL;
}

/* A repeated number may be packed or not. */
static struct error *append_numbers(number_list *list, struct protobuf_field field)
{
	if (!field.is_bytes)
		vec_push(list, field.value);
	while (cursor_left(&field.bytes) && list->count <= MAX_STACK_DEPTH)
		vec_push(list, cursor_uleb(&field.bytes));
	if (list->count > MAX_STACK_DEPTH)
		return error_new("a list is longer than the limit of %d", MAX_STACK_DEPTH);
	return field.bytes.failed ? error_new("a list is malformed") : NULL;
}

/* Writers give ids as numbers or as text. */
static int32_t task_id(const char *text, uint64_t number)
{
	char *end = NULL;
	if (*text)
		number = strtoull(text, &end, 10);
	return number <= INT32_MAX && (!end || !*end) ? (int32_t)number : NO_ID;
}

static struct error *read_label(struct reader *reader, struct cursor message, struct record *record)
{
	static const char *const thread_keys[] = { "thread", "thread_name", "thread name",
						   "thread_comm", NULL };
	static const char *const process_keys[] = { "process", "comm", NULL };
	struct pprof_numbers numbers;
	const char *key, *text;
	TRY(pprof_get_numbers(message, &numbers));
	TRY(pprof_get_string(&reader->profile, numbers.of[LABEL_KEY], &key));
	TRY(pprof_get_string(&reader->profile, numbers.of[LABEL_TEXT], &text));
	if (text_equal(key, "pid"))
		record->pid = task_id(text, numbers.of[LABEL_NUMBER]);
	else if (text_equal(key, "tid"))
		record->tid = task_id(text, numbers.of[LABEL_NUMBER]);
	else if (*text && text_index(thread_keys, key) >= 0)
		record->sample.comm = text;
	else if (*text && text_index(process_keys, key) >= 0)
		record->sample.process_name = text;
	else
		return NULL;
	return name_budget_spend(&reader->profile.names, strlen(text));
}

static struct error *build_stack(struct reader *reader)
{
	size_t name_bytes = 0;
	reader->frames.count = 0;
	vec_each(id, &reader->location_ids) {
		struct pprof_location location;
		TRY(pprof_get_location(&reader->profile, *id, &location));
		if (reader->frames.count + location.count > MAX_STACK_DEPTH)
			return error_new("the stack is deeper than the limit of %d frames",
					 MAX_STACK_DEPTH);
		if ((name_bytes += location.name_bytes) > MAX_LINE_BYTES)
			return error_new("the stack's names are longer than the limit of %d bytes",
					 MAX_LINE_BYTES);
		for (size_t i = 0; i < location.count; i++)
			vec_push(&reader->frames, reader->profile.frames.items[location.first + i]);
	}
	return NULL;
}

static struct error *read_sample(struct reader *reader, struct cursor message)
{
	struct record record = { RECORD_SAMPLE, NO_TIME, NO_ID, NO_ID, .sample.cpu = NO_ID };
	reader->location_ids.count = reader->values.count = 0;
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.number == SAMPLE_LOCATION)
			TRY(append_numbers(&reader->location_ids, field));
		else if (field.number == SAMPLE_VALUE)
			TRY(append_numbers(&reader->values, field));
		else if (field.number == SAMPLE_LABEL)
			TRY(read_label(reader, field.bytes, &record));
	}
	if (message.failed)
		return error_new("it is malformed");
	if (reader->values.count != reader->types.count)
		return error_new("it has %zu values for %zu sample types", reader->values.count,
				 reader->types.count);
	TRY(build_stack(reader));
	record.sample.depth = reader->frames.count;
	record.sample.frames = reader->frames.items;
	vec_each(event, &reader->events) {
		uint64_t count = reader->values.items[event->count];
		uint64_t weight = reader->values.items[event->weight];
		if (count > INT64_MAX || weight > INT64_MAX)
			return error_new("a value is negative, so this is a difference of two "
					 "profiles; give `pdb diff` those two");
		record.sample.event = (uint32_t)(event - reader->events.items);
		record.sample.count = (double)count;
		record.sample.weight = (double)weight * event->scale;
		if (count || weight)
			TRY(sink_emit(reader->sink, &record));
	}
	return NULL;
}

static struct error *read_profile(struct reader *reader, struct cursor message)
{
	TRY(pprof_load(&reader->profile, message));
	TRY(error_wrap(read_events(reader, message), "sample types"));
	size_t offset = 0;
	for (struct protobuf_field field; protobuf_next(&message, &field);
	     offset = message.position) {
		if (field.number == PROFILE_SAMPLE)
			TRY(error_wrap(read_sample(reader, field.bytes), "sample at 0x%zx",
				       offset));
	}
	return NULL;
}

static bool is_value_type(struct cursor message)
{
	size_t count = 0;
	for (struct protobuf_field field; protobuf_next(&message, &field); count++) {
		if (field.is_bytes || field.number < VALUE_TYPE || field.number > VALUE_UNIT + 1)
			return false;
	}
	return count && !message.failed;
}

/* There is no magic number, so the fields must be a profile's as far as they go. */
bool pprof_recognise(struct bytes start)
{
	struct cursor message = cursor_over(start, false);
	bool has_type = false;
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		bool is_message =
			field.number <= PROFILE_STRING || field.number == PROFILE_PERIOD_TYPE;
		if (!field.number || field.number > PROFILE_MAX_FIELD ||
		    (is_message && !field.is_bytes))
			return false;
		if (field.number != PROFILE_SAMPLE_TYPE && field.number != PROFILE_PERIOD_TYPE)
			continue;
		if (!is_value_type(field.bytes))
			return false;
		has_type = true;
	}
	return has_type;
}

struct error *pprof_read(struct input *input, const struct read_options *options,
			 const struct record_sink *sink)
{
	(void)options;
	SCOPED(vec_free) struct buffer whole = { 0 };
	TRY(input_read_all(input, MAX_SECTION_BYTES, &whole));
	TRY(sink_fact(sink, FACT_FORMAT, "pprof"));
	struct reader reader = { .sink = sink };
	struct bytes bytes = { (const uint8_t *)whole.items, whole.count };
	struct error *error = read_profile(&reader, cursor_over(bytes, false));
	pprof_free(&reader.profile);
	vec_free(&reader.types);
	vec_free(&reader.events);
	vec_free(&reader.location_ids);
	vec_free(&reader.values);
	vec_free(&reader.frames);
	return error;
}
