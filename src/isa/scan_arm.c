/* The branches and literal loads of arm64, ARM and Thumb. */
#include "isa/scan.h"

#define ALWAYS 14

static uint64_t distance(uint32_t field, unsigned bits, unsigned scale)
{
	return (uint64_t)sign_extend(field, bits) * scale;
}

static void load_literal(struct isa_scanner *scanner, struct instruction *in, uint64_t address,
			 unsigned size)
{
	scan_set_target(in, in->flow, TARGET_DATA, address);
	scanner_mark_data(scanner, in, in->target, size);
}

void scan_arm64(struct isa_scanner *scanner, struct cursor *c, struct instruction *in)
{
	uint32_t word = cursor_u32(c);
	uint64_t near = in->address + distance(word >> 5, 19, 4);
	bool is_vector = word >> 26 & 1;
	if ((word & 0x7c000000) == 0x14000000)
		scan_set_target(in, word >> 31 ? FLOW_CALL : FLOW_JUMP, TARGET_CODE,
				in->address + distance(word, 26, 4));
	else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		scan_set_target(in, FLOW_BRANCH, TARGET_CODE, near);
	else if ((word & 0x7e000000) == 0x36000000)
		scan_set_target(in, FLOW_BRANCH, TARGET_CODE,
				in->address + distance(word >> 5, 14, 4));
	else if ((word & 0xfe000000) == 0xd6000000)
		in->flow = (word >> 21 & 7) == 1 ? FLOW_CALL : FLOW_JUMP;
	else if ((word & 0x3b000000) == 0x18000000 && word >> 30 != 3)
		scanner_mark_data(scanner, in, near, 4U << (word >> 30 & (is_vector ? 3 : 1)));
}

/* Bit 23 says whether to add, in ARM and in Thumb-2. */
static uint64_t offset_from(uint64_t base, uint32_t word, uint32_t offset)
{
	return word >> 23 & 1 ? base + offset : base - offset;
}

static bool is_float_literal(uint32_t word)
{
	return (word & 0x0f3f0e00) == 0x0d1f0a00;
}

static void load_float_literal(struct isa_scanner *scanner, struct instruction *in, uint64_t base,
			       uint32_t word)
{
	load_literal(scanner, in, offset_from(base, word, (word & 0xff) * 4), word & 0x100 ? 8 : 4);
}

void scan_arm(struct isa_scanner *scanner, struct cursor *c, struct instruction *in)
{
	uint32_t word = cursor_u32(c), condition = word >> 28;
	uint64_t pc = in->address + 8, target = pc + distance(word, 24, 4);
	enum flow jump = condition == ALWAYS ? FLOW_JUMP : FLOW_BRANCH;
	bool is_branch = (word & 0x0e000000) == 0x0a000000, links = word >> 24 & 1;
	if (condition > ALWAYS) {
		if (is_branch)
			scan_set_target(in, FLOW_CALL, TARGET_CODE, target + (links ? 2 : 0));
		return;
	}
	/* Each of a load, a load of several and an add or move may write the PC. */
	if ((word & 0x0c10f000) == 0x0410f000 && (word & 0x02000010) != 0x02000010)
		in->flow = jump;
	if ((word & 0x0e108000) == 0x08108000 || (word & 0x0de0f000) == 0x0080f000 ||
	    (word & 0x0de0f000) == 0x01a0f000)
		in->flow = jump;

	if (is_branch)
		scan_set_target(in, links ? FLOW_CALL : jump, TARGET_CODE, target);
	else if ((word & 0x0fffffd0) == 0x012fff10)
		in->flow = word & 0x20 ? FLOW_CALL : jump;
	else if ((word & 0x0f7f0000) == 0x051f0000)
		load_literal(scanner, in, offset_from(pc, word, word & 0xfff), 4);
	else if ((word & 0x0f7f00f0) == 0x014f00d0)
		load_literal(scanner, in, offset_from(pc, word, (word >> 4 & 0xf0) | (word & 15)),
			     8);
	else if (is_float_literal(word))
		load_float_literal(scanner, in, pc, word);
}

static uint64_t aligned_pc(const struct instruction *in)
{
	return (in->address + 4) & ~UINT64_C(3);
}

static void note_comparison(struct isa_scanner *scanner, const struct instruction *in,
			    uint32_t constant)
{
	scanner->compared_at = in->address;
	scanner->compared_with = constant;
}

static bool has_bound(const struct isa_scanner *scanner, const struct instruction *in)
{
	return scanner->compared_at && in->address - scanner->compared_at <= SWITCH_BYTES;
}

static void note_adr(struct isa_scanner *scanner, const struct instruction *in, unsigned size,
		     uint64_t offset)
{
	scanner->adr_end = in->address + size;
	scanner->adr_target = aligned_pc(in) + offset;
}

static void scan_narrow(struct isa_scanner *scanner, uint32_t half, struct instruction *in)
{
	uint64_t pc = in->address + 4;
	if ((half & 0xf000) == 0xd000 && (half >> 8 & 15) < ALWAYS)
		scan_set_target(in, FLOW_BRANCH, TARGET_CODE, pc + distance(half, 8, 2));
	else if ((half & 0xf800) == 0xe000)
		scan_set_target(in, FLOW_JUMP, TARGET_CODE, pc + distance(half, 11, 2));
	else if ((half & 0xf500) == 0xb100)
		scan_set_target(in, FLOW_BRANCH, TARGET_CODE,
				pc + (half >> 3 & 0x40) + (half >> 2 & 0x3e));
	else if ((half & 0xff00) == 0x4700)
		in->flow = half & 0x80 ? FLOW_CALL : FLOW_JUMP;
	else if ((half & 0xff00) == 0xbd00 || (half & 0xfd87) == 0x4487)
		in->flow = FLOW_JUMP;
	else if ((half & 0xf800) == 0x4800)
		load_literal(scanner, in, aligned_pc(in) + (uint64_t)(half & 0xff) * 4, 4);
	else if ((half & 0xff00) == 0xbf00 && (half & 15))
		scanner->conditional = 4 - (unsigned)__builtin_ctz(half);
	else if ((half & 0xf800) == 0x2800)
		note_comparison(scanner, in, half & 0xff);
	else if ((half & 0xf800) == 0xa000)
		note_adr(scanner, in, 2, (uint64_t)(half & 0xff) * 4);
}

static void scan_wide_branch(uint32_t word, struct instruction *in)
{
	uint32_t sign = word >> 26 & 1, j1 = word >> 13 & 1, j2 = word >> 11 & 1;
	uint32_t near = sign << 19 | j2 << 18 | j1 << 17 | (word >> 5 & 0x1f800) | (word & 0x7ff);
	uint32_t far = sign << 23 | (uint32_t)(j1 == sign) << 22 | (uint32_t)(j2 == sign) << 21 |
		       (word >> 5 & 0x1ff800) | (word & 0x7ff);
	uint64_t pc = in->address + 4;
	if (word & 0x1000)
		scan_set_target(in, word & 0x4000 ? FLOW_CALL : FLOW_JUMP, TARGET_CODE,
				pc + distance(far, 24, 2));
	else if (word & 0x4000)
		scan_set_target(in, FLOW_CALL, TARGET_CODE, aligned_pc(in) + distance(far, 24, 2));
	else if ((word >> 22 & 15) < ALWAYS)
		scan_set_target(in, FLOW_BRANCH, TARGET_CODE, pc + distance(near, 20, 2));
}

/* The table of a tbb or tbh follows it, and ends at its bound or where the nearest case begins. */
static void mark_branch_table(struct isa_scanner *scanner, const struct instruction *in,
			      size_t width)
{
	struct cursor c = scanner_data_at(scanner, in->address + 4);
	uint64_t size = 0, nearest = cursor_left(&c);
	if (has_bound(scanner, in))
		nearest = MIN(nearest, (scanner->compared_with + 1) * width);
	for (; size + width <= nearest; size += width) {
		uint64_t target = 2 * cursor_uint(&c, width);
		if (target <= size)
			break;
		nearest = MIN(nearest, target);
	}
	scanner_mark_data(scanner, in, in->address + 4, size + size % 2);
}

static void scan_wide(struct isa_scanner *scanner, uint32_t word, struct instruction *in)
{
	bool is_table = (word & 0xfff0ffe0) == 0xe8d0f000;
	if (is_table || (word & 0xffd08000) == 0xe8908000 || (word & 0xff70f000) == 0xf850f000)
		in->flow = FLOW_JUMP;
	if ((word & 0xf8008000) == 0xf0008000)
		scan_wide_branch(word, in);
	else if (is_table && (word >> 16 & 15) == 15)
		mark_branch_table(scanner, in, word & 0x10 ? 2 : 1);
	else if ((word & 0xff7f0000) == 0xf85f0000)
		load_literal(scanner, in, offset_from(aligned_pc(in), word, word & 0xfff), 4);
	else if ((word & 0xff7f0000) == 0xe95f0000)
		load_literal(scanner, in, offset_from(aligned_pc(in), word, (word & 0xff) * 4), 8);
	else if ((word & 0xfff0ff00) == 0xf1b00f00)
		note_comparison(scanner, in, word & 0xff);
	else if ((word & 0xfffff000) == 0xf20f0000)
		note_adr(scanner, in, 4, word & 0xff);
	else if ((word & 0xfff00ff0) == 0xf8500020 && scanner->adr_end == in->address &&
		 has_bound(scanner, in)) /* loads from a table of words */
		scanner_mark_data(scanner, in, scanner->adr_target,
				  (scanner->compared_with + 1) * 4);
	else if (word >> 28 == ALWAYS && is_float_literal(word))
		load_float_literal(scanner, in, aligned_pc(in), word);
}

void scan_thumb(struct isa_scanner *scanner, struct cursor *c, struct instruction *in)
{
	bool is_conditional = scanner->conditional;
	scanner->conditional -= is_conditional;
	uint32_t half = cursor_u16(c);
	if (half < 0xe800)
		scan_narrow(scanner, half, in);
	else
		scan_wide(scanner, half << 16 | cursor_u16(c), in);
	if (is_conditional && in->flow == FLOW_JUMP)
		in->flow = FLOW_BRANCH;
}
