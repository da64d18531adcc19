#include <elf.h>

#include "arch/arch.h"

enum { FP = 29, LR = 30, SP = 31 };

#define FPSIMD_MAGIC 0x46508001

static const uint8_t order[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, REGISTER_PC };

/* [bti c] adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; [autia1716] br x17 */
static struct plt_stub decode_stub(const struct plt_file *file, struct cursor c, uint64_t address)
{
	(void)file;
	cursor_take(&c, "\x5f\x24\x03\xd5", 4);
	uint64_t page = (address + c.position) & ~UINT64_C(0xfff);
	uint32_t adrp = cursor_u32(&c), load = cursor_u32(&c);
	cursor_skip(&c, 4);
	cursor_take(&c, "\x9f\x21\x03\xd5", 4);
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211 ||
	    cursor_u32(&c) != 0xd61f0220)
		return (struct plt_stub){ 0 };
	page += (uint64_t)sign_extend((adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3), 21) << 12;
	return (struct plt_stub){ .size = c.position,
				  .slot = page + (uint64_t)(load >> 10 & 0xfff) * 8,
				  .isa = ISA_ARM64 };
}

const struct arch arch_arm64 = {
	.name = "arm64",
	.spellings = { "aarch64", "arm64" },
	.compat = &arch_arm,
	.syscalls = { &syscalls_arm64 },
	.word_size = 8,
	.elf = { .machine = EM_AARCH64,
		 .isa = ISA_ARM64,
		 .mapping_symbols = { ['x' - 'a'] = ISA_ARM64, ['d' - 'a'] = ISA_DATA },
		 .has_little_code = true,
		 .address_relocations = { { .type = R_AARCH64_ABS64, .width = 8 },
					  { .type = R_AARCH64_ABS32, .width = 4 } },
		 .decode_stub = decode_stub },
	.hints = { .paths = { "/aarch64-linux", "/ld-linux-aarch64", "/ld-musl-aarch64",
			      "/lib/arm64/", "/oat/arm64/" },
		   .dwarf_mask = UINT64_C(0x1ffffffff),
		   .kernel_entry = "el0_svc" },

	.sp = SP,
	.fp = FP,
	.link = LR,
	.preserved = 0x3ff80000, /* x19 to x29 */
	.perf_order = REGISTER_LIST(order),
	.signs_pointers = true,
	.requires_frame_records = true,
	.simpleperf_adjustment = 2,

	.signal_layouts = { { .offset = 312,
			      .slot_size = 8,
			      .order = REGISTER_LIST(order),
			      .marker_offset = 592,
			      .marker_mask = UINT32_MAX,
			      .marker = FPSIMD_MAGIC } },
	.signal_returns = { SIGNATURE("\x68\x11\x80\xd2\x01\0\0\xd4") }, /* rt_sigreturn */
	/* glibc's __startcontext, and Go's goexit, which starts with a move of x0 to itself. */
	.stack_starts = { SIGNATURE("\xe0\x03\x13\xaa"), SIGNATURE("\xe0\x03\0\xaa", .back = 4) },
};
