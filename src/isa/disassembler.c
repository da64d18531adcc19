/* Only capstone's text is used, since its other details change with each major version. */
#include "isa/disassembler.h"

#include <capstone.h>
#include <inttypes.h>
#include <pthread.h>

#include "isa/mips16.h"

#if CS_API_MAJOR >= 6
#define CAPSTONE_ARM64 CS_ARCH_AARCH64
#else
#define CAPSTONE_ARM64 CS_ARCH_ARM64
#endif

#define X86_WAIT 0x9b

static const struct {
	cs_arch arch;
	int mode;
} targets[] = {
	[ISA_X86_64] = { CS_ARCH_X86, CS_MODE_64 },
	[ISA_I386] = { CS_ARCH_X86, CS_MODE_32 },
	[ISA_ARM64] = { CAPSTONE_ARM64, CS_MODE_ARM },
	[ISA_ARM] = { CS_ARCH_ARM, CS_MODE_ARM },
	[ISA_THUMB] = { CS_ARCH_ARM, CS_MODE_THUMB },
	[ISA_MIPS32] = { CS_ARCH_MIPS, CS_MODE_MIPS32 },
	[ISA_MIPS64] = { CS_ARCH_MIPS, CS_MODE_MIPS64 },
};

/* Without `decoded`, this capstone lacks the architecture. */
struct engine {
	bool is_tried;
	csh handle;
	cs_insn *decoded;
};

struct disassembler {
	const struct code_block *block;
	bool intel_syntax;
	/* The second is for ARMv8, which adds to ARM and Thumb but also takes away. */
	struct engine engines[COUNT_OF(targets)][2];
	struct mips16_instruction previous;
	struct buffer mnemonic, operands;
};

struct disassembler *disassembler_new(const struct code_block *block, bool intel_syntax)
{
	struct disassembler *disassembler = xcalloc(1, sizeof(*disassembler));
	disassembler->block = block;
	disassembler->intel_syntax = intel_syntax;
	return disassembler;
}

static void close_engine(struct engine *engine)
{
	if (engine->decoded)
		cs_free(engine->decoded, 1);
	if (engine->handle)
		cs_close(&engine->handle);
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		close_engine(&disassembler->engines[i][0]);
		close_engine(&disassembler->engines[i][1]);
	}
	vec_free(&disassembler->mnemonic);
	vec_free(&disassembler->operands);
	free(disassembler);
}

static void *reallocate(void *memory, size_t size)
{
	return xreallocarray(memory, size, 1);
}

/* capstone does not check all of its allocations. */
static void give_allocator(void)
{
	cs_opt_mem memory = { xmalloc, xcalloc, reallocate, free, vsnprintf };
	cs_option(0, CS_OPT_MEM, (size_t)&memory);
}

static struct engine *engine_for(struct disassembler *disassembler, enum isa isa, bool is_v8)
{
	struct engine *engine = &disassembler->engines[isa][is_v8];
	if (engine->is_tried)
		return engine;
	engine->is_tried = true;
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, give_allocator);
	unsigned mode = (unsigned)targets[isa].mode | (is_v8 ? CS_MODE_V8 : 0U) |
			(disassembler->block->big_endian ? (unsigned)CS_MODE_BIG_ENDIAN : 0U);
	if (cs_open(targets[isa].arch, (cs_mode)mode, &engine->handle) != CS_ERR_OK)
		return engine;
	if (targets[isa].arch == CS_ARCH_X86 && !disassembler->intel_syntax)
		cs_option(engine->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	engine->decoded = cs_malloc(engine->handle);
	return engine;
}

/* NULL unless capstone takes exactly these bytes for one instruction. */
static const cs_insn *decode(struct engine *engine, struct bytes bytes, uint64_t address)
{
	bool is_decoded = engine->decoded && cs_disasm_iter(engine->handle, &bytes.data,
							    &bytes.size, &address, engine->decoded);
	return is_decoded && !bytes.size ? engine->decoded : NULL;
}

/* For some EVEX instructions capstone 4 names a vector register as an address's index, which only
 * gathers and scatters have. The number is right. */
static void put_x86_operands(struct buffer *out, const cs_insn *decoded)
{
	static const char *const registers[] = { "rax", "rcx", "rdx", "rbx", "rsp", "rbp",
						 "rsi", "rdi", "r8",  "r9",  "r10", "r11",
						 "r12", "r13", "r14", "r15" };
	const char *text = decoded->op_str, *address = strpbrk(text, "([");
	const char *index = address ? strstr(address, "mm") : NULL;
	if (index && index < address + strcspn(address, ")]") &&
	    !strstr(decoded->mnemonic, "gather") && !strstr(decoded->mnemonic, "scatter")) {
		char *rest;
		unsigned long number = strtoul(index + strlen("mm"), &rest, 10);
		buffer_append(out, text, (size_t)(index - 1 - text));
		buffer_puts(out, registers[number % COUNT_OF(registers)]);
		text = rest;
	}
	buffer_puts(out, text);
}

static bool put_by_capstone(struct disassembler *disassembler, const struct instruction *in,
			    struct bytes bytes)
{
	cs_arch arch = targets[in->isa].arch;
	if (arch == CS_ARCH_X86 && bytes.size > 1 && bytes.data[0] == X86_WAIT) {
		buffer_puts(&disassembler->mnemonic, "wait; ");
		bytes = (struct bytes){ .data = bytes.data + 1, .size = bytes.size - 1 };
	}
	const cs_insn *decoded =
		decode(engine_for(disassembler, in->isa, false), bytes, in->address);
	if (!decoded && arch == CS_ARCH_ARM)
		decoded = decode(engine_for(disassembler, in->isa, true), bytes, in->address);
	if (!decoded)
		return false;
	buffer_puts(&disassembler->mnemonic, decoded->mnemonic);
	if (arch == CS_ARCH_X86)
		put_x86_operands(&disassembler->operands, decoded);
	else
		buffer_puts(&disassembler->operands, decoded->op_str);
	return true;
}

static bool put_mips16(struct disassembler *disassembler, const struct instruction *in,
		       struct bytes bytes)
{
	struct mips16_instruction previous = disassembler->previous;
	if (!mips16_decode(bytes, in->address, disassembler->block->big_endian, &previous,
			   &disassembler->previous))
		return false;
	mips16_format(&disassembler->previous, &disassembler->mnemonic);
	const char *text = buffer_text(&disassembler->mnemonic);
	size_t length = strcspn(text, " ");
	buffer_puts(&disassembler->operands, text + length + (text[length] == ' '));
	disassembler->mnemonic.count = length;
	return true;
}

static void put_bytes(struct disassembler *disassembler, const struct instruction *in,
		      struct bytes bytes)
{
	const struct code_block *block = disassembler->block;
	struct buffer *operands = &disassembler->operands;
	disassembler->mnemonic.count = 0;
	if (in->isa == ISA_UNKNOWN || in->isa == ISA_X86_64 || in->isa == ISA_I386) {
		buffer_puts(&disassembler->mnemonic, ".byte");
		for (size_t i = 0; i < bytes.size; i++)
			buffer_printf(operands, "%s0x%02x", i ? "," : "", bytes.data[i]);
		return;
	}
	const char *directive = bytes.size == 4 ? ".word" : bytes.size == 2 ? ".short" : ".byte";
	buffer_puts(&disassembler->mnemonic, in->isa == ISA_DATA ? directive : ".inst");
	struct cursor c = cursor_over(bytes, in->isa == ISA_DATA ? block->data_big_endian
								 : block->big_endian);
	size_t width = in->isa == ISA_THUMB ? 2 : bytes.size;
	buffer_puts(operands, "0x");
	while (cursor_left(&c))
		buffer_printf(operands, "%0*" PRIx64, (int)width * 2, cursor_uint(&c, width));
}

static void drop_last_operand(struct buffer *operands)
{
	while (operands->count && !strchr(", ", *vec_last(operands)))
		operands->count--;
}

struct instruction_text disassembler_text(struct disassembler *disassembler,
					  const struct instruction *instruction)
{
	const struct code_block *block = disassembler->block;
	struct bytes bytes = { .data = block->bytes.data + (instruction->address - block->address),
			       .size = instruction->size };
	disassembler->mnemonic.count = disassembler->operands.count = 0;
	bool is_decoded = false;
	if (instruction->isa == ISA_MIPS16)
		is_decoded = put_mips16(disassembler, instruction, bytes);
	else if (instruction->isa != ISA_UNKNOWN && instruction->isa != ISA_DATA)
		is_decoded = put_by_capstone(disassembler, instruction, bytes);
	if (!is_decoded)
		put_bytes(disassembler, instruction, bytes);
	else if (instruction->target_kind == TARGET_CODE)
		drop_last_operand(&disassembler->operands);
	return (struct instruction_text){ .mnemonic = buffer_text(&disassembler->mnemonic),
					  .operands = buffer_text(&disassembler->operands),
					  .is_decoded = is_decoded };
}
