/* 32-bit ARM, with Thumb. */
#include <elf.h>

#include "arch/arch.h"

enum { SP = 13, LR = 14 };

static const uint8_t signal_order[] = { 0, 1, 2,  3,  4,  5,  6,  7,
					8, 9, 10, 11, 12, SP, LR, REGISTER_PC };

/* An arm64 kernel has the same first fifteen, but keeps the pc in bit 32. */
#define UNUSED_4 REGISTER_NONE, REGISTER_NONE, REGISTER_NONE, REGISTER_NONE
static const uint8_t perf_order[] = {
	0,  1,  2,  3,  4,           5,        6,        7,        8,        9,          10,
	11, 12, SP, LR, REGISTER_PC, UNUSED_4, UNUSED_4, UNUSED_4, UNUSED_4, REGISTER_PC
};

/* The marker is user mode, in the status register. */
#define SIGNAL_LAYOUT(start)                                                                       \
	{                                                                                          \
		.offset = (start), .slot_size = 4, .order = REGISTER_LIST(signal_order),           \
		.marker_offset = (start) + 64, .marker_mask = 0x1f, .marker = 0x10                 \
	}

static enum isa symbol_isa(const struct arch *arch, struct symbol_marks marks)
{
	if (marks.type == STT_NOTYPE)
		return ISA_UNKNOWN;
	return marks.is_odd ? arch->elf.compact_isa : arch->elf.isa;
}

static uint32_t immediate_of(uint32_t instruction)
{
	unsigned rotation = (instruction >> 8 & 15) * 2;
	uint32_t value = instruction & 0xff;
	return value >> rotation | value << (32 - rotation) % 32;
}

/* [bx pc; nop] add ip, pc, A; add ip, ip, B...; ldr pc, [ip, C]!
 * or ldr ip, [pc, 4]; add ip, ip, pc; ldr pc, [ip]; .word DISTANCE */
static struct plt_stub decode_stub(const struct plt_file *file, struct cursor c, uint64_t address)
{
	(void)file;
	struct cursor thumb = c;
	bool starts_in_thumb = cursor_u16(&thumb) == 0x4778;
	cursor_skip(&c, starts_in_thumb ? 4 : 0);
	struct plt_stub stub = { .slot = address + c.position + 8,
				 .isa = starts_in_thumb ? ISA_UNKNOWN : ISA_ARM };
	uint32_t next = cursor_u32(&c);
	if (next == 0xe59fc004 && (cursor_u32(&c) == 0xe08cc00f) && cursor_u32(&c) == 0xe59cf000) {
		stub.slot += 4 + (uint64_t)cursor_u32(&c);
		stub.size = c.position;
	} else if (next >> 12 == 0xe28fc) {
		do {
			stub.slot += immediate_of(next);
			next = cursor_u32(&c);
		} while (next >> 12 == 0xe28cc && c.position < 20);
		stub.slot += next & 0xfff;
		stub.size = next >> 12 == 0xe5bcf ? c.position : 0;
	}
	return stub;
}

const struct arch arch_arm = {
	.name = "arm",
	.spellings = { "arm" },
	.syscalls = { &syscalls_arm, &syscalls_arm_private },
	.word_size = 4,
	.has_mode_bit = true,
	.elf = { .machine = EM_ARM,
		 .isa = ISA_ARM,
		 .compact_isa = ISA_THUMB,
		 .always_mixes_isas = true,
		 .symbol_isa = symbol_isa,
		 .mapping_symbols = { ['a' - 'a'] = ISA_ARM,
				      ['t' - 'a'] = ISA_THUMB,
				      ['d' - 'a'] = ISA_DATA },
		 .little_code_flag = EF_ARM_BE8,
		 .address_relocations = { { .type = R_ARM_ABS32, .width = 4 } },
		 .decode_stub = decode_stub },
	.hints = { .paths = { "/arm-linux", "/ld-linux-armhf", "/ld-linux.so.3", "/ld-musl-arm",
			      "/oat/arm/" },
		   .kernel_entry = "vector_swi" },

	.user_chains = USER_CHAINS_RARE,
	.chain_fault =
		"frame-pointer chains are seldom right on 32-bit ARM, and never in Thumb code",

	.sp = SP,
	.fp = REGISTER_NONE, /* compilers and modes disagree on the frame record */
	.link = LR,
	.preserved = 0x0ff0, /* r4 to r11 */
	.perf_order = REGISTER_LIST(perf_order),
	.has_exidx = true,
	.link_can_be_stale = true,
	.simpleperf_adjustment = 2,

	/* Without and with SA_SIGINFO. */
	.signal_layouts = { SIGNAL_LAYOUT(32), SIGNAL_LAYOUT(160) },
	/* sigreturn and rt_sigreturn, in ARM, Thumb-2 and Thumb. */
	.signal_returns = { SIGNATURE("\x77\x70\xa0\xe3\0\0\0\xef"),
			    SIGNATURE("\xad\x70\xa0\xe3\0\0\0\xef"),
			    SIGNATURE("\x4f\xf0\x77\x07\0\xdf"),
			    SIGNATURE("\x4f\xf0\xad\x07\0\xdf"), SIGNATURE("\x77\x27\0\xdf"),
			    SIGNATURE("\xad\x27\0\xdf") },
	.stack_starts = { SIGNATURE("\x04\0\xb0\xe1") }, /* glibc's __startcontext */
};
