#include "formats/pprof/reader.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/text.h"
#include "formats/pprof/profile.h"

/* For a count, where no column has one: each of the profile's samples counts once. */
#define NO_COLUMN SIZE_MAX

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
	bool has_negatives;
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
	struct column_pair event = { .name = *type->name ? type->name : "samples",
				     .unit = UNIT_COUNT,
				     .scale = 1,
				     .count = index,
				     .weight = index,
				     .counts_unknown = !text_equal(type->name, "samples") };
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (text_equal(type->unit, units[i].name)) {
			event.unit = units[i].unit;
			event.scale = units[i].scale;
		}
	}
	/* Bytes and times are no number of samples. Go counts what they are of in the column
	 * before: alloc_objects for alloc_space, and contentions for delay. */
	if (event.unit != UNIT_COUNT)
		event.count = index && text_equal(type[-1].unit, "count") && !type[-1].has_negatives
				      ? index - 1
				      : NO_COLUMN;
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
	const struct sample_type *types = reader->types.items;
	size_t shown = 0;
	bool is_named = false;
	for (size_t i = 0; i < reader->types.count; i++) {
		bool is_pair = counts_samples(types[i].name) && i + 1 < reader->types.count &&
			       !types[i].has_negatives && !types[i + 1].has_negatives;
		struct column_pair event = column_for(reader, i + is_pair);
		if (types[i].has_negatives)
			continue;
		if (is_pair) {
			/* pdb's export of folded text: nothing says what its counts are. */
			event.counts_unknown = text_equal(event.name, "samples");
			event.count = i++;
		}
		/* pprof shows the last type unless one is named. */
		if (!is_named) {
			is_named = text_equal(event.name, default_type);
			shown = is_named || !is_pair ? reader->events.count : 0;
		}
		vec_push(&reader->events, event);
	}
	if (!shown)
		return;
	/* Reports show the first event. */
	struct column_pair event = reader->events.items[shown];
	memmove(reader->events.items + 1, reader->events.items, shown * sizeof(event));
	reader->events.items[0] = event;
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

/* A profile of what changed over some seconds has them where memory was freed. What is malformed
 * here is reported when the samples are read. */
static void find_negatives(struct reader *reader, struct cursor message)
{
	for (struct protobuf_field sample, field; protobuf_next(&message, &sample);) {
		reader->values.count = 0;
		while (sample.number == PROFILE_SAMPLE && protobuf_next(&sample.bytes, &field)) {
			if (field.number == SAMPLE_VALUE &&
			    reader->values.count < reader->types.count)
				error_free(append_numbers(&reader->values, field));
		}
		for (size_t i = 0; i < MIN(reader->values.count, reader->types.count); i++)
			reader->types.items[i].has_negatives |= reader->values.items[i] > INT64_MAX;
	}
}

static struct error *report_negatives(const struct reader *reader)
{
	enum { MOST_NAMED = 8 };
	SCOPED(vec_free) struct buffer names = { 0 };
	size_t count = 0;
	vec_each(type, &reader->types) {
		if (type->has_negatives && count++ < MOST_NAMED)
			buffer_join(&names, ", ", type->name);
	}
	if (count && !reader->events.count)
		return error_new(
			"every sample type has negative values, so this is a difference of "
			"two profiles; give `pdb diff` those two");
	return sink_note(reader->sink, NOTE_NEGATIVE_VALUES, count,
			 "left out for having negative values, which have no shares: %s%s",
			 buffer_text(&names), count > MOST_NAMED ? " and more" : "");
}

static struct error *read_events(struct reader *reader, struct cursor message)
{
	const char *default_type = "";
	struct cursor rest = message;
	for (struct protobuf_field field; protobuf_next(&rest, &field);) {
		if (field.number == PROFILE_DEFAULT_TYPE)
			TRY(pprof_get_string(&reader->profile, field.value, &default_type));
		if (field.number != PROFILE_SAMPLE_TYPE)
			continue;
		struct pprof_numbers numbers;
		struct sample_type type = { 0 };
		TRY(pprof_get_numbers(field.bytes, &numbers));
		TRY(pprof_get_string(&reader->profile, numbers.of[VALUE_TYPE], &type.name));
		TRY(pprof_get_string(&reader->profile, numbers.of[VALUE_UNIT], &type.unit));
		if (reader->types.count == MAX_EVENTS)
			return error_new("more than the limit of %d", MAX_EVENTS);
		TRY(name_budget_spend(&reader->profile.names, strlen(type.name)));
		vec_push(&reader->types, type);
	}
	find_negatives(reader, message);
	pair_columns(reader, default_type);
	vec_each(column, &reader->events) {
		struct event_record event = { .name = column->name,
					      .unit = column->unit,
					      .counts_unknown = column->counts_unknown,
					      .call_graph = CALL_GRAPH_CHAIN };
		TRY(sink_emit(reader->sink,
			      &(struct record){ .type = RECORD_EVENT, .event = event }));
	}
	return NULL;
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
	struct record record = { .type = RECORD_SAMPLE,
				 .time = NO_TIME,
				 .pid = NO_ID,
				 .tid = NO_ID,
				 .sample.cpu = NO_ID };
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
		uint64_t weight = reader->values.items[event->weight];
		uint64_t count =
			event->count == NO_COLUMN ? weight > 0 : reader->values.items[event->count];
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
	TRY(report_negatives(reader));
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
