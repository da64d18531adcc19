#include "formats/perfetto/samples.h"

#include "base/bounds.h"
#include "base/text.h"

#define NANOSECONDS_PER_SECOND 1e9
#define STREAMED_EVENT_NAME "stack-samples"

enum { MODULE_PATH = 1, MODULE_BUILD_ID, MODULE_ADDRESS };
enum { ADDRESS_VALUE = 1, ADDRESS_LINE };
enum { LINE_FUNCTION = 1, LINE_FILE, LINE_NUMBER };
enum { MAPPING_BUILD_ID = 2, MAPPING_PATH = 7 };
enum { FRAME_FUNCTION = 2, FRAME_MAPPING, FRAME_ADDRESS, FRAME_FILE, FRAME_LINE };
enum { CALLSTACK_FRAME = 2 };
enum { DEFAULTS_PERF = 12 };
enum { PERF_TIMEBASE = 1 };
enum {
	TIMEBASE_PERIOD = 1,
	TIMEBASE_FREQUENCY,
	TIMEBASE_TRACEPOINT,
	TIMEBASE_COUNTER,
	TIMEBASE_RAW,
	TIMEBASE_NAME = 10
};
enum { TRACEPOINT_NAME = 1 };
enum {
	SAMPLE_CPU = 1,
	SAMPLE_PID,
	SAMPLE_TID,
	SAMPLE_CALLSTACK,
	SAMPLE_FOLLOWERS = 7,
	SAMPLE_LOST = 17,
	SAMPLE_SKIPPED
};

/* As perf calls them, by Perfetto's numbers. */
static const char counter_names[] =
	"cpu-clock cpu-clock page-faults task-clock context-switches cpu-migrations minor-faults "
	"major-faults alignment-faults emulation-faults cycles instructions cache-references "
	"cache-misses branches branch-misses bus-cycles stalled-cycles-frontend "
	"stalled-cycles-backend ref-cycles dummy ";

static uint32_t module_key(struct bytes path, struct bytes build_id)
{
	struct bytes known = build_id.size ? build_id : path;
	return (uint32_t)hash_bytes(known.data, known.size);
}

/* The lines of one address go from the innermost inlined function out. */
static void add_lines(struct stack_samples *samples, struct cursor address, uint32_t module)
{
	struct held_records *held = &samples->trace->held;
	size_t first = samples->lines.count;
	uint64_t value = wire_fields_of(address).at[ADDRESS_VALUE].value;
	wire_each(field, &address) {
		if (field.number != ADDRESS_LINE)
			continue;
		struct wire_fields line = wire_fields_of(field.bytes);
		vec_push(&samples->lines,
			 (struct named_frame){
				 .function = held_text(held, wire_bytes(&line.at[LINE_FUNCTION])),
				 .file = held_text(held, wire_bytes(&line.at[LINE_FILE])),
				 .line = (uint32_t)line.at[LINE_NUMBER].value,
				 .inlined = true });
	}
	if (samples->lines.count == first)
		return;
	vec_last(&samples->lines)->inlined = false;
	*idmap_at(&samples->symbol_index, value, module) = (uint32_t)first + 1;
}

void stack_samples_add_symbols(struct stack_samples *samples, struct cursor module)
{
	struct wire_fields fields = wire_fields_of(module);
	uint32_t key = module_key(wire_bytes(&fields.at[MODULE_PATH]),
				  wire_bytes(&fields.at[MODULE_BUILD_ID]));
	wire_each(field, &module) {
		if (field.number == MODULE_ADDRESS)
			add_lines(samples, field.bytes, key);
	}
}

static struct error *add_callee(struct stack_samples *samples, const struct named_frame *frame,
				uint32_t *stack)
{
	/* The strings are pooled, so their addresses stand for them. */
	uint64_t hash = hash_pair(hash_pair((uintptr_t)frame->function, (uintptr_t)frame->path),
				  hash_pair(frame->address, pack_ids(frame->line, frame->inlined)));
	hash = hash_pair(hash, hash_bytes(frame->build_id.bytes, frame->build_id.size));
	uint32_t *callee = idmap_at(&samples->stacks, hash, *stack);
	if (!*callee)
		*callee = held_add_stack(&samples->trace->held,
					 (struct held_stack){ .frame = *frame, .caller = *stack });
	*stack = *callee;
	return name_budget_spend(&samples->trace->held.names, sizeof(*frame));
}

static struct error *join_path(struct stack_samples *samples, const struct sequence *sequence,
			       struct cursor mapping)
{
	struct wire_list parts = wire_list_of(mapping, MAPPING_PATH);
	samples->path.count = 0;
	for (uint64_t id; wire_list_next(&parts, &id);) {
		struct bytes part = sequence_text(sequence, INTERNED_PATH, id);
		if (samples->path.count || !(part.size && strchr("/[", *part.data)))
			buffer_puts(&samples->path, "/");
		buffer_append(&samples->path, part.data, part.size);
		if (samples->path.count > MAX_NAME_BYTES)
			return error_new("a name is longer than the limit of %d bytes",
					 MAX_NAME_BYTES);
	}
	return NULL;
}

/* traced_perf makes up a mapping for the kernel, and one for where unwinding failed. */
static void classify_frame(struct named_frame *frame)
{
	if (!frame->path)
		return;
	if (text_equal(frame->path, "/kernel"))
		*frame = (struct named_frame){ .function = frame->function,
					       .path = KERNEL_NAME,
					       .kind = DSO_KERNEL };
	else if (text_equal(frame->path, "/ERROR"))
		*frame = (struct named_frame){ .function = TRUNCATED_NAME, .verbatim = true };
	else
		frame->kind = dso_kind_of_path(frame->path, false);
}

static struct error *add_frame(struct stack_samples *samples, const struct sequence *sequence,
			       uint64_t id, uint32_t *stack)
{
	struct held_records *held = &samples->trace->held;
	struct cursor message = sequence_interned(sequence, INTERNED_FRAME, id);
	struct wire_fields fields = wire_fields_of(message);
	struct cursor mapping =
		sequence_interned(sequence, INTERNED_MAPPING, fields.at[FRAME_MAPPING].value);
	struct bytes build_id = sequence_text(sequence, INTERNED_BUILD_ID,
					      wire_fields_of(mapping).at[MAPPING_BUILD_ID].value);
	TRY(join_path(samples, sequence, mapping));
	struct bytes path = { (const uint8_t *)buffer_text(&samples->path), samples->path.count };
	struct named_frame frame = {
		.function = held_text(held, sequence_text(sequence, INTERNED_FUNCTION,
							  fields.at[FRAME_FUNCTION].value)),
		.path = held_text(held, path),
		.address = fields.at[FRAME_ADDRESS].value,
		.file = held_text(held, sequence_text(sequence, INTERNED_SOURCE_PATH,
						      fields.at[FRAME_FILE].value)),
		.line = (uint32_t)fields.at[FRAME_LINE].value,
	};
	/* Chromium's are longer: they are its own ids, in hex. */
	if (build_id.size <= MAX_BUILD_ID_BYTES)
		frame.build_id = build_id_from_bytes(build_id.data, build_id.size);
	TRY(name_budget_spend(&held->names, message.size + mapping.size + build_id.size +
						    name_budget_frame_bytes(&frame)));
	classify_frame(&frame);
	uint32_t first =
		idmap_get(&samples->symbol_index, frame.address, module_key(path, build_id));
	if (!first)
		return add_callee(samples, &frame, stack);
	size_t outermost = first - 1;
	while (samples->lines.items[outermost].inlined)
		outermost++;
	for (size_t i = outermost + 1; i >= first; i--) {
		const struct named_frame *line = &samples->lines.items[i - 1];
		frame.function = line->function;
		frame.file = line->file;
		frame.line = line->line;
		frame.inlined = line->inlined;
		TRY(add_callee(samples, &frame, stack));
	}
	return NULL;
}

static struct error *find_stack(struct stack_samples *samples, struct sequence *sequence,
				uint64_t id, uint32_t *stack)
{
	*stack = idmap_get(&sequence->state.stacks, id, 0);
	if (*stack || !id)
		return NULL;
	struct cursor callstack = sequence_interned(sequence, INTERNED_CALLSTACK, id);
	if (!callstack.size)
		tally_add(&samples->trace->unusable, "stacks that are not described", 1);
	TRY(name_budget_spend(&samples->trace->held.names, callstack.size));
	struct wire_list frames = wire_list_of(callstack, CALLSTACK_FRAME);
	for (uint64_t frame; wire_list_next(&frames, &frame);)
		TRY(add_frame(samples, sequence, frame, stack));
	if (*stack)
		*idmap_at(&sequence->state.stacks, id, 0) = *stack;
	return NULL;
}

static struct error *declare_event(struct stack_samples *samples, struct sequence *sequence,
				   struct cursor timebase)
{
	struct wire_fields fields = wire_fields_of(timebase);
	struct wire_fields tracepoint = wire_fields_of(fields.at[TIMEBASE_TRACEPOINT].bytes);
	struct bytes name = wire_bytes(&tracepoint.at[TRACEPOINT_NAME]);
	if (!name.size && !wire_has(&fields.at[TIMEBASE_RAW]))
		name = wire_name(counter_names, fields.at[TIMEBASE_COUNTER].value);
	if (!name.size)
		name = wire_bytes(&fields.at[TIMEBASE_NAME]);
	SCOPED(free_at) char *text =
		name.size ? xstrndup((const char *)name.data, name.size) : xstrdup("raw");
	/* "sched/sched_switch" is not taken for the tracepoint, whose fields these samples lack. */
	if (strchr(text, ':'))
		*strchr(text, ':') = '/';
	struct event_record event = { .name = text,
				      .period = fields.at[TIMEBASE_PERIOD].value,
				      .frequency = fields.at[TIMEBASE_FREQUENCY].value,
				      .unit = unit_of_event(text),
				      .call_graph = CALL_GRAPH_CHAIN };
	/* A sample has its CPU's running count, which takes in the processes that are not sampled.
	 * So it weighs what was asked for. */
	sequence->sample_weight = (double)MAX(event.period, 1);
	if (!event.period && event.frequency && event.unit == UNIT_NANOSECONDS)
		sequence->sample_weight =
			(double)(uint64_t)(NANOSECONDS_PER_SECOND / (double)event.frequency);
	else if (!event.period)
		event.unit = UNIT_COUNT;
	sequence->has_event = true;
	return held_event(&samples->trace->held, &event, &sequence->event);
}

struct error *stack_samples_set_event(struct stack_samples *samples, struct sequence *sequence,
				      struct cursor defaults)
{
	struct protobuf_field perf = wire_fields_of(defaults).at[DEFAULTS_PERF];
	return wire_has(&perf) ? declare_event(samples, sequence,
					       wire_fields_of(perf.bytes).at[PERF_TIMEBASE].bytes)
			       : NULL;
}

struct error *stack_samples_add_perf(struct stack_samples *samples, struct sequence *sequence,
				     struct cursor sample, int64_t time)
{
	struct wire_fields fields = wire_fields_of(sample);
	samples->lost += fields.at[SAMPLE_LOST].value;
	if (!wire_has(&fields.at[SAMPLE_TID]))
		return NULL;
	if (wire_has(&fields.at[SAMPLE_SKIPPED]))
		tally_add(&samples->trace->unusable, "stacks that the recorder could not unwind",
			  1);
	if (wire_has(&fields.at[SAMPLE_FOLLOWERS]))
		tally_add(&samples->trace->unread, "follower_counts", 1);
	if (!sequence->has_event)
		TRY(declare_event(samples, sequence, (struct cursor){ 0 }));
	struct record record = { RECORD_SAMPLE, time, wire_id(&fields.at[SAMPLE_PID]),
				 wire_id(&fields.at[SAMPLE_TID]),
				 .sample = { .event = sequence->event,
					     .cpu = wire_id(&fields.at[SAMPLE_CPU]),
					     .count = 1,
					     .weight = sequence->sample_weight,
					     /* Its clock only roughly agrees with ftrace's. */
					     .may_be_off_cpu = true } };
	uint32_t stack;
	TRY(find_stack(samples, sequence, fields.at[SAMPLE_CALLSTACK].value, &stack));
	return held_add(&samples->trace->held, &record, stack);
}

struct error *stack_samples_add_streamed(struct stack_samples *samples, struct sequence *sequence,
					 uint64_t callstack, const struct record *head)
{
	struct record record = *head;
	record.sample = (struct sample_record){
		.cpu = NO_ID, .count = 1, .weight = 1, .may_be_off_cpu = true
	};
	TRY(held_event(&samples->trace->held,
		       &(struct event_record){ .name = STREAMED_EVENT_NAME,
					       .call_graph = CALL_GRAPH_CHAIN },
		       &record.sample.event));
	uint32_t stack;
	TRY(find_stack(samples, sequence, callstack, &stack));
	return held_add(&samples->trace->held, &record, stack);
}

void stack_samples_free(struct stack_samples *samples)
{
	idmap_free(&samples->stacks);
	idmap_free(&samples->symbol_index);
	vec_free(&samples->lines);
	vec_free(&samples->path);
}
