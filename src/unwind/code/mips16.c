/* What MIPS16e instructions do to the symbolic machine. */
#include "isa/mips16.h"
#include "unwind/code/flow.h"

enum { ZERO = 0, S0 = 16, S1 = 17, SP = 29, RA = 31 };

/* From the instruction that takes a jump table's address to the jump. */
#define MAX_SWITCH_BYTES 16

static struct mips16_instruction fetch(const struct place *place, uint64_t address,
				       const struct mips16_instruction *previous)
{
	struct cursor c = place_cursor(place, address);
	struct mips16_instruction in = { .size = 2, .operation = MIPS16_INVALID };
	mips16_decode(cursor_bytes(&c, cursor_left(&c)), address, place->big_endian, previous, &in);
	return in;
}

static struct symbolic get(const struct machine *machine, unsigned number)
{
	if (number == MIPS16_NO_REGISTER)
		return UNKNOWN_VALUE;
	return number == ZERO ? symbolic_constant(0) : machine_get(machine, number);
}

static void save_or_restore(struct machine *machine, const struct mips16_instruction *in)
{
	bool is_save = in->operation == MIPS16_SAVE;
	struct symbolic sp = machine_get(machine, SP);
	struct symbolic top = is_save ? sp : symbolic_plus(sp, in->immediate), slot = top;
	for (unsigned number = REGISTER_COUNT; number--;) {
		if (!(in->saved_registers & REGISTER_BIT(number)))
			continue;
		slot = symbolic_plus(slot, -4);
		if (is_save)
			machine_store(machine, number, slot);
		else
			machine_load(machine, number, slot);
	}
	machine_set(machine, SP, is_save ? symbolic_plus(sp, -in->immediate) : top);
}

static struct symbolic result_of(struct machine *machine, const struct mips16_instruction *in)
{
	struct symbolic source = get(machine, in->source), second = get(machine, in->second);
	switch (in->operation) {
	case MIPS16_ADD:
		return in->second == MIPS16_NO_REGISTER ? symbolic_plus(source, in->immediate)
							: symbolic_add(source, second);
	case MIPS16_SUBTRACT:
		return symbolic_subtract(source, second);
	case MIPS16_NEGATE:
		return symbolic_subtract(symbolic_constant(0), source);
	case MIPS16_SHIFT_LEFT:
		return source.kind == SYMBOLIC_CONSTANT
			       ? symbolic_constant((uint32_t)source.offset << in->immediate)
			       : UNKNOWN_VALUE;
	case MIPS16_CONSTANT:
		return symbolic_constant((uint32_t)in->immediate);
	case MIPS16_ADDRESS:
		return symbolic_constant(in->target);
	case MIPS16_LOAD_LITERAL:
		return machine_literal(machine, in->target);
	default:
		return UNKNOWN_VALUE;
	}
}

static void execute_plain(struct machine *machine, const struct mips16_instruction *in)
{
	struct symbolic address = symbolic_plus(get(machine, in->source), in->immediate);
	switch (in->operation) {
	case MIPS16_INVALID:
	case MIPS16_BREAK:
		machine->event = PATH_ENDED;
		break;
	case MIPS16_SAVE:
	case MIPS16_RESTORE:
		save_or_restore(machine, in);
		break;
	case MIPS16_LOAD_WORD:
		machine_load(machine, in->destination, address);
		break;
	case MIPS16_STORE_WORD:
		machine_store(machine, in->second, address);
		break;
	case MIPS16_BELOW:
		machine->path.case_count = (unsigned)in->immediate;
		break;
	default:
		if (in->destination != MIPS16_NO_REGISTER)
			machine_set(machine, in->destination, result_of(machine, in));
	}
}

/* GCC puts a table of offsets right after the jump: la, sll, addu, lh or lw, addu, jr. */
static bool find_jump_table(const struct machine *machine, const struct mips16_instruction *jump,
			    struct jump_table *table)
{
	struct mips16_instruction load = fetch(machine->place, jump->address - 4, NULL);
	if (load.operation != MIPS16_LOAD_HALF && load.operation != MIPS16_LOAD_WORD)
		return false;
	for (uint64_t back = 6; back <= MAX_SWITCH_BYTES; back += 2) {
		struct mips16_instruction in = fetch(machine->place, jump->address - back, NULL);
		if (in.operation == MIPS16_ADDRESS && in.target - machine->path.pc < 4) {
			*table = (struct jump_table){ .address = in.target,
						      .base = in.target,
						      .width = load.operation == MIPS16_LOAD_HALF
								       ? 2
								       : 4,
						      .scale = 1,
						      .is_signed = true };
			return true;
		}
	}
	return false;
}

/* A far branch in position-independent code adds the target's low half to a page from the GOT. */
static uint64_t far_branch_target(const struct place *place, const struct mips16_instruction *jump)
{
	struct mips16_instruction add = fetch(place, jump->address - 4, NULL);
	if (add.size != 4 || add.operation != MIPS16_ADD || add.destination != jump->source ||
	    add.source != jump->source || !(add.immediate & 1))
		return 0;
	return jump->address +
	       (uint64_t)sign_extend((uint64_t)add.immediate - 1 - jump->address, 16);
}

static void jump_to_register(struct machine *machine, const struct mips16_instruction *in,
			     struct symbolic target)
{
	struct jump_table table;
	uint64_t far_target = far_branch_target(machine->place, in);
	/* Without restore, an epilogue loads the return address into a2 or a3. */
	if (in->source == RA || (target.kind == SYMBOLIC_INITIAL && target.base == RA) ||
	    (in->source >= 6 && in->source <= 7 &&
	     (target.kind == SYMBOLIC_INITIAL || target.kind == SYMBOLIC_LOADED) &&
	     !find_jump_table(machine, in, &table)))
		machine_leave(machine, PATH_RETURNED, target);
	else if (find_jump_table(machine, in, &table))
		machine_switch(machine, table);
	else if (target.kind == SYMBOLIC_CONSTANT && (target.offset & 1))
		machine->path.pc = (uint32_t)target.offset - 1;
	else if (far_target)
		machine->path.pc = far_target;
	else
		machine_leave(machine, PATH_SWITCHED, UNKNOWN_VALUE);
}

static void execute(struct machine *machine)
{
	struct machine_path *path = &machine->path;
	struct mips16_instruction in = fetch(machine->place, path->pc, NULL);
	struct symbolic target = get(machine, in.source);
	path->pc += in.size;
	if (in.has_delay_slot) {
		struct mips16_instruction slot = fetch(machine->place, path->pc, &in);
		path->pc += slot.size;
		execute_plain(machine, &slot);
		if (machine->event == PATH_ENDED)
			return;
	}
	switch (in.operation) {
	case MIPS16_BRANCH:
		path->pc = in.target;
		break;
	case MIPS16_BRANCH_IF:
		machine_fork(machine, in.target);
		break;
	case MIPS16_CALL:
	case MIPS16_CALL_REGISTER:
		machine_call(machine);
		break;
	case MIPS16_JUMP_REGISTER:
		jump_to_register(machine, &in, target);
		break;
	default:
		execute_plain(machine, &in);
	}
}

static bool follows_call(const struct place *place, uint64_t *target)
{
	*target = 0;
	for (uint64_t back = 6; back; back -= 2) {
		struct mips16_instruction in = fetch(place, place->address - back, NULL);
		if ((in.operation == MIPS16_CALL || in.operation == MIPS16_CALL_REGISTER) &&
		    in.size + (in.has_delay_slot ? 2 : 0) == back) {
			*target = in.target;
			return true;
		}
	}
	return false;
}

static bool makes_frame(const struct mips16_instruction *in)
{
	return in->operation == MIPS16_SAVE ||
	       (in->operation == MIPS16_ADD && in->destination == SP && in->immediate < 0);
}

static uint64_t prologue_at(const struct place *place, uint64_t address)
{
	/* Both are in the group with major opcode 12; the test spares decoding everything else. */
	if (place_read(place, address, 2) >> 11 != 12)
		return 0;
	struct mips16_instruction extended = fetch(place, address - 2, NULL);
	if (extended.size == 4 && extended.operation != MIPS16_CALL)
		return makes_frame(&extended) ? extended.address : 0;
	struct mips16_instruction in = fetch(place, address, NULL);
	return makes_frame(&in) ? address : 0;
}

/* GCC's frame pointer is s1, and LLVM's is s0. */
const struct instruction_set instructions_mips16 = { .alignment = 2,
						     .frame_registers =
							     REGISTER_BIT(S0) | REGISTER_BIT(S1),
						     .execute = execute,
						     .follows_call = follows_call,
						     .prologue_at = prologue_at };
