/* Turns a piece of stored code into rows. */
#include <inttypes.h>

#include "isa/disassembler.h"
#include "views/annotate/state.h"

/* A stored name, in the annotation's arena, where equal ids give equal addresses. */
static struct error *name_of(struct annotator *annotator, uint32_t id, bool is_mangled,
			     const char **out)
{
	*out = NULL;
	if (!id)
		return NULL;
	uint32_t number = idmap_get(&annotator->name_index, id, is_mangled);
	if (!number) {
		const char *stored;
		TRY(code_reader_name(&annotator->reader, id, &stored));
		SCOPED(free_at) char *plain =
			is_mangled ? annotator->options->demangle(stored) : NULL;
		vec_push(&annotator->names,
			 annotation_text(annotator->annotation, plain ? plain : stored));
		number = (uint32_t)annotator->names.count;
		*idmap_at(&annotator->name_index, id, is_mangled) = number;
	}
	*out = annotator->names.items[number - 1];
	return NULL;
}

static struct error *load_places(struct annotator *annotator, const struct code *code,
				 struct annotated_place *places)
{
	annotator->dso = code->dso;
	for (size_t i = 0; i < code->places.count; i++) {
		const struct code_place *stored = &code->places.items[i];
		struct annotated_place *place = &places[i];
		*place = (struct annotated_place){ .line = stored->line, .dso = code->dso };
		if (stored->caller) {
			place->caller = &places[stored->caller - 1];
			place->depth = place->caller->depth + 1;
		}
		TRY(name_of(annotator, stored->function, true, &place->function));
		TRY(name_of(annotator, stored->file, false, &place->file));
		place->source = source_line(annotator, place->file, place->line);
	}
	return NULL;
}

static struct error *name_target(struct annotator *annotator, const struct code_target *target,
				 struct annotated_row *row)
{
	TRY(name_of(annotator, target->name, true, &row->target_name));
	if (target->distance) {
		SCOPED(free_at) char *name =
			xasprintf("%s+%#" PRIx32, row->target_name, target->distance);
		row->target_name = annotation_text(annotator->annotation, name);
	}
	row->has_target &= !target->is_relocation;
	return NULL;
}

/* `data` is the address that it reads, or NULL. */
static void add_text(struct annotation *annotation, struct annotated_row *row,
		     struct instruction_text parts, const uint64_t *data)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	buffer_puts(&text, parts.operands);
	if (data && !row->target_name)
		buffer_printf(&text, "  %s 0x%" PRIx64, row->isa == ISA_X86_64 ? "#" : "@", *data);
	row->mnemonic = annotation_text(annotation, parts.mnemonic);
	row->operands = annotation_text(annotation, buffer_text(&text));

	text.count = 0;
	buffer_printf(&text, "%s %s", row->mnemonic, row->operands);
	if (row->has_target)
		buffer_printf(&text, "0x%" PRIx64, row->target);
	while (text.count && *vec_last(&text) == ' ')
		text.count--;
	if (row->target_name)
		buffer_printf(&text, " <%s>", row->target_name);
	row->text = annotation_text(annotation, buffer_text(&text));
}

static struct error *add_instructions(struct annotator *annotator, const struct code *code,
				      const struct code_block *block,
				      const struct instructions *instructions)
{
	struct annotation *annotation = annotator->annotation;
	SCOPED(disassembler_free_at) struct disassembler *disassembler =
		disassembler_new(block, annotator->options->intel_syntax);
	size_t first_row = annotation->rows.count, next = 0;
	vec_each(in, instructions) {
		size_t offset = in->address - code->address;
		struct instruction_text text = disassembler_text(disassembler, in);
		struct annotated_row row = {
			.address = in->address,
			.has_address = true,
			.bytes = { code->bytes.data + offset, in->size },
			.isa = in->isa,
			.flow = in->flow,
			.has_target = text.is_decoded && in->target_kind == TARGET_CODE,
			.target = in->target,
			.target_row = NO_ROW,
		};
		for (; next < code->targets.count && code->targets.items[next].offset <= offset;
		     next++) {
			if (code->targets.items[next].offset == offset)
				TRY(name_target(annotator, &code->targets.items[next], &row));
		}
		size_t target =
			row.has_target ? instructions_find(instructions, in->target) : NO_ROW;
		if (target < instructions->count && in->flow != FLOW_CALL)
			row.target_row = first_row + target;
		add_text(annotation, &row, text,
			 text.is_decoded && in->target_kind == TARGET_DATA ? &in->target : NULL);
		vec_push(&annotation->rows, row);
	}
	return NULL;
}

static struct error *add_places(struct annotator *annotator, const struct code *code,
				size_t first_row)
{
	struct annotation *annotation = annotator->annotation;
	if (!code->places.count)
		return NULL;
	struct annotated_place *places =
		arena_alloc(&annotation->arena, code->places.count * sizeof(*places));
	TRY(load_places(annotator, code, places));
	uint32_t place = 0;
	for (size_t i = first_row, next = 0; i < annotation->rows.count; i++) {
		struct annotated_row *row = &annotation->rows.items[i];
		for (; next < code->lines.count &&
		       code->lines.items[next].offset <= row->address - code->address;
		     next++)
			place = code->lines.items[next].place;
		row->place = place && row->isa != ISA_DATA ? &places[place - 1] : NULL;
	}
	return NULL;
}

struct error *annotator_add_code_rows(struct annotator *annotator, const struct code *code)
{
	SCOPED(vec_free) VEC(struct isa_range) ranges = { 0 };
	SCOPED(vec_free) struct instructions instructions = { 0 };
	vec_each(range, &code->ranges)
		vec_push(&ranges, (struct isa_range){ .offset = range->offset, .isa = range->isa });
	struct code_block block = { .address = code->address,
				    .bytes = code->bytes,
				    .big_endian = code->big_endian,
				    .data_big_endian = code->data_big_endian,
				    .ranges = ranges.items,
				    .range_count = ranges.count };
	instructions_split(&block, &instructions);
	size_t first_row = annotator->annotation->rows.count;
	TRY(add_instructions(annotator, code, &block, &instructions));
	return add_places(annotator, code, first_row);
}
