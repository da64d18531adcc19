/* Tables written out byte by byte, with the rules that the DWARF and ARM EHABI documents give them.
 */
#include <dwarf.h>

#include "tests/support/unit.h"
#include "unwind/expression.h"
#include "unwind/tables/cfi.h"
#include "unwind/tables/exidx.h"

#define BYTES(...)                                                                                 \
	((struct bytes){ (const uint8_t[]){ __VA_ARGS__ },                                         \
			 sizeof((const uint8_t[]){ __VA_ARGS__ }) })

enum { RBP = 6, RSP = 7, RIP = 16 };

/* An x86_64 .eh_frame at 0x2000, for a function at 0x1000 with an early return. */
static const uint8_t eh_frame[] = {
	18,
	0,
	0,
	0,
	0,
	0,
	0,
	0,
	1,
	'z',
	'R',
	0,
	1,
	0x78,
	RIP,
	1,
	DW_EH_PE_pcrel | DW_EH_PE_sdata4,
	DW_CFA_def_cfa,
	RSP,
	8,
	DW_CFA_offset | RIP,
	1,
	30,
	0,
	0,
	0,
	26,
	0,
	0,
	0,
	0xe2,
	0xef,
	0xff,
	0xff,
	0x40,
	0,
	0,
	0,
	0,
	DW_CFA_advance_loc | 1,
	DW_CFA_def_cfa_offset,
	16,
	DW_CFA_offset | RBP,
	2,
	DW_CFA_advance_loc | 3,
	DW_CFA_def_cfa_register,
	RBP,
	DW_CFA_advance_loc1,
	12,
	DW_CFA_remember_state,
	DW_CFA_def_cfa,
	RSP,
	8,
	DW_CFA_restore | RBP,
	DW_CFA_advance_loc | 1,
	DW_CFA_restore_state,
};

static void assert_rule(struct register_rule found, struct register_rule expected)
{
	assert_int_equal(found.kind, expected.kind);
	assert_int_equal(found.base, expected.base);
	assert_int_equal(found.offset, expected.offset);
}

static struct cfi_table index_eh_frame(const uint8_t *bytes, size_t size)
{
	struct cfi_table table = { { 0x2000, { bytes, size } },
				   .word_size = 8,
				   .is_eh_frame = true };
	cfi_index(&table, UINT64_MAX);
	return table;
}

TEST(rows_follow_the_program)
{
	const struct {
		uint64_t address;
		struct register_rule cfa, rbp;
	} cases[] = {
		{ 0x1000, rule_value(RSP, 8) },
		{ 0x1003, rule_value(RSP, 16), rule_memory(BASE_CFA, -16) },
		{ 0x1004, rule_value(RBP, 16), rule_memory(BASE_CFA, -16) },
		{ 0x1010, rule_value(RSP, 8) },
		{ 0x103f, rule_value(RBP, 16), rule_memory(BASE_CFA, -16) },
	};
	SCOPED(cfi_free) struct cfi_table table = index_eh_frame(eh_frame, sizeof(eh_frame));
	struct rule_row row;
	uint64_t start;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(cfi_find(&table, cases[i].address, &row, &start));
		assert_int_equal(start, 0x1000);
		assert_rule(row.cfa, cases[i].cfa);
		assert_rule(row.registers[RBP], cases[i].rbp);
		assert_rule(row.registers[RIP], rule_memory(BASE_CFA, -8));
	}
	assert_false(cfi_find(&table, 0xfff, &row, &start));
	assert_false(cfi_find(&table, 0x1040, &row, &start));
}

TEST(damaged_tables_give_no_rule_or_a_usable_one)
{
	struct rule_row row;
	uint64_t start, seed = 1;
	for (size_t size = 0; size < sizeof(eh_frame); size++) {
		SCOPED(cfi_free) struct cfi_table table = index_eh_frame(eh_frame, size);
		assert_false(cfi_find(&table, 0x1020, &row, &start));
	}
	for (int i = 0; i < 20000; i++) {
		uint8_t bytes[sizeof(eh_frame)];
		memcpy(bytes, eh_frame, sizeof(bytes));
		for (int changes = 0; changes < 2; changes++)
			bytes[next_random(&seed) % sizeof(bytes)] = (uint8_t)next_random(&seed);
		SCOPED(cfi_free) struct cfi_table table = index_eh_frame(bytes, sizeof(bytes));
		if (cfi_find(&table, 0x1020, &row, &start))
			assert_true(start <= 0x1020 && row.return_register < REGISTER_COUNT);
	}
}

static enum evaluation evaluate(struct bytes program, uint64_t pc, uint64_t *out)
{
	static const uint8_t memory[16] = { [8] = 0x34, 0x12 };
	struct stack_dump stack = { 0x7000, { memory, sizeof(memory) }, 8 };
	struct registers registers = { 0 };
	register_set(&registers, RSP, stack.address);
	register_set(&registers, RIP, pc);
	return expression_evaluate(program, &stack, &registers, NULL, out);
}

static uint64_t value_of(struct bytes program, uint64_t pc)
{
	uint64_t value;
	assert_int_equal(evaluate(program, pc, &value), EVALUATED);
	return value;
}

TEST(expressions_are_evaluated)
{
	/* The linker's rule for a PLT: a word is pushed 11 bytes into each stub. */
	struct bytes plt = BYTES(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and,
				 DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
	assert_int_equal(value_of(plt, 0x1026), 0x7008);
	assert_int_equal(value_of(plt, 0x102b), 0x7010);
	assert_int_equal(value_of(BYTES(DW_OP_breg7, 8, DW_OP_deref), 0), 0x1234);
	assert_int_equal(value_of(BYTES(DW_OP_reg7), 0), 0x7000);
	assert_int_equal(value_of(BYTES(DW_OP_const1s, 0xf8, DW_OP_lit2, DW_OP_div, DW_OP_abs), 0),
			 4);
	assert_int_equal(value_of(BYTES(DW_OP_lit1, DW_OP_lit2, DW_OP_lit7, DW_OP_rot, DW_OP_drop,
					DW_OP_minus),
				  0),
			 6);
	assert_int_equal(value_of(BYTES(DW_OP_lit5, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_neg), 0), 5);
}

TEST(bad_expressions_fail)
{
	uint64_t value;
	assert_int_equal(evaluate(BYTES(DW_OP_breg7, 16, DW_OP_deref), 0, &value),
			 EVALUATION_BEYOND_DUMP);
	assert_int_equal(evaluate(BYTES(DW_OP_breg3, 0), 0, &value), EVALUATION_FAILED);
	assert_int_equal(evaluate(BYTES(DW_OP_lit1, DW_OP_plus), 0, &value), EVALUATION_FAILED);
	assert_int_equal(evaluate(BYTES(DW_OP_lit1, DW_OP_lit0, DW_OP_mod), 0, &value),
			 EVALUATION_FAILED);
	assert_int_equal(evaluate(BYTES(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff), 0, &value),
			 EVALUATION_FAILED);
}

TEST(exidx_instructions_become_rows)
{
	struct rule_row row;
	/* add sp, #12; vpop {d8-d9}; pop {r4-r6, lr} */
	assert_true(exidx_interpret(BYTES(0x02, 0xc9, 0x81, 0xaa, 0xb0), &row));
	assert_rule(row.cfa, rule_value(13, 44));
	assert_rule(row.registers[4], rule_memory(13, 28));
	assert_rule(row.registers[14], rule_memory(13, 40));
	/* mov sp, r7; add sp, #0x208; pop {r7, lr} */
	assert_true(exidx_interpret(BYTES(0x97, 0xb2, 0x01, 0x84, 0x08), &row));
	assert_rule(row.cfa, rule_value(7, 0x210));
	assert_rule(row.registers[14], rule_memory(7, 0x20c));

	assert_false(exidx_interpret(BYTES(0x80, 0x00), &row)); /* refuses to unwind */
	assert_false(exidx_interpret(BYTES(0x84), &row));
}

RUN_TESTS(cmocka_unit_test(rows_follow_the_program),
	  cmocka_unit_test(damaged_tables_give_no_rule_or_a_usable_one),
	  cmocka_unit_test(expressions_are_evaluated), cmocka_unit_test(bad_expressions_fail),
	  cmocka_unit_test(exidx_instructions_become_rows))
