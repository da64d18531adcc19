/*
 * A kallsyms has no build id, and the kernel lies elsewhere on each boot. So its symbols are moved
 * to the recorded place, and checked against whatever the capture shows.
 */
#pragma once

#include "symbolize/state.h"

/* The symbols of a vmlinux or of a kallsyms, before they are trusted. */
struct kernel_source {
	bool is_running; /* it is the host's own, and the build ids agree */
	struct kernel_symbols *symbols;
	uint64_t shift;
};

/* Sets the source's shift. Returns why it cannot be this kernel's, or NULL. */
const char *kernel_source_place(struct symbolizer *symbolizer, const struct run_symbols *run,
				struct kernel_source *source, bool is_verified);

/* Whether the capture gives the run-time address of one of the kernel's symbols. */
bool kaslr_is_anchored(const struct dso *kernel);
/* Whether the module's first symbol lies in the first page of its map. */
bool kaslr_has_module_in_place(const struct symtab *kallsyms, const struct dso *dso);
/* The same for most of a run's modules, if it has any. */
bool kaslr_has_modules_in_place(const struct catalog *catalog, const struct run_symbols *run,
				const struct symtab *kallsyms);
