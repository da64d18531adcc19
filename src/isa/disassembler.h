/* The text of instructions: from capstone, but for MIPS16e and data. */
#pragma once

#include "base/buffer.h"
#include "isa/instruction.h"

struct disassembler;

/* `block` must outlive it. */
struct disassembler *disassembler_new(const struct code_block *block, bool intel_syntax);
void disassembler_free(struct disassembler *disassembler);
DEFINE_GUARD(struct disassembler, disassembler_free)

struct instruction_text {
	const char *mnemonic; /* with any prefixes; ".byte" or ".inst" if it cannot be decoded */
	const char *operands; /* without a TARGET_CODE, which would come last */
	bool is_decoded;
};

/* Takes the block's instructions in order. The text is valid until the next call. */
struct instruction_text disassembler_text(struct disassembler *disassembler,
					  const struct instruction *instruction);
