/* Infers the architecture of a capture that has lost its header's features. */
#include "arch/arch.h"
#include "formats/perf/session.h"

static const struct arch *hinted_arch(struct perf_session *session, const char *mapped_path)
{
	while (session->hintless_events < session->attrs.list.count) {
		uint64_t mask =
			session->attrs.list.items[session->hintless_events++].user_register_mask;
		for (const struct arch *const *arch = arch_all; mask && *arch; arch++) {
			if (mask == (*arch)->hints.dwarf_mask)
				return *arch;
		}
	}
	return arch_from_path(mapped_path);
}

struct error *perf_guess_arch(struct perf_session *session, const char *mapped_path)
{
	if (session->knows_arch || session->has_guessed_arch)
		return NULL;
	const struct arch *arch = hinted_arch(session, mapped_path);
	if (!arch_is_known(arch))
		return NULL;
	/* The fact is the kernel's architecture, and the hint may come from a 32-bit program. */
	for (const struct arch *const *wide = arch_all; session->has_64_bit_kernel && *wide;
	     wide++) {
		if ((*wide)->compat == arch)
			arch = *wide;
	}
	session->has_guessed_arch = true;
	session->chains_have_link = arch->chains_have_link;
	return sink_fact(session->sink, FACT_ARCH, arch->name);
}
