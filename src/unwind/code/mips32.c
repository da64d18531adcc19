/* What MIPS32 instructions do to the symbolic machine. */
#include "unwind/code/flow.h"

enum { ZERO = 0, V0 = 2, T7 = 15, S2 = 18, T8 = 24, T9 = 25, GP = 28, SP = 29, S8 = 30, RA = 31 };

enum major {
	SPECIAL,
	REGIMM,
	J,
	JAL,
	BEQ,
	BNE,
	BLEZ,
	BGTZ,
	ADDI,
	ADDIU,
	ORI = 0x0d,
	LUI = 0x0f,
	COP1 = 0x11,
	BEQL = 0x14,
	BGTZL = 0x17,
	SPECIAL2 = 0x1c,
	JALX,
	SPECIAL3 = 0x1f,
	LB,
	LW = 0x23,
	LWR = 0x26,
	SW = 0x2b,
	LL = 0x30,
	SC = 0x38
};

enum function {
	JR = 8,
	JALR,
	SYSCALL = 0x0c,
	BREAK,
	ADD = 0x20,
	ADDU,
	SUB,
	SUBU,
	OR = 0x25,
	TGE = 0x30,
	TEQ = 0x34
};

static const struct final_calls final_calls = {
	.exit = 4001, .exit_group = 4246, .sigreturn = 4119, .rt_sigreturn = 4193
};

/* How far before a jump its target may have been worked out. */
#define MAX_JUMP_SETUP 4
#define ADD_T9_TO_GP 0x0399e021

struct instruction {
	uint64_t address;
	uint32_t word;
	unsigned major, rs, rt, rd, function;
	int32_t immediate;
};

static struct instruction fetch(const struct place *place, uint64_t address)
{
	uint32_t word = place_read(place, address, 4);
	return (struct instruction){ .address = address,
				     .word = word,
				     .major = word >> 26,
				     .rs = word >> 21 & 31,
				     .rt = word >> 16 & 31,
				     .rd = word >> 11 & 31,
				     .function = word & 63,
				     .immediate = (int32_t)sign_extend(word, 16) };
}

static uint64_t branch_target(const struct instruction *in)
{
	uint32_t next = (uint32_t)in->address + 4;
	if (in->major == J || in->major == JAL || in->major == JALX)
		return (next & 0xf0000000) | (in->word & 0x03ffffff) << 2;
	return next + (uint32_t)in->immediate * 4;
}

static bool is_special(const struct instruction *in, enum function function)
{
	return in->major == SPECIAL && in->function == function;
}

static bool is_linking_branch(const struct instruction *in)
{
	return in->major == REGIMM && (in->rt & 0x1c) == 0x10;
}

static bool is_call(const struct instruction *in)
{
	return in->major == JAL || in->major == JALX || is_linking_branch(in) ||
	       (is_special(in, JALR) && in->rd == RA);
}

static bool is_branch(const struct instruction *in)
{
	return (in->major >= BEQ && in->major <= BGTZ) ||
	       (in->major >= BEQL && in->major <= BGTZL) || (in->major == REGIMM && in->rt < 4) ||
	       (in->major == COP1 && in->rs == 8);
}

/* These skip their delay slot unless they are taken. */
static bool is_likely(const struct instruction *in)
{
	return in->major == REGIMM || in->major == COP1 ? in->rt & 2 : in->major >= BEQL;
}

static bool is_move_from_float(const struct instruction *in)
{
	return in->major == COP1 && in->rs < 4;
}

static struct symbolic get(const struct machine *machine, unsigned number)
{
	return number == ZERO ? symbolic_constant(0) : machine_get(machine, number);
}

static struct symbolic bitwise_or(struct symbolic a, struct symbolic b)
{
	if (a.kind == SYMBOLIC_CONSTANT && b.kind == SYMBOLIC_CONSTANT)
		return symbolic_constant((uint32_t)a.offset | (uint32_t)b.offset);
	if (symbolic_equal(a, symbolic_constant(0)))
		return b;
	return symbolic_equal(b, symbolic_constant(0)) ? a : UNKNOWN_VALUE;
}

static void execute_special(struct machine *machine, const struct instruction *in)
{
	struct symbolic a = get(machine, in->rs), b = get(machine, in->rt);
	if (in->function == ADD || in->function == ADDU)
		machine_set(machine, in->rd, symbolic_add(a, b));
	else if (in->function == SUB || in->function == SUBU)
		machine_set(machine, in->rd, symbolic_subtract(a, b));
	else if (in->function == OR)
		machine_set(machine, in->rd, bitwise_or(a, b));
	else if (in->function == SYSCALL)
		machine_system_call(machine, V0, V0, final_calls);
	else if (in->function == BREAK || (in->function == TEQ && in->rs == in->rt))
		machine->event = PATH_ENDED;
	else if (in->function < TGE)
		machine_set(machine, in->rd, UNKNOWN_VALUE);
}

static void execute_plain(struct machine *machine, const struct instruction *in)
{
	struct symbolic source = get(machine, in->rs), sum = symbolic_plus(source, in->immediate);
	switch (in->major) {
	case SPECIAL:
		execute_special(machine, in);
		break;
	case ADDI:
	case ADDIU:
		machine_set(machine, in->rt, sum);
		break;
	case ORI:
		machine_set(machine, in->rt,
			    bitwise_or(source, symbolic_constant(in->word & 0xffff)));
		break;
	case LUI:
		machine_set(machine, in->rt, symbolic_constant(in->word << 16));
		break;
	case LW:
		machine_load(machine, in->rt, sum);
		break;
	case SW:
		machine_store(machine, in->rt, sum);
		break;
	case SPECIAL2:
		machine_set(machine, in->rd, UNKNOWN_VALUE);
		break;
	/* ext, ins and rdhwr write rt; the byte shuffles and DSP instructions write rd. */
	case SPECIAL3:
		machine_set(machine, in->function < 8 || in->function == 0x3b ? in->rt : in->rd,
			    UNKNOWN_VALUE);
		break;
	default:
		if ((in->major > ADDIU && in->major < LUI) ||
		    (in->major >= LB && in->major <= LWR) || in->major == LL || in->major == SC ||
		    is_move_from_float(in))
			machine_set(machine, in->rt, UNKNOWN_VALUE);
	}
}

/* Tail calls go through t9, but so may a jump table, whose entries are relative to gp. */
static bool is_computed(const struct place *place, const struct instruction *jump)
{
	for (uint64_t i = 1; i <= MAX_JUMP_SETUP; i++) {
		struct instruction in = fetch(place, jump->address - 4 * i);
		if (in.major == LW && in.rt == jump->rs)
			return false;
		if (is_special(&in, ADDU) && in.rd == jump->rs)
			return true;
	}
	return false;
}

static void jump_to_register(struct machine *machine, const struct instruction *in,
			     const struct instruction *slot, struct symbolic target)
{
	struct instruction before = fetch(machine->place, in->address - 4);
	/* A stub that passes floating-point results to MIPS16 code keeps its return address in s2.
	 */
	bool ends_stub = in->rs == S2 && (is_move_from_float(&before) || is_move_from_float(slot));
	if (in->rs == RA || ends_stub || symbolic_equal(target, symbolic_initial(RA)))
		machine_leave(machine, PATH_RETURNED, target);
	else if ((in->rs == T9 && !is_computed(machine->place, in)) ||
		 target.kind == SYMBOLIC_CONSTANT)
		machine_leave(machine, PATH_TAIL_CALLED, machine_get(machine, RA));
	else
		machine_leave(machine, PATH_SWITCHED, UNKNOWN_VALUE);
}

/* PLT headers and lazy-binding stubs hand their return address to the resolver in t7. */
static bool calls_resolver(const struct place *place, const struct instruction *call)
{
	for (uint64_t i = 1; i <= MAX_JUMP_SETUP && is_special(call, JALR); i++) {
		struct instruction in = fetch(place, call->address - 4 * i);
		if ((is_special(&in, OR) || is_special(&in, ADDU)) && in.rd == T7 && in.rs == RA &&
		    in.rt == ZERO)
			return fetch(place, call->address + 4).rt == T8;
	}
	return false;
}

static void execute_call(struct machine *machine, const struct instruction *in)
{
	/* A branch that links only to learn its own address is no call. */
	if (is_linking_branch(in) && (in->immediate == 1 || (in->rs == ZERO && !(in->rt & 1))))
		machine_set(machine, RA, UNKNOWN_VALUE);
	else if (calls_resolver(machine->place, in))
		machine_leave(machine, PATH_RETURNED, machine_get(machine, T7));
	else
		machine_call(machine);
}

/* Position-independent functions start with "lui gp; addiu gp, gp; addu gp, gp, t9". */
static bool starts_function(const struct place *place, const struct instruction *in)
{
	return in->major == LUI && in->rt == GP &&
	       fetch(place, in->address + 8).word == ADD_T9_TO_GP;
}

static void execute(struct machine *machine)
{
	struct machine_path *path = &machine->path;
	struct instruction in = fetch(machine->place, path->pc);
	if (machine_get(machine, RA).kind == SYMBOLIC_CLOBBERED &&
	    starts_function(machine->place, &in)) {
		machine->event = PATH_ENDED;
		return;
	}
	bool is_register_jump = is_special(&in, JR) || (is_special(&in, JALR) && in.rd != RA);
	if (!is_branch(&in) && !is_call(&in) && !is_register_jump && in.major != J) {
		path->pc += 4;
		execute_plain(machine, &in);
		return;
	}

	struct instruction slot = fetch(machine->place, path->pc + 4);
	struct symbolic target = get(machine, in.rs);
	bool is_always_taken = in.major == J || (in.major == BEQ && in.rs == in.rt) ||
			       (in.major == REGIMM && in.rt == 1 && in.rs == ZERO);
	path->pc += 8;
	if (is_branch(&in) && is_likely(&in))
		machine_fork(machine, path->pc);
	execute_plain(machine, &slot);
	if (machine->event == PATH_ENDED)
		return;
	if (is_call(&in))
		execute_call(machine, &in);
	else if (is_register_jump)
		jump_to_register(machine, &in, &slot, target);
	else if (is_always_taken || is_likely(&in))
		path->pc = branch_target(&in);
	else
		machine_fork(machine, branch_target(&in));
}

static bool follows_call(const struct place *place, uint64_t *target)
{
	struct instruction in = fetch(place, place->address - 8);
	*target = in.major == SPECIAL ? 0 : branch_target(&in);
	return is_call(&in);
}

static uint64_t prologue_at(const struct place *place, uint64_t address)
{
	struct instruction in = fetch(place, address);
	if (in.major != ADDIU || in.rs != SP || in.rt != SP || in.immediate >= 0)
		return 0;
	struct instruction before = fetch(place, address - 4);
	return is_branch(&before) ? before.address : address;
}

const struct instruction_set instructions_mips32 = { .alignment = 4,
						     .frame_registers = REGISTER_BIT(S8),
						     .execute = execute,
						     .follows_call = follows_call,
						     .prologue_at = prologue_at };
