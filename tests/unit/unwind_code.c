/* Frames that compilers' tables do not cover, read from code that has no symbols. */
#include "tests/support/unit.h"
#include "unwind/code/flow.h"

#define TEXT 0x400000

enum { MIPS_T7 = 15, MIPS_SP = 29, MIPS_S8, MIPS_RA, ARM_SP = 13 };

struct program {
	const struct arch *arch;
	const struct instruction_set *instructions;
	uint8_t bytes[256];
	size_t size;
};

static struct program assemble(const struct arch *arch, const struct instruction_set *instructions,
			       const uint32_t *units, size_t count)
{
	struct program program = { arch, instructions };
	for (size_t i = 0; i < count * instructions->alignment; i++)
		program.bytes[program.size++] = (uint8_t)(units[i / instructions->alignment] >>
							  i % instructions->alignment * 8);
	program.size += 4;
	return program;
}

static enum certainty analyse(const struct program *program, uint64_t offset, bool is_return,
			      struct rule_row *row)
{
	struct place place = { .arch = program->arch,
			       .text = { TEXT, { program->bytes, program->size } },
			       .address = TEXT + offset,
			       .is_return = is_return };
	return flow_analyse(program->instructions, &place, CERTAINTY_LIKELY, row);
}

/* `slot` is the return address's place below the frame address, or 0 for the link register. */
static void assert_frame(const struct program *program, uint64_t offset, bool is_return,
			 unsigned base, int32_t size, int32_t slot)
{
	struct rule_row row;
	assert_int_not_equal(analyse(program, offset, is_return, &row), CERTAINTY_NONE);
	assert_int_equal(row.cfa.base, base);
	assert_int_equal(row.cfa.offset, size);
	struct register_rule link = row.registers[row.return_register];
	assert_int_equal(link.kind, slot ? RULE_MEMORY : RULE_SAME);
	if (slot)
		assert_int_equal(link.offset - (link.base == BASE_CFA ? 0 : size), slot);
}

TEST(a_lazy_binding_stub_keeps_its_caller_in_t7)
{
	static const uint32_t code[] = {
		0x8f998010, /* lw t9, -32752(gp) */
		0x03e07825, /* move t7, ra */
		0x0320f809, /* jalr t9 */
		0x24180017, /* li t8, 23 */
	};
	struct program program = assemble(&arch_mips, &instructions_mips32, code, COUNT_OF(code));
	assert_frame(&program, 0, false, MIPS_SP, 0, 0);
	struct rule_row row;
	assert_int_equal(analyse(&program, 8, false, &row), CERTAINTY_PROVEN);
	assert_int_equal(row.registers[MIPS_RA].base, MIPS_T7);
}

TEST(an_endless_loop_with_alloca_is_read_from_its_prologue)
{
	static const uint32_t code[] = {
		0x27bdffe0, /* addiu sp, sp, -32 */
		0xafbe0018, /* sw s8, 24(sp) */
		0x03a0f025, /* move s8, sp */
		0xafbf001c, /* sw ra, 28(sp) */
		0x0c100100, /* 1: jal elsewhere */
		0x00000000, /* nop */
		0x1000fffd, /* b 1b */
		0x03a2e823, /* subu sp, sp, v0 */
	};
	struct program program = assemble(&arch_mips, &instructions_mips32, code, COUNT_OF(code));
	assert_frame(&program, 0, false, MIPS_SP, 0, 0);
	assert_frame(&program, 4, false, MIPS_SP, 32, 0);
	assert_frame(&program, 24, true, MIPS_S8, 32, -4);
}

TEST(a_call_that_never_returns_does_not_lend_its_frame_to_the_next_function)
{
	static const uint32_t code[] = {
		0x64c4,         /* save 32, ra */
		0x1a00, 0x0100, /* jal abort */
		0x6500,         /* nop */
		0x64f6,         /* save 48, ra, s0-s1 */
		0xeac0,         /* jalrc v0 */
		0x6476,         /* restore 48, ra, s0-s1 */
		0xe8a0,         /* jrc ra */
	};
	struct program program = assemble(&arch_mips, &instructions_mips16, code, COUNT_OF(code));
	assert_frame(&program, 8, true, MIPS_SP, 32, -4);
	assert_frame(&program, 8, false, MIPS_SP, 0, 0);
	assert_frame(&program, 12, true, MIPS_SP, 48, -4);
	assert_frame(&program, 14, false, MIPS_SP, 0, 0);
}

TEST(a_thread_starts_where_a_call_is_followed_by_exit)
{
	static const uint32_t code[] = {
		0x0320f809, /* jalr t9 */
		0x00000000, /* nop */
		0x00402025, /* move a0, v0 */
		0x24020fa1, /* li v0, 4001 */
		0x0000000c, /* syscall */
	};
	struct program program = assemble(&arch_mips, &instructions_mips32, code, COUNT_OF(code));
	struct rule_row row;
	assert_int_equal(analyse(&program, 8, true, &row), CERTAINTY_PROVEN);
	assert_int_equal(row.registers[MIPS_RA].kind, RULE_UNDEFINED);
}

TEST(a_variadic_thumb_function_has_two_pushes)
{
	static const uint32_t code[] = {
		0xb40f,         /* push {r0-r3} */
		0xb510,         /* push {r4, lr} */
		0x4798,         /* blx r3 */
		0xe8bd, 0x4010, /* pop {r4, lr} */
		0xb004,         /* add sp, #16 */
		0x4770,         /* bx lr */
	};
	struct program program = assemble(&arch_arm, &instructions_thumb, code, COUNT_OF(code));
	assert_frame(&program, 2, false, ARM_SP, 16, 0);
	assert_frame(&program, 6, true, ARM_SP, 24, -20);
	assert_frame(&program, 10, false, ARM_SP, 16, 0);
}

TEST(random_code_gives_no_rule_or_a_well_formed_one)
{
	struct program programs[] = {
		{ &arch_mips, &instructions_mips32 }, { &arch_mips, &instructions_mips16 },
		{ &arch_arm, &instructions_arm },     { &arch_arm, &instructions_thumb },
		{ &arch_arm64, &instructions_arm64 },
	};
	uint64_t seed = 1;
	for (size_t i = 0; i < 20000; i++) {
		struct program *program = &programs[i % COUNT_OF(programs)];
		for (program->size = 0; program->size < sizeof(program->bytes); program->size++)
			program->bytes[program->size] = (uint8_t)next_random(&seed);
		struct rule_row row;
		if (analyse(program, next_random(&seed) % 64 * 4, i % 2, &row) == CERTAINTY_NONE)
			continue;
		uint32_t bases =
			program->instructions->frame_registers | REGISTER_BIT(program->arch->sp);
		assert_true(bases & REGISTER_BIT(row.cfa.base));
	}
}

RUN_TESTS(cmocka_unit_test(a_lazy_binding_stub_keeps_its_caller_in_t7),
	  cmocka_unit_test(an_endless_loop_with_alloca_is_read_from_its_prologue),
	  cmocka_unit_test(a_call_that_never_returns_does_not_lend_its_frame_to_the_next_function),
	  cmocka_unit_test(a_thread_starts_where_a_call_is_followed_by_exit),
	  cmocka_unit_test(a_variadic_thumb_function_has_two_pushes),
	  cmocka_unit_test(random_code_gives_no_rule_or_a_well_formed_one))
