#include "unwind/tables/cfi_program.h"

#include <dwarf.h>

#define MAX_REMEMBERED_ROWS 8
/* Three instructions keep an operand in their low bits. */
#define INLINE_OPERAND 0x3f

struct interpreter {
	const struct cfi_program *program;
	struct cursor code;
	uint64_t address;
	struct rule_row *row;
	struct rule_row initial, remembered[MAX_REMEMBERED_ROWS];
	size_t depth;
};

static int32_t read_factored(struct interpreter *in, bool is_signed)
{
	uint64_t value = is_signed ? (uint64_t)cursor_sleb(&in->code) : cursor_uleb(&in->code);
	return (int32_t)(value * (uint64_t)in->program->data_factor);
}

/* A register that is not tracked becomes one that is never known. */
static uint8_t read_base(struct interpreter *in)
{
	uint64_t number = cursor_uleb(&in->code);
	return number < REGISTER_COUNT ? (uint8_t)number : UINT8_MAX;
}

static struct register_rule read_expression(struct interpreter *in, enum rule_kind kind)
{
	struct bytes bytes = cursor_bytes(&in->code, cursor_uleb(&in->code));
	return (struct register_rule){ .kind = kind,
				       .base = 0,
				       .offset = (int32_t)(bytes.size & INT32_MAX),
				       .expression = bytes.data };
}

static struct register_rule read_location(struct interpreter *in, uint8_t operation,
					  uint64_t number)
{
	switch (operation) {
	case DW_CFA_offset_extended:
		return rule_memory(BASE_CFA, read_factored(in, false));
	case DW_CFA_offset_extended_sf:
		return rule_memory(BASE_CFA, read_factored(in, true));
	case DW_CFA_GNU_negative_offset_extended:
		return rule_memory(BASE_CFA, (int32_t) - (int64_t)read_factored(in, false));
	case DW_CFA_val_offset:
		return rule_value(BASE_CFA, read_factored(in, false));
	case DW_CFA_val_offset_sf:
		return rule_value(BASE_CFA, read_factored(in, true));
	case DW_CFA_register:
		return rule_value(read_base(in), 0);
	case DW_CFA_expression:
		return read_expression(in, RULE_MEMORY_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(in, RULE_VALUE_EXPRESSION);
	case DW_CFA_restore_extended:
		return in->initial.registers[number % REGISTER_COUNT];
	case DW_CFA_undefined:
		return (struct register_rule){ .kind = RULE_UNDEFINED };
	case DW_CFA_same_value:
		break;
	default:
		in->code.failed = true;
	}
	return (struct register_rule){ .kind = RULE_SAME };
}

static void define_register(struct interpreter *in, uint8_t operation, uint64_t number)
{
	struct register_rule how = read_location(in, operation, number);
	if (number < REGISTER_COUNT)
		in->row->registers[number] = how;
}

static bool define_cfa(struct interpreter *in, uint8_t operation)
{
	struct register_rule *cfa = &in->row->cfa;
	switch (operation) {
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		*cfa = rule_value(read_base(in), 0);
		cfa->offset = operation == DW_CFA_def_cfa ? (int32_t)cursor_uleb(&in->code)
							  : read_factored(in, true);
		return true;
	case DW_CFA_def_cfa_register:
		*cfa = rule_value(read_base(in), cfa->expression ? 0 : cfa->offset);
		return true;
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf: {
		int32_t offset = operation == DW_CFA_def_cfa_offset
					 ? (int32_t)cursor_uleb(&in->code)
					 : read_factored(in, true);
		*cfa = cfa->expression ? (struct register_rule){ .kind = RULE_UNDEFINED }
				       : rule_value(cfa->base, offset);
		return true;
	}
	case DW_CFA_def_cfa_expression:
		*cfa = read_expression(in, RULE_VALUE_EXPRESSION);
		return true;
	default:
		return false;
	}
}

static void advance(struct interpreter *in, uint64_t distance)
{
	in->address += distance * in->program->code_factor;
}

static void execute_extended(struct interpreter *in, uint8_t operation)
{
	switch (operation) {
	case DW_CFA_nop:
	/* On arm64 this says that the return address is signed. Signatures are always removed. */
	case DW_CFA_GNU_window_save:
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(&in->code);
		break;
	case DW_CFA_set_loc:
		in->address = cursor_uint(&in->code, in->program->word_size);
		break;
	case DW_CFA_advance_loc1:
		advance(in, cursor_u8(&in->code));
		break;
	case DW_CFA_advance_loc2:
		advance(in, cursor_u16(&in->code));
		break;
	case DW_CFA_advance_loc4:
		advance(in, cursor_u32(&in->code));
		break;
	case DW_CFA_remember_state:
		if (in->depth == MAX_REMEMBERED_ROWS)
			in->code.failed = true;
		else
			in->remembered[in->depth++] = *in->row;
		break;
	case DW_CFA_restore_state:
		if (in->depth)
			*in->row = in->remembered[--in->depth];
		else
			in->code.failed = true;
		break;
	default:
		if (!define_cfa(in, operation))
			define_register(in, operation, cursor_uleb(&in->code));
	}
}

static bool execute_until(struct interpreter *in, struct cursor code, uint64_t address)
{
	in->code = code;
	while (cursor_left(&in->code) && in->address <= address) {
		uint8_t operation = cursor_u8(&in->code), operand = operation & INLINE_OPERAND;
		switch (operation - operand) {
		case DW_CFA_advance_loc:
			advance(in, operand);
			break;
		case DW_CFA_offset:
			define_register(in, DW_CFA_offset_extended, operand);
			break;
		case DW_CFA_restore:
			define_register(in, DW_CFA_restore_extended, operand);
			break;
		default:
			execute_extended(in, operation);
		}
	}
	return !in->code.failed;
}

bool cfi_program_run(const struct cfi_program *program, uint64_t address, struct rule_row *row)
{
	struct interpreter in = { .program = program, .address = program->start, .row = row };
	if (!execute_until(&in, program->common, address))
		return false;
	in.initial = *row;
	return execute_until(&in, program->own, address) && row->cfa.kind != RULE_SAME;
}
