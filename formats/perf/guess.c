/* Infers the architecture of a capture that has lost its header's features. */
#include "formats/perf/session.h"

/* Debian's library folders, and the names of dynamic loaders. Longer forms come first. */
static const struct {
	const char *part;
	enum arch arch;
} path_hints[] = {
	{ "/x86_64-linux", ARCH_X86_64 },   { "/ld-linux-x86-64", ARCH_X86_64 },
	{ "/ld-musl-x86_64", ARCH_X86_64 }, { "/i386-linux", ARCH_I386 },
	{ "/ld-linux.so.2", ARCH_I386 },    { "/ld-musl-i386", ARCH_I386 },
	{ "/aarch64-linux", ARCH_ARM64 },   { "/ld-linux-aarch64", ARCH_ARM64 },
	{ "/ld-musl-aarch64", ARCH_ARM64 }, { "/lib/arm64/", ARCH_ARM64 },
	{ "/oat/arm64/", ARCH_ARM64 },      { "/arm-linux", ARCH_ARM },
	{ "/ld-linux-armhf", ARCH_ARM },    { "/ld-linux.so.3", ARCH_ARM },
	{ "/ld-musl-arm", ARCH_ARM },       { "/oat/arm/", ARCH_ARM },
	{ "/ld-musl-mips64", ARCH_MIPS64 }, { "/ld-musl-mips", ARCH_MIPS },
	{ "/mipsel-linux", ARCH_MIPS },     { "/mips-linux", ARCH_MIPS },
};

/* The registers that perf asks for with --call-graph dwarf. i386 and ARM ask for the same. */
static const struct {
	uint64_t mask;
	enum arch arch;
} register_hints[] = {
	{ 0xff0fff, ARCH_X86_64 },
	{ UINT64_C(0x1ffffffff), ARCH_ARM64 },
	{ 0x3fffffff, ARCH_MIPS },
};

static enum arch hinted_arch(struct perf_session *session, const char *mapped_path)
{
	while (session->hintless_events < session->attrs.list.count) {
		const struct perf_attr *attr =
			&session->attrs.list.items[session->hintless_events++];
		for (size_t i = 0; i < COUNT_OF(register_hints); i++) {
			if (attr->user_register_mask == register_hints[i].mask)
				return register_hints[i].arch;
		}
	}
	for (size_t i = 0; i < COUNT_OF(path_hints); i++) {
		if (strstr(mapped_path, path_hints[i].part))
			return path_hints[i].arch;
	}
	return ARCH_UNKNOWN;
}

struct error *perf_guess_arch(struct perf_session *session, const char *mapped_path)
{
	if (session->knows_arch || session->guessed_arch)
		return NULL;
	enum arch arch = hinted_arch(session, mapped_path);
	if (!arch)
		return NULL;
	/* The fact is the kernel's architecture, and the hint may come from a 32-bit program. */
	for (enum arch wide = ARCH_UNKNOWN; session->has_64_bit_kernel && arch_names[wide];
	     wide++) {
		if (wide != arch && arch_compat(wide) == arch)
			arch = wide;
	}
	session->guessed_arch = arch;
	return sink_fact(session->sink, FACT_ARCH, arch_names[arch]);
}
