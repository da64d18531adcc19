/* Splits code into instructions and finds where they lead, which needs no disassembler. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"
#include "base/vocabulary.h"

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_BRANCH, /* on a condition */
	FLOW_JUMP,   /* never goes on to the next: a return too */
};

enum target_kind {
	TARGET_NONE,
	TARGET_CODE,
	TARGET_DATA, /* relative to the PC; a call or jump goes through the pointer there */
	TARGET_GOT,  /* a MIPS call through the pointer at this signed distance from gp */
};

struct instruction {
	uint64_t address, target;
	enum isa isa; /* ISA_DATA for data, and ISA_UNKNOWN for bytes that cannot be decoded */
	enum flow flow;
	enum target_kind target_kind;
	int16_t addend; /* to the pointer of a TARGET_GOT */
	uint8_t size;
	bool has_delay_slot;
};

struct instructions {
	struct instruction *items;
	size_t count, capacity;
};

/* Lasts until the next one. */
struct isa_range {
	uint32_t offset;
	enum isa isa;
};

/* A borrowed stretch of code. Its ranges ascend from offset 0 and lie inside it. */
struct code_block {
	uint64_t address;
	struct bytes bytes;
	bool big_endian, data_big_endian; /* these differ on ARM */
	const struct isa_range *ranges;
	size_t range_count;
};

/* Replaces `out` with pieces that cover every byte, in order. Beside the data that the ranges
 * mark, it finds the literals and jump tables that ARM and MIPS16 instructions refer to. */
void instructions_split(const struct code_block *block, struct instructions *out);

/* The index of the piece that holds `address`, or the count if none does. */
size_t instructions_find(const struct instructions *instructions, uint64_t address);
