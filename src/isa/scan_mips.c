/* The branches of MIPS32 and MIPS16e, their calls through the GOT, and MIPS16e's data. */
#include "isa/scan.h"

enum { T9 = 25, GP = 28 };
enum { SPECIAL = 0, REGIMM = 1, J = 2, JAL = 3, BEQ = 4, ADDIU = 9, COP1 = 17, JALX = 29, LW = 35 };

/* MIPS16 keeps gp in any register, but no structure has offsets as far below zero as the GOT. */
#define HIGHEST_MIPS16_GOT_OFFSET (-0x4000)
/* More than this may be an exception handler, to which no branch leads either. */
#define MAX_UNUSED_LITERAL_BYTES 8

static void jump_to_register(struct isa_scanner *scanner, struct instruction *in, enum flow flow,
			     unsigned number)
{
	in->flow = flow;
	if (scanner->loads[number].offset) {
		in->target_kind = TARGET_GOT;
		in->target = (uint64_t)(int64_t)scanner->loads[number].offset;
		in->addend = scanner->loads[number].addend;
	}
}

static void forget_loads(struct isa_scanner *scanner)
{
	memset(scanner->loads, 0, sizeof(scanner->loads));
}

static enum flow branch_flow(uint32_t word)
{
	unsigned major = word >> 26, rs = word >> 21 & 31, rt = word >> 16 & 31;
	if (major == REGIMM && !(rt & 12))
		return rt & 16 ? FLOW_CALL : rt == 1 && !rs ? FLOW_JUMP : FLOW_BRANCH;
	if (major == BEQ && rs == rt)
		return FLOW_JUMP;
	return (major & ~19U) == BEQ || (major == COP1 && rs == 8) ? FLOW_BRANCH : FLOW_NEXT;
}

void scan_mips(struct isa_scanner *scanner, struct cursor *c, struct instruction *in)
{
	uint32_t word = cursor_u32(c);
	unsigned major = word >> 26, rs = word >> 21 & 31, rt = word >> 16 & 31;
	uint64_t next = in->address + 4;
	if (major == J || major == JAL || major == JALX)
		scan_set_target(in, major == J ? FLOW_JUMP : FLOW_CALL, TARGET_CODE,
				(next & ~UINT64_C(0xfffffff)) | (word & 0x3ffffff) << 2);
	else if (major == SPECIAL && (word & 0x3e) == 8)
		jump_to_register(scanner, in, word & 1 ? FLOW_CALL : FLOW_JUMP, rs);
	else if (branch_flow(word))
		scan_set_target(in, branch_flow(word), TARGET_CODE,
				next + (uint64_t)sign_extend(word, 16) * 4);
	in->has_delay_slot = in->flow != FLOW_NEXT;

	struct got_load *t9 = &scanner->loads[T9];
	if (major == ADDIU && rs == T9 && rt == T9 && !t9->addend)
		t9->addend = (int16_t)word;
	else if (in->has_delay_slot || rt == T9 || (word >> 11 & 31) == T9)
		forget_loads(scanner);
	/* A load in a delay slot is for the code that the branch leads to. */
	if (major == LW && rs == GP && rt == T9 && !scanner->previous.has_delay_slot)
		*t9 = (struct got_load){ .offset = (int16_t)word };
	scanner->previous.has_delay_slot = in->has_delay_slot;
}

static bool is_recent(const struct mips16_instruction *earlier, const struct instruction *in)
{
	return earlier->size && in->address - earlier->address <= SWITCH_BYTES;
}

static void note_target(struct isa_scanner *scanner, uint64_t target)
{
	*idmap_at(&scanner->targets, target, 0) = 1;
	scanner->furthest_target = MAX(scanner->furthest_target, target);
}

/* The table follows the jump, and holds distances from its own start, all with or all without the
 * mode bit. It ends at its bound, or at the first place that something leads to. */
static void mark_jump_table(struct isa_scanner *scanner, const struct instruction *in)
{
	uint64_t start = scanner->table.target;
	size_t width = scanner->entry_size;
	if (!is_recent(&scanner->table, in) || !width || start - in->address > 2 + width + 2)
		return;
	struct cursor c = scanner_data_at(scanner, start);
	int64_t size = 0, end = (int64_t)cursor_left(&c);
	if (is_recent(&scanner->bound, in))
		end = MIN(end, scanner->bound.immediate * (int64_t)width);
	for (uint64_t mode_bit = 0; size + (int64_t)width <= end; size += (int64_t)width) {
		uint64_t target =
			start + (uint64_t)sign_extend(cursor_uint(&c, width), width == 2 ? 16 : 32);
		mode_bit = size ? mode_bit : target % 2;
		if (idmap_get(&scanner->targets, start + (uint64_t)size, 0) ||
		    target % 2 != mode_bit ||
		    target - scanner->block->address >= scanner->block->bytes.size)
			break;
		note_target(scanner, target - mode_bit);
	}
	scanner_mark_data(scanner, in, start, (uint64_t)size);
}

/* A pool may hold words that nothing loads any more. `in` is the last instruction before it. */
static void mark_unused_literals(struct isa_scanner *scanner, const struct instruction *in,
				 uint64_t next)
{
	const struct code_block *block = scanner->block;
	if (!scanner->is_data || next <= scanner->furthest_target)
		return;
	size_t first = ((next + 3) & ~UINT64_C(3)) - block->address, unused = first;
	for (size_t at = first; at <= block->bytes.size && at - unused <= MAX_UNUSED_LITERAL_BYTES;
	     at += 4) {
		if (at == block->bytes.size ? unused == first : !scanner->is_data[at])
			continue;
		scanner_mark_data(scanner, in, block->address + unused, at - unused);
		unused = at + 4;
	}
}

static bool is_jump(const struct mips16_instruction *decoded)
{
	return decoded->operation == MIPS16_BRANCH || decoded->operation == MIPS16_JUMP_REGISTER;
}

static void find_mips16_data(struct isa_scanner *scanner, const struct mips16_instruction *decoded,
			     const struct instruction *in)
{
	struct mips16_instruction *table = &scanner->table;
	switch (decoded->operation) {
	case MIPS16_LOAD_LITERAL:
		scanner_mark_data(scanner, in, decoded->target, 4);
		break;
	case MIPS16_ADDRESS:
		*table = *decoded;
		scanner->entry_size = 0;
		return;
	case MIPS16_BELOW:
		scanner->bound = *decoded;
		break;
	case MIPS16_LOAD_WORD:
		/* Each half of a 64-bit constant. */
		if (is_recent(table, in) && decoded->source == table->destination)
			scanner_mark_data(scanner, in, table->target + (uint64_t)decoded->immediate,
					  4);
		scanner->entry_size = 4;
		break;
	case MIPS16_LOAD_HALF:
		scanner->entry_size = 2;
		break;
	case MIPS16_JUMP_REGISTER:
		mark_jump_table(scanner, in);
		break;
	default:
		break;
	}
	if (decoded->destination == table->destination)
		table->destination = MIPS16_NO_REGISTER;
}

static void track_mips16_loads(struct isa_scanner *scanner,
			       const struct mips16_instruction *decoded)
{
	if (decoded->destination == MIPS16_NO_REGISTER)
		return;
	bool is_from_got = decoded->operation == MIPS16_LOAD_WORD &&
			   decoded->immediate <= HIGHEST_MIPS16_GOT_OFFSET &&
			   !scanner->previous.has_delay_slot;
	bool adds_constant = decoded->operation == MIPS16_ADD &&
			     decoded->source == decoded->destination &&
			     decoded->second == MIPS16_NO_REGISTER;
	struct got_load *load = &scanner->loads[decoded->destination];
	if (adds_constant && !load->addend)
		load->addend = (int16_t)decoded->immediate;
	else
		*load = (struct got_load){ .offset = (int16_t)(is_from_got ? decoded->immediate
									   : 0) };
}

void scan_mips16(struct isa_scanner *scanner, struct cursor *c, struct instruction *in)
{
	static const enum flow flows[MIPS16_BREAK + 1] = {
		[MIPS16_BRANCH] = FLOW_JUMP,        [MIPS16_BRANCH_IF] = FLOW_BRANCH,
		[MIPS16_CALL] = FLOW_CALL,          [MIPS16_CALL_REGISTER] = FLOW_CALL,
		[MIPS16_JUMP_REGISTER] = FLOW_JUMP,
	};
	struct mips16_instruction decoded = { .size = 2 };
	mips16_decode((struct bytes){ .data = c->data, .size = c->size }, in->address,
		      c->big_endian, &scanner->previous, &decoded);
	if (!cursor_skip(c, decoded.size))
		return;
	in->flow = flows[decoded.operation];
	in->has_delay_slot = decoded.has_delay_slot;
	if (decoded.targets_code)
		scan_set_target(in, in->flow, TARGET_CODE, decoded.target);
	else if (in->flow)
		jump_to_register(scanner, in, in->flow, decoded.source % MIPS_REGISTERS);
	find_mips16_data(scanner, &decoded, in);
	if (decoded.targets_code && in->flow != FLOW_CALL)
		note_target(scanner, decoded.target);
	const struct mips16_instruction *last =
		scanner->previous.has_delay_slot ? &scanner->previous : &decoded;
	if (is_jump(last) && !decoded.has_delay_slot)
		mark_unused_literals(scanner, in, in->address + decoded.size);
	track_mips16_loads(scanner, &decoded);
	if (in->flow)
		forget_loads(scanner);
	scanner->previous = decoded;
}
