#include "isa/scan.h"

#define WORD_BYTES 4

static void (*const scanners[])(struct isa_scanner *, struct cursor *, struct instruction *) = {
	[ISA_X86_64] = scan_x86,  [ISA_I386] = scan_x86,      [ISA_ARM64] = scan_arm64,
	[ISA_ARM] = scan_arm,     [ISA_THUMB] = scan_thumb,   [ISA_MIPS32] = scan_mips,
	[ISA_MIPS64] = scan_mips, [ISA_MIPS16] = scan_mips16,
};

/* How many of the next `most` bytes are data if the first is, or code if it is not. */
static size_t count_alike(const struct isa_scanner *scanner, size_t offset, size_t most)
{
	size_t count = scanner->is_data ? 1 : most;
	while (count < most && scanner->is_data[offset + count] == scanner->is_data[offset])
		count++;
	return count;
}

/* Words, but for what alignment leaves over. */
static uint8_t data_size(uint64_t address, size_t room)
{
	size_t size = MIN(WORD_BYTES - address % WORD_BYTES, room);
	return (uint8_t)(size != 3 ? size : address % 2 ? 1 : 2);
}

static struct instruction scan_one(struct isa_scanner *scanner, enum isa isa, size_t offset,
				   size_t end)
{
	const struct code_block *block = scanner->block;
	struct instruction in = { .address = block->address + offset, .isa = isa };
	size_t room = end - offset;
	if (isa != ISA_DATA && scanner->is_data) {
		room = count_alike(scanner, offset, MIN(room, WORD_BYTES));
		in.isa = scanner->is_data[offset] ? ISA_DATA : isa;
	}
	if (scanners[in.isa]) {
		struct cursor c = { .data = block->bytes.data + offset,
				    .size = room,
				    .position = 0,
				    .big_endian = block->big_endian };
		scanners[in.isa](scanner, &c, &in);
		in.size = (uint8_t)c.position;
		if (!c.failed)
			return in;
		in = (struct instruction){ .address = in.address, .isa = ISA_DATA };
	}
	in.size = data_size(in.address, room);
	return in;
}

void instructions_split(const struct code_block *block, struct instructions *out)
{
	struct isa_scanner scanner = { .block = block };
	out->count = 0;
	for (size_t i = 0; i < block->range_count; i++)
		scanner.has_marked_data |= block->ranges[i].isa == ISA_DATA;
	for (size_t i = 0; i < block->range_count; i++) {
		const struct isa_range *range = &block->ranges[i];
		size_t end = i + 1 < block->range_count ? range[1].offset : block->bytes.size;
		for (size_t offset = range->offset; offset < end; offset += vec_last(out)->size)
			vec_push(out, scan_one(&scanner, range->isa, offset, end));
	}
	free(scanner.is_data);
	idmap_free(&scanner.targets);
}

size_t instructions_find(const struct instructions *instructions, uint64_t address)
{
	const struct instruction *items = instructions->items;
	size_t count = count_while(i, instructions->count, items[i].address <= address);
	bool is_inside = count && address - items[count - 1].address < items[count - 1].size;
	return is_inside ? count - 1 : instructions->count;
}
