#include "formats/perfetto/bundles.h"

#include <endian.h>
#include <inttypes.h>
#include <sched.h>

#include "base/bounds.h"
#include "base/text.h"

/* No kernel address is this low, so such a value is the id of a symbol that was not recorded. */
#define MAX_SYMBOL_ID (1 << 24)

enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT,
	BUNDLE_LOST_EVENTS,
	BUNDLE_COMPACT,
	BUNDLE_CLOCK,
	BUNDLE_FTRACE_TIME,
	BUNDLE_BOOT_TIME,
	BUNDLE_ERROR,
	BUNDLE_PREVIOUS_END = 10,
	BUNDLE_DESCRIPTION,
};
enum { FTRACE_CLOCK_MONOTONIC_RAW = 4 };
enum { EVENT_TIME = 1, EVENT_TID, EVENT_FLAGS = 5 };
enum { GENERIC_NAME = 1, GENERIC_FIELD };
enum { GENERIC_FIELD_NAME = 1, GENERIC_TEXT = 3, GENERIC_SIGNED, GENERIC_UNSIGNED };
enum { KPROBE_BEGIN = 1, KPROBE_END };
enum {
	SWITCH_TIMES = 1,
	SWITCH_STATES,
	SWITCH_TIDS,
	SWITCH_PRIORITIES,
	COMPACT_COMMS,
	SWITCH_COMMS,
	WAKING_TIMES,
	WAKING_TIDS,
	WAKING_CPUS,
	WAKING_PRIORITIES,
	WAKING_COMMS,
	WAKING_FLAGS,
};

struct bundle_cpu {
	int32_t cpu;
	bool has_events, has_lost;
	uint64_t last_reading, drops;
	int64_t last_time;
};

/* The bundle that is being read. */
struct bundle {
	struct bundles *all;
	const struct sequence *sequence;
	int32_t cpu;
	uint32_t clock;
	int64_t first_time, last_time;
	uint64_t last_reading;
};

void bundles_survey(struct bundles *bundles, struct cursor bundle)
{
	uint64_t reading = 0, boot_reading = 0;
	wire_each(field, &bundle) {
		if (field.number == BUNDLE_FTRACE_TIME)
			reading = field.value;
		else if (field.number == BUNDLE_BOOT_TIME)
			boot_reading = field.value;
		else if (field.number == BUNDLE_DESCRIPTION)
			ftrace_kinds_describe(&bundles->kinds, field.bytes);
	}
	if (reading && boot_reading)
		clocks_add_ftrace(bundles->clocks, reading, boot_reading);
}

static enum cpu_context context_of(uint64_t flags)
{
	enum { HARDIRQ = 0x08, SOFTIRQ = 0x10, NMI = 0x40 };
	if (flags & (HARDIRQ | NMI))
		return CONTEXT_HARDIRQ;
	return flags & SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_TASK;
}

/* False, and counted, if the reading is no time. */
static bool start_sample(struct bundle *bundle, uint64_t reading, struct record *record)
{
	*record = (struct record){ RECORD_SAMPLE, .pid = NO_ID, .tid = NO_ID,
				   .sample = { .cpu = bundle->cpu, .count = 1, .weight = 1 } };
	bundle->all->fields.count = 0;
	if (!clocks_convert(bundle->all->clocks, bundle->clock, 0, reading, &record->time)) {
		tally_add(&bundle->all->trace->unusable, "ftrace events without a time", 1);
		return false;
	}
	bundle->first_time = MIN(bundle->first_time, record->time);
	bundle->last_time = MAX(bundle->last_time, record->time);
	bundle->last_reading = MAX(bundle->last_reading, reading);
	return true;
}

static struct error *hold_sample(struct bundles *bundles, struct record *record)
{
	record->sample.fields = bundles->fields.items;
	record->sample.field_count = bundles->fields.count;
	return held_add(&bundles->trace->held, record, 0);
}

/* Of two fields with one name, which is pooled, the later stays. */
static void set_field(struct bundles *bundles, struct field_value value)
{
	vec_each(field, &bundles->fields) {
		if (field->name == value.name) {
			*field = value;
			return;
		}
	}
	/* One too many is enough for the sample to be refused. */
	if (bundles->fields.count <= MAX_FIELDS)
		vec_push(&bundles->fields, value);
}

static struct field_value text_value(const char *name, struct bytes text)
{
	text.size = strnlen((const char *)text.data, text.size);
	text.size -= text.size && text.data[text.size - 1] == '\n';
	return (struct field_value){ .name = name, .type = FIELD_TEXT, .data = text };
}

static void read_field(const struct bundle *bundle, const struct ftrace_field *layout,
		       const struct protobuf_field *field)
{
	if (!layout->name || layout->type == FIELD_BYTES ||
	    field->is_bytes != (layout->type == FIELD_TEXT))
		return;
	struct field_value value = { layout->name, layout->type, field->value };
	if (field->is_bytes)
		value = text_value(layout->name, wire_bytes(field));
	if (layout->is_interned && field->value < MAX_SYMBOL_ID) {
		value.data = sequence_text(bundle->sequence, INTERNED_KERNEL_SYMBOL, field->value);
		if (layout->type != FIELD_CODE || !value.data.size)
			return;
	}
	set_field(bundle->all, value);
}

/* As a little-endian kernel of 64 bits has it. No event has two. */
static void read_array(struct bundles *bundles, const struct ftrace_kind *kind,
		       struct cursor payload)
{
	const struct ftrace_field *last = kind->fields.count ? vec_last(&kind->fields) : NULL;
	if (!last || last->type != FIELD_BYTES)
		return;
	struct wire_list words = wire_list_of(payload, kind->fields.count - 1);
	bundles->array.count = 0;
	for (uint64_t word; wire_list_next(&words, &word);) {
		word = htole64(word);
		buffer_append(&bundles->array, &word, sizeof(word));
	}
	struct bytes data = { (const uint8_t *)bundles->array.items, bundles->array.count };
	if (data.size)
		set_field(bundles, (struct field_value){ last->name, FIELD_BYTES, .data = data });
}

static struct error *read_generic(struct bundles *bundles, struct cursor generic, uint32_t *event)
{
	struct held_records *held = &bundles->trace->held;
	const char *name = NULL;
	wire_each(each, &generic) {
		if (each.number == GENERIC_NAME)
			name = held_text(held, wire_bytes(&each));
		if (each.number != GENERIC_FIELD)
			continue;
		struct wire_fields field = wire_fields_of(each.bytes);
		const char *key = held_text(held, wire_bytes(&field.at[GENERIC_FIELD_NAME]));
		bool is_signed = wire_has(&field.at[GENERIC_SIGNED]);
		const struct protobuf_field *number =
			&field.at[is_signed ? GENERIC_SIGNED : GENERIC_UNSIGNED];
		if (key && wire_has(&field.at[GENERIC_TEXT]))
			set_field(bundles, text_value(key, wire_bytes(&field.at[GENERIC_TEXT])));
		else if (key && wire_has(number))
			set_field(bundles,
				  (struct field_value){ key, ftrace_type_of_number(key, is_signed),
							number->value });
	}
	return held_event(
		held,
		&(struct event_record){ .name = name ? name : "generic", .is_tracepoint = true },
		event);
}

static struct field_value field_named(const struct bundles *bundles, const char *name)
{
	vec_each(field, &bundles->fields) {
		if (text_equal(field->name, name))
			return *field;
	}
	return (struct field_value){ 0 };
}

/* Perfetto's own forms of a call and its return, which no other format has. */
static struct error *add_call_edge(struct bundles *bundles, uint64_t number, struct record record)
{
	bool is_probe = number == FTRACE_KPROBE;
	struct field_value function = field_named(bundles, is_probe ? "name" : "func");
	uint64_t type = field_named(bundles, "type").number;
	struct span_record span = { .source = is_probe ? SPAN_PROBE : SPAN_FUNCTION,
				    .cpu = record.sample.cpu,
				    .process = NO_ID,
				    .name = held_text(&bundles->trace->held, function.data) };
	if (is_probe ? type == KPROBE_END : number == FTRACE_FUNCTION_EXIT)
		span.edge = SPAN_END;
	else if (is_probe && type != KPROBE_BEGIN)
		span.edge = SPAN_INSTANT;
	if (!span.name)
		span.name = UNKNOWN_NAME;
	record.type = RECORD_SPAN_EDGE;
	record.span = span;
	return held_add(&bundles->trace->held, &record, 0);
}

static void add_birth(struct bundles *bundles, int64_t time)
{
	uint64_t tid = field_named(bundles, "pid").number;
	bool is_thread = field_named(bundles, "clone_flags").number & CLONE_THREAD;
	if (tid && tid <= INT32_MAX)
		task_table_add(&bundles->trace->tasks,
			       (struct task_fact){ .id = (int32_t)tid,
						   .time = time,
						   .is_birth = true,
						   .pid = is_thread ? NO_ID : (int32_t)tid });
}

static void count_unread(struct bundles *bundles, const struct ftrace_kind *kind, uint64_t number)
{
	SCOPED(free_at) char *name = kind->name ? xasprintf("the fields of %s", kind->name)
						: xasprintf("ftrace event %" PRIu64, number);
	tally_add(&bundles->trace->unread, name, 1);
}

static struct error *read_payload(struct bundle *bundle, struct protobuf_field payload,
				  struct record *record)
{
	struct bundles *bundles = bundle->all;
	if (payload.number == FTRACE_GENERIC) {
		TRY(read_generic(bundles, payload.bytes, &record->sample.event));
		return hold_sample(bundles, record);
	}
	struct ftrace_kind *kind = ftrace_kinds_find(&bundles->kinds, payload.number);
	if (!kind->name || (!kind->fields.count && payload.bytes.size))
		count_unread(bundles, kind, payload.number);
	if (!kind->name)
		return NULL;
	TRY(ftrace_kinds_declare(&bundles->kinds, kind));
	record->sample.event = kind->event;
	struct cursor whole = payload.bytes;
	wire_each(field, &payload.bytes) {
		if (field.number < kind->fields.count)
			read_field(bundle, &kind->fields.items[field.number], &field);
	}
	if (payload.bytes.failed)
		return error_new("an event %s is malformed", kind->name);
	read_array(bundles, kind, whole);
	TRY(hold_sample(bundles, record));
	if (payload.number == FTRACE_NEW_TASK)
		add_birth(bundles, record->time);
	bool is_call = payload.number == FTRACE_FUNCTION_ENTRY ||
		       payload.number == FTRACE_FUNCTION_EXIT || payload.number == FTRACE_KPROBE;
	return is_call ? add_call_edge(bundles, payload.number, *record) : NULL;
}

static struct error *read_event(struct bundle *bundle, struct cursor event)
{
	struct protobuf_field payload = { 0 }, tid = { 0 }, flags = { 0 };
	uint64_t reading = UINT64_MAX;
	wire_each(field, &event) {
		if (field.is_bytes)
			payload = field;
		else if (field.number == EVENT_TIME)
			reading = field.value;
		else if (field.number == EVENT_TID)
			tid = field;
		else if (field.number == EVENT_FLAGS)
			flags = field;
	}
	if (event.failed)
		return error_new("an ftrace event is malformed");
	struct record record;
	if (!wire_has(&payload) || !start_sample(bundle, reading, &record))
		return NULL;
	record.tid = wire_has(&tid) ? wire_id(&tid) : 0;
	record.sample.context = wire_has(&flags) ? context_of(flags.value) : CONTEXT_UNKNOWN;
	return read_payload(bundle, payload, &record);
}

/* One list of the compact form, which has a value for each event. */
struct column {
	int number;
	const char *name;
	bool is_comm;
};

#define COLUMNS 4

/* The events do not say on which thread they happened: that follows from the switches. */
static struct error *read_compact_events(struct bundle *bundle, struct cursor compact,
					 uint64_t number, const struct column columns[COLUMNS])
{
	struct bundles *bundles = bundle->all;
	bool is_switch = number == FTRACE_SCHED_SWITCH;
	struct wire_list times = wire_list_of(compact, is_switch ? SWITCH_TIMES : WAKING_TIMES);
	struct wire_list flags = wire_list_of(compact, WAKING_FLAGS), lists[COLUMNS];
	for (size_t i = 0; i < COLUMNS; i++)
		lists[i] = wire_list_of(compact, (uint64_t)columns[i].number);
	struct ftrace_kind *kind = ftrace_kinds_find(&bundles->kinds, number);
	for (uint64_t reading = 0, value; wire_list_next(&times, &value);) {
		struct record record;
		bool has_time = start_sample(bundle, reading += value, &record);
		for (size_t i = 0; i < COLUMNS; i++) {
			if (!wire_list_next(&lists[i], &value) ||
			    (columns[i].is_comm && value >= bundles->comms.count))
				return error_new("its compact events lack a %s", columns[i].name);
			vec_push(&bundles->fields,
				 columns[i].is_comm
					 ? text_value(columns[i].name, bundles->comms.items[value])
					 : (struct field_value){ columns[i].name, FIELD_SIGNED,
								 value });
		}
		if (!is_switch && wire_list_next(&flags, &value))
			record.sample.context = context_of(value);
		TRY(ftrace_kinds_declare(&bundles->kinds, kind));
		record.sample.event = kind->event;
		if (has_time)
			TRY(hold_sample(bundles, &record));
	}
	return NULL;
}

static struct error *read_compact(struct bundle *bundle, struct cursor compact)
{
	static const struct column wakings[COLUMNS] = { { WAKING_COMMS, "comm", true },
							{ WAKING_TIDS, "pid" },
							{ WAKING_PRIORITIES, "prio" },
							{ WAKING_CPUS, "target_cpu" } };
	static const struct column switches[COLUMNS] = { { SWITCH_STATES, "prev_state" },
							 { SWITCH_COMMS, "next_comm", true },
							 { SWITCH_TIDS, "next_pid" },
							 { SWITCH_PRIORITIES, "next_prio" } };
	struct cursor fields = compact;
	bundle->all->comms.count = 0;
	wire_each(field, &fields) {
		if (field.number == COMPACT_COMMS)
			vec_push(&bundle->all->comms, wire_bytes(&field));
	}
	if (fields.failed)
		return error_new("its compact events are malformed");
	/* At one time, a thread wakes another before it leaves the CPU. */
	TRY(read_compact_events(bundle, compact, FTRACE_SCHED_WAKING, wakings));
	return read_compact_events(bundle, compact, FTRACE_SCHED_SWITCH, switches);
}

static struct bundle_cpu *cpu_of(struct bundles *bundles, int32_t cpu)
{
	uint32_t number = idmap_number(&bundles->cpu_index, (uint32_t)cpu, 0);
	/* A ring buffer overwrites the oldest bundles, so its CPUs begin at different times. */
	if (number > bundles->cpus.count)
		vec_push(&bundles->cpus,
			 (struct bundle_cpu){ .cpu = cpu, .has_lost = bundles->has_wrapped });
	return &bundles->cpus.items[number - 1];
}

static struct error *follow_losses(const struct bundle *bundle, const struct wire_fields *head)
{
	struct bundles *bundles = bundle->all;
	struct bundle_cpu *cpu = cpu_of(bundles, bundle->cpu);
	/* Newer recorders say where the bundle before ended, which settles whose packets were lost.
	 */
	const struct protobuf_field *previous_end = &head->at[BUNDLE_PREVIOUS_END];
	bool lost_bundles = cpu->has_events && wire_has(previous_end)
				    ? previous_end->value > cpu->last_reading
				    : cpu->drops != bundles->drops;
	bool has_gap = lost_bundles || head->at[BUNDLE_LOST_EVENTS].value;
	bundles->gaps += has_gap;
	cpu->has_lost |= has_gap;
	cpu->drops = bundles->drops;
	if (bundle->first_time <= bundle->last_time) {
		/* Before this bundle's events, which are held already. */
		int64_t start = MIN(cpu->last_time, bundle->first_time - 1);
		if (cpu->has_lost)
			TRY(held_add_loss(&bundles->trace->held, cpu->cpu, MAX(start, 0),
					  bundle->first_time));
		cpu->has_events = true;
		cpu->has_lost = false;
		cpu->last_time = bundle->last_time;
		cpu->last_reading = bundle->last_reading;
	}
	/* The recorder gives up on the rest of a page that it cannot parse. */
	bundles->gaps += wire_has(&head->at[BUNDLE_ERROR]);
	cpu->has_lost |= wire_has(&head->at[BUNDLE_ERROR]);
	return NULL;
}

struct error *bundles_add(struct bundles *bundles, const struct sequence *sequence,
			  struct cursor message)
{
	struct wire_fields head = wire_fields_of(message);
	uint64_t clock = head.at[BUNDLE_CLOCK].value;
	struct bundle bundle = { .all = bundles,
				 .sequence = sequence,
				 .cpu = (int32_t)MIN(head.at[BUNDLE_CPU].value, INT32_MAX),
				 .clock = CLOCK_ID_BOOTTIME,
				 .first_time = INT64_MAX,
				 .last_time = INT64_MIN };
	if (clock)
		bundle.clock = clock == FTRACE_CLOCK_MONOTONIC_RAW ? CLOCK_ID_MONOTONIC_RAW
								   : CLOCK_ID_FTRACE;
	wire_each(field, &message) {
		if (field.number == BUNDLE_EVENT)
			TRY(read_event(&bundle, field.bytes));
	}
	TRY(read_compact(&bundle, head.at[BUNDLE_COMPACT].bytes));
	return follow_losses(&bundle, &head);
}

struct error *bundles_lose_rest(struct bundles *bundles)
{
	vec_each(cpu, &bundles->cpus)
		TRY(held_add_loss(&bundles->trace->held, cpu->cpu, cpu->last_time, NO_TIME));
	return NULL;
}

void bundles_free(struct bundles *bundles)
{
	ftrace_kinds_free(&bundles->kinds);
	idmap_free(&bundles->cpu_index);
	vec_free(&bundles->cpus);
	vec_free(&bundles->fields);
	vec_free(&bundles->comms);
	vec_free(&bundles->array);
}
