#include "isa/scan.h"

void scanner_mark_data(struct isa_scanner *scanner, const struct instruction *in, uint64_t address,
		       uint64_t size)
{
	const struct code_block *block = scanner->block;
	uint64_t offset = address - block->address;
	if (scanner->has_marked_data || address <= in->address || offset >= block->bytes.size)
		return;
	if (!scanner->is_data)
		scanner->is_data = xcalloc(block->bytes.size, sizeof(bool));
	memset(scanner->is_data + offset, true, MIN(size, block->bytes.size - offset));
}

struct cursor scanner_data_at(const struct isa_scanner *scanner, uint64_t address)
{
	struct cursor c = cursor_over(scanner->block->bytes, scanner->block->data_big_endian);
	cursor_skip(&c, address - scanner->block->address);
	return c;
}
