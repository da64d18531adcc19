/* What arm64 instructions do to the symbolic machine. */
#include "unwind/code/flow.h"

/* As a data register, 31 reads as zero. */
enum { IP0 = 16, IP1 = 17, FP = 29, LR = 30, SP = 31, ZERO = 31 };

static uint64_t relative(uint64_t address, uint32_t words, unsigned bits)
{
	return address + (uint64_t)sign_extend(words, bits) * 4;
}

static bool is_direct_call(uint32_t word)
{
	return word >> 26 == 0x25;
}

/* With or without authentication. */
static bool is_register_call(uint32_t word)
{
	return (word & 0xfefff000) == 0xd63f0000;
}

static void set_data(struct machine *machine, unsigned number, struct symbolic value)
{
	if (number != ZERO)
		machine_set(machine, number, value);
}

static void execute_branch(struct machine *machine, uint32_t word)
{
	uint64_t address = machine->path.pc - 4;
	unsigned source = word >> 5 & 31;
	if (is_direct_call(word) || is_register_call(word)) {
		machine_call(machine);
	} else if (word >> 26 == 0x05) {
		machine->path.pc = relative(address, word, 26);
	} else if (word >> 24 == 0x54 || (word >> 25 & 0x3f) == 0x1a) { /* b.cond, cbz and cbnz */
		machine_fork(machine, relative(address, word >> 5, 19));
	} else if ((word >> 25 & 0x3f) == 0x1b) { /* tbz and tbnz */
		machine_fork(machine, relative(address, word >> 5, 14));
	} else if ((word & 0xfffff000) == 0xd65f0000) { /* ret, retaa and retab */
		machine_leave(machine, PATH_RETURNED,
			      machine_get(machine, word & 0x800 ? LR : source));
	} else if ((word & 0xfefff000) == 0xd61f0000) {
		bool is_stub = source == IP0 || source == IP1;
		machine_leave(machine, is_stub ? PATH_TAIL_CALLED : PATH_SWITCHED,
			      machine_get(machine, LR));
	} else if ((word & 0xffe0001f) == 0xd4200000) { /* brk */
		machine->event = PATH_ENDED;
	} else if ((word & 0xffe0001f) == 0xd4000001) { /* svc, which may not come back */
		machine_leave(machine, PATH_SWITCHED, UNKNOWN_VALUE);
	} else if ((word & 0xfff00000) == 0xd5300000) { /* mrs */
		set_data(machine, word & 31, UNKNOWN_VALUE);
	}
}

static void transfer(struct machine *machine, bool is_load, bool is_whole, unsigned number,
		     struct symbolic address)
{
	if (number == ZERO)
		return;
	if (is_load)
		machine_load(machine, number, is_whole ? address : UNKNOWN_VALUE);
	else if (is_whole)
		machine_store(machine, number, address);
}

static void transfer_pair(struct machine *machine, uint32_t word)
{
	unsigned base = word >> 5 & 31, mode = word >> 23 & 3, size = word >> 30;
	bool is_vector = word >> 26 & 1, is_load = word >> 22 & 1;
	int64_t scale = is_vector ? 4 << size : size == 2 ? 8 : 4;
	struct symbolic before = machine_get(machine, base),
			after = symbolic_plus(before, sign_extend(word >> 15, 7) * scale);
	struct symbolic address = mode == 1 ? before : after;
	if (!is_vector) {
		transfer(machine, is_load, size == 2, word & 31, address);
		transfer(machine, is_load, size == 2, word >> 10 & 31, symbolic_plus(address, 8));
	}
	if (mode & 1)
		machine_set(machine, base, after);
}

static void transfer_single(struct machine *machine, uint32_t word)
{
	unsigned base = word >> 5 & 31, mode = word >> 10 & 3;
	struct symbolic before = machine_get(machine, base), address = UNKNOWN_VALUE;
	if (word >> 24 & 1) {
		address = symbolic_plus(before, (int64_t)(word >> 10 & 0xfff) * 8);
	} else if (!(word >> 21 & 1)) {
		struct symbolic after = symbolic_plus(before, sign_extend(word >> 12, 9));
		address = mode == 1 ? before : after;
		if (mode & 1)
			machine_set(machine, base, after);
	}
	if (!(word >> 26 & 1) &&
	    (word & 0xc0c00000) != 0xc0800000) /* neither a vector nor a prefetch */
		transfer(machine, word >> 22 & 3, word >> 30 == 3, word & 31, address);
}

static void process_data(struct machine *machine, uint32_t word)
{
	unsigned destination = word & 31;
	struct symbolic a = machine_get(machine, word >> 5 & 31),
			b = machine_get(machine, word >> 16 & 31);
	bool subtracts = word >> 30 & 1;
	if ((word & 0xbf800000) == 0x91000000 ||
	    (word & 0xbfe0fc00) == 0x8b206000) { /* add and sub, as used on sp */
		if (word >> 28 & 1)
			b = symbolic_constant((word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0));
		machine_set(machine, destination,
			    subtracts ? symbolic_subtract(a, b) : symbolic_add(a, b));
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0 && (word >> 16 & 31) != ZERO) { /* mov */
		set_data(machine, destination, b);
	} else if ((word & 0x7fe00000) == 0x52800000) { /* movz */
		set_data(machine, destination, symbolic_constant(word >> 5 & 0xffff));
	} else if ((word & 0xff800000) == 0x92000000 ||
		   (word & 0xbfe00000) == 0x8b200000) { /* others that can write sp */
		machine_set(machine, destination, UNKNOWN_VALUE);
	} else if ((word & 0x1fe00000) != 0x1a400000) { /* all but ccmp */
		set_data(machine, destination, UNKNOWN_VALUE);
	}
}

static void execute(struct machine *machine)
{
	uint32_t word = place_read(machine->place, machine->path.pc, 4);
	machine->path.pc += 4;
	if ((word & 0x1c000000) == 0x14000000)
		execute_branch(machine, word);
	else if ((word & 0x3a000000) == 0x28000000)
		transfer_pair(machine, word);
	else if ((word & 0x3a000000) == 0x38000000)
		transfer_single(machine, word);
	else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
		process_data(machine, word);
	else if (word >> 16 == 0 ||
		 (word & 0xffa0f81f) == 0x0420501f) /* udf, and sp moved by a vector length */
		machine->event = PATH_ENDED;
}

static bool follows_call(const struct place *place, uint64_t *target)
{
	uint32_t word = place_read(place, place->address - 4, 4);
	*target = is_direct_call(word) ? relative(place->address - 4, word, 26) : 0;
	return is_direct_call(word) || is_register_call(word);
}

/* No prologues are guessed at: code without tables has frame records to go by. */
const struct instruction_set instructions_arm64 = { .alignment = 4,
						    .frame_registers = REGISTER_BIT(FP),
						    .execute = execute,
						    .follows_call = follows_call,
						    .prologue_at = NULL };
