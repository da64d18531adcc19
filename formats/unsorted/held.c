#include "formats/unsorted/held.h"

#include "base/bounds.h"

#define SORTER_BYTES (24 << 20)
/* A real profile repeats long names far more than the budget's ratio allows for other text. */
#define FRAME_BYTES_PER_UNIT 32

enum { FIELD_HAS_DATA = 1, FIELD_HAS_LABEL = 2, FIELD_TYPE_SHIFT = 2 };

const char *held_text(struct held_records *held, struct bytes text)
{
	return text.size ? strpool_text(&held->strings,
					strpool_id(&held->strings, text.data, text.size))
			 : NULL;
}

uint32_t held_add_stack(struct held_records *held, struct held_stack stack)
{
	vec_push(&held->stacks, stack);
	return (uint32_t)held->stacks.count;
}

struct error *held_event(struct held_records *held, const struct event_record *event,
			 uint32_t *number)
{
	uint32_t id = strpool_id(&held->event_names, event->name, strlen(event->name));
	if (id > MAX_EVENTS)
		return error_new("more events than the limit of %d", MAX_EVENTS);
	if (id > held->events.count) {
		vec_push(&held->events,
			 (struct held_event){ .is = *event, .first_time = INT64_MAX });
		vec_last(&held->events)->is.name = strpool_text(&held->event_names, id);
	}
	*number = id - 1;
	return NULL;
}

/* One function for each kind of record both packs and unpacks it, so that the two cannot differ. */
struct packer {
	struct held_records *held;
	bool is_packing;
	struct cursor packed; /* when unpacking */
	size_t longest_name, name_bytes;
};

static uint64_t pass_number(struct packer *packer, uint64_t value)
{
	if (!packer->is_packing)
		return cursor_uleb(&packer->packed);
	buffer_append_uleb(&packer->held->packed, value);
	return value;
}

/* NO_ID takes one byte. */
#define PASS(packer, member)                                                                       \
	((member) = (__typeof__(member))(pass_number(packer, (uint64_t)(member) + 1) - 1))

static void pass_double(struct packer *packer, double *value)
{
	uint64_t bits;
	memcpy(&bits, value, sizeof(bits));
	/* Round numbers end in zeroes, which then cost nothing. */
	bits = __builtin_bswap64(pass_number(packer, __builtin_bswap64(bits)));
	memcpy(value, &bits, sizeof(bits));
}

static void pass_name(struct packer *packer, const char **name)
{
	struct strpool *strings = &packer->held->strings;
	if (!packer->is_packing) {
		uint32_t id = (uint32_t)pass_number(packer, 0);
		*name = id ? strpool_text(strings, id) : NULL;
		return;
	}
	size_t size = *name ? strlen(*name) : 0;
	packer->longest_name = MAX(packer->longest_name, size);
	packer->name_bytes += size;
	pass_number(packer, *name ? strpool_id(strings, *name, size) : 0);
}

static void pass_field(struct packer *packer, struct field_value *field)
{
	uint64_t shape = pass_number(packer, (uint64_t)field->type << FIELD_TYPE_SHIFT |
						     (field->data.data ? FIELD_HAS_DATA : 0) |
						     (field->label ? FIELD_HAS_LABEL : 0));
	field->type = (enum field_type)(shape >> FIELD_TYPE_SHIFT);
	pass_name(packer, &field->name);
	if (shape & FIELD_HAS_LABEL)
		pass_name(packer, &field->label);
	if (!(shape & FIELD_HAS_DATA)) {
		field->number = pass_number(packer, field->number);
		return;
	}
	uint64_t size = pass_number(packer, field->data.size);
	packer->name_bytes += size;
	if (packer->is_packing)
		buffer_append(&packer->held->packed, field->data.data, size);
	else
		field->data = cursor_bytes(&packer->packed, size);
}

static void pass_sample(struct packer *packer, struct sample_record *sample, uint32_t *stack)
{
	struct held_records *held = packer->held;
	PASS(packer, sample->event);
	PASS(packer, sample->cpu);
	PASS(packer, sample->context);
	PASS(packer, sample->may_be_off_cpu);
	PASS(packer, sample->field_count);
	PASS(packer, *stack);
	pass_double(packer, &sample->count);
	pass_double(packer, &sample->weight);
	vec_reserve(&held->fields, sample->field_count);
	for (size_t i = 0; i < sample->field_count; i++) {
		held->fields.items[i] =
			packer->is_packing ? sample->fields[i] : (struct field_value){ 0 };
		pass_field(packer, &held->fields.items[i]);
	}
	sample->fields = held->fields.items;
}

static void pass_span(struct packer *packer, struct span_record *span)
{
	PASS(packer, span->edge);
	PASS(packer, span->source);
	PASS(packer, span->cpu);
	PASS(packer, span->process);
	PASS(packer, span->is_asynchronous);
	PASS(packer, span->key);
	PASS(packer, span->duration);
	PASS(packer, span->is_placed_by_time);
	pass_name(packer, &span->name);
	pass_name(packer, &span->track);
}

static void pass_counter(struct packer *packer, struct counter_record *counter)
{
	pass_name(packer, &counter->name);
	pass_name(packer, &counter->unit);
	pass_name(packer, &counter->source);
	pass_name(packer, &counter->instance_name);
	PASS(packer, counter->kind);
	PASS(packer, counter->scope);
	PASS(packer, counter->instance);
	PASS(packer, counter->interval);
	pass_double(packer, &counter->value);
}

static void pass_state(struct packer *packer, struct state_record *state)
{
	PASS(packer, state->duration);
	PASS(packer, state->state);
	PASS(packer, state->ending);
	PASS(packer, state->cpu);
	PASS(packer, state->waker);
}

static void pass_loss(struct packer *packer, struct record *record)
{
	PASS(packer, record->loss.cpu);
	PASS(packer, record->time);
	if (!packer->is_packing && record->time != NO_TIME)
		record->time += packer->held->shift;
}

static void pass_record(struct packer *packer, struct record *record, uint32_t *stack)
{
	PASS(packer, record->type);
	PASS(packer, record->pid);
	PASS(packer, record->tid);
	if (record->type == RECORD_SAMPLE)
		pass_sample(packer, &record->sample, stack);
	else if (record->type == RECORD_SPAN_EDGE)
		pass_span(packer, &record->span);
	else if (record->type == RECORD_COUNTER)
		pass_counter(packer, &record->counter);
	else if (record->type == RECORD_STATE)
		pass_state(packer, &record->state);
	else
		pass_loss(packer, record);
}

static struct error *add_at(struct held_records *held, int64_t place, const struct record *record,
			    uint32_t stack)
{
	if (record->type == RECORD_SAMPLE && record->sample.field_count > MAX_FIELDS)
		return error_new("a sample has more than the limit of %d fields", MAX_FIELDS);
	if (!held->sorter)
		held->sorter = time_sorter_new(SORTER_BYTES);
	struct packer packer = { .held = held, .is_packing = true };
	struct record copy = *record;
	held->packed.count = 0;
	pass_record(&packer, &copy, &stack);
	if (packer.longest_name > MAX_NAME_BYTES)
		return error_new("a name is longer than the limit of %d bytes", MAX_NAME_BYTES);
	TRY(name_budget_spend(&held->names, packer.name_bytes));
	if (record->type == RECORD_SAMPLE) {
		struct held_event *event = &held->events.items[record->sample.event];
		event->first_time = MIN(event->first_time, place);
	}
	held->shift = MAX(held->shift, -place);
	return time_sorter_add(
		held->sorter, place,
		(struct bytes){ (const uint8_t *)held->packed.items, held->packed.count });
}

struct error *held_add(struct held_records *held, const struct record *record, uint32_t stack)
{
	return add_at(held, record->time, record, stack);
}

struct error *held_add_loss(struct held_records *held, int32_t cpu, int64_t start, int64_t end)
{
	return add_at(held, start,
		      &(struct record){ RECORD_LOSS, end, NO_ID, NO_ID, .loss.cpu = cpu }, 0);
}

/* A query takes the first event unless it is told otherwise, so those with stacks go first. */
static int compare_events(const void *left, const void *right)
{
	const struct held_event *a = *(struct held_event *const *)left,
				*b = *(struct held_event *const *)right;
	if (a->is.call_graph != b->is.call_graph)
		return COMPARE(b->is.call_graph, a->is.call_graph);
	return a->first_time != b->first_time ? COMPARE(a->first_time, b->first_time)
					      : COMPARE(a, b);
}

struct error *held_finish(struct held_records *held)
{
	SCOPED(vec_free) VEC(struct held_event *) events = { 0 };
	vec_each(event, &held->events)
		vec_push(&events, event);
	vec_sort(&events, compare_events);
	vec_each(event, &events) {
		(*event)->delivered_as = held->event_count++;
		TRY(sink_emit(held->sink, &(struct record){ RECORD_EVENT, .event = (*event)->is }));
	}
	return held->sorter ? time_sorter_finish(held->sorter) : NULL;
}

static struct error *list_frames(struct held_records *held, uint32_t stack,
				 struct sample_record *sample)
{
	uint64_t cost = 0;
	held->frames.count = 0;
	for (size_t depth = 0; stack; depth++) {
		const struct held_stack *node = &held->stacks.items[stack - 1];
		if (depth == MAX_STACK_DEPTH)
			return error_new("a stack calls itself, or is deeper than the limit of %d "
					 "frames",
					 MAX_STACK_DEPTH);
		size_t bytes = name_budget_frame_bytes(&node->frame);
		if (bytes > MAX_NAME_BYTES)
			return error_new("a name is longer than the limit of %d bytes",
					 MAX_NAME_BYTES);
		cost += 1 + bytes / FRAME_BYTES_PER_UNIT;
		if (!node->is_hidden)
			vec_push(&held->frames, node->frame);
		stack = node->caller;
	}
	sample->frames = held->frames.items;
	sample->depth = held->frames.count;
	return name_budget_spend(&held->names, cost);
}

struct error *held_deliver(struct held_records *held, int64_t last, const struct record_sink *sink)
{
	while (held->sorter) {
		struct record record;
		struct bytes item;
		uint32_t stack = 0;
		/* An initialiser would clear only the union's first member. */
		memset(&record, 0, sizeof(record));
		TRY(time_sorter_take(held->sorter, last - held->shift, &record.time, &item));
		if (!item.data)
			break;
		record.time += held->shift;
		pass_record(&(struct packer){ .held = held, .packed = cursor_over(item, false) },
			    &record, &stack);
		if (record.type == RECORD_SAMPLE)
			record.sample.event = held->events.items[record.sample.event].delivered_as;
		if (stack)
			TRY(list_frames(held, stack, &record.sample));
		TRY(sink_emit(sink, &record));
	}
	return NULL;
}

void held_free(struct held_records *held)
{
	time_sorter_free(held->sorter);
	strpool_free(&held->strings);
	strpool_free(&held->event_names);
	vec_free(&held->events);
	vec_free(&held->stacks);
	vec_free(&held->packed);
	vec_free(&held->fields);
	vec_free(&held->frames);
}
