/* x86_64 and i386. */
#include <elf.h>

#include "arch/arch.h"

/* [endbr] [bnd] jmp *SLOT [push INDEX; jmp RESOLVER] */
static struct plt_stub decode_stub(const struct plt_file *file, struct cursor c, uint64_t address)
{
	struct plt_stub stub = { .isa = file->arch->elf.isa };
	if (address % 8)
		return stub;
	bool is_marked =
		cursor_take(&c, "\xf3\x0f\x1e\xfa", 4) || cursor_take(&c, "\xf3\x0f\x1e\xfb", 4);
	cursor_take(&c, "\xf2", 1);
	if (cursor_take(&c, "\xff\x25", 2))
		stub.slot = stub.isa == ISA_X86_64 ? address + c.position + 4 : 0;
	else if (cursor_take(&c, "\xff\xa3", 2))
		stub.slot = file->got;
	else
		return stub;
	stub.slot += (uint64_t)sign_extend(cursor_u32(&c), 32);
	stub.size = is_marked || cursor_take(&c, "\x68", 1) ? 16 : 8;
	return stub;
}

/* Go's goexit starts with a nop and a call, and goroutines return to the call. */
#define GOEXIT SIGNATURE("\xcc\x90\xe8", .back = 2)

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

static const uint8_t perf_order_64[] = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, REGISTER_PC,
					 /* The flags and six segment registers. */
					 REGISTER_NONE, REGISTER_NONE, REGISTER_NONE, REGISTER_NONE,
					 REGISTER_NONE, REGISTER_NONE, REGISTER_NONE, R8, R9, R10,
					 R11, R12, R13, R14, R15 };

static const uint8_t signal_order_64[] = { R8,  R9,  R10, R11, R12, R13, R14, R15,        RDI,
					   RSI, RBP, RBX, RDX, RAX, RCX, RSP, REGISTER_PC };

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.spellings = { "x86_64", "amd64" },
	.compat = &arch_i386,
	.syscalls = { &syscalls_x86_64 },
	.word_size = 8,
	.elf = { .machine = EM_X86_64,
		 .isa = ISA_X86_64,
		 .address_relocations = { { .type = R_X86_64_64, .width = 8 },
					  { .type = R_X86_64_32, .width = 4 } },
		 .decode_stub = decode_stub,
		 .got_relocation = R_X86_64_GLOB_DAT },
	.hints = { .paths = { "/x86_64-linux", "/ld-linux-x86-64", "/ld-musl-x86_64" },
		   .dwarf_mask = 0xff0fff,
		   .kernel_entry = "entry_SYSCALL_64" },

	.sp = RSP,
	.fp = RBP,
	.link = REGISTER_NONE,
	.pc = RIP,
	.preserved = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) | REGISTER_BIT(R13) |
		     REGISTER_BIT(R14) | REGISTER_BIT(R15),
	.perf_order = REGISTER_LIST(perf_order_64),
	.simpleperf_adjustment = 1,

	/* The marker is the user's code segment. */
	.signal_layouts = { { .offset = 40,
			      .slot_size = 8,
			      .order = REGISTER_LIST(signal_order_64),
			      .marker_offset = 184,
			      .marker_mask = 0xffff,
			      .marker = 0x33 } },
	/* rt_sigreturn, with its number put in rax or eax. */
	.signal_returns = { SIGNATURE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"),
			    SIGNATURE("\xb8\x0f\0\0\0\x0f\x05") },
	/* glibc's __start_context, without and with endbr64. */
	.stack_starts = { SIGNATURE("\x48\x89\xdc\x48\x8b\x3c\x24"),
			  SIGNATURE("\xf3\x0f\x1e\xfa\x48\x89\xdc"), GOEXIT },
};

enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

static const uint8_t perf_order_32[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, REGISTER_PC };

static const uint8_t signal_order_32[] = { EDI, ESI, EBP,           ESP,           EBX,        EDX,
					   ECX, EAX, REGISTER_NONE, REGISTER_NONE, REGISTER_PC };

/* The marker is the code segment: 0x73, or 0x23 on a 64-bit kernel. */
#define SIGNAL_LAYOUT_32(start)                                                                    \
	{                                                                                          \
		.offset = (start), .slot_size = 4, .order = REGISTER_LIST(signal_order_32),        \
		.marker_offset = (start) + 44, .marker_mask = 0xffaf, .marker = 0x23               \
	}

const struct arch arch_i386 = {
	.name = "i386",
	.spellings = { "x86", "i386", "i486", "i586", "i686" },
	.syscalls = { &syscalls_i386 },
	.word_size = 4,
	.elf = { .machine = EM_386,
		 .isa = ISA_I386,
		 .address_relocations = { { .type = R_386_32, .width = 4 } },
		 .decode_stub = decode_stub,
		 .got_relocation = R_386_GLOB_DAT },
	.hints = { .paths = { "/i386-linux", "/ld-linux.so.2", "/ld-musl-i386" },
		   .kernel_entry = "entry_INT80_32" },

	.sp = ESP,
	.fp = EBP,
	.link = REGISTER_NONE,
	.pc = EIP,
	.preserved = REGISTER_BIT(EBX) | REGISTER_BIT(EBP) | REGISTER_BIT(ESI) | REGISTER_BIT(EDI),
	.perf_order = REGISTER_LIST(perf_order_32),
	.simpleperf_adjustment = 1,

	/* Each without and with SA_SIGINFO. */
	.signal_layouts = { SIGNAL_LAYOUT_32(20), SIGNAL_LAYOUT_32(176) },
	.signal_returns = { SIGNATURE("\x58\xb8\x77\0\0\0\xcd\x80"),
			    SIGNATURE("\xb8\xad\0\0\0\xcd\x80") },
	/* The end of glibc's makecontext. */
	.stack_starts = { SIGNATURE("\x8d\x24\x9c"), GOEXIT },
};
