#include <inttypes.h>

#include "base/buffer.h"
#include "query/events.h"
#include "query/field_text.h"
#include "views/leaks/replay.h"

/* No machine hands out more at once, and sums of such sizes stay exact. */
#define MAX_SIZE (UINT64_C(1) << 46)
#define MAX_PAGE_ORDER 24
#define ZERO_SIZE_POINTER 0x10

/* One sample, as its event's plan reads it. */
struct reading {
	const struct sample *sample;
	const struct leak_source *source;
	struct allocation allocation;
	bool has_key, has_size, is_negative;
};

static bool read_number(const struct sample *sample, uint32_t field, uint64_t *out)
{
	bool is_number = field && sample->fields[field].kind == READING_NUMBER;
	*out = is_number ? (uint64_t)sample->fields[field].number : 0;
	return is_number;
}

static uint32_t text_id(struct replay *replay, struct bytes text)
{
	return strpool_id(&replay->leaks->texts, text.data, text.size);
}

static bool read_key(struct replay *replay, struct reading *reading)
{
	struct leak_key *key = &reading->allocation.key;
	if (replay->leaks->plan.scope == SCOPE_PROCESS) {
		key->space = (uint32_t)reading->allocation.owner;
		replay->lacks_pids |= reading->allocation.owner == NO_ID;
	}
	for (size_t i = 0; i < MAX_KEY_FIELDS && reading->source->key[i]; i++) {
		const struct field_reading *field =
			&reading->sample->fields[reading->source->key[i]];
		if (field->kind == READING_ABSENT)
			return false;
		if (field->kind == READING_NUMBER) {
			key->fields[i] = (uint64_t)field->number;
		} else {
			key->fields[i] = text_id(replay, field->data);
			key->space |= KEY_IS_TEXT(i);
		}
	}
	return true;
}

static bool read_size(const struct replay *replay, struct reading *reading)
{
	const struct leak_plan *plan = &replay->leaks->plan;
	const struct leak_source *source = reading->source;
	uint64_t size = 0, part;
	for (size_t i = 0; i < MAX_SIZE_FIELDS && source->size[i]; i++) {
		if (!read_number(reading->sample, source->size[i], &part))
			return false;
		size += part;
	}
	reading->is_negative = source->role == ROLE_SIGNED && (int64_t)size < 0;
	if (reading->is_negative)
		size = -size;
	if (source->item_count && (!read_number(reading->sample, source->item_count, &part) ||
				   __builtin_mul_overflow(size, part, &size)))
		return false;
	if (plan->size_is_order) {
		if (size > MAX_PAGE_ORDER)
			return false;
		reading->allocation.pages = plan->has_page_ranges ? 1U << size : 0;
		size = replay->page_size << size;
	}
	if (plan->size_is_page)
		size = replay->page_size;
	reading->allocation.size = size <= MAX_SIZE ? size : 0;
	return size <= MAX_SIZE;
}

static bool is_null(const struct replay *replay, const struct reading *reading)
{
	const struct leak_key *key = &reading->allocation.key;
	uint64_t first = key->fields[0];
	if (key->space & KEY_IS_TEXT(0) || reading->source->key[1])
		return false;
	switch (replay->leaks->plan.preset->null_keys) {
	case NULL_ZERO:
		return !first;
	case NULL_SLAB:
		/* ftrace hashes the zero-size pointer like any other. */
		return first <= ZERO_SIZE_POINTER ||
		       (reading->source->size[0] && reading->has_size && !reading->allocation.size);
	case NULL_PAGE:
		/* As text, a failure's number is 0. */
		return !first || first == UINT64_MAX ||
		       (first == UINT32_MAX && !replay->has_long_64);
	default:
		return false;
	}
}

static uint32_t value_id(struct replay *replay, const struct sample *sample, uint32_t field)
{
	const struct catalog *catalog = replay->leaks->selection.catalog;
	const struct field_reading *value = &sample->fields[field];
	if (!field || value->kind == READING_ABSENT)
		return 0;
	if (value->kind == READING_TEXT)
		return text_id(replay, value->data);
	SCOPED(vec_free) struct buffer text = { 0 };
	field_text_append(&text, catalog, field, value);
	return strpool_id(&replay->leaks->texts, buffer_text(&text), text.count);
}

static struct leak_origin origin_of(struct replay *replay, const struct reading *reading)
{
	const struct sample *sample = reading->sample;
	const struct catalog *catalog = replay->leaks->selection.catalog;
	const struct event *event = &catalog->events.items[sample->event];
	bool is_wanted = !replay->request->event || event_is_called(event, replay->request->event);
	struct leak_origin origin = {
		.node = sample->node,
		.cpu = sample->cpu,
		.value = value_id(replay, sample, replay->group_fields[sample->event]),
		.interrupt_hint =
			interrupt_hint(sample->context, &catalog->threads.items[sample->thread]),
		.traits = replay->leaks->shared_grouping
				  ? sample_traits(&replay->leaks->selection, sample)
				  : 0,
		.is_kept = sample->is_kept && is_wanted,
		.is_kept_but_for_thread = sample->is_kept_but_for_thread && is_wanted,
	};
	const struct field_reading *call_site = &sample->fields[reading->source->call_site];
	if (reading->source->call_site && call_site->kind != READING_ABSENT) {
		origin.call_site = call_site->location;
		if (call_site->kind == READING_TEXT)
			origin.call_site_text = text_id(replay, call_site->data);
	}
	return origin;
}

static void post(struct replay *replay, enum ledger_action action,
		 const struct allocation *allocation)
{
	ledger_feed_add(&replay->feed, action)->allocation = *allocation;
}

static void rekey(struct replay *replay, const struct leak_key *from, const struct leak_key *to)
{
	struct ledger_entry *entry = ledger_feed_add(&replay->feed, LEDGER_REKEY);
	entry->from = *from;
	entry->to = *to;
}

static void allocate(struct replay *replay, struct reading *reading)
{
	if (reading->has_key && is_null(replay, reading)) {
		replay->leaks->failed_allocations += reading->sample->is_kept;
	} else if (!reading->has_key || !reading->has_size) {
		replay->unreadable++;
	} else {
		struct leak_origin origin = origin_of(replay, reading);
		leak_rows_assign(replay, &reading->allocation, &origin);
		post(replay, LEDGER_ALLOCATE, &reading->allocation);
	}
}

static struct call_stack *call_stack_of(struct replay *replay, const struct sample *sample)
{
	const struct thread *thread =
		&replay->leaks->selection.catalog->threads.items[sample->thread];
	uint32_t *id = idmap_at(&replay->call_stack_index, (uint32_t)thread->tid, thread->process);
	if (!*id) {
		vec_extend_to(&replay->call_stacks, replay->call_stacks.count + 1);
		*id = (uint32_t)replay->call_stacks.count;
	}
	return &replay->call_stacks.items[*id - 1];
}

/* The call in progress that will answer for freeing `block`, if there is one. */
static struct pending_call *resizer_of(struct call_stack *stack, uint64_t block)
{
	for (size_t i = 0; i < stack->depth; i++) {
		if (stack->calls[i].resized == block && !stack->calls[i].has_freed)
			return &stack->calls[i];
	}
	return NULL;
}

static void release(struct replay *replay, const struct reading *reading)
{
	const struct leak_plan *plan = &replay->leaks->plan;
	if (!reading->has_key || (plan->has_page_ranges && !reading->has_size)) {
		replay->unreadable++;
		return;
	}
	if (is_null(replay, reading)) {
		replay->leaks->null_frees++;
		return;
	}
	struct pending_call *resizer = plan->preset->is_heap
					       ? resizer_of(call_stack_of(replay, reading->sample),
							    reading->allocation.key.fields[0])
					       : NULL;
	if (resizer)
		resizer->has_freed = true;
	else
		post(replay, LEDGER_RELEASE, &reading->allocation);
}

/* Another thread may be given a block's address before realloc returns, so the block waits for
 * the outcome under a key of its own. */
static struct leak_key waiting_key(const struct pending_call *call)
{
	struct leak_key key = call->allocation.key;
	key.fields[MAX_KEY_FIELDS - 1] = call->allocation.thread;
	return key;
}

static void enter_call(struct replay *replay, const struct reading *reading)
{
	struct call_stack *stack = call_stack_of(replay, reading->sample);
	struct pending_call call = { .function = reading->source->known,
				     .allocation = reading->allocation,
				     .origin = origin_of(replay, reading),
				     .has_size = reading->has_size };
	uint64_t block = reading->allocation.key.fields[0];
	if (block && !resizer_of(stack, block)) {
		struct leak_key waiting = waiting_key(&call);
		rekey(replay, &call.allocation.key, &waiting);
		call.resized = block;
	}
	if (stack->depth == MAX_NESTED_CALLS) {
		memmove(stack->calls, stack->calls + 1, --stack->depth * sizeof(call));
		replay->unjoined++;
		replay->lost_calls++;
	}
	stack->has_seen_call = true;
	stack->calls[stack->depth++] = call;
}

/* A realloc that fails keeps the old block, but one to no size frees it and may return NULL. */
static void settle_resized(struct replay *replay, const struct pending_call *call, bool has_failed,
			   int64_t time)
{
	struct allocation old = { .key = waiting_key(call), .time = time };
	if (has_failed)
		rekey(replay, &old.key, &call->allocation.key);
	else
		post(replay, LEDGER_RELEASE, &old);
}

/*
 * An inner call's block counts at once, and is handed over if the outer call returns the same
 * one. Were inner calls ignored, one lost return would hide all that its thread did afterwards.
 */
static void leave_call(struct replay *replay, const struct reading *reading)
{
	struct call_stack *stack = call_stack_of(replay, reading->sample);
	size_t depth = stack->depth;
	while (depth && stack->calls[depth - 1].function != reading->source->known)
		depth--;
	size_t unjoined = depth ? stack->depth - depth : 1;
	replay->unjoined += unjoined;
	replay->lost_calls += stack->has_seen_call ? unjoined : 0;
	if (!depth)
		return;
	stack->depth = depth - 1;
	struct pending_call *call = &stack->calls[stack->depth];
	struct pending_call *outer = stack->depth ? call - 1 : NULL;
	uint64_t block = reading->allocation.key.fields[0];
	bool has_failed = !block && (call->allocation.size || !call->has_size);
	if (call->resized)
		settle_resized(replay, call, has_failed, reading->allocation.time);
	if (outer) {
		outer->inner = block;
		outer->has_inner_failure = has_failed;
	}
	if (!reading->has_key || (block && !call->has_size)) {
		replay->unreadable++;
		return;
	}
	replay->leaks->failed_allocations +=
		has_failed && !call->has_inner_failure && call->origin.is_kept;
	if (!block)
		return;
	call->allocation.key = reading->allocation.key;
	if (block == call->inner)
		post(replay, LEDGER_RETRACT, &call->allocation);
	call->origin.node =
		leak_stack_of_call(replay->stacks, call->origin.node, reading->sample->node);
	leak_rows_assign(replay, &call->allocation, &call->origin);
	post(replay, LEDGER_ALLOCATE, &call->allocation);
}

void leak_replay_sample(struct replay *replay, const struct sample *sample, int64_t time)
{
	const struct leak_source *source = &replay->leaks->plan.sources.items[sample->event];
	/* Copying is quicker than the instruction that compilers clear with. */
	static const struct reading blank = { .has_key = true };
	struct reading reading = blank;
	reading.sample = sample;
	reading.source = source;
	reading.allocation.time = time;
	reading.allocation.thread = sample->thread;
	reading.allocation.event = sample->event;
	struct allocation *allocation = &reading.allocation;
	uint64_t owner;
	allocation->owner =
		read_number(sample, source->owner, &owner)
			? (int32_t)owner
			: catalog_process_of(replay->leaks->selection.catalog, sample->thread)->pid;
	read_number(sample, source->partial_id, &allocation->partial_key.id);
	read_number(sample, source->partial_address, &allocation->partial_key.address);
	reading.has_key = read_key(replay, &reading);
	reading.has_size = read_size(replay, &reading);

	if (leak_role_is_call(source->role))
		enter_call(replay, &reading);
	else if (source->role == ROLE_RETURN)
		leave_call(replay, &reading);
	else if (source->role == ROLE_FREE_BY_PARTIAL_KEY)
		post(replay, LEDGER_RELEASE_BY_PARTIAL_KEY, allocation);
	else if (source->role == ROLE_FREE || reading.is_negative)
		release(replay, &reading);
	else
		allocate(replay, &reading);
}
