#include "symbolize/kernel.h"

#include <inttypes.h>

#include "base/text.h"
#include "symbolize/kaslr.h"
#include "symbols/kallsyms.h"

/* Enough for all that one run tries. Each takes some 20 MB. */
#define CACHED_KERNELS 5

static void report_refusal(struct symbolizer *symbolizer, const char *given, struct search_log *log)
{
	if (!given || !symbolizer->sources->report_refusal)
		return;
	/* The first line is about the given file, which is tried first. */
	const char *lines = buffer_text(&log->lines);
	size_t known = symbolizer->refusals.strings.count;
	uint32_t id = strpool_id(&symbolizer->refusals, lines, strcspn(lines, "\n"));
	if (id > known)
		symbolizer->sources->report_refusal(strpool_text(&symbolizer->refusals, id));
}

static void try_kallsyms(struct symbolizer *symbolizer, struct run_symbols *run, const char *path,
			 struct kernel_symbols *symbols, bool is_verified)
{
	const struct symtab *symtab = kernel_symbols_table(symbols);
	struct kernel_source source = { .symbols = symbols,
					.is_running =
						is_verified && text_equal(path, HOST_KALLSYMS) };
	bool is_hidden = !symtab_after(symtab, 0);
	const char *fault = is_hidden ? "its addresses are hidden; read it as root"
				      : kernel_source_place(symbolizer, run, &source, is_verified);
	if (fault) {
		search_note(&run->kernel_log, is_hidden ? SEARCH_NOT_FOUND : SEARCH_MISMATCH, path,
			    "%s", fault);
		run->kernel_is_hidden |= is_hidden;
		return;
	}
	run->kallsyms = symtab;
	symbolizer->runs_with_kallsyms++;
	run->kallsyms_path = xstrdup(path);
	run->kallsyms_shift = source.shift;
	run->kallsyms_text_start = kernel_symbols_address(symbols, "_stext");
	run->kallsyms_is_same_boot =
		!source.shift && kaslr_has_modules_in_place(symbolizer->catalog, run, symtab);
	search_note(&run->kernel_log, is_verified ? SEARCH_VERIFIED : SEARCH_UNVERIFIED, path,
		    "has symbols%s",
		    source.shift ? " from another boot, moved to the recorded address" : "");
}

static void try_kallsyms_in(struct symbolizer *symbolizer, struct run_symbols *run,
			    const struct tree *tree, const char *inner, bool is_verified)
{
	SCOPED(free_at) char *path = tree && !run->kallsyms ? tree_resolve(tree, inner) : NULL;
	if (!path)
		return;
	struct kernel_symbols *symbols;
	struct error *error =
		kernel_cache_kallsyms(&symbolizer->kernels, path, run->places.faults, &symbols);
	if (error)
		search_note(&run->kernel_log, SEARCH_NOT_FOUND, path, "%s", error->message);
	else
		try_kallsyms(symbolizer, run, path, symbols, is_verified);
	error_free(error);
}

static void try_host_kallsyms(struct symbolizer *symbolizer, struct run_symbols *run,
			      const struct build_id *id)
{
	const struct origin *origin = &run->places.origin;
	struct build_id own = host_kernel_build_id();
	bool has_ids = id->size && own.size;
	if (run->kallsyms)
		return;
	if (has_ids ? !build_id_equal(id, &own) : !host_is(origin)) {
		search_note(&run->kernel_log, SEARCH_NOT_FOUND, HOST_KALLSYMS,
			    "this host is not known to run the recorded kernel");
		return;
	}
	const struct dso *kernel = &symbolizer->catalog->dsos.items[run->kernel];
	if (!kaslr_is_anchored(kernel) && !host_is_same_boot(origin)) {
		search_note(&run->kernel_log, SEARCH_NOT_FOUND, HOST_KALLSYMS,
			    "the capture does not say where the kernel lay on that boot");
		return;
	}
	try_kallsyms_in(symbolizer, run, symbolizer->host, HOST_KALLSYMS, has_ids);
	run->kallsyms_is_same_boot &= host_is_same_boot(origin);
}

static void seek_kallsyms(struct symbolizer *symbolizer, struct run_symbols *run,
			  const struct dso *kernel)
{
	if (symbolizer->sources->kallsyms)
		try_kallsyms(symbolizer, run, symbolizer->sources->kallsyms, &symbolizer->kallsyms,
			     false);
	if (!run->kallsyms)
		report_refusal(symbolizer, symbolizer->sources->kallsyms, &run->kernel_log);
	SCOPED(free_at) char *id = build_id_path(&kernel->build_id, true);
	SCOPED(free_at) char *cached = xasprintf(".build-id/%s/kallsyms", id);
	bool can_be_moved = kernel->build_id.size && kaslr_is_anchored(kernel);
	vec_each(tree, &run->places.given) {
		if (can_be_moved)
			try_kallsyms_in(symbolizer, run, *tree, cached, true);
		try_kallsyms_in(symbolizer, run, *tree, "kallsyms", false);
		/* With --symfs /, that would be this host's. */
		if (tree_root(*tree)[0])
			try_kallsyms_in(symbolizer, run, *tree, "proc/kallsyms", false);
	}
	try_host_kallsyms(symbolizer, run, &kernel->build_id);
	if (can_be_moved && !run->kallsyms) {
		try_kallsyms_in(symbolizer, run, symbolizer->host_cache, cached, true);
		/* perf keeps the first copy that it sees of a kernel's symbols. */
		run->kallsyms_is_same_boot = false;
	}
}

static void seek_vmlinux(struct symbolizer *symbolizer, struct run_symbols *run,
			 const struct dso *kernel)
{
	struct wanted_binary wanted = { .kind = DSO_KERNEL,
					.path = KERNEL_NAME,
					.build_id = kernel->build_id,
					.given = symbolizer->sources->vmlinux };
	struct search_log log = { 0 };
	struct binary *vmlinux =
		binary_pool_find(&symbolizer->binaries, &run->places, &wanted, &log);
	if (vmlinux) {
		struct kernel_source source = { .symbols = kernel_cache_vmlinux(
							&symbolizer->kernels, vmlinux) };
		const char *fault = !binary_has_full_symbols(vmlinux)
					    ? "it has no symbols"
					    : kernel_source_place(symbolizer, run, &source,
								  log.outcome == SEARCH_VERIFIED);
		if (fault) {
			log.lines.count = 0;
			log.outcome = SEARCH_MISMATCH;
			search_note(&log, SEARCH_MISMATCH, binary_file(vmlinux)->path, "%s", fault);
		} else {
			run->vmlinux = vmlinux;
			run->vmlinux_shift = source.shift;
		}
	}
	if (!run->vmlinux)
		report_refusal(symbolizer, wanted.given, &log);
	run->kernel_log.outcome = MAX(run->kernel_log.outcome, log.outcome);
	if (log.lines.count && (log.outcome != SEARCH_NOT_FOUND || !run->kallsyms))
		buffer_join(&run->kernel_log.lines, "\n", buffer_text(&log.lines));
	vec_free(&log.lines);
}

static struct run_symbols *seek_kernel(struct symbolizer *symbolizer, uint32_t run_id)
{
	const struct catalog *catalog = symbolizer->catalog;
	struct run_symbols *run = symbolizer_run(symbolizer, run_id);
	if (run->is_kernel_sought)
		return run;
	run->is_kernel_sought = true;
	symbolizer_index_catalog(symbolizer);
	vec_each(id, &run->kernel_dsos) {
		const struct dso *dso = &catalog->dsos.items[*id];
		/* simpleperf has a second map, of everything. */
		if (dso->kind == DSO_KERNEL && dso->path[0] &&
		    !catalog->dsos.items[run->kernel].map_start)
			run->kernel = *id;
	}
	const struct dso *kernel = &catalog->dsos.items[run->kernel];
	run->kernel_is_hidden = kernel->anchor_symbol && !kernel->map_offset;
	seek_kallsyms(symbolizer, run, kernel);
	seek_vmlinux(symbolizer, run, kernel);
	return run;
}

static void seek_module(struct symbolizer *symbolizer, uint32_t id, const struct run_symbols *run)
{
	const struct dso *dso = &symbolizer->catalog->dsos.items[id];
	struct dso_symbols *symbols = symbolizer_dso(symbolizer, id);
	struct wanted_binary wanted = wanted_binary_of(dso);
	struct search_log log = { 0 };
	symbols->binary = binary_pool_find(&symbolizer->binaries, &run->places, &wanted, &log);
	symbols->module_is_in_kallsyms =
		run->kallsyms && kaslr_has_module_in_place(run->kallsyms, dso);
	const char *source = symbols->binary ? binary_names_file(symbols->binary)->path : NULL;
	if (symbols->module_is_in_kallsyms) {
		source = source ? source : run->kallsyms_path;
		search_note(&log, SEARCH_UNVERIFIED, run->kallsyms_path, "has symbols");
	} else if (run->kallsyms) {
		search_note(&log, SEARCH_MISMATCH, run->kallsyms_path,
			    "does not have the module at %#" PRIx64 ", where it was recorded",
			    dso->map_start);
	}
	bool is_stripped = symbols->binary && !symbols->module_is_in_kallsyms &&
			   !binary_has_full_symbols(symbols->binary);
	symbolizer_report(symbolizer, id, is_stripped ? DSO_STRIPPED : dso_status_of_search(&log),
			  source, &log);
	vec_free(&log.lines);
}

/* Concatenated captures can span a restart, into the same kernel or another. */
static bool is_another_boot(const struct catalog *catalog, const struct run_symbols *run,
			    const struct dso *dso)
{
	return kaslr_is_anchored(dso) && dso != &catalog->dsos.items[run->kernel];
}

static bool is_another_kernel(const struct catalog *catalog, const struct run_symbols *run,
			      const struct dso *dso)
{
	const struct dso *first = &catalog->dsos.items[run->kernel];
	return is_another_boot(catalog, run, dso) &&
	       (dso->anchor_symbol != first->anchor_symbol ||
		!build_id_equal(&dso->build_id, &first->build_id));
}

void kernel_seek(struct symbolizer *symbolizer, uint32_t id)
{
	const struct dso *dso = &symbolizer->catalog->dsos.items[id];
	struct run_symbols *run = seek_kernel(symbolizer, dso->run);
	if (dso->kind == DSO_MODULE) {
		seek_module(symbolizer, id, run);
		return;
	}
	if (is_another_kernel(symbolizer->catalog, run, dso)) {
		struct search_log log = { 0 };
		search_note(&log, SEARCH_MISMATCH, KERNEL_NAME,
			    "the run holds two different kernels; import their captures apart");
		symbolizer_report(symbolizer, id, DSO_MISMATCH, NULL, &log);
		vec_free(&log.lines);
		return;
	}
	const char *source =
		run->vmlinux ? binary_names_file(run->vmlinux)->path : run->kallsyms_path;
	if (dso->kind == DSO_BPF && dso->has_recorded_names)
		symbolizer_report(symbolizer, id, DSO_RECORDED, NULL, &(struct search_log){ 0 });
	else
		symbolizer_report(symbolizer, id,
				  !source && run->kernel_is_hidden
					  ? DSO_HIDDEN
					  : dso_status_of_search(&run->kernel_log),
				  source, &run->kernel_log);
}

/* `shift` is added to the symbol's address. */
static void take_symbol(struct naming *naming, const struct symbol *symbol, uint64_t shift)
{
	if (symbol) {
		naming->symbol = *symbol;
		naming->symbol.address += shift;
	}
}

static bool is_placed_for_sure(const struct binary *module, uint64_t address)
{
	vec_each(section, &binary_file(module)->sections) {
		if ((section->flags & SHF_EXECINSTR) && address - section->address < section->size)
			return !section->address_is_guess;
	}
	return false;
}

static struct naming name_in_module(struct symbolizer *symbolizer, const struct run_symbols *run,
				    const struct location *location)
{
	const struct dso *dso = &symbolizer->catalog->dsos.items[location->dso];
	const struct dso_symbols *symbols = symbolizer_dso(symbolizer, location->dso);
	uint64_t back = location_step_back(run, location);
	struct naming naming = { .address = symbols->binary ? location->offset - dso->map_start
							    : location->address };
	const struct symbol *listed = symbols->module_is_in_kallsyms
					      ? symtab_find(run->kallsyms, location->offset - back)
					      : NULL;
	if (listed && listed->module && listed->address >= dso->map_start)
		take_symbol(&naming, listed, naming.address - location->offset);
	if (!symbols->binary || !is_placed_for_sure(symbols->binary, naming.address - back))
		return naming;

	/* The running kernel knows best where a function went. */
	const struct symbol *own = binary_symbol_at(symbols->binary, naming.address - back);
	if (!naming.symbol.name || (own && own->address == naming.symbol.address)) {
		naming.binary = symbols->binary;
		take_symbol(&naming, own, 0);
	}
	return naming;
}

static struct naming name_location(struct symbolizer *symbolizer, const struct location *location)
{
	const struct catalog *catalog = symbolizer->catalog;
	const struct dso *dso = &catalog->dsos.items[location->dso];
	const struct run_symbols *run = symbolizer_run(symbolizer, dso->run);
	if (dso->kind == DSO_MODULE)
		return name_in_module(symbolizer, run, location);

	uint64_t back = location_step_back(run, location);
	struct naming naming = { .address = location->address };
	if (is_another_kernel(catalog, run, dso))
		return naming;
	uint64_t address = location->offset;
	if (is_another_boot(catalog, run, dso))
		address += catalog->dsos.items[run->kernel].map_offset - dso->map_offset;
	if (run->vmlinux && dso->kind == DSO_KERNEL) {
		naming = (struct naming){ .address = address - run->vmlinux_shift,
					  .binary = run->vmlinux };
		take_symbol(&naming,
			    kallsyms_find(binary_symtab(run->vmlinux), naming.address - back), 0);
	}
	if (naming.symbol.name || !run->kallsyms)
		return naming;
	uint64_t listed_at = address - run->kallsyms_shift;
	const struct symbol *listed = kallsyms_find(run->kallsyms, listed_at - back);
	if (listed &&
	    (!listed->module || (run->kallsyms_is_same_boot && address == location->offset)))
		take_symbol(&naming, listed, naming.address - listed_at);
	return naming;
}

struct naming kernel_name(struct symbolizer *symbolizer, const struct location *location)
{
	struct naming naming = name_location(symbolizer, location);
	naming.symbol.name = strpool_intern(&symbolizer->kernel_names, naming.symbol.name);
	naming.symbol.module = NULL;
	return naming;
}

void kernel_release(struct symbolizer *symbolizer, uint32_t run)
{
	struct run_symbols *symbols = symbolizer_run(symbolizer, run);
	symbolizer->runs_with_kallsyms -= symbols->kallsyms != NULL;
	symbols->kallsyms = NULL;
	if (!symbolizer->runs_with_kallsyms)
		kernel_cache_trim(&symbolizer->kernels, CACHED_KERNELS);
}
