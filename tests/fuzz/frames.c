/* The unwinder's sources of rules, and what else reads machine code. The input's first byte holds
 * the settings. */
#include "targets.h"

#include <assert.h>

#include "base/macros.h"
#include "isa/instruction.h"
#include "isa/mips16.h"
#include "unwind/code/flow.h"
#include "unwind/tables/cfi.h"
#include "unwind/tables/exidx.h"

#define LOAD_ADDRESS 0x10000
#define MAX_PROBED_FUNCTIONS 32
#define CODE_PROBES 4

static struct region rest_of(struct cursor *c)
{
	return (struct region){ LOAD_ADDRESS, cursor_bytes(c, cursor_left(c)) };
}

/* Applies a row to a stack, into which every register points. */
static void apply(const struct rule_row *row, struct region memory, unsigned word_size)
{
	assert(row->return_register < REGISTER_COUNT);
	SCOPED(arena_free) struct arena arena = { 0 };
	struct rule rule = rule_from_row(row, &arena);
	struct stack_dump stack = { memory.address, memory.bytes, word_size };
	struct registers callee = { 0 }, caller;
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		register_set(&callee, number, memory.address + (uint64_t)number * word_size);
	rule_apply(&rule, &stack, &callee, arch_x86_64.sp, UINT32_MAX, &caller);
}

void fuzz_cfi(struct bytes input)
{
	struct cursor c = cursor_over(input, false);
	uint8_t settings = cursor_u8(&c);
	SCOPED(cfi_free) struct cfi_table table = { rest_of(&c), settings & 1 ? 4 : 8, settings & 2,
						    .is_eh_frame = !(settings & 4) };
	cfi_index(&table, MAX_PROBED_FUNCTIONS);
	vec_each(range, &table.ranges) {
		uint64_t address = range->start + range->size - range->size / 4 - 1, start;
		struct rule_row row;
		if (cfi_find(&table, address, &row, &start))
			apply(&row, table.section, table.word_size);
	}
}

/* The instructions of one entry. The elf target covers the search for it. */
void fuzz_exidx(struct bytes input)
{
	struct rule_row row;
	if (exidx_interpret(input, &row))
		apply(&row, (struct region){ LOAD_ADDRESS, input }, 4);
}

static void list_mips16(struct region text, bool big_endian)
{
	SCOPED(vec_free) struct buffer listing = { 0 };
	struct mips16_instruction previous, next;
	for (size_t at = 0;; at += next.size, previous = next) {
		struct bytes code = { text.bytes.data + at, text.bytes.size - at };
		if (!mips16_decode(code, text.address + at, big_endian, at ? &previous : NULL,
				   &next))
			return;
		assert(next.size && next.size <= code.size);
		mips16_format(&next, &listing);
	}
}

void fuzz_code(struct bytes input)
{
	static const struct processor {
		const struct arch *arch;
		const struct instruction_set *instructions;
	} processors[] = {
		{ &arch_mips, &instructions_mips32 }, { &arch_mips, &instructions_mips16 },
		{ &arch_arm, &instructions_arm },     { &arch_arm, &instructions_thumb },
		{ &arch_arm64, &instructions_arm64 },
	};
	struct cursor c = cursor_over(input, false);
	uint8_t settings = cursor_u8(&c);
	const struct processor *processor = &processors[(settings & 7) % COUNT_OF(processors)];
	const struct instruction_set *instructions = processor->instructions;
	struct place place = { .arch = processor->arch,
			       .text = rest_of(&c),
			       .big_endian = settings & 8 };
	/* At either end of the address space, sums wrap. */
	if (settings & 16)
		place.text.address =
			settings & 32 ? 0 : (UINT64_MAX - place.text.bytes.size) & ~3ULL;
	struct symbol function = { place.text.address, place.text.bytes.size, "function" };
	place.function = settings & 64 ? &function : NULL;
	for (size_t i = 0; i <= CODE_PROBES; i++) {
		size_t offset = place.text.bytes.size * i / CODE_PROBES;
		place.address = place.text.address + offset - offset % instructions->alignment;
		place.is_return = offset && i % 2 == input.size % 2;
		uint64_t target;
		struct rule_row row;
		instructions->follows_call(&place, &target);
		if (flow_analyse(instructions, &place, CERTAINTY_LIKELY, &row))
			apply(&row, place.text, processor->arch->word_size);
	}
	if (instructions == &instructions_mips16)
		list_mips16(place.text, place.big_endian);
}

void fuzz_instructions(struct bytes input)
{
	static const enum isa sets[] = { ISA_MIPS32, ISA_MIPS16, ISA_ARM,  ISA_THUMB,
					 ISA_ARM64,  ISA_X86_64, ISA_I386, ISA_MIPS64 };
	struct cursor c = cursor_over(input, false);
	uint8_t settings = cursor_u8(&c);
	struct region text = rest_of(&c);
	if (text.bytes.size < 2)
		return;
	struct isa_range ranges[] = { { 0, sets[settings & 7] },
				      { (uint32_t)text.bytes.size / 2, sets[settings >> 5] } };
	struct code_block block = { text.address, text.bytes, settings & 8,
				    settings & 8, ranges,     settings & 16 ? 2 : 1 };
	SCOPED(vec_free) struct instructions pieces = { 0 };
	instructions_split(&block, &pieces);
	uint64_t next = text.address;
	vec_each(piece, &pieces) {
		assert(piece->address == next && piece->size);
		next += piece->size;
	}
	assert(next == text.address + text.bytes.size);
}
