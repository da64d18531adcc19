/* The length of any x86 instruction follows from its opcode map, even if nothing knows its name. */
#include "isa/scan.h"

#define MAX_PREFIXES 14
#define FWAIT 0x9b

/*
 * What follows each opcode:
 *	.  nothing      m  ModRM             r  ModRM that is always a register
 *	b  a byte       B  ModRM and a byte  g  ModRM, and an immediate if it is `test`
 *	w  two bytes    e  three bytes       a  an address    f  a far pointer
 *	z  a word       Z  ModRM and a word  v  a word, or 8 bytes with REX.W
 *	j  a byte's distance                 J  a word's distance
 * A word has 2 or 4 bytes, by operand size. p is a prefix.
 */
static const char one_byte_forms[] = "mmmmbz..mmmmbz.."
				     "mmmmbz..mmmmbz.."
				     "mmmmbzp.mmmmbzp."
				     "mmmmbzp.mmmmbzp."
				     "................"
				     "................"
				     "..mmppppzZbB...."
				     "jjjjjjjjjjjjjjjj"
				     "BZBBmmmmmmmmmmmm"
				     "..........f....."
				     "aaaa....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.mmBZe.w..b.."
				     "mmmmbb..mmmmmmmm"
				     "jjjjbbbbJJfj...."
				     "p.pp..gg......mm";

static const char two_byte_forms[] = "mmmm.........m.B"
				     "mmmmmmmmmmmmmmmm"
				     "rrrr....mmmmmmmm"
				     "................"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmmmmmmm"
				     "JJJJJJJJJJJJJJJJ"
				     "mmmmmmmmmmmmmmmm"
				     "...mBmmm...mBmmm"
				     "mmmmmmmmmmBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm";

struct encoding {
	bool is_64_bit;
	bool other_operand_size, other_address_size, repeat_not_equal;
	uint8_t rex;
	unsigned map; /* 0 for one-byte opcodes, 1 after 0f, and so on */
	uint8_t opcode, modrm;
	bool is_pc_relative;
	int64_t displacement;
};

static uint8_t peek(struct cursor c)
{
	return cursor_u8(&c);
}

static bool is_x87_next(struct cursor c)
{
	uint8_t byte = cursor_u8(&c);
	while (one_byte_forms[byte] == 'p' && c.position < MAX_PREFIXES)
		byte = cursor_u8(&c);
	return (byte & 0xf8) == 0xd8;
}

/* Leaves the first byte that is none in `opcode`. False if the prefixes belong to nothing. */
static bool read_prefixes(struct cursor *c, struct encoding *e)
{
	while (c->position <= MAX_PREFIXES) {
		uint8_t byte = cursor_u8(c);
		bool is_rex = e->is_64_bit && (byte & 0xf0) == 0x40;
		/* As in objdump, a wait is part of the x87 instruction that follows it. */
		bool is_wait = byte == FWAIT && is_x87_next(*c);
		if (one_byte_forms[byte] != 'p' && !is_rex && !is_wait) {
			e->opcode = byte;
			return true;
		}
		if (e->rex) {
			c->position--;
			return false;
		}
		e->rex = is_rex ? byte : 0;
		e->other_operand_size |= byte == 0x66;
		e->other_address_size |= byte == 0x67;
		e->repeat_not_equal |= byte == 0xf2;
	}
	return false;
}

/* VEX, EVEX and XOP take over opcodes, in 32-bit code only their invalid register forms. */
static bool read_vector_prefix(struct cursor *c, struct encoding *e)
{
	if (e->opcode != 0xc4 && e->opcode != 0xc5 && e->opcode != 0x62 && e->opcode != 0x8f)
		return false;
	uint8_t next = peek(*c);
	if (e->opcode == 0x8f ? (next & 0x1f) < 8 : !e->is_64_bit && next < 0xc0)
		return false;
	e->map = e->opcode == 0xc5 ? 1 : next & (e->opcode == 0x62 ? 7U : 0x1fU);
	cursor_skip(c, e->opcode == 0xc5 ? 1 : e->opcode == 0x62 ? 3 : 2);
	e->opcode = cursor_u8(c);
	return true;
}

static char vector_form(const struct encoding *e)
{
	if (e->map == 1 && (e->opcode == 0x77 || two_byte_forms[e->opcode] == 'B'))
		return two_byte_forms[e->opcode];
	if (e->map == 3 || e->map == 8)
		return 'B';
	return e->map == 10 ? 'Z' : 'm';
}

static char read_opcode(struct cursor *c, struct encoding *e)
{
	if (read_vector_prefix(c, e))
		return vector_form(e);
	if (e->opcode != 0x0f) {
		char form = one_byte_forms[e->opcode];
		bool is_32_bit_only = form == 'f' || e->opcode == 0x82 || (e->opcode | 1) == 0xd5;
		if (e->is_64_bit && is_32_bit_only)
			return '.';
		return form;
	}
	e->map = 1;
	e->opcode = cursor_u8(c);
	if (e->opcode != 0x38 && e->opcode != 0x3a)
		return two_byte_forms[e->opcode];
	e->map = e->opcode == 0x38 ? 2 : 3;
	e->opcode = cursor_u8(c);
	return e->map == 2 ? 'm' : 'B';
}

static void read_modrm(struct cursor *c, struct encoding *e)
{
	e->modrm = cursor_u8(c);
	unsigned mode = e->modrm >> 6, base = e->modrm & 7U;
	if (mode == 3)
		return;
	if (!e->is_64_bit && e->other_address_size) {
		cursor_skip(c, !mode && base == 6 ? 2 : mode);
		return;
	}
	e->is_pc_relative = e->is_64_bit && !mode && base == 5;
	if (base == 4)
		base = cursor_u8(c) & 7U;
	if (mode == 1)
		cursor_skip(c, 1);
	else if (mode == 2 || base == 5)
		e->displacement = (int32_t)cursor_u32(c);
}

/* Reads the ModRM, if the form has one, and returns the size of the immediate after it. */
static size_t read_operands(struct cursor *c, struct encoding *e, char form)
{
	bool is_wide = e->rex & 8;
	size_t word = e->other_operand_size && !is_wide ? 2 : 4;
	if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
		read_modrm(c, e);
	switch (form) {
	case 'm': /* AMD's extrq and insertq */
		return e->map == 1 && e->opcode == 0x78 &&
				       (e->other_operand_size || e->repeat_not_equal)
			       ? 2
			       : 0;
	case 'b':
	case 'B':
	case 'j':
	case 'r':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
	case 'J':
		return word;
	case 'v':
		return is_wide ? 8 : word;
	case 'f':
		return word + 2;
	case 'a':
		return (e->is_64_bit ? 8U : 4U) >> e->other_address_size;
	case 'g':
		return (e->modrm >> 3 & 7) > 1 ? 0 : e->opcode == 0xf6 ? 1 : word;
	default:
		return 0;
	}
}

static enum flow flow_of(const struct encoding *e, bool is_relative)
{
	unsigned operation = e->modrm >> 3 & 7U;
	switch (e->map << 8 | e->opcode) {
	case 0xe8:
		return FLOW_CALL;
	case 0xc2:
	case 0xc3:
	case 0xe9:
	case 0xeb:
	case 0x10b: /* ud2 */
		return FLOW_JUMP;
	case 0xff:
		return operation / 2 == 1 ? FLOW_CALL : operation / 2 == 2 ? FLOW_JUMP : FLOW_NEXT;
	default:
		return is_relative ? FLOW_BRANCH : FLOW_NEXT;
	}
}

void scan_x86(struct isa_scanner *scanner, struct cursor *c, struct instruction *in)
{
	(void)scanner;
	struct encoding e = { .is_64_bit = in->isa == ISA_X86_64 };
	if (!read_prefixes(c, &e))
		return;
	char form = read_opcode(c, &e);
	size_t size = read_operands(c, &e, form);
	if (!e.map && e.opcode == 0xc7 && e.modrm == 0xf8) /* xbegin */
		form = 'J';
	bool is_relative = form == 'j' || form == 'J';
	if (is_relative)
		e.displacement = sign_extend(cursor_uint(c, size), form == 'j' ? 8
								   : size == 2 ? 16
									       : 32);
	else
		cursor_skip(c, size);
	in->flow = flow_of(&e, is_relative);
	if (is_relative || e.is_pc_relative)
		scan_set_target(in, in->flow, is_relative ? TARGET_CODE : TARGET_DATA,
				in->address + c->position + (uint64_t)e.displacement);
}
