#include "arch/arch.h"

#include "base/macros.h"
#include "base/text.h"

const struct arch *const arch_all[] = { &arch_x86_64, &arch_i386,   &arch_arm64,   &arch_arm,
					&arch_mips,   &arch_mips64, &arch_riscv64, NULL };

const struct arch arch_unknown = { .name = "unknown" };

/* The longest match wins, since "arm" also begins "arm64". */
struct best_match {
	const struct arch *arch;
	size_t length;
};

static void consider(struct best_match *best, const struct arch *arch, const char *match)
{
	if (strlen(match) > best->length)
		*best = (struct best_match){ .arch = arch, .length = strlen(match) };
}

const struct arch *arch_from_name(const char *name)
{
	struct best_match best = { .arch = &arch_unknown };
	for (const struct arch *const *arch = arch_all; name && *arch; arch++) {
		for (size_t i = 0; i < COUNT_OF((*arch)->spellings); i++) {
			const char *spelling = (*arch)->spellings[i];
			if (spelling && text_starts_with(name, spelling))
				consider(&best, *arch, spelling);
		}
	}
	return best.arch;
}

const struct arch *arch_from_path(const char *path)
{
	struct best_match best = { .arch = &arch_unknown };
	for (const struct arch *const *arch = arch_all; *arch; arch++) {
		for (size_t i = 0; i < COUNT_OF((*arch)->hints.paths); i++) {
			const char *part = (*arch)->hints.paths[i];
			if (part && strstr(path, part))
				consider(&best, *arch, part);
		}
	}
	return best.arch;
}

const struct arch *arch_from_elf(uint16_t machine, bool is_64_bit)
{
	const struct arch *found = &arch_unknown;
	for (const struct arch *const *arch = arch_all; *arch; arch++) {
		if ((*arch)->elf.machine == machine &&
		    (!arch_is_known(found) || ((*arch)->word_size == 8) == is_64_bit))
			found = *arch;
	}
	return found;
}

const char *arch_syscall_name(const struct arch *arch, uint64_t number)
{
	for (size_t i = 0; i < COUNT_OF(arch->syscalls) && arch->syscalls[i]; i++) {
		const struct syscall_table *table = arch->syscalls[i];
		if (number - table->first < table->count)
			return table->names[number - table->first];
	}
	return NULL;
}

enum isa arch_file_isa(const struct arch *arch, uint32_t file_flags)
{
	bool may_mix = arch->elf.always_mixes_isas || (file_flags & arch->elf.mixed_isa_flags);
	return may_mix ? ISA_UNKNOWN : arch->elf.isa;
}

enum isa arch_symbol_isa(const struct arch *arch, struct symbol_marks marks)
{
	return arch->elf.symbol_isa ? arch->elf.symbol_isa(arch, marks) : arch->elf.isa;
}
