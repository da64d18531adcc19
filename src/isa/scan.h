/* What the scanners of the instruction sets share. */
#pragma once

#include "base/idmap.h"
#include "isa/instruction.h"
#include "isa/mips16.h"

#define MIPS_REGISTERS 32
/* How far before its jump a switch checks its bounds and takes the table's address. */
#define SWITCH_BYTES 28

/* What a MIPS register was just given: a pointer from the GOT, plus a constant. */
struct got_load {
	int16_t offset; /* 0 if it holds something else */
	int16_t addend;
};

struct isa_scanner {
	const struct code_block *block;
	bool has_marked_data; /* then the ranges say where all of it is */
	bool *is_data;        /* for each byte; NULL until some data is found */

	unsigned conditional; /* how many Thumb instructions an IT still governs */
	/* Thumb's last comparison with a constant, which may bound a jump table. */
	uint64_t compared_at, compared_with;
	uint64_t adr_end, adr_target; /* of its last adr */

	struct got_load loads[MIPS_REGISTERS];
	struct mips16_instruction previous;
	/* The last `la` and `sltiu`, which may belong to a jump table, and the entries' width. */
	struct mips16_instruction table, bound;
	unsigned entry_size;
	/* Where the MIPS16 branches so far lead. */
	struct idmap targets;
	uint64_t furthest_target;
};

/* Notes data that lies after the instruction `in`. */
void scanner_mark_data(struct isa_scanner *scanner, const struct instruction *in, uint64_t address,
		       uint64_t size);
/* Over the bytes from `address` on. It has failed if that is outside the block. */
struct cursor scanner_data_at(const struct isa_scanner *scanner, uint64_t address);

static inline void scan_set_target(struct instruction *in, enum flow flow, enum target_kind kind,
				   uint64_t target)
{
	bool is_64_bit = in->isa == ISA_X86_64 || in->isa == ISA_ARM64 || in->isa == ISA_MIPS64;
	in->flow = flow;
	in->target_kind = kind;
	in->target = is_64_bit ? target : (uint32_t)target;
}

/* Each reads one instruction, whose address and set `in` has, and fills in its flow and target.
 * The cursor fails if the instruction is cut off. */
void scan_x86(struct isa_scanner *scanner, struct cursor *c, struct instruction *in);
void scan_arm64(struct isa_scanner *scanner, struct cursor *c, struct instruction *in);
void scan_arm(struct isa_scanner *scanner, struct cursor *c, struct instruction *in);
void scan_thumb(struct isa_scanner *scanner, struct cursor *c, struct instruction *in);
void scan_mips(struct isa_scanner *scanner, struct cursor *c, struct instruction *in);
void scan_mips16(struct isa_scanner *scanner, struct cursor *c, struct instruction *in);
