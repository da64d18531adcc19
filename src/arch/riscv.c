#include <elf.h>

#include "arch/arch.h"

enum { RA = 1, SP = 2, FP = 8 };

/* x0 is always zero, so perf and signal frames have the pc in its place. */
static const uint8_t order[] = { REGISTER_PC, RA, SP, 3,  4,  5,  6,  7,  FP, 9,  10,
				 11,          12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				 22,          23, 24, 25, 26, 27, 28, 29, 30, 31 };

/* auipc t3, HIGH; ld t3, LOW(t3); jalr t1, t3; nop */
static struct plt_stub decode_stub(const struct plt_file *file, struct cursor c, uint64_t address)
{
	(void)file;
	uint32_t auipc = cursor_u32(&c), load = cursor_u32(&c);
	if ((auipc & 0xfff) != 0xe17 || (load & 0xfffff) != 0xe3e03 || cursor_u32(&c) != 0xe0367)
		return (struct plt_stub){ 0 };
	int64_t distance = sign_extend(auipc & 0xfffff000, 32) + sign_extend(load >> 20, 12);
	return (struct plt_stub){ .size = 16, .slot = address + (uint64_t)distance };
}

const struct arch arch_riscv64 = {
	.name = "riscv64",
	.spellings = { "riscv64" },
	.syscalls = { &syscalls_arm64 }, /* both have the kernel's generic numbers */
	.word_size = 8,
	.elf = { .machine = EM_RISCV, .has_little_code = true, .decode_stub = decode_stub },
	.hints = { .paths = { "/riscv64-linux", "/ld-linux-riscv64", "/ld-musl-riscv64" },
		   .dwarf_mask = UINT32_MAX,
		   .kernel_entry = "do_trap_ecall_u" },

	.user_chains = USER_CHAINS_RARE,
	.chain_fault = "a RISC-V kernel's frame-pointer chains skip a caller or end early",
	.chains_have_link = true,

	.sp = SP,
	.fp = FP,
	.link = RA,
	.preserved = 0x0ffc0300, /* s0 to s11 */
	.perf_order = REGISTER_LIST(order),
	.frame_record_below = 16,

	/* After the siginfo come uc_flags, which are always zero. */
	.signal_layouts = { { .offset = 304,
			      .slot_size = 8,
			      .order = REGISTER_LIST(order),
			      .marker_offset = 128,
			      .marker_mask = UINT32_MAX } },
	.signal_returns = { SIGNATURE("\x93\x08\xb0\x08\x73\0\0\0") }, /* rt_sigreturn */
};
