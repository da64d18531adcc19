#include "unwind/code/arm.h"

enum operation { SUB = 2, ADD = 4, TST = 8, CMP = 10, CMN, MOV = 13, MVN = 15 };
static const struct final_calls final_calls = {
	.exit = 1, .exit_group = 248, .sigreturn = 119, .rt_sigreturn = 173
};

#define ALWAYS 14
/* Between the room that a variadic function makes for its arguments and its push. */
#define MAX_PROLOGUE_GAP 3

/* Before Thumb-2, a call through a register was "mov lr, pc" and a jump. */
static bool has_just_linked(const struct machine *machine)
{
	return symbolic_equal(machine_get(machine, LR), symbolic_constant(machine->path.pc));
}

/* Writing the pc jumps. */
static void write_register(struct machine *machine, unsigned number, struct symbolic value)
{
	struct symbolic sp = machine_get(machine, SP), link = machine_get(machine, LR);
	if (number != PC)
		machine_set(machine, number, value);
	else if (has_just_linked(machine))
		machine_call(machine);
	else if (symbolic_equal(value, symbolic_initial(LR)) ||
		 (value.kind == SYMBOLIC_LOADED && value.base == sp.base &&
		  sp.kind != SYMBOLIC_UNKNOWN && link.kind != SYMBOLIC_LOADED &&
		  value.offset < sp.offset))
		machine_leave(machine, PATH_RETURNED, value);
	else
		machine_leave(machine, PATH_TAIL_CALLED, link);
}

void arm_clobber(struct machine *machine, unsigned number)
{
	if (number != SP && number != PC)
		machine_set(machine, number, UNKNOWN_VALUE);
}

void arm_branch_to_register(struct machine *machine, unsigned number)
{
	if (number == LR)
		machine_leave(machine, PATH_RETURNED, machine_get(machine, LR));
	else
		write_register(machine, PC, machine_get(machine, number));
}

static void transfer_word(struct machine *machine, bool is_load, unsigned number,
			  struct symbolic address)
{
	if (is_load)
		machine_load(machine, number, address);
	else
		machine_store(machine, number, address);
}

void arm_transfer(struct machine *machine, struct arm_transfer t)
{
	struct symbolic base = machine_get(machine, t.base);
	if (t.base == PC)
		base.offset &= ~3;
	struct symbolic moved = symbolic_add(base, t.offset),
			address = t.is_indexed_first ? moved : base;
	if (t.is_load && t.base == PC && address.kind == SYMBOLIC_CONSTANT && t.is_word)
		machine_set(machine, t.first, machine_literal(machine, (uint32_t)address.offset));
	else if (t.is_word)
		transfer_word(machine, t.is_load, t.first, address);
	else if (t.is_load)
		arm_clobber(machine, t.first);
	if (t.second != REGISTER_NONE)
		transfer_word(machine, t.is_load, t.second, symbolic_plus(address, 4));
	if (t.writes_back)
		machine_set(machine, t.base, moved);
	if (!t.is_load || !t.is_word || t.first != PC)
		return;
	if (t.base == SP && t.writes_back)
		machine_leave(machine, PATH_RETURNED, machine_get(machine, PC));
	else
		write_register(machine, PC, UNKNOWN_VALUE);
}

void arm_transfer_multiple(struct machine *machine, uint32_t word)
{
	unsigned number = word >> 16 & 15;
	bool is_before = arm_bit(word, 24), is_upward = arm_bit(word, 23),
	     is_load = arm_bit(word, 20);
	int64_t size = (int64_t)__builtin_popcount(word & 0xffff) * 4;
	struct symbolic base = machine_get(machine, number);
	struct symbolic address =
		symbolic_plus(base, (is_upward ? 0 : -size) + (is_before == is_upward ? 4 : 0));
	for (unsigned i = 0; i <= PC; i++) {
		if (arm_bit(word, i)) {
			transfer_word(machine, is_load, i, address);
			address = symbolic_plus(address, 4);
		}
	}
	if (arm_bit(word, 21) && !(is_load && arm_bit(word, number)))
		machine_set(machine, number, symbolic_plus(base, is_upward ? size : -size));
	if (is_load && arm_bit(word, PC))
		machine_leave(machine, PATH_RETURNED, machine_get(machine, PC));
}

void arm_coprocessor(struct machine *machine, uint32_t word)
{
	unsigned base = word >> 16 & 15, first = word >> 12 & 15;
	int64_t offset = (int64_t)(word & 0xff) * (arm_bit(word, 23) ? 4 : -4);
	if ((word & 0x0f100010) == 0x0e100010) { /* to one core register */
		arm_clobber(machine, first);
	} else if ((word & 0x0ff00000) == 0x0c500000) { /* to two */
		arm_clobber(machine, first);
		arm_clobber(machine, base);
	} else if ((word & 0x0e200000) == 0x0c200000) { /* vpush, vpop and the like */
		machine_set(machine, base, symbolic_plus(machine_get(machine, base), offset));
	} else if ((word & 0x0f3f0000) == 0x0d1f0000) { /* vldr from a literal pool */
		machine_literal(machine, ((uint32_t)machine_get(machine, PC).offset & ~3U) +
						 (uint64_t)offset);
	}
}

void arm_system_call(struct machine *machine)
{
	machine_system_call(machine, R7, 0, final_calls);
}

struct symbolic arm_with_top_half(struct symbolic value, uint32_t half)
{
	if (value.kind != SYMBOLIC_CONSTANT)
		return UNKNOWN_VALUE;
	return symbolic_constant(((uint32_t)value.offset & 0xffff) | half << 16);
}

static uint64_t branch_target(uint64_t address, uint32_t word)
{
	uint32_t half = word >> 28 == 15 && arm_bit(word, 24) ? 2 : 0;
	return (uint32_t)(address + 8 + (uint64_t)sign_extend(word, 24) * 4 + half);
}

static bool is_direct_call(uint32_t word)
{
	return (word & 0x0f000000) == 0x0b000000 || (word & 0xfe000000) == 0xfa000000;
}

static bool is_register_call(uint32_t word)
{
	return (word & 0x0ffffff0) == 0x012fff30;
}

static struct symbolic shifted_register(const struct machine *machine, uint32_t word)
{
	return word & 0xff0 ? UNKNOWN_VALUE : machine_get(machine, word & 15);
}

/* "add pc, pc, index, lsl #2" is followed by the default's branch, then by one for each case. */
static void switch_through_branches(struct machine *machine)
{
	uint64_t address = machine->path.pc + 4;
	for (unsigned i = 0; i < MAX(machine->path.case_count, 1) &&
			     place_read(machine->place, address, 4) >> 24 == 0xea;
	     i++) {
		machine_fork(machine, address);
		address += 4;
	}
	machine->path.pc = address;
	machine->event = PATH_SWITCHED;
}

static void process_data(struct machine *machine, uint32_t word)
{
	unsigned operation = word >> 21 & 15, destination = word >> 12 & 15;
	struct symbolic a = machine_get(machine, word >> 16 & 15), result = UNKNOWN_VALUE;
	struct symbolic b =
		arm_bit(word, 25) ? symbolic_constant(arm_rotate_right(word & 0xff, word >> 7 & 30))
				  : shifted_register(machine, word);
	if (operation == CMP && b.kind == SYMBOLIC_CONSTANT)
		machine->path.case_count = (unsigned)b.offset + 1;
	if (operation >= TST && operation <= CMN)
		return;
	if (operation == ADD)
		result = symbolic_add(a, b);
	else if (operation == SUB)
		result = symbolic_subtract(a, b);
	else if (operation == MOV)
		result = b;
	else if (operation == MVN)
		result = symbolic_subtract(symbolic_constant(UINT32_MAX), b);

	if ((word & 0x0ffffff0) == 0x008ff100)
		switch_through_branches(machine);
	else if ((word & 0x0ffffff0) == 0x01a0f000) /* mov pc, register */
		arm_branch_to_register(machine, word & 15);
	else
		write_register(machine, destination, result);
}

static struct arm_transfer transfer_with(uint32_t word, struct symbolic distance)
{
	return (struct arm_transfer){
		.base = word >> 16 & 15,
		.first = word >> 12 & 15,
		.second = REGISTER_NONE,
		.offset = arm_bit(word, 23) ? distance
					    : symbolic_subtract(symbolic_constant(0), distance),
		.is_load = arm_bit(word, 20),
		.is_indexed_first = arm_bit(word, 24),
		.writes_back = !arm_bit(word, 24) || arm_bit(word, 21),
	};
}

static void transfer_single(struct machine *machine, uint32_t word)
{
	if ((word & 0x0ffffff0) == 0x079ff100) { /* ldr pc, [pc, index, lsl #2] */
		machine_switch(machine, (struct jump_table){ .address = machine->path.pc + 4,
							     .base = 0,
							     .width = 4,
							     .scale = 1 });
		return;
	}
	struct arm_transfer transfer =
		transfer_with(word, arm_bit(word, 25) ? shifted_register(machine, word)
						      : symbolic_constant(word & 0xfff));
	transfer.is_word = !arm_bit(word, 22);
	arm_transfer(machine, transfer);
}

/* Halfwords, signed bytes and pairs. */
static void transfer_extra(struct machine *machine, uint32_t word)
{
	struct arm_transfer transfer = transfer_with(
		word, arm_bit(word, 22) ? symbolic_constant((word >> 4 & 0xf0) | (word & 15))
					: UNKNOWN_VALUE);
	if (!arm_bit(word, 20) && arm_bit(word, 6)) {
		transfer.is_load = !arm_bit(word, 5);
		transfer.is_word = true;
		transfer.second = transfer.first | 1;
	}
	arm_transfer(machine, transfer);
}

static void execute_word(struct machine *machine, uint32_t word)
{
	unsigned group = word >> 25 & 7, destination = word >> 12 & 15;
	uint32_t half = (word >> 4 & 0xf000) | (word & 0xfff);
	if (is_direct_call(word) || is_register_call(word)) {
		machine_call(machine);
	} else if (word >> 28 == 15) {
		return; /* hints and vector instructions */
	} else if (group == 5) {
		machine->path.pc = branch_target(machine->path.pc - 4, word);
	} else if ((word & 0x0ffffff0) == 0x012fff10) {
		arm_branch_to_register(machine, word & 15);
	} else if ((word & 0x0ff000f0) == 0x07f000f0) { /* udf */
		machine->event = PATH_ENDED;
	} else if ((word & 0x0f000000) == 0x0f000000) {
		arm_system_call(machine);
	} else if (group >= 6) {
		arm_coprocessor(machine, word);
	} else if (group == 4) {
		arm_transfer_multiple(machine, word);
	} else if (group == 2 || (group == 3 && !arm_bit(word, 4))) {
		transfer_single(machine, word);
	} else if (group == 0 && (word & 0x90) == 0x90 && (word & 0x60)) {
		transfer_extra(machine, word);
	} else if ((word & 0x0fb00000) == 0x03000000) { /* movw and movt */
		write_register(machine, destination,
			       arm_bit(word, 22)
				       ? arm_with_top_half(machine_get(machine, destination), half)
				       : symbolic_constant(half));
	} else if ((word & 0x0f0000f0) == 0x00000090 || (word & 0x0f900090) == 0x01000080 ||
		   (word & 0x0f800010) == 0x07000010) { /* multiplications */
		arm_clobber(machine, word >> 16 & 15);
		arm_clobber(machine, destination);
	} else if (group == 3 || (word & 0x0d900000) == 0x01000000 ||
		   (group == 0 && (word & 0x90) == 0x90)) {
		arm_clobber(machine, destination);
	} else {
		process_data(machine, word);
	}
}

/* A run of instructions under one condition is taken or skipped as a whole. */
static void execute(struct machine *machine)
{
	struct machine_path *path = &machine->path;
	uint32_t word = place_read(machine->place, path->pc, 4), condition = word >> 28;
	if (condition < ALWAYS && path->condition != condition + 1) {
		uint64_t end = path->pc + 4;
		while (end - path->pc < 32 && place_read(machine->place, end, 4) >> 28 == condition)
			end += 4;
		path->condition = 0;
		machine_fork(machine, end);
	}
	bool may_change_flags = (word & 0x0c100000) == 0x00100000 || (word >> 25 & 7) == 5 ||
				(word >> 24 & 15) == 14;
	path->condition = condition < ALWAYS && !may_change_flags ? condition + 1 : 0;
	machine_set(machine, PC, symbolic_constant(path->pc + 8));
	path->pc += 4;
	execute_word(machine, word);
}

static bool follows_call(const struct place *place, uint64_t *target)
{
	uint32_t word = place_read(place, place->address - 4, 4);
	*target = is_direct_call(word) ? branch_target(place->address - 4, word) : 0;
	return is_direct_call(word) || is_register_call(word) ||
	       (place_read(place, place->address - 8, 4) & 0x0fffffff) ==
		       0x01a0e00f; /* mov lr, pc */
}

static uint64_t prologue_at(const struct place *place, uint64_t address)
{
	uint32_t word = place_read(place, address, 4);
	if ((word & 0xffff4000) != 0xe92d4000 && word != 0xe52de004) /* push, with lr */
		return 0;
	for (uint64_t i = 1; i <= MAX_PROLOGUE_GAP; i++) {
		word = place_read(place, address - 4 * i, 4);
		if ((word & 0xfffffff0) == 0xe92d0000 || word == 0xe52d3004 ||
		    (word & 0xffffffe3) == 0xe24dd000)
			return address - 4 * i;
	}
	return address;
}

const struct instruction_set instructions_arm = { .alignment = 4,
						  .frame_registers = ARM_FRAME_REGISTERS,
						  .execute = execute,
						  .follows_call = follows_call,
						  .prologue_at = prologue_at };
