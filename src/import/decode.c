#include "import/decode.h"

#include <assert.h>
#include <math.h>

#include "base/bounds.h"
#include "base/strpool.h"
#include "base/text.h"
#include "import/stacks.h"
#include "import/user_stack.h"

/* Keeps every sum finite. */
#define MAX_WEIGHT 0x1p64

struct decoded_event {
	bool derived, has_dumps;
	/* Of its last sample with fields, as the next will likely have the same. */
	VEC(struct field_value) headings;
	uint16_t code_field_count;
	bool were_declared;
};

struct decoder {
	const char *given_arch;
	const struct arch *arch;
	VEC(struct decoded_event) events; /* of this capture */
	bool has_samples;
	struct strpool field_names;
	struct strpool descriptions; /* of named locations, which it numbers */
	struct buffer description;
};

struct decoder *decoder_new(const char *arch)
{
	struct decoder *decoder = xmalloc(sizeof(*decoder));
	*decoder = (struct decoder){ .given_arch = arch };
	return decoder;
}

void decoder_begin_run(struct decoder *decoder)
{
	decoder->arch = &arch_unknown;
}

static void forget_events(struct decoder *decoder)
{
	vec_each(event, &decoder->events)
		vec_free(&event->headings);
	vec_free(&decoder->events);
}

void decoder_begin_capture(struct decoder *decoder)
{
	forget_events(decoder);
}

void decoder_free(struct decoder *decoder)
{
	forget_events(decoder);
	strpool_free(&decoder->field_names);
	strpool_free(&decoder->descriptions);
	vec_free(&decoder->description);
	free(decoder);
}

static struct bytes copy_bytes(struct batch *batch, struct bytes bytes)
{
	if (bytes.data)
		bytes.data = batch_copy(batch, bytes.data, bytes.size);
	return bytes;
}

static void describe_text(struct buffer *out, const char *text)
{
	buffer_append(out, text ? text : "", text ? strlen(text) + 1 : 1);
}

static void describe_frame(struct buffer *out, const struct named_frame *frame)
{
	uint64_t numbers[] = { frame->address,
			       pack_ids(frame->line, frame->kind << 2 | frame->inlined << 1 |
							     !frame->function) };
	buffer_append(out, numbers, sizeof(numbers));
	describe_text(out, frame->function);
	describe_text(out, frame->path);
	describe_text(out, frame->file);
	buffer_append(out, &frame->build_id, 1 + frame->build_id.size);
}

/* Names are long and come again and again, so each is copied only the first time. */
static struct named_location name_location(struct decoder *decoder, struct batch *batch,
					   const struct named_frame *frames, size_t count)
{
	struct buffer *description = &decoder->description;
	description->count = 0;
	for (size_t i = 0; i < count; i++)
		describe_frame(description, &frames[i]);
	size_t known = decoder->descriptions.strings.count;
	struct named_location name = {
		.number =
			strpool_id(&decoder->descriptions, description->items, description->count),
		.frame_count = (uint32_t)count,
	};
	if (name.number <= known)
		return name;
	struct named_frame *copies = batch_copy(batch, frames, count * sizeof(*frames));
	for (size_t i = 0; i < count; i++) {
		copies[i].function = batch_text(batch, frames[i].function);
		copies[i].path = batch_text(batch, frames[i].path);
		copies[i].file = batch_text(batch, frames[i].file);
	}
	name.frames = copies;
	return name;
}

static void copy_named_stack(struct decoder *decoder, struct batch *batch,
			     struct batch_entry *entry, const struct named_frame *frames,
			     size_t depth)
{
	struct named_location *names = batch_alloc(batch, depth * sizeof(*names));
	entry->names = names;
	while (depth) {
		size_t first = depth - 1;
		while (first && frames[first - 1].inlined)
			first--;
		names[entry->name_count++] =
			name_location(decoder, batch, frames + first, depth - first);
		depth = first;
	}
}

static void copy_raw_stack(const struct decoder *decoder, struct batch *batch,
			   struct batch_entry *entry, const struct sample_record *lent)
{
	struct sample_record *sample = &entry->record.sample;
	uint64_t *addresses = batch_alloc(batch, lent->depth * (sizeof(uint64_t) + 1));
	sample->addresses = memcpy(addresses, lent->addresses, lent->depth * sizeof(uint64_t));
	sample->flags = memcpy(addresses + lent->depth, lent->flags, lent->depth);
	if (!lent->user.mask || (lent->flags[0] & FRAME_FOREIGN))
		return;
	sample->user = lent->user;
	sample->user.registers = copy_bytes(batch, lent->user.registers);
	sample->user.stack = copy_bytes(batch, lent->user.stack);
	entry->user_stack = batch_alloc(batch, sizeof(struct user_stack));
	*entry->user_stack = (struct user_stack){
		.arch = lent->user.is_32_bit ? arch_compat(decoder->arch) : decoder->arch,
		.has_dump = decoder->events.items[lent->event].has_dumps,
	};
	batch->has_user_stacks = true;
}

static void copy_stack(struct decoder *decoder, struct batch *batch, struct batch_entry *entry,
		       const struct sample_record *lent)
{
	struct sample_record *sample = &entry->record.sample;
	sample->frames = NULL;
	sample->addresses = NULL;
	sample->flags = NULL;
	sample->user = (struct user_state){ 0 };
	if (!lent->depth)
		entry->lacks_stack = true;
	else if (lent->frames)
		copy_named_stack(decoder, batch, entry, lent->frames, lent->depth);
	/* A group member's sample follows its leader's, and is the same but for its weight. */
	else if (decoder->events.items[lent->event].derived && decoder->has_samples)
		entry->repeats_stack = true;
	else
		copy_raw_stack(decoder, batch, entry, lent);
	decoder->has_samples = true;
}

static struct field_value heading_of(struct decoder *decoder, const struct field_value *field)
{
	return (struct field_value){ .name = strpool_intern(&decoder->field_names, field->name),
				     .type = field->type };
}

/* False if the event had those of the sample already. */
static bool update_headings(struct decoder *decoder, struct decoded_event *event,
			    const struct sample_record *sample)
{
	if (sample->has_declared_fields && event->were_declared)
		return false;
	bool has_changed = sample->field_count != event->headings.count;
	vec_extend_to(&event->headings, sample->field_count);
	event->headings.count = sample->field_count;
	event->were_declared = sample->has_declared_fields;
	event->code_field_count = 0;
	for (size_t i = 0; i < sample->field_count; i++) {
		const struct field_value *field = &sample->fields[i];
		struct field_value *heading = &event->headings.items[i];
		event->code_field_count += field->type == FIELD_CODE;
		if (heading->name && heading->type == field->type &&
		    text_equal(heading->name, field->name))
			continue;
		*heading = heading_of(decoder, field);
		has_changed = true;
	}
	return has_changed;
}

static struct cell repaired_text(struct batch *batch, struct bytes text)
{
	SCOPED(vec_free) struct buffer repaired = { 0 };
	utf8_append_repaired(&repaired, (const char *)text.data, text.size);
	return text_cell(batch_text(batch, buffer_text(&repaired)));
}

static struct field_row *copy_values(struct batch *batch, const struct field_value *fields,
				     size_t count)
{
	struct field_row *values = batch_alloc(batch, count * sizeof(*values));
	for (size_t i = 0; i < count; i++) {
		struct bytes data = fields[i].data;
		values[i].location = 0;
		if (!data.data)
			values[i].value = integer_cell((int64_t)fields[i].number);
		else if (fields[i].type != FIELD_BYTES &&
			 !utf8_is_valid((const char *)data.data, data.size))
			values[i].value = repaired_text(batch, data);
		else
			values[i].value = (struct cell){
				.type = fields[i].type == FIELD_BYTES ? CELL_BLOB : CELL_TEXT,
				.size = (uint32_t)data.size,
				.data = batch_copy(batch, data.data, data.size),
			};
	}
	return values;
}

/* Text may give an address of code as "symbol+0x10/0x80 [module]". */
static struct named_location name_code(struct decoder *decoder, struct batch *batch,
				       struct bytes text)
{
	char *name = arena_text(&batch->arena, (const char *)text.data, text.size);
	const char *module = strstr(name, " [");
	name[strcspn(name, "+ ")] = '\0';
	struct named_frame frame = { .function = name,
				     .path = module ? module + 1 : KERNEL_NAME,
				     .kind = module ? DSO_MODULE : DSO_KERNEL };
	return name_location(decoder, batch, &frame, 1);
}

static void list_code_fields(struct decoder *decoder, struct batch *batch,
			     struct batch_entry *entry, const struct field_value *fields,
			     size_t count)
{
	entry->code_fields = batch_alloc(batch, count * sizeof(struct code_field));
	for (uint32_t i = 0; entry->code_field_count < count; i++) {
		if (fields[i].type != FIELD_CODE)
			continue;
		struct code_field *field = &entry->code_fields[entry->code_field_count++];
		*field = (struct code_field){ .position = i,
					      .is_call_site =
						      text_equal(fields[i].name, "call_site") };
		if (fields[i].data.data)
			field->name = name_code(decoder, batch, fields[i].data);
	}
}

static void copy_sample(struct decoder *decoder, struct batch *batch, struct batch_entry *entry,
			const struct sample_record *lent)
{
	struct sample_record *sample = &entry->record.sample;
	if (lent->comm || lent->process_name) {
		sample->comm = batch_text(batch, lent->comm);
		sample->process_name = batch_text(batch, lent->process_name);
	}
	copy_stack(decoder, batch, entry, lent);
	sample->fields = NULL;
	if (!lent->field_count)
		return;
	struct decoded_event *event = &decoder->events.items[lent->event];
	if (update_headings(decoder, event, lent))
		sample->fields = batch_copy(batch, event->headings.items,
					    lent->field_count * sizeof(struct field_value));
	entry->values = copy_values(batch, lent->fields, lent->field_count);
	if (event->code_field_count)
		list_code_fields(decoder, batch, entry, lent->fields, event->code_field_count);
}

static void copy_event(struct decoder *decoder, struct batch *batch, struct event_record *event)
{
	vec_push(&decoder->events,
		 (struct decoded_event){ .derived = event->derived,
					 .has_dumps = event->call_graph == CALL_GRAPH_DWARF });
	event->name = batch_text(batch, event->name);
	struct field_value *headings = batch_alloc(batch, event->field_count * sizeof(*headings));
	for (size_t i = 0; i < event->field_count; i++)
		headings[i] = heading_of(decoder, &event->fields[i]);
	event->fields = headings;
}

static void copy_symbols(struct batch *batch, struct symbols_record *table)
{
	struct recorded_symbol *symbols =
		batch_copy(batch, table->symbols, table->count * sizeof(*symbols));
	for (size_t i = 0; i < table->count; i++)
		symbols[i].name = batch_text(batch, symbols[i].name);
	table->symbols = symbols;
	table->path = batch_text(batch, table->path);
	table->kallsyms = copy_bytes(batch, table->kallsyms);
}

static void copy_fact(struct decoder *decoder, struct batch *batch, struct record *record)
{
	if (text_equal(record->fact.key, FACT_ARCH)) {
		if (decoder->given_arch)
			record->fact.value = decoder->given_arch;
		decoder->arch = arch_from_name(record->fact.value);
	}
	record->fact.key = batch_text(batch, record->fact.key);
	record->fact.value = batch_text(batch, record->fact.value);
}

/* What is refused here gets its place in the file from the reader, which later stages cannot. */
static struct error *check_limits(const struct decoder *decoder, const struct record *record)
{
	if (record->type == RECORD_EVENT && strlen(record->event.name) > MAX_EVENT_NAME_BYTES)
		return error_new("an event's name is longer than the limit of %d bytes",
				 MAX_EVENT_NAME_BYTES);
	if (record->type == RECORD_EVENT && decoder->events.count == MAX_EVENTS)
		return error_new("more than the limit of %d events", MAX_EVENTS);
	if (record->type != RECORD_SAMPLE)
		return NULL;
	const struct sample_record *sample = &record->sample;
	assert(sample->event < decoder->events.count);
	if (!(fabs(sample->weight) <= MAX_WEIGHT && fabs(sample->count) <= MAX_WEIGHT))
		return error_new("a sample's weight is past the limit of 2^64");
	return sample->depth > 1 ? stacks_check_depth(sample->depth) : NULL;
}

struct error *decoder_add(struct decoder *decoder, const struct record *record, struct batch *batch)
{
	TRY(check_limits(decoder, record));
	struct batch_entry *entry = batch_add(batch, record);
	struct record *copy = &entry->record;
	/* With no default, the compiler names a type that is missing here. */
	switch (record->type) {
	case RECORD_SAMPLE:
		copy_sample(decoder, batch, entry, &record->sample);
		break;
	case RECORD_FACT:
		copy_fact(decoder, batch, copy);
		break;
	case RECORD_NOTE:
		copy->note.message = batch_text(batch, record->note.message);
		break;
	case RECORD_EVENT:
		copy_event(decoder, batch, &copy->event);
		break;
	case RECORD_BUILD_ID:
		copy->build_id.path = batch_text(batch, record->build_id.path);
		break;
	case RECORD_SYMBOLS:
		copy_symbols(batch, &copy->symbols);
		break;
	case RECORD_MAP:
		copy->map.path = batch_text(batch, record->map.path);
		copy->map.anchor_symbol = batch_text(batch, record->map.anchor_symbol);
		break;
	case RECORD_COMM:
		copy->comm.name = batch_text(batch, record->comm.name);
		break;
	case RECORD_LABEL:
		copy->label.field = batch_text(batch, record->label.field);
		copy->label.text = batch_text(batch, record->label.text);
		break;
	case RECORD_SPAN_EDGE:
		copy->span.name = batch_text(batch, record->span.name);
		copy->span.track = batch_text(batch, record->span.track);
		break;
	case RECORD_COUNTER:
		copy->counter.name = batch_text(batch, record->counter.name);
		copy->counter.unit = batch_text(batch, record->counter.unit);
		copy->counter.source = batch_text(batch, record->counter.source);
		copy->counter.instance_name = batch_text(batch, record->counter.instance_name);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
	case RECORD_SWITCH:
	case RECORD_WAKEUP:
	case RECORD_STATE:
	case RECORD_LOSS:
		break;
	}
	return NULL;
}
