/* What ARM and Thumb instructions do alike. */
#pragma once

#include "unwind/code/flow.h"

enum { R7 = 7, R11 = 11, SP = 13, LR = 14, PC = 15 };

#define ARM_FRAME_REGISTERS (REGISTER_BIT(R7) | REGISTER_BIT(R11))

/* A load or store of one or two words, or of less. */
struct arm_transfer {
	unsigned base, first, second; /* `second` may be REGISTER_NONE */
	struct symbolic offset;
	bool is_load, is_word, is_indexed_first, writes_back;
};

/* For a field that may name a destination. */
void arm_clobber(struct machine *machine, unsigned number);
void arm_branch_to_register(struct machine *machine, unsigned number);
void arm_transfer(struct machine *machine, struct arm_transfer transfer);
/* Both sets encode these in the same 32 bits. */
void arm_transfer_multiple(struct machine *machine, uint32_t word);
void arm_coprocessor(struct machine *machine, uint32_t word);
void arm_system_call(struct machine *machine);
/* For movt. */
struct symbolic arm_with_top_half(struct symbolic value, uint32_t half);

static inline bool arm_bit(uint32_t word, unsigned number)
{
	return word >> number & 1;
}

static inline uint32_t arm_rotate_right(uint32_t value, unsigned count)
{
	return value >> count | value << (-count & 31);
}
