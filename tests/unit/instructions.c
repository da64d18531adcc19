#include "isa/disassembler.h"
#include "tests/support/unit.h"

#define START 0x1000
#define RANDOM_BLOCKS 300
#define MAX_BLOCK_BYTES 400

static struct code_block block_of(const uint8_t *bytes, size_t size, const struct isa_range *range)
{
	return (struct code_block){ START, { bytes, size }, .ranges = range, .range_count = 1 };
}

static void check_covers(const struct code_block *block)
{
	SCOPED(vec_free) struct instructions instructions = { 0 };
	SCOPED(disassembler_free_at) struct disassembler *disassembler =
		disassembler_new(block, false);
	instructions_split(block, &instructions);
	uint64_t next = block->address;
	vec_each(in, &instructions) {
		assert_int_equal(in->address, next);
		next += in->size;
		assert_int_equal(instructions_find(&instructions, next - 1),
				 in - instructions.items);
		assert_true(disassembler_text(disassembler, in).mnemonic[0]);
	}
	assert_int_equal(next, block->address + block->bytes.size);
	assert_int_equal(instructions_find(&instructions, next), instructions.count);
}

TEST(any_bytes_are_covered_exactly_once)
{
	uint64_t seed = 1;
	for (enum isa isa = ISA_UNKNOWN; isa_names[isa]; isa++) {
		for (int i = 0; i < RANDOM_BLOCKS; i++) {
			size_t size = 1 + next_random(&seed) % MAX_BLOCK_BYTES;
			SCOPED(free_at) uint8_t *bytes = xmalloc(size);
			for (size_t at = 0; at < size; at++)
				bytes[at] = (uint8_t)next_random(&seed);
			struct code_block block =
				block_of(bytes, size, &(struct isa_range){ 0, isa });
			block.address += next_random(&seed) % 4;
			block.big_endian = block.data_big_endian = i % 2 && isa > ISA_ARM64;
			check_covers(&block);
		}
	}
}

static void check_listing(const struct code_block *block, const char *wanted)
{
	SCOPED(vec_free) struct instructions instructions = { 0 };
	SCOPED(vec_free) struct buffer listing = { 0 };
	SCOPED(disassembler_free_at) struct disassembler *disassembler =
		disassembler_new(block, false);
	instructions_split(block, &instructions);
	vec_each(in, &instructions) {
		struct instruction_text text = disassembler_text(disassembler, in);
		buffer_join(&listing, "; ", text.mnemonic);
		if (!text.is_decoded)
			buffer_join(&listing, " ", text.operands);
	}
	assert_string_equal(buffer_text(&listing), wanted);
}

TEST(big_endian_arm_has_little_endian_code)
{
	/* ldr r0, [pc]; bx lr; and the literal */
	static const uint8_t bytes[] = { 0, 0, 0x9f, 0xe5, 0x1e, 0xff, 0x2f, 0xe1, 1, 2, 3, 4 };
	struct code_block block = block_of(bytes, sizeof(bytes), &(struct isa_range){ 0, ISA_ARM });
	block.data_big_endian = true;
	check_listing(&block, "ldr; bx; .word 0x01020304");
}

TEST(a_cut_off_instruction_is_data)
{
	static const uint8_t bytes[] = { 0x90, 0xe8, 0x01 };
	struct code_block block =
		block_of(bytes, sizeof(bytes), &(struct isa_range){ 0, ISA_X86_64 });
	check_listing(&block, "nop; .short 0x01e8");
}

TEST(a_return_in_an_it_block_is_conditional)
{
	/* it eq; bxeq lr; bx lr */
	static const uint8_t bytes[] = { 0x08, 0xbf, 0x70, 0x47, 0x70, 0x47 };
	struct code_block block =
		block_of(bytes, sizeof(bytes), &(struct isa_range){ 0, ISA_THUMB });
	SCOPED(vec_free) struct instructions instructions = { 0 };
	instructions_split(&block, &instructions);
	assert_int_equal(instructions.items[1].flow, FLOW_BRANCH);
	assert_int_equal(instructions.items[2].flow, FLOW_JUMP);
	check_listing(&block, "it; bxeq; bx");
}

TEST(a_thumb_table_of_words_ends_at_its_bound)
{
	/* cmp r2, #1; bhi end; adr r3, table; ldr.w r2, [r3, r2, lsl #2]; add r3, r2; bx r3; nop */
	static const uint8_t bytes[] = { 0x01, 0x2a, 0x09, 0xd8, 0x02, 0xa3, 0x53, 0xf8, 0x22,
					 0x20, 0x13, 0x44, 0x18, 0x47, 0x00, 0xbf, 9,    0,
					 0,    0,    9,    0,    0,    0,    0x70, 0x47 };
	struct code_block block =
		block_of(bytes, sizeof(bytes), &(struct isa_range){ 0, ISA_THUMB });
	check_listing(&block,
		      "cmp; bhi; adr; ldr.w; add; bx; nop; .word 0x00000009; .word 0x00000009; bx");
}

TEST(a_mips16_table_without_a_bound_ends_where_a_branch_leads)
{
	/* beqz v0, first; la v0, table; lh v1, 0(v1); jrc v0; table: .short 9, 9; first: two more
	 */
	static const uint8_t bytes[] = { 0x05, 0x22, 0x02, 0x0a, 0x60, 0x8b, 0x80, 0xea, 9,
					 0,    9,    0,    1,    0,    1,    0,    0xa0, 0xe8 };
	struct code_block block =
		block_of(bytes, sizeof(bytes), &(struct isa_range){ 0, ISA_MIPS16 });
	check_listing(&block, "beqz; la; lh; jrc; .word 0x00090009; addiu; addiu; jrc");
}

RUN_TESTS(cmocka_unit_test(a_thumb_table_of_words_ends_at_its_bound),
	  cmocka_unit_test(a_mips16_table_without_a_bound_ends_where_a_branch_leads),
	  cmocka_unit_test(any_bytes_are_covered_exactly_once),
	  cmocka_unit_test(big_endian_arm_has_little_endian_code),
	  cmocka_unit_test(a_cut_off_instruction_is_data),
	  cmocka_unit_test(a_return_in_an_it_block_is_conditional))
