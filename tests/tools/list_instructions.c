/*
 * list_instructions FILE: prints "ADDRESS<tab>TARGET<tab>TEXT" for all of an ELF file's .text,
 * split as annotate splits a function. TARGET is that of a direct branch or call, or "-".
 */
#include <inttypes.h>
#include <stdio.h>

#include "isa/disassembler.h"
#include "symbols/binary.h"

static void list(const struct code_block *block)
{
	SCOPED(vec_free) struct instructions instructions = { 0 };
	SCOPED(disassembler_free_at) struct disassembler *disassembler =
		disassembler_new(block, false);
	instructions_split(block, &instructions);
	vec_each(in, &instructions) {
		struct instruction_text text = disassembler_text(disassembler, in);
		printf("%" PRIx64 "\t", in->address);
		if (in->target_kind == TARGET_CODE)
			printf("%" PRIx64, in->target);
		else
			printf("-");
		printf("\t%s %s\n", text.mnemonic, text.operands);
	}
}

int main(int argc, char **argv)
{
	SCOPED(binary_close_at) struct binary *binary = NULL;
	struct error *error = argc > 1 ? binary_open(argv[1], &binary) : NULL;
	struct region text;
	error_free(error);
	if (!binary || !binary_section(binary, ".text", &text))
		return 1;
	SCOPED(vec_free) VEC(struct isa_range) ranges = { 0 };
	for (uint64_t offset = 0, until; offset < text.bytes.size; offset = until - text.address) {
		enum isa isa = binary_isa_at(binary, text.address + offset, &until);
		vec_push(&ranges, (struct isa_range){ (uint32_t)offset, isa });
	}
	bool big_endian = binary_is_big_endian(binary);
	list(&(struct code_block){ text.address, text.bytes, big_endian, big_endian, ranges.items,
				   ranges.count });
	return 0;
}
