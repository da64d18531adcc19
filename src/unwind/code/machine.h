/* A processor that holds symbolic values and takes every branch. An instruction set drives it. */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "unwind/analyser.h"

#define MAX_STORES 24

enum symbolic_kind {
	SYMBOLIC_UNKNOWN,
	SYMBOLIC_CONSTANT,
	SYMBOLIC_INITIAL,   /* what `base` held at the start, plus the offset */
	SYMBOLIC_LOADED,    /* what was stored at that address at the start */
	SYMBOLIC_CLOBBERED, /* the link register after a call */
};

struct symbolic {
	uint8_t kind, base;
	int32_t offset;
};

#define UNKNOWN_VALUE ((struct symbolic){ .kind = SYMBOLIC_UNKNOWN })

/* The state along one path through the code. */
struct machine_path {
	uint64_t pc;
	struct symbolic registers[REGISTER_COUNT];
	struct {
		struct symbolic address, value;
	} stores[MAX_STORES];
	unsigned store_count;
	unsigned case_count; /* from the last comparison, for a jump table */
	unsigned condition;  /* that an ARM path has assumed, plus one */
	bool has_just_called;
};

/* What the last instruction did to its path. */
enum path_event {
	PATH_GOES_ON,
	PATH_CALLED,
	PATH_ENDED,
	PATH_RETURNED,    /* to `destination` */
	PATH_TAIL_CALLED, /* it seems; the callee will return to `destination` */
	PATH_SWITCHED,    /* within the function; pc is a guess at one case, or 0 */
	PATH_EXITED_THREAD,
};

struct machine {
	const struct arch *arch;
	const struct place *place;
	struct machine_path path;
	enum path_event event;
	struct symbolic destination;
	VEC(struct machine_path) forks;
	struct idmap visited; /* addresses that have run, or that hold data */
};

struct instruction_set {
	unsigned alignment;
	uint32_t frame_registers; /* those that may serve as a frame pointer */
	/* Runs the instruction at path.pc, with its delay slot, and moves the pc on. */
	void (*execute)(struct machine *machine);
	/* See struct analyser. */
	bool (*follows_call)(const struct place *place, uint64_t *target);
	/* If this looks like part of a prologue, where that first moves the stack pointer; else 0.
	 */
	uint64_t (*prologue_at)(const struct place *place, uint64_t address);
};

/* Entry i of a jump table leads to base + entry * scale. */
struct jump_table {
	uint64_t address, base;
	unsigned width, scale;
	bool is_signed;
};

static inline struct symbolic symbolic_constant(uint64_t constant)
{
	return (struct symbolic){ .kind = SYMBOLIC_CONSTANT,
				  .base = 0,
				  .offset = (int32_t)constant };
}

static inline struct symbolic symbolic_initial(unsigned number)
{
	return (struct symbolic){ .kind = SYMBOLIC_INITIAL, .base = (uint8_t)number, .offset = 0 };
}

static inline bool symbolic_equal(struct symbolic a, struct symbolic b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

struct symbolic symbolic_add(struct symbolic a, struct symbolic b);
struct symbolic symbolic_subtract(struct symbolic a, struct symbolic b);

static inline struct symbolic symbolic_plus(struct symbolic value, int64_t offset)
{
	return symbolic_add(value, symbolic_constant((uint64_t)offset));
}

static inline struct symbolic machine_get(const struct machine *machine, unsigned number)
{
	return machine->path.registers[number];
}

static inline void machine_set(struct machine *machine, unsigned number, struct symbolic value)
{
	machine->path.registers[number] = value;
}

/* Both move a whole register. */
void machine_load(struct machine *machine, unsigned number, struct symbolic address);
void machine_store(struct machine *machine, unsigned number, struct symbolic address);
/* The word at an address among the code, which is from now on known not to be an instruction. */
struct symbolic machine_literal(struct machine *machine, uint64_t address);

/* Has a copy of the path, as it is now, go on at `address`. */
void machine_fork(struct machine *machine, uint64_t address);
void machine_call(struct machine *machine);
/* The numbers of the system calls that do not return. */
struct final_calls {
	int32_t exit, exit_group, sigreturn, rt_sigreturn;
};
/* `number` and `result` are registers. */
void machine_system_call(struct machine *machine, unsigned number, unsigned result,
			 struct final_calls final);
void machine_leave(struct machine *machine, enum path_event event, struct symbolic destination);
void machine_switch(struct machine *machine, struct jump_table table);
