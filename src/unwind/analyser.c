#include "unwind/analyser.h"

static const struct {
	const struct arch *arch;
	const struct analyser *analyser;
} analysers[] = {
	{ &arch_x86_64, &analyser_x86 },  { &arch_i386, &analyser_x86 },
	{ &arch_arm64, &analyser_arm64 }, { &arch_arm, &analyser_arm },
	{ &arch_mips, &analyser_mips },   { &arch_riscv64, &analyser_riscv },
};

const struct analyser *analyser_of(const struct arch *arch)
{
	static const struct analyser none = { 0 };
	for (size_t i = 0; i < COUNT_OF(analysers); i++) {
		if (analysers[i].arch == arch)
			return analysers[i].analyser;
	}
	return &none;
}
