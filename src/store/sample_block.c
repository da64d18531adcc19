#include "store/sample_block.h"

#include "store/packing.h"

enum change {
	NEW_EVENT = 1 << 0,
	NEW_THREAD = 1 << 1,
	NEW_CPU = 1 << 2,
	NEW_COUNT = 1 << 3,
	NEW_WEIGHT = 1 << 4,
	HAS_FIELDS = 1 << 5,
};

enum tag { TAG_SAME_NUMBER, TAG_ABSENT, TAG_NUMBER, TAG_TEXT, TAG_BYTES };

void sample_context_next_block(struct sample_context *context)
{
	context->last = (struct sample_row){ 0 };
	context->block++;
}

static inline struct last_number *last_number_of(struct sample_context *context, uint32_t field)
{
	if (field >= context->numbers.count)
		vec_extend_to(&context->numbers, (size_t)field + 1);
	struct last_number *last = &context->numbers.items[field];
	if (last->block != context->block)
		*last = (struct last_number){ .block = context->block };
	return last;
}

void sample_pack_field(struct sample_packer *packer, uint32_t field, const struct cell *value,
		       const struct cell *location)
{
	struct buffer *out = &packer->fields;
	struct last_number *last = last_number_of(&packer->context, field);
	uint32_t place = location && location->type ? (uint32_t)location->integer : 0;
	packer->field_count++;
	if (value->type == CELL_NULL) {
		buffer_append_uleb(out, TAG_ABSENT);
		return;
	}
	if (value->type != CELL_INTEGER) {
		buffer_append_uleb(out, value->type == CELL_TEXT ? TAG_TEXT : TAG_BYTES);
		buffer_append_uleb(out, value->size);
		buffer_append(out, value->data, value->size);
		buffer_append(out, "", 1);
	} else if (value->integer != last->number || place != last->location) {
		buffer_append_uleb(out, TAG_NUMBER);
		pack_step(out, last->number, value->integer);
		last->number = value->integer;
		last->location = place;
	} else {
		buffer_append_uleb(out, TAG_SAME_NUMBER);
		return;
	}
	if (location)
		buffer_append_uleb(out, place);
}

void sample_pack(struct sample_packer *packer, const struct sample_row *sample)
{
	struct buffer *out = &packer->block;
	struct sample_row *last = &packer->context.last;
	unsigned changes = (sample->event != last->event ? NEW_EVENT : 0) |
			   (sample->thread != last->thread ? NEW_THREAD : 0) |
			   (sample->cpu != last->cpu ? NEW_CPU : 0) |
			   (sample->count != last->count ? NEW_COUNT : 0) |
			   (sample->weight != last->weight ? NEW_WEIGHT : 0) |
			   (packer->field_count ? HAS_FIELDS : 0);
	buffer_append_uleb(out, changes);
	if (changes & NEW_EVENT)
		buffer_append_uleb(out, sample->event);
	if (changes & NEW_THREAD)
		buffer_append_uleb(out, sample->thread);
	if (changes & NEW_CPU)
		buffer_append_uleb(out, (uint32_t)sample->cpu);
	if (changes & NEW_COUNT)
		pack_amount(out, sample->count);
	if (changes & NEW_WEIGHT)
		pack_amount(out, sample->weight);
	pack_step(out, last->time, sample->time);
	buffer_append_uleb(out, sample->stack);
	if (changes & HAS_FIELDS) {
		buffer_append_uleb(out, packer->field_count);
		buffer_append(out, packer->fields.items, packer->fields.count);
	}
	packer->field_count = packer->fields.count = 0;
	*last = *sample;
}

void sample_packer_free(struct sample_packer *packer)
{
	vec_free(&packer->context.numbers);
	vec_free(&packer->block);
	vec_free(&packer->fields);
}

uint64_t sample_unpack(struct cursor *block, struct sample_context *context)
{
	struct sample_row *sample = &context->last;
	uint64_t changes = cursor_uleb(block);
	block->failed |= changes >= HAS_FIELDS << 1;
	if (changes & NEW_EVENT)
		sample->event = unpack_id(block);
	if (changes & NEW_THREAD)
		sample->thread = unpack_id(block);
	if (changes & NEW_CPU)
		sample->cpu = (int32_t)unpack_id(block);
	if (changes & NEW_COUNT)
		sample->count = unpack_amount(block);
	if (changes & NEW_WEIGHT)
		sample->weight = unpack_amount(block);
	sample->time = unpack_step(block, sample->time);
	sample->stack = unpack_id(block);
	return changes & HAS_FIELDS ? cursor_uleb(block) : 0;
}

void sample_unpack_field(struct cursor *block, struct sample_context *context, uint32_t field,
			 bool is_code, struct field_reading *out)
{
	uint64_t tag = cursor_uleb(block);
	if (tag == TAG_SAME_NUMBER || tag == TAG_NUMBER) {
		struct last_number *last = last_number_of(context, field);
		if (tag == TAG_NUMBER) {
			last->number = unpack_step(block, last->number);
			last->location = is_code ? unpack_id(block) : 0;
		}
		*out = (struct field_reading){ READING_NUMBER, last->number,
					       .location = last->location };
		return;
	}
	*out = (struct field_reading){ READING_ABSENT };
	if (tag == TAG_ABSENT)
		return;
	out->kind = tag == TAG_TEXT ? READING_TEXT : READING_BYTES;
	out->data = cursor_bytes(block, cursor_uleb(block));
	bool is_ended = cursor_u8(block) == 0;
	block->failed |= !is_ended || tag > TAG_BYTES;
	out->location = is_code ? unpack_id(block) : 0;
}
