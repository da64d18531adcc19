/* The sources of symbols: kallsyms, JIT maps, archives and ELF files. */
#include "targets.h"

#include <assert.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "symbols/binary.h"
#include "symbols/elf/file.h"
#include "symbols/elf/zip.h"
#include "symbols/find/bundle.h"
#include "symbols/jit/dump.h"
#include "symbols/jit/map.h"
#include "symbols/jit/proguard.h"
#include "symbols/kallsyms.h"
#include "unwind/site.h"

#define PROBES 8

static void check_symtab(const struct symtab *symtab)
{
	size_t count;
	const struct symbol *symbols = symtab_symbols(symtab, &count);
	for (size_t i = 0; i < count; i++) {
		touch_text(symbols[i].name);
		touch_text(symbols[i].module);
		assert(!i || symbols[i - 1].address < symbols[i].address);
		assert(!symbols[i].size || symtab_find(symtab, symbols[i].address) == &symbols[i]);
	}
}

void fuzz_kallsyms(struct bytes input)
{
	SCOPED(symtab_free_at) struct symtab *symtab = symtab_new();
	symtab_add_kallsyms(symtab, input);
	symtab_finish(symtab);
	check_symtab(symtab);
	assert(!kallsyms_address_of(input, "_stext") || kallsyms_has_symbols(input));
}

void fuzz_jit_map(struct bytes input)
{
	struct jit_query queries[] = { { UINT64_MAX }, { 0x1000 }, { 0 }, { 0x1000 }, { 0x1044 } };
	SCOPED(arena_free) struct arena names = { 0 };
	jit_map_find(input, queries, COUNT_OF(queries), &names);
	for (size_t i = 0; i < COUNT_OF(queries); i++) {
		const struct symbol *symbol = &queries[i].symbol;
		touch_text(symbol->name);
		assert(!symbol->name || queries[i].address - symbol->address < symbol->size);
	}
}

void fuzz_jit_dump(struct bytes input)
{
	SCOPED(jit_dump_free) struct jit_dump dump;
	SCOPED(vec_free) struct jit_lines lines = { 0 };
	error_free(jit_dump_read(input, &dump));
	vec_each(placement, &dump.placements) {
		assert(placement == dump.placements.items || placement[-1].time <= placement->time);
		assert(jit_dump_code_at(&dump, placement->offset + placement->size - 1));
	}
	vec_each(code, &dump.codes) {
		touch(code->bytes.data, code->bytes.size);
		touch_text(code->name);
		jit_dump_lines(&dump, code, &lines);
		vec_each(line, &lines) {
			touch_text(line->frame.file);
			assert(line->offset < code->bytes.size);
			assert(line == lines.items || line[-1].offset < line->offset);
		}
	}
}

/* Each line is also tried as a name. */
void fuzz_proguard(struct bytes input)
{
	SCOPED(proguard_free_at) struct proguard_mapping *mapping = NULL;
	error_free(proguard_read(input, &mapping));
	SCOPED(free_at) char *text = xstrndup((const char *)input.data, input.size);
	for (char *rest = text, *name; mapping && (name = strsep(&rest, "\n#"));) {
		SCOPED(free_at) char *restored = proguard_restore(mapping, name);
		assert(!restored || strcmp(restored, name) != 0);
	}
}

void fuzz_bundle(struct bytes input)
{
	SCOPED(memory_file_close) struct memory_file archive = memory_file_of(input);
	struct bundle *bundle;
	error_free(bundle_unpack(archive.path, &bundle));
	SCOPED(free_at) char *folder = bundle ? xstrdup(bundle_folder(bundle)) : NULL;
	bundle_free(bundle);
	assert(!folder || access(folder, F_OK));
}

void fuzz_zip(struct bytes input)
{
	SCOPED(memory_file_close) struct memory_file archive = memory_file_of(input);
	for (int by_name = 0; by_name < 2; by_name++) {
		SCOPED(elf_file_close_at) struct elf_file *file = NULL;
		uint64_t offset = input.size / 2;
		error_free(zip_open_elf(archive.path, by_name ? "lib.so" : NULL, &offset, &file));
		assert(!file || offset + file->size <= input.size);
	}
}

static void probe_address(struct binary *binary, struct site_cache *cache, uint64_t address)
{
	uint64_t until;
	binary_isa_at(binary, address, &until);
	assert(until > address || address == UINT64_MAX);
	const struct arch *arch = binary_arch(binary);
	for (int is_return = 0; arch->perf_order.size && is_return < 2; is_return++)
		site_at(cache, arch, binary, address, is_return);
}

/* NULL if it is no ELF file. */
static struct binary *binary_of(struct bytes input)
{
	struct buffer image = { 0 };
	struct elf_file *file = NULL;
	buffer_append(&image, input.data, input.size);
	/* Without spare room, so that a read past the end is seen. */
	image.items = xreallocarray(image.items, image.capacity = input.size, 1);
	error_free(elf_file_from_memory("input", &image, &file));
	return file ? binary_of_file(file) : NULL;
}

/* Symbols, PLT stubs and the unwinding tables, with section headers or without. */
void fuzz_elf(struct bytes input)
{
	SCOPED(binary_close_at) struct binary *binary = binary_of(input);
	if (!binary)
		return;
	SCOPED(site_cache_free) struct site_cache cache = { 0 };
	check_symtab(binary_symtab(binary));
	size_t count;
	const struct symbol *symbols = symtab_symbols(binary_symtab(binary), &count);
	for (uint64_t i = 0; i < PROBES; i++) {
		probe_address(binary, &cache, binary_entry(binary) + i * 100);
		if (count)
			probe_address(binary, &cache,
				      symbols[count * i / PROBES].address + 8 + i % 2);
	}
}

/* What pdb does around libdw, which is not instrumented. */
void fuzz_dwarf(struct bytes input)
{
	SCOPED(binary_close_at) struct binary *binary = binary_of(input);
	if (!binary)
		return;
	struct source_query queries[PROBES] = { 0 };
	for (uint64_t i = 0; i < PROBES; i++)
		queries[i].address = binary_entry(binary) + i * 200;
	binary_find_sources(binary, queries, PROBES, 1);
	for (size_t i = 0; i < PROBES; i++) {
		for (size_t depth = 0; depth < queries[i].depth; depth++) {
			touch_text(queries[i].frames[depth].function);
			touch_text(queries[i].frames[depth].file);
		}
	}
}
