/*
 * All that differs from one CPU to another, in one descriptor for each.
 *
 * To add a CPU, write src/arch/NAME.c, declare its descriptor below, and list it in arch.c. Any
 * member that is left out turns off only what needs it.
 *
 *  - To name functions and lines: `name`, `spellings`, `word_size` and `elf.machine`. Add
 *    `elf.decode_stub` for calls through the PLT, and `elf.address_relocations` for the lines of
 *    kernel modules.
 *  - To know a capture that has lost its header, and a kallsyms from another machine: `hints`.
 *  - To unwind by .eh_frame and .debug_frame: the registers, from `sp` to `perf_order`.
 *  - To go on through signal handlers and coroutines: `signal_layouts` and the signatures.
 *  - To unwind where tables are not enough, and to check frame-pointer chains: a struct analyser
 *    in src/unwind/cpu, and its row in src/unwind/analyser.c.
 *  - To name system calls: `syscalls`, from a line in scripts/syscall-tables.
 *  - To annotate: an enum isa for `elf.isa`, with a scanner and capstone's mode in src/isa.
 *
 * Then record the workloads of scripts/capture on it, and add it to docs/unwinding.md.
 */
#pragma once

#include "arch/syscall_tables.h"
#include "base/cursor.h"
#include "base/vocabulary.h"

struct arch;

/* Registers go by their DWARF numbers. Higher ones never help to find a caller. */
#define REGISTER_COUNT 32
#define REGISTER_BIT(number) (UINT32_C(1) << (number))
/* In lists of registers. */
#define REGISTER_PC 0xfe
#define REGISTER_NONE 0xff
#define REGISTER_LIST(array)                                                                       \
	{                                                                                          \
		.data = (array), .size = sizeof(array)                                             \
	}

/* What decoding a PLT needs to know of its file. */
struct plt_file {
	const struct arch *arch;
	uint64_t got;
};

struct plt_stub {
	uint64_t size;   /* 0 if there is none here */
	uint64_t slot;   /* through which it jumps */
	uint32_t symbol; /* of a stub that has no slot */
	enum isa isa;
};

/* What a file says of a symbol's code. */
struct symbol_marks {
	uint32_t file_flags;
	uint8_t type, other;
	bool is_odd;
};

struct arch_elf {
	uint16_t machine;
	enum isa isa;
	enum isa compact_isa;     /* the one that the mode bit stands for */
	bool always_mixes_isas;   /* a file's header does not say whether it has both */
	uint32_t mixed_isa_flags; /* with any of these, it may */
	/* NULL if all symbols are in `isa`. */
	enum isa (*symbol_isa)(const struct arch *arch, struct symbol_marks marks);
	enum isa mapping_symbols['z' - 'a' + 1]; /* what starts at "$a" and the like */
	bool dwarf_has_mode_bit;

	/* A big-endian file may hold little-endian code: always, or if it has this flag. */
	bool has_little_code;
	uint32_t little_code_flag;

	/* Those that fill in an address, which the DWARF of a kernel module needs. */
	struct {
		uint16_t type, width;
	} address_relocations[2];
	bool has_split_relocation_info; /* a symbol and four single bytes, in place of r_info */
	uint64_t symbol_count_tag;      /* in the dynamic section, if it has one for that */

	/* `code` reads in the byte order of instructions. NULL if stubs get no names. */
	struct plt_stub (*decode_stub)(const struct plt_file *file, struct cursor code,
				       uint64_t address);
	const char *stub_section; /* beside .plt and its kin */
	uint32_t got_relocation;  /* of the slots that the stubs of .plt.got use */
};

struct arch_hints {
	const char *paths[6]; /* parts of library folders, and of the dynamic loader's name */
	uint64_t dwarf_mask;  /* the registers of --call-graph dwarf, if no other has the same */
	const char *kernel_entry; /* the symbol at which system calls enter */
};

/* What the kernel's user call chains are worth. */
enum user_chains {
	USER_CHAINS_USUAL,
	USER_CHAINS_RARE, /* compilers seldom make the frame record that it looks for */
	USER_CHAINS_NONE,
};

/* Where the kernel leaves the interrupted registers, from the trampoline's stack pointer. */
struct signal_layout {
	unsigned offset, slot_size;
	struct bytes order; /* the register in each slot */
	/* A 32-bit word by which the frame is recognised. */
	unsigned marker_offset;
	uint32_t marker_mask, marker;
};

/* Code by which an address is recognised. It begins `back` bytes before it. */
struct signature {
	const char *bytes;
	unsigned size, back;
};

#define SIGNATURE(text, ...)                                                                       \
	{                                                                                          \
		.bytes = (text), .size = sizeof(text) - 1, __VA_ARGS__                             \
	}

struct arch {
	const char *name;
	const char *spellings[5];  /* how `uname -m`, simpleperf and Debian begin its name */
	const struct arch *compat; /* the 32-bit CPU whose programs it runs too, or NULL */
	unsigned word_size;
	bool has_mode_bit; /* an odd code address means `elf.compact_isa` */
	bool samples_have_mode_bit;
	bool sign_extends_addresses; /* so their size does not show the kernel's word size */

	struct arch_elf elf;
	struct arch_hints hints;

	const struct syscall_table *syscalls[3]; /* no number is in two */
	bool numbers_tell_abi;                   /* so those tables serve its 32-bit programs too */

	/* For advice on recording. */
	enum user_chains user_chains;
	const char *chain_fault; /* why they are not USER_CHAINS_USUAL */
	/* It records the link register in place of the return address of the first frame record. */
	bool chains_have_link;
	const char *dumping_kernel; /* with USER_CHAINS_NONE: the first that dumps stacks */
	const char *dumping_needs;  /* that, and whatever else it takes */

	uint8_t sp, fp, link; /* fp and link may be REGISTER_NONE */
	uint8_t pc;           /* if tables can read it, as those for an x86 PLT do; else 0 */
	uint32_t preserved;   /* across calls */
	struct bytes
		perf_order; /* the register for each bit of perf's mask; empty if not unwound */
	unsigned frame_record_below; /* how far below the frame pointer its record begins */
	bool has_exidx, signs_pointers;
	/* Every function that calls another keeps a frame record, anywhere in its frame. */
	bool requires_frame_records;
	/* A function can return without the link register, and so leave a stale one behind. */
	bool link_can_be_stale;
	unsigned simpleperf_adjustment; /* what it subtracts from the addresses in a chain */

	struct signal_layout signal_layouts[2];
	/* Return addresses that no call precedes: of signal handlers, and of the first function
	 * of a coroutine. */
	struct signature signal_returns[6], stack_starts[3];
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_arm, arch_mips, arch_mips64,
	arch_riscv64;
/* Ends in NULL. */
extern const struct arch *const arch_all[];
/* Has only a name. It is not in the list, and stands in wherever a search finds nothing. */
extern const struct arch arch_unknown;

static inline bool arch_is_known(const struct arch *arch)
{
	return arch != &arch_unknown;
}

/* The 32-bit CPU whose programs `arch` runs, which may be itself. */
static inline const struct arch *arch_compat(const struct arch *arch)
{
	return arch->compat ? arch->compat : arch;
}

/* Takes any of the spellings, or NULL. */
const struct arch *arch_from_name(const char *name);
/* Goes by the hints. */
const struct arch *arch_from_path(const char *path);
const struct arch *arch_from_elf(uint16_t machine, bool is_64_bit);

/* NULL if it has no call with that number. */
const char *arch_syscall_name(const struct arch *arch, uint64_t number);

/* Of all the code in an ELF file with these flags; ISA_UNKNOWN if it may mix two. */
enum isa arch_file_isa(const struct arch *arch, uint32_t file_flags);
enum isa arch_symbol_isa(const struct arch *arch, struct symbol_marks marks);
