#include "isa/mips16.h"

#include <inttypes.h>

enum { ZERO = 0, A3 = 7, S0 = 16, S1 = 17, S2 = 18, SP = 29, S8 = 30, RA = 31 };

#define MAJOR_MASK 0xf800
#define EXTEND 0xf000
#define JAL 0x1800

/* How the immediate is encoded. An EXTEND prefix widens it, and then it is not scaled. */
enum immediate_form {
	NO_IMMEDIATE,
	U5,
	U5X2,
	U5X4,
	U8,
	U8_ALWAYS,
	U8X4,
	S4,
	S8X1,
	S8X8,
	BRANCH8,
	BRANCH11,
	SHIFT,
	CODE,
	FRAME,
	JUMP
};

static const struct {
	uint8_t bits, scale;
	bool is_signed;
} immediate_forms[JUMP + 1] = {
	[U5] = { 5, 1 },
	[U5X2] = { 5, 2 },
	[U5X4] = { 5, 4 },
	[U8] = { 8, 1 },
	[U8_ALWAYS] = { 8, 1 },
	[U8X4] = { 8, 4 },
	[S4] = { 4, 1, true },
	[S8X1] = { 8, 1, true },
	[S8X8] = { 8, 8, true },
	[BRANCH8] = { 8, 2, true },
	[BRANCH11] = { 11, 2, true },
};

/*
 * Letters stand for operands. x, y and z are the three-bit register fields from the left, and Z is
 * the lowest three bits; v and w are x and y again, but left out if they repeat the destination.
 * X and Y are the five-bit fields of move, S is sp, R is ra and 0 is zero. i is the immediate, h
 * the same in hexadecimal, t the target, L the list of save and restore, E that of
 * entry and exit (which trap), and M the fields of asmacro.
 */
struct mips16_opcode {
	uint16_t match, mask;
	enum mips16_operation operation;
	const char *name, *syntax;
	char roles[4]; /* destination, source and second */
	enum immediate_form form;
};

static const struct mips16_opcode opcodes[] = {
	{ 0x0000, 0xf800, MIPS16_ADD, "addiu", "x,S,i", "xS-", U8X4 },
	{ 0x0800, 0xf800, MIPS16_ADDRESS, "la", "x,t", "x--", U8X4 },
	{ 0x1000, 0xf800, MIPS16_BRANCH, "b", "t", "---", BRANCH11 },
	{ 0x1800, 0xfc00, MIPS16_CALL, "jal", "t", "R--", JUMP },
	{ 0x1c00, 0xfc00, MIPS16_CALL, "jalx", "t", "R--", JUMP },
	{ 0x2000, 0xf800, MIPS16_BRANCH_IF, "beqz", "x,t", "-x-", BRANCH8 },
	{ 0x2800, 0xf800, MIPS16_BRANCH_IF, "bnez", "x,t", "-x-", BRANCH8 },
	{ 0x3000, 0xf803, MIPS16_SHIFT_LEFT, "sll", "x,w,i", "xy-", SHIFT },
	{ 0x3002, 0xf803, MIPS16_OTHER, "srl", "x,w,i", "xy-", SHIFT },
	{ 0x3003, 0xf803, MIPS16_OTHER, "sra", "x,w,i", "xy-", SHIFT },
	{ 0x4000, 0xf810, MIPS16_ADD, "addiu", "y,x,i", "yx-", S4 },
	{ 0x4800, 0xf800, MIPS16_ADD, "addiu", "x,i", "xx-", S8X1 },
	{ 0x5000, 0xf800, MIPS16_OTHER, "slti", "x,i", "-x-", U8 },
	{ 0x5800, 0xf800, MIPS16_BELOW, "sltiu", "x,i", "-x-", U8 },
	{ 0x6000, 0xff00, MIPS16_BRANCH_IF, "bteqz", "t", "---", BRANCH8 },
	{ 0x6100, 0xff00, MIPS16_BRANCH_IF, "btnez", "t", "---", BRANCH8 },
	{ 0x6200, 0xff00, MIPS16_STORE_WORD, "sw", "R,i(S)", "-SR", U8X4 },
	{ 0x6300, 0xff00, MIPS16_ADD, "addiu", "S,i", "SS-", S8X8 },
	{ 0x6400, 0xff80, MIPS16_RESTORE, "restore", "L", "---", FRAME },
	{ 0x6480, 0xff80, MIPS16_SAVE, "save", "L", "---", FRAME },
	{ 0x6500, 0xffff, MIPS16_OTHER, "nop", "", "---" },
	{ 0x6500, 0xff00, MIPS16_ADD, "move", "Y,Z", "YZ-" },
	{ 0x6700, 0xff00, MIPS16_ADD, "move", "y,X", "yX-" },
	{ 0x6800, 0xf800, MIPS16_CONSTANT, "li", "x,i", "x--", U8_ALWAYS },
	{ 0x7000, 0xf800, MIPS16_OTHER, "cmpi", "x,i", "-x-", U8_ALWAYS },
	{ 0x8000, 0xf800, MIPS16_OTHER, "lb", "y,i(x)", "yx-", U5 },
	{ 0x8800, 0xf800, MIPS16_LOAD_HALF, "lh", "y,i(x)", "yx-", U5X2 },
	{ 0x9000, 0xf800, MIPS16_LOAD_WORD, "lw", "x,i(S)", "xS-", U8X4 },
	{ 0x9800, 0xf800, MIPS16_LOAD_WORD, "lw", "y,i(x)", "yx-", U5X4 },
	{ 0xa000, 0xf800, MIPS16_OTHER, "lbu", "y,i(x)", "yx-", U5 },
	{ 0xa800, 0xf800, MIPS16_OTHER, "lhu", "y,i(x)", "yx-", U5X2 },
	{ 0xb000, 0xf800, MIPS16_LOAD_LITERAL, "lw", "x,t", "x--", U8X4 },
	{ 0xc000, 0xf800, MIPS16_OTHER, "sb", "y,i(x)", "-xy", U5 },
	{ 0xc800, 0xf800, MIPS16_OTHER, "sh", "y,i(x)", "-xy", U5X2 },
	{ 0xd000, 0xf800, MIPS16_STORE_WORD, "sw", "x,i(S)", "-Sx", U8X4 },
	{ 0xd800, 0xf800, MIPS16_STORE_WORD, "sw", "y,i(x)", "-xy", U5X4 },
	{ 0xe001, 0xf803, MIPS16_ADD, "addu", "z,v,y", "zxy" },
	{ 0xe003, 0xf803, MIPS16_SUBTRACT, "subu", "z,v,y", "zxy" },
	{ 0xe800, 0xf8ff, MIPS16_JUMP_REGISTER, "jr", "x", "-x-" },
	{ 0xe820, 0xffff, MIPS16_JUMP_REGISTER, "jr", "R", "-R-" },
	{ 0xe840, 0xf8ff, MIPS16_CALL_REGISTER, "jalr", "x", "Rx-" },
	{ 0xe880, 0xf8ff, MIPS16_JUMP_REGISTER, "jrc", "x", "-x-" },
	{ 0xe8a0, 0xffff, MIPS16_JUMP_REGISTER, "jrc", "R", "-R-" },
	{ 0xe8c0, 0xf8ff, MIPS16_CALL_REGISTER, "jalrc", "x", "Rx-" },
	{ 0xe801, 0xffff, MIPS16_BREAK, "sdbbp", "", "---" },
	{ 0xe801, 0xf81f, MIPS16_BREAK, "sdbbp", "h", "---", CODE },
	{ 0xe802, 0xf81f, MIPS16_OTHER, "slt", "x,y", "-xy" },
	{ 0xe803, 0xf81f, MIPS16_OTHER, "sltu", "x,y", "-xy" },
	{ 0xe804, 0xf81f, MIPS16_OTHER, "sllv", "y,x", "yyx" },
	{ 0xe805, 0xffff, MIPS16_BREAK, "break", "", "---" },
	{ 0xe805, 0xf81f, MIPS16_BREAK, "break", "h", "---", CODE },
	{ 0xe806, 0xf81f, MIPS16_OTHER, "srlv", "y,x", "yyx" },
	{ 0xe807, 0xf81f, MIPS16_OTHER, "srav", "y,x", "yyx" },
	{ 0xef09, 0xffff, MIPS16_INVALID, "exit", "", "---" },
	{ 0xed09, 0xff1f, MIPS16_INVALID, "exit", "E", "---" },
	{ 0xee09, 0xfe1f, MIPS16_INVALID, "exit", "E", "---" },
	{ 0xe809, 0xffff, MIPS16_INVALID, "entry", "", "---" },
	{ 0xe809, 0xf81f, MIPS16_INVALID, "entry", "E", "---" },
	{ 0xe80a, 0xf81f, MIPS16_OTHER, "cmp", "x,y", "-xy" },
	{ 0xe80b, 0xf81f, MIPS16_NEGATE, "neg", "x,w", "xy-" },
	{ 0xe80c, 0xf81f, MIPS16_OTHER, "and", "x,y", "xxy" },
	{ 0xe80d, 0xf81f, MIPS16_OTHER, "or", "x,y", "xxy" },
	{ 0xe80e, 0xf81f, MIPS16_OTHER, "xor", "x,y", "xxy" },
	{ 0xe80f, 0xf81f, MIPS16_OTHER, "not", "x,w", "xy-" },
	{ 0xe810, 0xf8ff, MIPS16_OTHER, "mfhi", "x", "x--" },
	{ 0xe811, 0xf8ff, MIPS16_OTHER, "zeb", "x", "xx-" },
	{ 0xe831, 0xf8ff, MIPS16_OTHER, "zeh", "x", "xx-" },
	{ 0xe891, 0xf8ff, MIPS16_OTHER, "seb", "x", "xx-" },
	{ 0xe8b1, 0xf8ff, MIPS16_OTHER, "seh", "x", "xx-" },
	{ 0xe812, 0xf8ff, MIPS16_OTHER, "mflo", "x", "x--" },
	{ 0xe818, 0xf81f, MIPS16_OTHER, "mult", "x,y", "-xy" },
	{ 0xe819, 0xf81f, MIPS16_OTHER, "multu", "x,y", "-xy" },
	{ 0xe81a, 0xf81f, MIPS16_OTHER, "div", "0,x,y", "-xy" },
	{ 0xe81b, 0xf81f, MIPS16_OTHER, "divu", "0,x,y", "-xy" },
};

/* What any extended instruction of the three-register group is. */
static const struct mips16_opcode macro = { .match = 0xe000,
					    .mask = 0xf800,
					    .operation = MIPS16_INVALID,
					    .name = "asmacro",
					    .syntax = "M",
					    .roles = "---" };

static const char *const register_names[] = {
	"zero", "at", "v0", "v1", "a0", "a1", "a2", "a3", "t0", "t1", "t2",
	"t3",   "t4", "t5", "t6", "t7", "s0", "s1", "s2", "s3", "s4", "s5",
	"s6",   "s7", "t8", "t9", "k0", "k1", "gp", "sp", "s8", "ra",
};

static const struct mips16_opcode *find_opcode(uint16_t bits)
{
	for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
		if ((bits & opcodes[i].mask) == opcodes[i].match)
			return &opcodes[i];
	}
	return NULL;
}

static uint8_t short_register(unsigned field)
{
	field &= 7;
	return (uint8_t)(field < 2 ? S0 + field : field);
}

static uint8_t operand_register(uint16_t bits, char letter)
{
	switch (letter) {
	case 'x':
	case 'v':
		return short_register(bits >> 8);
	case 'y':
	case 'w':
		return short_register(bits >> 5);
	case 'z':
		return short_register(bits >> 2);
	case 'Z':
		return short_register(bits);
	case 'X':
		return bits & 0x1f;
	case 'Y':
		return (bits & 0x18) | (bits >> 5 & 7);
	case 'S':
		return SP;
	case 'R':
		return RA;
	case '0':
		return ZERO;
	default:
		return MIPS16_NO_REGISTER;
	}
}

static int32_t plain_immediate(enum immediate_form form, uint16_t bits)
{
	if (form == SHIFT)
		return bits >> 2 & 7 ? bits >> 2 & 7 : 8;
	if (form == FRAME)
		return bits & 15 ? (bits & 15) * 8 : 128;
	if (form == CODE)
		return bits >> 5 & 0x3f;
	unsigned width = immediate_forms[form].bits;
	int32_t value = immediate_forms[form].is_signed ? (int32_t)sign_extend(bits, width)
							: bits & ((1 << width) - 1);
	return value * immediate_forms[form].scale;
}

static int32_t extended_immediate(enum immediate_form form, uint16_t bits, uint16_t extension)
{
	if (form == SHIFT)
		return extension >> 6 & 0x1f;
	if (form == FRAME)
		return ((extension & 0xf0) | (bits & 15)) * 8;
	if (form == S4)
		return (int32_t)sign_extend(
			(extension & 15U) << 11 | (extension & 0x7f0U) | (bits & 15U), 15);
	uint32_t value = (extension & 0x1fU) << 11 | (extension & 0x7e0U) | (bits & 0x1fU);
	if (form == U8_ALWAYS)
		return (int32_t)value;
	return (int32_t)sign_extend(value, 16) * (form == BRANCH8 || form == BRANCH11 ? 2 : 1);
}

/* Of a0 to a3, the first few may be saved as arguments and the last few like s registers. */
static void count_saved_arguments(uint16_t extension, unsigned *arguments, unsigned *statics)
{
	unsigned field = extension & 15U;
	*arguments = field == 14 ? 4 : field == 11 ? 0 : field >> 2;
	*statics = field == 11 ? 4 : field == 14 ? 0 : field & 3;
}

static uint32_t saved_registers(uint16_t bits, uint16_t extension)
{
	unsigned extra = extension >> 8 & 7, arguments, statics;
	count_saved_arguments(extension, &arguments, &statics);
	uint32_t mask = (bits >> 6 & 1U) << RA | (bits >> 5 & 1U) << S0 | (bits >> 4 & 1U) << S1;
	mask |= ((1U << MIN(extra, 6)) - 1) << S2 | (uint32_t)(extra == 7) << S8;
	return mask | ((1U << statics) - 1) << (A3 + 1 - statics);
}

static void find_target(struct mips16_instruction *in, const struct mips16_instruction *previous)
{
	uint32_t next = (uint32_t)in->address + in->size, distance = (uint32_t)in->immediate;
	in->targets_data = in->operation == MIPS16_ADDRESS || in->operation == MIPS16_LOAD_LITERAL;
	in->targets_code = in->operation == MIPS16_BRANCH || in->operation == MIPS16_BRANCH_IF ||
			   in->operation == MIPS16_CALL;
	if (in->operation == MIPS16_CALL) {
		uint32_t index =
			(in->bits & 0x1fU) << 21 | (in->bits & 0x3e0U) << 11 | in->extension;
		in->target = (next & 0xf0000000) | index << 2;
	} else if (in->targets_code) {
		in->target = next + distance;
	} else if (in->targets_data) {
		bool is_delayed = previous && previous->has_delay_slot && in->size == 2;
		in->target = ((uint32_t)(is_delayed ? previous : in)->address & ~3U) + distance;
	}
}

static bool can_be_extended(const struct mips16_opcode *opcode)
{
	return opcode && opcode->form != NO_IMMEDIATE && opcode->form != CODE &&
	       opcode->form != JUMP;
}

bool mips16_decode(struct bytes code, uint64_t address, bool big_endian,
		   const struct mips16_instruction *previous, struct mips16_instruction *out)
{
	struct cursor c = cursor_over(code, big_endian);
	uint16_t first = cursor_u16(&c);
	if (c.failed)
		return false;
	uint16_t second = cursor_u16(&c);
	struct mips16_instruction in = { .address = address,
					 .size = 2,
					 .bits = first,
					 .destination = MIPS16_NO_REGISTER,
					 .source = MIPS16_NO_REGISTER,
					 .second = MIPS16_NO_REGISTER };
	bool is_prefix = (first & MAJOR_MASK) == EXTEND && !c.failed;
	bool is_macro = is_prefix && (second & macro.mask) == macro.match;
	bool is_extended = is_macro || (is_prefix && can_be_extended(find_opcode(second)));
	bool is_jal = (first & MAJOR_MASK) == JAL;
	if (is_extended || (is_jal && !c.failed)) {
		in.size = 4;
		in.bits = is_jal ? first : second;
		in.extension = is_jal ? second : first;
	}
	if (!is_jal || !c.failed)
		in.opcode = is_macro ? &macro : find_opcode(in.bits);
	if (in.opcode) {
		enum immediate_form form = in.opcode->form;
		in.operation = in.opcode->operation;
		in.destination = operand_register(in.bits, in.opcode->roles[0]);
		in.source = operand_register(in.bits, in.opcode->roles[1]);
		in.second = operand_register(in.bits, in.opcode->roles[2]);
		in.immediate = is_extended ? extended_immediate(form, in.bits, in.extension)
					   : plain_immediate(form, in.bits);
		in.has_delay_slot = is_jal || (in.bits & 0xf89f) == 0xe800;
		in.saved_registers = form == FRAME ? saved_registers(in.bits, in.extension) : 0;
		find_target(&in, previous);
	}
	*out = in;
	return true;
}

static void format_range(struct buffer *out, char family, unsigned first, unsigned last)
{
	buffer_printf(out, "%c%u", family, first);
	if (last > first)
		buffer_printf(out, "-%c%u", family, last);
}

static void format_list(const struct mips16_instruction *in, struct buffer *out)
{
	unsigned arguments, statics;
	count_saved_arguments(in->extension, &arguments, &statics);
	if (arguments) {
		format_range(out, 'a', 0, arguments - 1);
		buffer_puts(out, ",");
	}
	buffer_printf(out, "%" PRId32 "%s", in->immediate, in->saved_registers >> RA ? ",ra" : "");
	unsigned mask = (in->saved_registers >> S0 & 0xff) | (in->saved_registers >> S8 & 1) << 8;
	for (unsigned first = 0; mask >> first; first++) {
		if (!(mask >> first & 1))
			continue;
		unsigned last = first + (unsigned)__builtin_ctz(~(mask >> first)) - 1;
		buffer_puts(out, ",");
		format_range(out, 's', first, last);
		first = last;
	}
	if (statics) {
		buffer_puts(out, ",");
		format_range(out, 'a', 4 - statics, 3);
	}
}

static void format_entry_list(uint16_t bits, struct buffer *out)
{
	static const char *const arguments[8] = { NULL, "a0", "a0-a1", "a0-a2", "a0-a3" };
	static const char *const results[8] = { [5] = "$f0", "$f0-$f1" };
	static const char *const statics[4] = { NULL, "s0", "s0-s1", "??" };
	const char *parts[] = { arguments[bits >> 8 & 7], statics[bits >> 6 & 3],
				bits & 0x20 ? "ra" : NULL, results[bits >> 8 & 7] };
	const char *separator = "";
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (parts[i]) {
			buffer_printf(out, "%s%s", separator, parts[i]);
			separator = ",";
		}
	}
}

static void format_operand(const struct mips16_instruction *in, char letter, struct buffer *out)
{
	unsigned bits = in->bits, extension = in->extension;
	uint8_t number = operand_register(in->bits, letter);
	switch (letter) {
	case 'i':
		buffer_printf(out, "%" PRId32, in->immediate);
		break;
	case 'h':
		buffer_printf(out, "0x%" PRIx32, (uint32_t)in->immediate);
		break;
	case 't':
		buffer_printf(out, "0x%" PRIx64, in->target);
		break;
	case 'L':
		format_list(in, out);
		break;
	case 'E':
		format_entry_list(in->bits, out);
		break;
	case 'M':
		buffer_printf(out, "0x%x,0x%x,0x%x,0x%x,0x%x,0x%x", extension >> 8 & 7, bits & 31,
			      bits >> 5 & 7, bits >> 8 & 7, extension & 31, extension >> 5 & 7);
		break;
	default:
		if (number == MIPS16_NO_REGISTER)
			buffer_append(out, &letter, 1);
		else
			buffer_puts(out, register_names[number]);
	}
}

void mips16_format(const struct mips16_instruction *in, struct buffer *out)
{
	if (!in->opcode) {
		if ((in->bits & MAJOR_MASK) == EXTEND)
			buffer_printf(out, "extend 0x%x", in->bits & 0x7ff);
		else
			buffer_printf(out, ".short 0x%x", in->bits);
		return;
	}
	const char *syntax = in->opcode->syntax;
	buffer_printf(out, "%s%s", in->opcode->name, *syntax ? " " : "");
	for (; *syntax; syntax++) {
		bool is_optional = *syntax == ',' && (syntax[1] == 'v' || syntax[1] == 'w');
		if (is_optional && in->source == in->destination)
			syntax++;
		else
			format_operand(in, *syntax, out);
	}
}
