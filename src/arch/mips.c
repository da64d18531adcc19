/* MIPS32 with MIPS16e, and MIPS64, in either byte order. */
#include <elf.h>

#include "arch/arch.h"
#include "base/macros.h"

enum { SP = 29, RA = 31 };

/* In a file's flags. */
#define USES_MICROMIPS 0x02000000
#define USES_MIPS16 0x04000000

static const uint8_t perf_order[] = { REGISTER_PC, 1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				      11,          12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				      22,          23, 24, 25, 26, 27, 28, SP, 30, RA };

static const uint8_t signal_order[] = { REGISTER_PC, 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,
					10,          11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
					21,          22, 23, 24, 25, 26, 27, 28, SP, 30, RA };

/* The marker is the saved register zero. */
#define SIGNAL_LAYOUT(start)                                                                       \
	{                                                                                          \
		.offset = (start), .slot_size = 8, .order = REGISTER_LIST(signal_order),           \
		.marker_offset = (start) + 8, .marker_mask = UINT32_MAX, .marker = 0               \
	}

static enum isa symbol_isa(const struct arch *arch, struct symbol_marks marks)
{
	bool is_micromips = (marks.other & 0xc0) == 0x80, is_mips16 = (marks.other & 0xf0) == 0xf0;
	if (is_micromips || (marks.is_odd && (marks.file_flags & USES_MICROMIPS)))
		return ISA_UNKNOWN;
	return is_mips16 || marks.is_odd ? arch->elf.compact_isa : arch->elf.isa;
}

/* lw v0, 12(pc); lw v1, 0(v0); move t8, v0; jr v1; move t9, v1; nop; .word SLOT */
static struct plt_stub decode_mips16_stub(struct cursor c)
{
	static const uint16_t code[] = { 0xb203, 0x9a60, 0x651a, 0xeb00, 0x653b, 0x6500 };
	for (size_t i = 0; i < COUNT_OF(code); i++) {
		if (cursor_u16(&c) != code[i])
			return (struct plt_stub){ 0 };
	}
	return (struct plt_stub){ .size = 16, .slot = cursor_u32(&c), .isa = ISA_MIPS16 };
}

/* lui t7, HIGH; lw t9, LOW(t7); and two more
 * or, in .MIPS.stubs: lw t9, -32752(gp); move t7, ra; jalr t9; li t8, SYMBOL */
static struct plt_stub decode_stub(const struct plt_file *file, struct cursor c, uint64_t address)
{
	(void)address;
	struct cursor start = c;
	uint32_t first = cursor_u32(&c), second = cursor_u32(&c);
	uint32_t third = cursor_u32(&c), fourth = cursor_u32(&c);
	struct plt_stub stub = { .size = 16, .isa = file->arch->elf.isa };
	if (first >> 16 == 0x3c0f && (second >> 16 == 0x8df9 || second >> 16 == 0xddf9))
		stub.slot = (first << 16) + (uint64_t)sign_extend(second, 16);
	else if ((first == 0x8f998010 || first == 0xdf998010) && second >> 8 == 0x03e078 &&
		 third == 0x0320f809)
		stub.symbol = fourth & 0xffff;
	else
		return decode_mips16_stub(start);
	return stub;
}

#define EITHER_WORD_SIZE                                                                           \
	.has_mode_bit = true, .samples_have_mode_bit = true, .sign_extends_addresses = true,       \
	.elf.machine = EM_MIPS, .elf.compact_isa = ISA_MIPS16,                                     \
	.elf.mixed_isa_flags = USES_MIPS16 | USES_MICROMIPS, .elf.symbol_isa = symbol_isa,         \
	.elf.dwarf_has_mode_bit = true,                                                            \
	.elf.address_relocations = { { .type = R_MIPS_64, .width = 8 },                            \
				     { .type = R_MIPS_32, .width = 4 } },                          \
	.elf.symbol_count_tag = DT_MIPS_SYMTABNO, .elf.decode_stub = decode_stub,                  \
	.elf.stub_section = ".MIPS.stubs", .user_chains = USER_CHAINS_NONE,                        \
	.chain_fault = "MIPS kernels record no user call chain, so there are no user stacks",      \
	.dumping_kernel = "5.12",                                                                  \
	.dumping_needs = "Linux 5.12 and perf 5.13 (OpenWrt 23.05 has both)"

const struct arch arch_mips = {
	EITHER_WORD_SIZE,
	.name = "mips",
	.spellings = { "mips" },
	.syscalls = { &syscalls_mips_o32 },
	.word_size = 4,
	.elf.isa = ISA_MIPS32,
	.hints = { .paths = { "/ld-musl-mips", "/mipsel-linux", "/mips-linux" },
		   .dwarf_mask = 0x3fffffff,
		   .kernel_entry = "handle_sys" },

	.sp = SP,
	.fp = REGISTER_NONE, /* frames are not chained */
	.link = RA,
	.preserved = 0x40ff0000, /* s0 to s8 */
	.perf_order = REGISTER_LIST(perf_order),

	/* Without and with SA_SIGINFO. */
	.signal_layouts = { SIGNAL_LAYOUT(32), SIGNAL_LAYOUT(184) },
	/* The end of glibc's makecontext, in each byte order: move gp, s1; beqz s0. */
	.stack_starts = { SIGNATURE("\x25\xe0\x20\x02\x07\0\0\x12"),
			  SIGNATURE("\x02\x20\xe0\x25\x12\0\0\x07") },
};

const struct arch arch_mips64 = {
	EITHER_WORD_SIZE,
	.name = "mips64",
	.spellings = { "mips64" },
	.compat = &arch_mips,
	.syscalls = { &syscalls_mips_n64, &syscalls_mips_n32, &syscalls_mips_o32 },
	.numbers_tell_abi = true,
	.word_size = 8,
	.elf.isa = ISA_MIPS64,
	.elf.has_split_relocation_info = true,
	.hints.paths = { "/ld-musl-mips64" },
};
