#include "formats/ftrace/dat_events.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/text.h"
#include "formats/ftrace/calls.h"
#include "formats/ftrace/dat_tasks.h"
#include "formats/ftrace/printk.h"
#include "formats/text/lines.h"
#include "formats/tracing.h"

/* Instances that record one event do so one straight after another, each perhaps with a stack. */
#define REPEAT_NANOSECONDS 10000000
/* Both kinds of stack have one int after the common fields, and then longs. */
#define STACK_HEAD_BYTES 12

enum event_kind {
	EVENT_ORDINARY,
	EVENT_FUNCTION,
	EVENT_GRAPH_ENTRY,
	EVENT_GRAPH_EXIT,
	EVENT_MARKER,
	EVENT_PRINTK,
	EVENT_PUTS,
	EVENT_PROCESS_EXIT,
};

static const struct {
	const char *name;
	enum event_kind kind;
} special_events[] = {
	{ "ftrace:function", EVENT_FUNCTION },
	{ "ftrace:funcgraph_entry", EVENT_GRAPH_ENTRY },
	{ "ftrace:fgraph_retaddr_entry", EVENT_GRAPH_ENTRY },
	{ "ftrace:funcgraph_exit", EVENT_GRAPH_EXIT },
	{ "ftrace:print", EVENT_MARKER },
	{ "ftrace:bprint", EVENT_PRINTK },
	{ "ftrace:bputs", EVENT_PUTS },
	{ "sched:sched_process_exit", EVENT_PROCESS_EXIT },
};

/* A file has every format of its kernel, so one is parsed only when its first entry comes. */
struct event_type {
	const struct dat_format *format; /* or NULL */
	struct tracepoint tracepoint;    /* it has no name until then */
	enum event_kind kind;
	uint32_t number;
	uint32_t packed_offset; /* of trace_printk()'s arguments */
	bool has_code, has_strings;
};

/* The last firing of one event on one CPU. */
struct firing {
	uint64_t hash, instances;
	int64_t time;
};

struct dat_events {
	const struct dat_file *file;
	const struct record_sink *sink;
	struct tracing tracing;
	VEC(struct event_type) types; /* by id */
	uint32_t announced;
	struct dat_tasks tasks;
	struct kernel_code code;
	struct printk_formats strings;
	struct calls calls;
	struct idmap firing_index;
	VEC(struct firing) firings;
	uint64_t without_format, short_payloads, repeated;

	/* Of the sample that is being made. */
	struct record record;
	struct field_value fields[MAX_FIELDS];
	VEC(uint64_t) addresses;
	VEC(uint8_t) flags;
	struct buffer message;
};

struct dat_events *dat_events_new(const struct dat_file *file, const struct record_sink *sink)
{
	struct dat_events *events = xcalloc(1, sizeof(*events));
	events->file = file;
	events->sink = events->calls.sink = sink;
	events->code.kallsyms = file->kallsyms;
	events->record =
		(struct record){ .type = RECORD_SAMPLE,
				 .sample = { .count = 1, .weight = 1, .fields = events->fields } };
	return events;
}

void dat_events_free(struct dat_events *events)
{
	tracing_free(&events->tracing);
	vec_free(&events->types);
	dat_tasks_free(&events->tasks);
	kernel_code_free(&events->code);
	printk_formats_free(&events->strings);
	calls_free(&events->calls);
	idmap_free(&events->firing_index);
	vec_free(&events->firings);
	vec_free(&events->addresses);
	vec_free(&events->flags);
	vec_free(&events->message);
	free(events);
}

struct error *dat_events_begin(struct dat_events *events, struct ring_set *rings)
{
	static const char *const stacks[RING_STACKS] = { "name: kernel_stack", "name: user_stack" };
	rings->stack_types[RING_KERNEL_STACK] = rings->stack_types[RING_USER_STACK] = -1;
	vec_each(format, &events->file->formats) {
		struct lines lines = lines_of(format->text);
		struct str name, line;
		int32_t id;
		if (!lines_take(&lines, &name) || !lines_take(&lines, &line) ||
		    !str_take(&line, "ID: ") || !str_to_id(line, &id) || id < 0 || id > UINT16_MAX)
			continue;
		vec_extend_to(&events->types, (size_t)id + 1);
		events->types.items[id].format = format;
		for (enum ring_stack side = 0; side < RING_STACKS; side++) {
			if (str_is(name, stacks[side]) && text_equal(format->system, "ftrace"))
				rings->stack_types[side] = id;
		}
	}
	printk_formats_add(&events->strings, events->file->printk_formats);
	return dat_tasks_read(&events->tasks, events->file, events->sink);
}

/* The formats of ftrace's own events do not say which of their numbers are code, and a message
 * takes the place of the address of its format. */
static void adapt_fields(struct dat_events *events, struct event_type *type)
{
	static const char *const code[] = { "ip", "parent_ip", "func", "retaddr", NULL };
	struct tracepoint *tracepoint = &type->tracepoint;
	struct tracepoint_field *fields = arena_copy(&events->tracing.arena, tracepoint->fields,
						     tracepoint->field_count * sizeof(*fields));
	tracepoint->fields = fields;
	for (size_t i = 0; i < tracepoint->field_count; i++) {
		if (type->kind != EVENT_ORDINARY && fields[i].type < FIELD_CODE &&
		    text_index(code, fields[i].name) >= 0)
			fields[i].type = FIELD_CODE;
		type->has_code |= fields[i].type == FIELD_CODE;
		if (type->kind == EVENT_PRINTK && text_equal(fields[i].name, "buf")) {
			type->packed_offset = fields[i].offset;
			tracepoint->field_count = i;
		}
	}
}

static bool is_message(const struct event_type *type, const char *field)
{
	return (type->kind == EVENT_PRINTK && text_equal(field, "fmt")) ||
	       (type->kind == EVENT_PUTS && text_equal(field, "str"));
}

static struct error *announce_event(struct dat_events *events, struct event_type *type,
				    bool has_stack)
{
	TRY(tracing_add_format(&events->tracing, type->format->system, type->format->text));
	type->tracepoint = **vec_last(&events->tracing.tracepoints);
	type->number = events->announced++;
	type->has_strings = str_find(str_over(type->format->text), "char *");
	for (size_t i = 0; i < COUNT_OF(special_events); i++) {
		if (text_equal(type->tracepoint.name, special_events[i].name))
			type->kind = special_events[i].kind;
	}
	adapt_fields(events, type);
	for (size_t i = 0; i < type->tracepoint.field_count; i++) {
		const struct tracepoint_field *field = &type->tracepoint.fields[i];
		events->fields[i] =
			is_message(type, field->name)
				? (struct field_value){ .name = "message", .type = FIELD_TEXT }
				: (struct field_value){ .name = field->name, .type = field->type };
	}
	struct event_record event = { .name = type->tracepoint.name,
				      .is_tracepoint = true,
				      .call_graph = has_stack || type->kind == EVENT_FUNCTION
							    ? CALL_GRAPH_CHAIN
							    : CALL_GRAPH_NONE,
				      .fields = events->fields,
				      .field_count = type->tracepoint.field_count };
	return sink_emit(events->sink, &(struct record){ .type = RECORD_EVENT, .event = event });
}

static struct field_value message_of(struct dat_events *events, const struct event_type *type,
				     uint64_t address, struct cursor raw)
{
	const char *format = printk_formats_find(&events->strings, address);
	struct buffer *message = &events->message;
	message->count = 0;
	cursor_seek(&raw, type->packed_offset);
	struct printk_arguments arguments = { .packed = cursor_slice(&raw, cursor_left(&raw)),
					      .long_size = events->file->long_size,
					      .code = &events->code };
	if (!format)
		buffer_printf(message, "[no format at 0x%" PRIx64 "]", address);
	else if (type->kind == EVENT_PUTS)
		buffer_puts(message, format);
	else
		printk_format(format, &arguments, message);
	const char *text = buffer_text(message);
	return (struct field_value){ .name = "message",
				     .type = FIELD_TEXT,
				     .data = { (const uint8_t *)text, strlen(text) } };
}

static void put_in_words(struct dat_events *events, const struct event_type *type,
			 struct cursor raw, size_t count)
{
	for (struct field_value *field = events->fields; count--; field++) {
		if (is_message(type, field->name))
			*field = message_of(events, type, field->number, raw);
		else if (field->type == FIELD_POINTER && !field->label)
			field->label = printk_formats_find(&events->strings, field->number);
		if (type->kind != EVENT_ORDINARY && field->type == FIELD_TEXT && field->data.size &&
		    field->data.data[field->data.size - 1] == '\n')
			field->data.size--;
	}
}

static bool is_repeat(struct dat_events *events, const struct record *record, uint32_t instance)
{
	const struct sample_record *sample = &record->sample;
	uint64_t hash = (uint32_t)record->tid, bit = UINT64_C(1) << instance % 64;
	for (size_t i = 0; i < sample->field_count; i++) {
		const struct field_value *field = &sample->fields[i];
		hash = hash_pair(hash, field->data.data
					       ? hash_bytes(field->data.data, field->data.size)
					       : field->number);
	}
	uint32_t id = idmap_number(&events->firing_index, (uint32_t)sample->cpu, sample->event);
	vec_extend_to(&events->firings, id);
	struct firing *last = &events->firings.items[id - 1];
	bool repeats = last->instances && !(last->instances & bit) && last->hash == hash &&
		       record->time - last->time < REPEAT_NANOSECONDS;
	*last = (struct firing){ .hash = hash,
				 .instances = bit | (repeats ? last->instances : 0),
				 .time = record->time };
	return repeats;
}

/* 0 if there is none. */
static uint64_t number_of(const struct sample_record *sample, const char *name)
{
	for (size_t i = 0; i < sample->field_count; i++) {
		if (text_equal(sample->fields[i].name, name))
			return sample->fields[i].number;
	}
	return 0;
}

static void add_frame(struct dat_events *events, uint64_t address, uint8_t flags)
{
	vec_push(&events->addresses, address);
	vec_push(&events->flags, flags);
}

/* Returns the int before the addresses: their number, or a user stack's tgid. */
static int32_t add_stack(struct dat_events *events, struct cursor stack, enum ring_stack side)
{
	size_t width = events->file->long_size;
	cursor_skip(&stack, STACK_HEAD_BYTES - sizeof(int32_t));
	int32_t head = (int32_t)cursor_u32(&stack);
	cursor_skip(&stack, STACK_HEAD_BYTES % width);
	size_t count = MIN(cursor_left(&stack) / width, MAX_STACK_DEPTH / RING_STACKS);
	if (side == RING_KERNEL_STACK && head > 0)
		count = MIN(count, (size_t)head);
	for (size_t i = 0; i < count; i++) {
		uint64_t address = cursor_uint(&stack, width);
		if (!address || sign_extend(address, 8 * (unsigned)width) == -1)
			break;
		add_frame(events, address,
			  side == RING_KERNEL_STACK ? FRAME_KERNEL | FRAME_RETURN
			  : i                       ? FRAME_RETURN
						    : 0);
	}
	return head;
}

static void add_own_frames(struct dat_events *events, const struct event_type *type,
			   const struct sample_record *sample)
{
	if (type->kind == EVENT_FUNCTION) {
		add_frame(events, number_of(sample, "ip"), FRAME_KERNEL);
		add_frame(events, number_of(sample, "parent_ip"), FRAME_KERNEL | FRAME_RETURN);
	} else if (type->kind == EVENT_GRAPH_ENTRY || type->kind == EVENT_GRAPH_EXIT) {
		add_frame(events, number_of(sample, "func"), FRAME_KERNEL);
	}
}

static void add_task_and_stacks(struct dat_events *events, const struct event_type *type,
				const struct ring *ring, const struct ring_entry *entry,
				struct record *record)
{
	struct dat_task *task = dat_tasks_get(&events->tasks, record->tid);
	events->addresses.count = events->flags.count = 0;
	if (!entry->stacks[RING_KERNEL_STACK].size)
		add_own_frames(events, type, &record->sample);
	for (enum ring_stack side = 0; side < RING_STACKS; side++) {
		if (!entry->stacks[side].size)
			continue;
		int32_t head = add_stack(events, ring_cursor(ring, entry->stacks[side]), side);
		if (side == RING_USER_STACK && head > 0)
			task->pid = head;
	}
	record->pid = task->pid;
	record->sample.comm = task->is_announced ? NULL : task->comm;
	task->is_announced = true;
	record->sample.depth = events->addresses.count;
	record->sample.addresses = events->addresses.items;
	record->sample.flags = events->flags.items;
}

static struct error *deliver_call(struct dat_events *events, const struct event_type *type,
				  const struct record *record)
{
	const struct sample_record *sample = &record->sample;
	struct call call = {
		.edge = type->kind == EVENT_GRAPH_ENTRY ? CALL_ENTRY : CALL_EXIT,
		.pid = record->pid,
		.tid = record->tid,
		.cpu = sample->cpu,
		.time = record->time,
		.duration = NO_DURATION,
		.function = str_of(kernel_code_name(&events->code, number_of(sample, "func"))),
		.depth = (uint32_t)number_of(sample, "depth"),
	};
	uint64_t end = call.edge == CALL_EXIT ? number_of(sample, "rettime") : 0;
	if (end)
		call.duration = MAX((int64_t)(end - number_of(sample, "calltime")), NO_DURATION);
	return calls_add(&events->calls, &call);
}

struct error *dat_events_deliver(struct dat_events *events, const struct ring *ring,
				 const struct ring_entry *entry, int64_t time)
{
	struct cursor raw = ring_cursor(ring, entry->data), head = raw;
	uint16_t id = cursor_u16(&head);
	if (id >= events->types.count || !events->types.items[id].format) {
		events->without_format++;
		return NULL;
	}
	struct event_type *type = &events->types.items[id];
	bool has_stack =
		entry->stacks[RING_KERNEL_STACK].size || entry->stacks[RING_USER_STACK].size;
	if (!type->tracepoint.name)
		TRY(announce_event(events, type, has_stack));
	if (has_stack || type->has_code || type->kind != EVENT_ORDINARY)
		TRY(kernel_code_announce(&events->code, events->sink));

	struct record *record = &events->record;
	struct sample_record *sample = &record->sample;
	record->time = time;
	sample->event = type->number;
	sample->cpu = ring->region.cpu;
	tracepoint_decode_common(raw, sample);
	record->tid = sample->has_kernel_tid ? sample->kernel_tid : NO_ID;
	sample->field_count =
		tracepoint_decode(&events->tracing, &type->tracepoint, raw, events->fields);
	sample->has_declared_fields = sample->field_count == type->tracepoint.field_count;
	events->short_payloads += !sample->has_declared_fields;
	if (type->has_strings || type->kind == EVENT_MARKER)
		put_in_words(events, type, raw, sample->field_count);
	if (events->file->instances > 1 && is_repeat(events, record, ring->region.instance)) {
		events->repeated++;
		return NULL;
	}
	add_task_and_stacks(events, type, ring, entry, record);
	TRY(sink_emit(events->sink, record));
	if (type->kind == EVENT_GRAPH_ENTRY || type->kind == EVENT_GRAPH_EXIT)
		return deliver_call(events, type, record);
	if (type->kind != EVENT_PROCESS_EXIT || record->tid == NO_ID)
		return NULL;
	return sink_emit(events->sink, &(struct record){ .type = RECORD_EXIT,
							 .time = time,
							 .pid = record->pid,
							 .tid = record->tid });
}

struct error *dat_events_finish(struct dat_events *events)
{
	const struct record_sink *sink = events->sink;
	TRY(calls_finish(&events->calls));
	TRY(sink_note(sink, NOTE_SAMPLES_WITHOUT_FORMAT, events->without_format,
		      "%" PRIu64 " event%s skipped, since the file has no format to read %s by",
		      events->without_format, events->without_format == 1 ? " was" : "s were",
		      events->without_format == 1 ? "it" : "them"));
	TRY(sink_note(sink, NOTE_SHORT_PAYLOADS, events->short_payloads,
		      "%" PRIu64 " event%s too short for some of the format's fields",
		      events->short_payloads, events->short_payloads == 1 ? " is" : "s are"));
	return sink_note(sink, NOTE_EVENTS_REPEATED, events->repeated,
			 "%" PRIu64 " event%s recorded by more than one instance, and counted once",
			 events->repeated, events->repeated == 1 ? " was" : "s were");
}
