/* How to get a caller's registers from its callee's. Tables and code analysis both yield this. */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"

/* In place of a register: the canonical frame address, which is the caller's stack pointer. */
#define BASE_CFA REGISTER_COUNT

struct registers {
	uint64_t pc; /* with its Thumb or MIPS16 bit */
	uint64_t values[REGISTER_COUNT];
	uint32_t known;
};

struct stack_dump {
	uint64_t address;
	struct bytes bytes;
	unsigned word_size;
	bool big_endian;
};

enum rule_kind {
	RULE_SAME,
	RULE_UNDEFINED,
	RULE_VALUE,  /* base + offset */
	RULE_MEMORY, /* stored at base + offset */
	RULE_VALUE_EXPRESSION,
	RULE_MEMORY_EXPRESSION,
};

struct register_rule {
	uint8_t kind, base;
	int32_t offset;            /* or the expression's size */
	const uint8_t *expression; /* borrowed from the binary */
};

/* A rule while it is being worked out. */
struct rule_row {
	struct register_rule cfa, registers[REGISTER_COUNT];
	uint8_t return_register;
	bool is_signal_frame;
};

/* A row without the registers that stay the same. */
struct rule {
	struct register_rule cfa;
	const struct register_rule
		*register_rules; /* one for each bit of `changed`, lowest first */
	uint32_t changed;
	uint8_t return_register;
	bool is_signal_frame;
};

enum evaluation {
	EVALUATED,
	EVALUATION_FAILED,
	EVALUATION_BELOW_DUMP,
	EVALUATION_BEYOND_DUMP,
};

static inline struct register_rule rule_value(unsigned base, int32_t offset)
{
	return (struct register_rule){ .kind = RULE_VALUE,
				       .base = (uint8_t)base,
				       .offset = offset };
}

static inline struct register_rule rule_memory(unsigned base, int32_t offset)
{
	return (struct register_rule){ .kind = RULE_MEMORY,
				       .base = (uint8_t)base,
				       .offset = offset };
}

static inline bool register_is_known(const struct registers *registers, uint64_t number)
{
	return number < REGISTER_COUNT && (registers->known & REGISTER_BIT(number));
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= REGISTER_BIT(number);
}

static inline uint64_t stack_wrap_to_word(const struct stack_dump *stack, uint64_t value)
{
	return stack->word_size == 4 ? (uint32_t)value : value;
}

static inline enum evaluation stack_read(const struct stack_dump *stack, uint64_t address,
					 unsigned width, uint64_t *out)
{
	if (address < stack->address)
		return EVALUATION_BELOW_DUMP;
	uint64_t offset = address - stack->address;
	if (width == sizeof(*out) && offset < stack->bytes.size &&
	    stack->bytes.size - offset >= width) {
		*out = load_u64(stack->bytes.data + offset, stack->big_endian);
		return EVALUATED;
	}
	struct cursor c = cursor_over(stack->bytes, stack->big_endian);
	cursor_skip(&c, offset);
	*out = cursor_uint(&c, width);
	return c.failed ? EVALUATION_BEYOND_DUMP : EVALUATED;
}

/* The rule's register rules are allocated from `arena`. */
struct rule rule_from_row(const struct rule_row *row, struct arena *arena);
struct register_rule rule_for_register(const struct rule *rule, unsigned number);

/* Sets the caller's registers and pc. Of those that the rule leaves alone, only `preserved` stay
 * known. Fails unless the stack pointer `sp` and the return address are found. */
enum evaluation rule_apply(const struct rule *rule, const struct stack_dump *stack,
			   const struct registers *callee, unsigned sp, uint32_t preserved,
			   struct registers *caller);
