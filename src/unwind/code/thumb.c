/* What Thumb and Thumb-2 instructions do to the symbolic machine. */
#include "unwind/code/arm.h"

/* The same instructions with their ARM encodings. */
#define PUSH 0x092d0000
#define POP 0x08bd0000
#define STM 0x08a00000
#define LDM 0x08b00000

/* Between the room that a variadic function makes for its arguments and its push. */
#define MAX_PROLOGUE_GAP_BYTES 10
/* From the instruction that takes a jump table's address to the jump. */
#define MAX_SWITCH_BYTES 10

enum operation { ORR = 2, ORN = 3, ADD = 8, SUB = 13 };

static bool is_wide(uint32_t first_half)
{
	return first_half >= 0xe800;
}

static uint32_t read_wide(const struct place *place, uint64_t address)
{
	return place_read(place, address, 2) << 16 | place_read(place, address + 2, 2);
}

static uint64_t relative(uint64_t address, uint32_t halfwords, unsigned bits)
{
	return (uint32_t)(address + 4 + (uint64_t)sign_extend(halfwords, bits) * 2);
}

static bool is_direct_call(uint32_t word)
{
	return (word & 0xf800c000) == 0xf000c000;
}

/* Of b.w, bl and blx. */
static uint64_t long_target(uint64_t address, uint32_t word)
{
	uint32_t sign = arm_bit(word, 26), first = arm_bit(word, 13) == sign,
		 second = arm_bit(word, 11) == sign;
	uint64_t target = relative(address,
				   sign << 23 | first << 22 | second << 21 |
					   (word >> 5 & 0x1ff800) | (word & 0x7ff),
				   24);
	return arm_bit(word, 12) ? target : target & ~UINT64_C(3);
}

static struct symbolic aligned_pc(const struct machine *machine)
{
	return symbolic_constant((uint32_t)machine_get(machine, PC).offset & ~3U);
}

/* For cases that lie backwards, GCC has "adr" and then a table of words right after the jump. */
static bool switch_through_words(struct machine *machine, bool is_relative)
{
	uint64_t end = machine->path.pc, table = (end + 3) & ~UINT64_C(3);
	for (uint64_t address = end - 4; end - address <= MAX_SWITCH_BYTES + 2; address -= 2) {
		uint32_t half = place_read(machine->place, address, 2);
		if (half >> 11 == 0x14 &&
		    ((address + 4) & ~UINT64_C(3)) + (half & 0xff) * UINT64_C(4) == table) {
			machine_switch(machine,
				       (struct jump_table){ .address = table,
							    .base = is_relative ? table : 0,
							    .width = 4,
							    .scale = 1,
							    .is_signed = is_relative });
			return true;
		}
	}
	return false;
}

/* An IT block is taken or skipped as a whole. */
static void fork_past_block(struct machine *machine, uint32_t mask)
{
	uint64_t end = machine->path.pc;
	for (int count = 4 - __builtin_ctz(mask); count; count--)
		end += is_wide(place_read(machine->place, end, 2)) ? 4 : 2;
	machine_fork(machine, end);
}

static void execute_miscellaneous(struct machine *machine, uint32_t half)
{
	if ((half & 0xff00) == 0xb000)
		machine_set(machine, SP,
			    symbolic_plus(machine_get(machine, SP),
					  (int64_t)(half & 0x7f) * (arm_bit(half, 7) ? -4 : 4)));
	else if ((half & 0xf500) == 0xb100) /* cbz and cbnz */
		machine_fork(machine,
			     machine->path.pc + 2 + (half >> 3 & 0x40) + (half >> 2 & 0x3e));
	else if ((half & 0xfe00) == 0xb400)
		arm_transfer_multiple(machine, PUSH | (half & 0xff) | (half & 0x100) << (LR - 8));
	else if ((half & 0xfe00) == 0xbc00)
		arm_transfer_multiple(machine, POP | (half & 0xff) | (half & 0x100) << (PC - 8));
	else if ((half & 0xff00) == 0xbf00 && (half & 15))
		fork_past_block(machine, half & 15);
	else if ((half & 0xf700) == 0xb200) /* extensions and byte reversals */
		arm_clobber(machine, half & 7);
}

static void execute_high_registers(struct machine *machine, uint32_t half)
{
	unsigned source = half >> 3 & 15, destination = (half >> 4 & 8) | (half & 7),
		 operation = half >> 8 & 3;
	struct symbolic value = machine_get(machine, source);
	if (operation == 3 && arm_bit(half, 7)) {
		machine_call(machine);
	} else if (operation == 3) {
		if (source == LR || !switch_through_words(machine, true))
			arm_branch_to_register(machine, source);
	} else if (operation != 1 && destination == PC && source != LR) {
		machine_leave(machine, PATH_SWITCHED, UNKNOWN_VALUE);
	} else if (operation == 2 && destination == PC) {
		arm_branch_to_register(machine, LR);
	} else if (operation != 1) {
		machine_set(machine, destination,
			    operation ? value
				      : symbolic_add(machine_get(machine, destination), value));
	}
}

static void transfer_at(struct machine *machine, bool is_load, unsigned number, unsigned base,
			uint32_t offset)
{
	arm_transfer(machine, (struct arm_transfer){ .base = base,
						     .first = number,
						     .second = REGISTER_NONE,
						     .offset = symbolic_constant(offset),
						     .is_load = is_load,
						     .is_word = true,
						     .is_indexed_first = true });
}

/* Opcodes 0 to 8 of the top five bits. */
static void execute_arithmetic(struct machine *machine, uint32_t half)
{
	unsigned low = half & 7, high = half >> 8 & 7, byte = half & 0xff, field = half >> 6 & 31;
	struct symbolic source = machine_get(machine, half >> 3 & 7);
	struct symbolic operand =
		arm_bit(half, 10) ? symbolic_constant(field & 7) : machine_get(machine, field & 7);
	switch (half >> 11) {
	case 0x00: /* lsl, which by nothing is mov */
		if (source.kind == SYMBOLIC_CONSTANT)
			machine_set(machine, low,
				    symbolic_constant((uint32_t)source.offset << field));
		else
			machine_set(machine, low, field ? UNKNOWN_VALUE : source);
		break;
	case 0x03:
		machine_set(machine, low,
			    arm_bit(half, 9) ? symbolic_subtract(source, operand)
					     : symbolic_add(source, operand));
		break;
	case 0x04:
		machine_set(machine, high, symbolic_constant(byte));
		break;
	case 0x05: /* cmp */
		machine->path.case_count = byte + 1;
		break;
	case 0x06:
		machine_set(machine, high, symbolic_plus(machine_get(machine, high), byte));
		break;
	case 0x07:
		machine_set(machine, high,
			    symbolic_plus(machine_get(machine, high), -(int64_t)byte));
		break;
	case 0x08:
		if (arm_bit(half, 10))
			execute_high_registers(machine, half);
		else if (field != 8 && field != 10 && field != 11) /* tst, cmp and cmn */
			arm_clobber(machine, low);
		break;
	default:
		arm_clobber(machine, low);
	}
}

static void execute_conditional(struct machine *machine, uint32_t half)
{
	if (half >> 8 == 0xdf)
		arm_system_call(machine);
	else if (half >> 8 == 0xde) /* udf */
		machine->event = PATH_ENDED;
	else
		machine_fork(machine, relative(machine->path.pc - 2, half, 8));
}

static void execute_narrow(struct machine *machine, uint32_t half)
{
	unsigned low = half & 7, high = half >> 8 & 7, byte = half & 0xff, opcode = half >> 11;
	switch (opcode) {
	case 0x09:
		transfer_at(machine, true, high, PC, byte * 4);
		break;
	case 0x0a: /* three stores, and ldrsb */
		if ((half >> 9 & 3) == 3)
			arm_clobber(machine, low);
		break;
	case 0x0b: /* loads by a register offset, ldrb and ldrh */
	case 0x0f:
	case 0x11:
		arm_clobber(machine, low);
		break;
	case 0x0c:
	case 0x0d:
		transfer_at(machine, opcode & 1, low, half >> 3 & 7, (half >> 6 & 31) * 4);
		break;
	case 0x12:
	case 0x13:
		transfer_at(machine, opcode & 1, high, SP, byte * 4);
		break;
	case 0x14:
		machine_set(machine, high, symbolic_plus(aligned_pc(machine), (int64_t)byte * 4));
		break;
	case 0x15:
		machine_set(machine, high,
			    symbolic_plus(machine_get(machine, SP), (int64_t)byte * 4));
		break;
	case 0x16:
	case 0x17:
		execute_miscellaneous(machine, half);
		break;
	case 0x18:
	case 0x19:
		arm_transfer_multiple(machine, (opcode & 1 ? LDM : STM) | high << 16 | byte);
		break;
	case 0x1a:
	case 0x1b:
		execute_conditional(machine, half);
		break;
	case 0x1c:
		machine->path.pc = relative(machine->path.pc - 2, half, 11);
		break;
	default:
		if (opcode <= 0x08)
			execute_arithmetic(machine, half);
	}
}

static uint32_t expand_immediate(uint32_t field)
{
	static const uint32_t patterns[] = { 1, 0x00010001, 0x01000100, 0x01010101 };
	return field < 0x400 ? (field & 0xff) * patterns[field >> 8]
			     : arm_rotate_right(0x80 | (field & 0x7f), field >> 7);
}

static void process_data(struct machine *machine, uint32_t word, struct symbolic operand)
{
	unsigned operation = word >> 21 & 15, source = word >> 16 & 15,
		 destination = word >> 8 & 15;
	struct symbolic value = machine_get(machine, source), result = UNKNOWN_VALUE;
	if (operation == SUB && destination == PC && operand.kind == SYMBOLIC_CONSTANT)
		machine->path.case_count = (unsigned)operand.offset + 1;
	if (operation == ADD)
		result = symbolic_add(value, operand);
	else if (operation == SUB)
		result = symbolic_subtract(value, operand);
	else if (operation == ORR && source == PC)
		result = operand;
	else if (operation == ORN && source == PC)
		result = symbolic_subtract(symbolic_constant(UINT32_MAX), operand);
	machine_set(machine, destination, result);
}

static void process_immediate(struct machine *machine, uint32_t word)
{
	unsigned source = word >> 16 & 15, destination = word >> 8 & 15;
	uint32_t field = (word >> 15 & 0x800) | (word >> 4 & 0x700) | (word & 0xff);
	struct symbolic value = source == PC ? aligned_pc(machine) : machine_get(machine, source);
	if (!arm_bit(word, 25)) {
		process_data(machine, word, symbolic_constant(expand_immediate(field)));
		return;
	}
	switch (word >> 20 & 31) {
	case 0x00:
		value = symbolic_plus(value, field);
		break;
	case 0x0a:
		value = symbolic_plus(value, -(int64_t)field);
		break;
	case 0x04:
		value = symbolic_constant(source << 12 | field);
		break;
	case 0x0c:
		value = arm_with_top_half(machine_get(machine, destination), source << 12 | field);
		break;
	default:
		value = UNKNOWN_VALUE;
	}
	machine_set(machine, destination, value);
}

static void execute_branch(struct machine *machine, uint32_t word)
{
	uint64_t address = machine->path.pc - 4;
	if (is_direct_call(word))
		machine_call(machine);
	else if (arm_bit(word, 12))
		machine->path.pc = long_target(address, word);
	else if ((word >> 23 & 7) != 7)
		machine_fork(machine, relative(address,
					       (word >> 7 & 0x80000) | (word << 7 & 0x40000) |
						       (word << 4 & 0x20000) |
						       (word >> 5 & 0x1f800) | (word & 0x7ff),
					       20));
	else if ((word & 0xfff0f000) == 0xf7f0a000) /* udf */
		machine->event = PATH_ENDED;
}

static void transfer_single(struct machine *machine, uint32_t word)
{
	struct arm_transfer transfer = { .base = word >> 16 & 15,
					 .first = word >> 12 & 15,
					 .second = REGISTER_NONE,
					 .offset = UNKNOWN_VALUE,
					 .is_load = arm_bit(word, 20),
					 .is_word = (word >> 21 & 3) == 2,
					 .is_indexed_first = true };
	if (arm_bit(word, 23) || transfer.base == PC) {
		transfer.offset =
			symbolic_constant(arm_bit(word, 23) ? word & 0xfff : -(word & 0xfff));
	} else if (arm_bit(word, 11)) {
		transfer.offset =
			symbolic_constant(arm_bit(word, 9) ? word & 0xff : -(word & 0xff));
		transfer.is_indexed_first = arm_bit(word, 10);
		transfer.writes_back = arm_bit(word, 8);
	} else if (transfer.first == PC && transfer.is_word &&
		   switch_through_words(machine, false)) {
		return;
	}
	arm_transfer(machine, transfer);
}

/* Pairs, exclusive accesses and table branches. */
static void transfer_pair(struct machine *machine, uint32_t word)
{
	uint64_t next = machine->path.pc;
	uint32_t distance = (word & 0xff) * 4;
	if (arm_bit(word, 24) || arm_bit(word, 21))
		arm_transfer(machine, (struct arm_transfer){
					      .base = word >> 16 & 15,
					      .first = word >> 12 & 15,
					      .second = word >> 8 & 15,
					      .offset = symbolic_constant(
						      arm_bit(word, 23) ? distance : -distance),
					      .is_load = arm_bit(word, 20),
					      .is_word = true,
					      .is_indexed_first = arm_bit(word, 24),
					      .writes_back = arm_bit(word, 21) });
	else if ((word & 0xffffffe0) == 0xe8dff000) /* tbb and tbh */
		machine_switch(machine, (struct jump_table){ .address = next,
							     .base = next,
							     .width = arm_bit(word, 4) ? 2 : 1,
							     .scale = 2 });
	else
		arm_clobber(machine, word >> (arm_bit(word, 20) ? 12 : 8) & 15);
}

static void execute_wide(struct machine *machine, uint32_t word)
{
	if ((word & 0xfe400000) == 0xe8000000) {
		arm_transfer_multiple(machine, word);
	} else if ((word & 0xfe400000) == 0xe8400000) {
		transfer_pair(machine, word);
	} else if ((word & 0xfe000000) == 0xea000000) {
		process_data(machine, word,
			     word & 0x70f0 ? UNKNOWN_VALUE : machine_get(machine, word & 15));
	} else if ((word & 0xf8000000) == 0xf0000000) {
		if (arm_bit(word, 15))
			execute_branch(machine, word);
		else
			process_immediate(machine, word);
	} else if ((word & 0xfe000000) == 0xf8000000) {
		if ((word & 0x01100000) != 0x01000000) /* vector elements */
			transfer_single(machine, word);
	} else if ((word & 0xfe000000) == 0xfa000000) {
		arm_clobber(machine, word >> 8 & 15);
		if ((word & 0xff800000) == 0xfb800000) /* long multiplications */
			arm_clobber(machine, word >> 12 & 15);
	} else {
		arm_coprocessor(machine, word);
	}
}

static void execute(struct machine *machine)
{
	uint64_t address = machine->path.pc;
	uint32_t half = place_read(machine->place, address, 2);
	machine_set(machine, PC, symbolic_constant(address + 4));
	machine->path.pc += is_wide(half) ? 4 : 2;
	if (is_wide(half))
		execute_wide(machine, read_wide(machine->place, address));
	else
		execute_narrow(machine, half);
}

static bool follows_call(const struct place *place, uint64_t *target)
{
	uint32_t word = read_wide(place, place->address - 4);
	*target = is_direct_call(word) ? long_target(place->address - 4, word) : 0;
	return is_direct_call(word) || (word & 0xff87) == 0x4780;
}

static uint64_t prologue_at(const struct place *place, uint64_t address)
{
	uint32_t word = read_wide(place, address);
	if (word >> 24 != 0xb5 && (word & 0xffffe000) != 0xe92d4000 &&
	    word != 0xf84ded04) /* push, with lr */
		return 0;
	for (uint64_t back = 2; back <= MAX_PROLOGUE_GAP_BYTES; back += 2) {
		uint32_t half = place_read(place, address - back, 2);
		/* A push of a1 to a4, or "sub sp" by as much. */
		if ((half & 0xfff8) == 0xb408 || (half > 0xb080 && half <= 0xb084))
			return address - back;
	}
	return address;
}

const struct instruction_set instructions_thumb = { .alignment = 2,
						    .frame_registers = ARM_FRAME_REGISTERS,
						    .execute = execute,
						    .follows_call = follows_call,
						    .prologue_at = prologue_at };
