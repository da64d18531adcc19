#include "unwind/tables/exidx.h"

#include <elf.h>

#include "base/vec.h"

enum { SP = 13, LR = 14, PC = 15 };

#define ENTRY_SIZE 8
#define CANNOT_UNWIND 1
#define COMPACT_MODEL UINT32_C(0x80000000)
#define FINISH 0xb0
/* Three in the first word, and up to 255 more words. */
#define MAX_INSTRUCTION_BYTES 1023

struct instructions {
	uint8_t bytes[MAX_INSTRUCTION_BYTES];
	size_t count;
};

/* The row's frame address serves as the virtual stack pointer. */
static void move_stack(struct rule_row *row, uint64_t distance)
{
	row->cfa.offset = (int32_t)((uint64_t)row->cfa.offset + distance);
}

static bool pop_registers(struct rule_row *row, unsigned mask)
{
	for (unsigned number = 0; number <= PC; number++) {
		if (!(mask & REGISTER_BIT(number)))
			continue;
		row->registers[number] = rule_memory(row->cfa.base, row->cfa.offset);
		move_stack(row, 4);
	}
	if (mask & REGISTER_BIT(PC))
		row->return_register = PC;
	/* Only a signal trampoline pops the stack pointer. */
	row->is_signal_frame |= (mask & REGISTER_BIT(SP)) != 0;
	return mask != 0;
}

/* Floating-point and other coprocessor registers only take up room. */
static bool skip_coprocessor_registers(struct rule_row *row, uint8_t operation, struct cursor *c)
{
	uint64_t count = (operation & 7U) + 1;
	if (operation == 0xb3)
		move_stack(row, (cursor_u8(c) & 15U) * UINT64_C(8) + 12);
	else if (operation == 0xc6 || operation == 0xc8 || operation == 0xc9)
		move_stack(row, (cursor_u8(c) & 15U) * UINT64_C(8) + 8);
	else if (operation == 0xc7)
		move_stack(row, (uint64_t)__builtin_popcount(cursor_u8(c)) * 4);
	else if ((operation & 0xf8) == 0xb8)
		move_stack(row, count * 8 + 4);
	else if ((operation & 0xe8) == 0xc0)
		move_stack(row, count * 8);
	else
		return false;
	return true;
}

static bool execute(struct rule_row *row, uint8_t operation, struct cursor *c)
{
	unsigned low = operation & 15U;
	if (operation < 0x80) {
		uint64_t distance = (operation & 0x3fU) * UINT64_C(4) + 4;
		move_stack(row, operation & 0x40 ? -distance : distance);
		return true;
	}
	if (operation < 0x90)
		return pop_registers(row, (low << 8 | cursor_u8(c)) << 4);
	if (operation < 0xa0) {
		row->cfa = rule_value(low, 0);
		return low != SP && low != PC && row->registers[low].kind == RULE_SAME;
	}
	if (operation < 0xb0)
		return pop_registers(row, ((2U << (low & 7)) - 1) << 4 | (low >> 3) << LR);
	if (operation == 0xb1)
		return pop_registers(row, cursor_u8(c) & 15U);
	if (operation == 0xb2) {
		move_stack(row, 0x204 + cursor_uleb(c) * 4);
		return true;
	}
	return skip_coprocessor_registers(row, operation, c);
}

bool exidx_interpret(struct bytes instructions, struct rule_row *row)
{
	*row = (struct rule_row){ .cfa = rule_value(SP, 0), .return_register = LR };
	struct cursor c = cursor_over(instructions, false);
	while (cursor_left(&c)) {
		uint8_t operation = cursor_u8(&c);
		if (operation == FINISH)
			break;
		if (!execute(row, operation, &c))
			return false;
	}
	return !c.failed;
}

static void take_bytes(struct instructions *out, uint32_t word, unsigned count)
{
	while (count--)
		out->bytes[out->count++] = (uint8_t)(word >> count * 8);
}

/* `c` is at the entry's first word, in the index or in .ARM.extab. */
static bool read_instructions(struct cursor *c, struct instructions *out)
{
	uint32_t word = cursor_u32(c), more = 0;
	if (!(word & COMPACT_MODEL)) {
		/* That was a personality routine. GCC's and LLVM's all use this layout. */
		word = cursor_u32(c);
		more = word >> 24;
		take_bytes(out, word, 3);
	} else if (word >> 24 == 0x80) {
		take_bytes(out, word, 3);
	} else if (word >> 24 <= 0x82) {
		more = word >> 16 & 0xff;
		take_bytes(out, word, 2);
	} else {
		return false;
	}
	while (more--)
		take_bytes(out, cursor_u32(c), 4);
	return !c->failed;
}

/* Follows the 31-bit relative pointer at `offset`. */
static uint32_t pointer_at(const struct region *index, size_t offset, bool big_endian)
{
	uint32_t word = load_u32(index->bytes.data + offset, big_endian);
	return (uint32_t)(index->address + offset + (uint64_t)sign_extend(word, 31));
}

bool exidx_find(struct binary *binary, uint64_t address, struct rule_row *row)
{
	struct region table;
	if (!binary_segment(binary, PT_ARM_EXIDX, &table))
		return false;
	bool big_endian = binary_is_big_endian(binary);
	size_t low = count_while(i, table.bytes.size / ENTRY_SIZE,
				 (pointer_at(&table, i * ENTRY_SIZE, big_endian) & ~1U) <= address);
	if (!low)
		return false;

	uint64_t offset = low * ENTRY_SIZE - 4;
	uint32_t word = load_u32(table.bytes.data + offset, big_endian);
	if (word == CANNOT_UNWIND)
		return false;
	if (!(word & COMPACT_MODEL)) {
		uint32_t entry = pointer_at(&table, offset, big_endian);
		if (!binary_region_at(binary, entry, &table))
			return false;
		offset = entry - table.address;
	}
	struct cursor c = cursor_over(table.bytes, big_endian);
	cursor_seek(&c, offset);
	struct instructions instructions = { .count = 0 };
	return read_instructions(&c, &instructions) &&
	       exidx_interpret(
		       (struct bytes){ .data = instructions.bytes, .size = instructions.count },
		       row);
}
