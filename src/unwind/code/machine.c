#include "unwind/code/machine.h"

#define MAX_CASES 1024
#define MAX_FORKS 4096

struct symbolic symbolic_add(struct symbolic a, struct symbolic b)
{
	if (a.kind == SYMBOLIC_CONSTANT && b.kind != SYMBOLIC_CONSTANT) {
		struct symbolic constant = a;
		a = b;
		b = constant;
	}
	if (b.kind != SYMBOLIC_CONSTANT)
		return UNKNOWN_VALUE;
	if (b.offset && a.kind != SYMBOLIC_CONSTANT && a.kind != SYMBOLIC_INITIAL)
		return UNKNOWN_VALUE;
	a.offset = (int32_t)((uint32_t)a.offset + (uint32_t)b.offset);
	return a;
}

struct symbolic symbolic_subtract(struct symbolic a, struct symbolic b)
{
	return b.kind == SYMBOLIC_CONSTANT ? symbolic_plus(a, -(int64_t)b.offset) : UNKNOWN_VALUE;
}

static struct symbolic load(const struct machine *machine, unsigned number, struct symbolic address)
{
	const struct machine_path *path = &machine->path;
	if (address.kind != SYMBOLIC_INITIAL)
		return UNKNOWN_VALUE;
	for (unsigned i = 0; i < path->store_count; i++) {
		struct symbolic slot = path->stores[i].address, value = path->stores[i].value;
		/* A MIPS prologue may save through sp after it has copied that to the frame
		 * pointer. */
		if (slot.offset == address.offset &&
		    (slot.base == address.base || symbolic_equal(value, symbolic_initial(number))))
			return value;
	}
	return (struct symbolic){ .kind = SYMBOLIC_LOADED,
				  .base = address.base,
				  .offset = address.offset };
}

void machine_load(struct machine *machine, unsigned number, struct symbolic address)
{
	machine_set(machine, number, load(machine, number, address));
}

/* Only what may be the caller's is worth one of the few slots. */
static bool is_worth_remembering(const struct machine *machine, unsigned number,
				 struct symbolic value)
{
	const struct arch *arch = machine->arch;
	uint32_t callers = arch->preserved | REGISTER_BIT(arch->link);
	if (value.kind == SYMBOLIC_INITIAL && !value.offset)
		number = value.base;
	else if (value.kind != SYMBOLIC_LOADED && number != arch->link)
		return false;
	return callers & REGISTER_BIT(number);
}

void machine_store(struct machine *machine, unsigned number, struct symbolic address)
{
	struct machine_path *path = &machine->path;
	struct symbolic value = path->registers[number], sp = path->registers[machine->arch->sp];
	if (address.kind != SYMBOLIC_INITIAL || sp.kind != SYMBOLIC_INITIAL ||
	    address.base != sp.base)
		return;
	/* This is the next function's prologue: the call before it does not return. */
	if (value.kind == SYMBOLIC_CLOBBERED && number == machine->arch->link) {
		machine->event = PATH_ENDED;
		return;
	}
	unsigned i = 0;
	while (i < path->store_count && !symbolic_equal(path->stores[i].address, address))
		i++;
	if (i == path->store_count) {
		if (!is_worth_remembering(machine, number, value))
			return;
		if (i == MAX_STORES) {
			if (number != machine->arch->link)
				return;
			i--;
		} else {
			path->store_count++;
		}
	}
	path->stores[i].address = address;
	path->stores[i].value = value;
}

static void mark_as_data(struct machine *machine, uint64_t address)
{
	uint32_t *mark = idmap_at(&machine->visited, address, 0);
	*mark = *mark ? *mark : UINT32_MAX;
}

struct symbolic machine_literal(struct machine *machine, uint64_t address)
{
	mark_as_data(machine, address);
	mark_as_data(machine, address + 2);
	struct cursor c = place_cursor(machine->place, address);
	uint32_t word = cursor_u32(&c);
	return c.failed ? UNKNOWN_VALUE : symbolic_constant(word);
}

void machine_fork(struct machine *machine, uint64_t address)
{
	if (machine->forks.count == MAX_FORKS)
		return;
	vec_push(&machine->forks, machine->path);
	vec_last(&machine->forks)->pc = address;
}

void machine_system_call(struct machine *machine, unsigned number, unsigned result,
			 struct final_calls final)
{
	struct symbolic call = machine_get(machine, number);
	machine_set(machine, result, UNKNOWN_VALUE);
	if (call.kind != SYMBOLIC_CONSTANT)
		return;
	if (call.offset == final.exit)
		machine->event = PATH_EXITED_THREAD;
	if (call.offset == final.sigreturn || call.offset == final.rt_sigreturn ||
	    call.offset == final.exit_group)
		machine->event = PATH_ENDED;
}

void machine_call(struct machine *machine)
{
	const struct arch *arch = machine->arch;
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		if (number != arch->sp && !(arch->preserved & REGISTER_BIT(number)))
			machine_set(machine, number, UNKNOWN_VALUE);
	}
	machine_set(machine, arch->link, (struct symbolic){ .kind = SYMBOLIC_CLOBBERED });
	machine_leave(machine, PATH_CALLED, UNKNOWN_VALUE);
}

void machine_leave(struct machine *machine, enum path_event event, struct symbolic destination)
{
	/* A delay slot may already have ended the path. */
	if (machine->event != PATH_ENDED)
		machine->event = event;
	machine->destination = destination;
}

void machine_switch(struct machine *machine, struct jump_table table)
{
	unsigned count = MAX(MIN(machine->path.case_count, MAX_CASES), 1);
	uint64_t end = table.address + (uint64_t)count * table.width;
	for (uint64_t at = table.address; at < end; at += table.width) {
		uint64_t entry = place_read(machine->place, at, table.width);
		if (table.is_signed)
			entry = (uint64_t)sign_extend(entry, table.width == 2 ? 16 : 32);
		uint64_t target = (table.base + entry * table.scale) & ~UINT64_C(1);
		if (target > table.address)
			end = MIN(end, target);
		if (target < table.address || target > at)
			machine_fork(machine, target);
	}
	machine->path.pc = 0;
	machine->event = PATH_SWITCHED;
}
