#include "symbolize/kaslr.h"

#include "base/text.h"

#define PAGE_BYTES 4096
/* A longer map does not end where the kernel does: the recorder did not know that place. */
#define MAX_KERNEL_BYTES (UINT64_C(128) << 20)

static const struct symbol *symbol_in_source(void *context, uint64_t address)
{
	const struct kernel_source *source = context;
	return symtab_find(kernel_symbols_table(source->symbols), address - source->shift);
}

bool kaslr_is_anchored(const struct dso *kernel)
{
	return kernel->anchor_symbol && kernel->map_offset;
}

/* perf ends the kernel's map at one of two symbols, or else at the next module. */
static bool has_other_size(const struct dso *kernel, const struct kernel_source *source)
{
	if (!kernel->anchor_symbol || !kernel->map_length ||
	    kernel->map_length > MAX_KERNEL_BYTES || kernel->map_start != kernel->map_offset)
		return false;
	uint64_t end = kernel->map_start + kernel->map_length - source->shift;
	uint64_t text_end = kernel_symbols_address(source->symbols, "_etext");
	if (!text_end || end == text_end ||
	    end == kernel_symbols_address(source->symbols, "_edata"))
		return false;
	const struct symbol *next = symtab_after(kernel_symbols_table(source->symbols), end - 1);
	bool may_be_module =
		(end + 1) % PAGE_BYTES <= 1 && end > text_end && (!next || next->module);
	return !may_be_module;
}

bool kaslr_has_module_in_place(const struct symtab *kallsyms, const struct dso *dso)
{
	SCOPED(free_at) char *name = finder_module_name(dso->path);
	const struct symbol *before = symtab_find(kallsyms, dso->map_start - 1);
	const struct symbol *first = symtab_after(kallsyms, dso->map_start - 1);
	return first && first->module && text_equal(first->module, name) &&
	       first->address - dso->map_start < PAGE_BYTES &&
	       !(before && before->module == first->module);
}

bool kaslr_has_modules_in_place(const struct catalog *catalog, const struct run_symbols *run,
				const struct symtab *kallsyms)
{
	size_t modules = 0, in_place = 0;
	vec_each(id, &run->kernel_dsos) {
		const struct dso *dso = &catalog->dsos.items[*id];
		modules += dso->kind == DSO_MODULE;
		in_place += dso->kind == DSO_MODULE && kaslr_has_module_in_place(kallsyms, dso);
	}
	/* A few may have been unloaded since. */
	return 2 * in_place >= modules;
}

/* A kallsyms shows its architecture by the way system calls enter. */
static bool is_for_other_machine(const struct kernel_source *source, const struct arch *arch)
{
	if (!arch_is_known(arch) || source->symbols->vmlinux)
		return false;
	for (const struct arch *const *other = arch_all; *other; other++) {
		const char *entry = (*other)->hints.kernel_entry;
		if (entry && arch_compat(*other) != arch_compat(arch) &&
		    kernel_symbols_address(source->symbols, entry))
			return true;
	}
	return false;
}

static bool misses_every_sample(struct symbolizer *symbolizer, uint32_t kernel,
				struct kernel_source *source)
{
	const struct dso_symbols *symbols = symbolizer_dso(symbolizer, kernel);
	vec_each(id, &symbols->locations) {
		if (symbol_in_source(source, symbolizer->catalog->locations.items[*id].offset))
			return false;
	}
	return symbols->locations.count;
}

static bool supports_kaslr(const struct kernel_source *source)
{
	static const char *const signs[] = { "kaslr_get_random_long", "kaslr_early_init",
					     "kaslr_init", "show_kernel_relocation" };
	for (size_t i = 0; i < COUNT_OF(signs); i++) {
		if (kernel_symbols_address(source->symbols, signs[i]))
			return true;
	}
	return false;
}

/* simpleperf names no anchor, but its later versions start the map at the kernel's code. */
static bool place_by_map_start(const struct dso *kernel, struct kernel_source *source)
{
	static const char *const starts[] = { "_stext", "_text" };
	for (size_t i = 0; i < COUNT_OF(starts) && kernel->map_start; i++) {
		uint64_t start = kernel_symbols_address(source->symbols, starts[i]);
		if (start && (kernel->map_start - start) % PAGE_BYTES == 0) {
			source->shift = kernel->map_start - start;
			return true;
		}
	}
	return false;
}

const char *kernel_source_place(struct symbolizer *symbolizer, const struct run_symbols *run,
				struct kernel_source *source, bool is_verified)
{
	const struct dso *kernel = &symbolizer->catalog->dsos.items[run->kernel];
	if (!source->is_running && is_for_other_machine(source, run->places.origin.arch))
		return "it is from another architecture";
	if (kaslr_is_anchored(kernel)) {
		uint64_t anchor = kernel_symbols_address(source->symbols, kernel->anchor_symbol);
		if (!anchor)
			return "it lacks the symbol by which the capture gives the kernel's place";
		if (!run->places.origin.arch->sign_extends_addresses &&
		    (anchor > UINT32_MAX) != (kernel->map_offset > UINT32_MAX))
			return "it is from a kernel with another word size";
		source->shift = kernel->map_offset - anchor;
	} else if (source->symbols->vmlinux && run->kallsyms_text_start) {
		source->shift = run->kallsyms_text_start + run->kallsyms_shift -
				kernel_symbols_address(source->symbols, "_stext");
	} else if (!place_by_map_start(kernel, source) && supports_kaslr(source)) {
		if (source->symbols->vmlinux)
			return "the capture does not say where KASLR put the kernel; give that boot's kallsyms too";
		if (!kaslr_has_modules_in_place(symbolizer->catalog, run,
						kernel_symbols_table(source->symbols)))
			return "it is from another boot, and the capture does not say where KASLR put the kernel";
	}
	if (source->shift % PAGE_BYTES)
		return "it is from another kernel: its code starts elsewhere in a page";
	if (!is_verified && has_other_size(kernel, source))
		return "it is from another kernel: its code has another size";
	if (!kaslr_is_anchored(kernel) && !source->symbols->vmlinux &&
	    misses_every_sample(symbolizer, run->kernel, source))
		return "it is from another kernel or boot: no recorded address lies in its code";
	if (recorded_names_contradict(symbolizer, run->kernel, symbol_in_source, source))
		return "it is from another kernel or boot: its names differ from the recorded ones";
	return NULL;
}
