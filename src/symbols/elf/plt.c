/*
 * Linkers order and size stubs in many ways, so each is decoded to find the slot through which it
 * jumps. The slot's relocation has the name.
 */
#include "symbols/elf/plt.h"

#include "base/text.h"
#include "symbols/elf/symbols.h"

struct scan {
	struct elf_file *file;
	struct elf_symbol_table symbols;
	const struct symtab *functions;
	struct plt_file plt;
	struct idmap name_of_slot;
	struct strpool names;
	VEC(struct symbol) found;
	bool is_spent; /* no more names fit the file's limit */
};

static bool afford_name(struct scan *scan, const char *name)
{
	scan->is_spent = scan->is_spent || !elf_file_afford(scan->file, strlen(name));
	scan->file->omitted[OMITTED_SYMBOL] += scan->is_spent;
	return !scan->is_spent;
}

static uint32_t stub_name(struct scan *scan, const char *function)
{
	if (!function[0] || !afford_name(scan, function))
		return 0;
	SCOPED(free_at) char *name = xasprintf("%.*s@plt", (int)strcspn(function, "@"), function);
	return strpool_id(&scan->names, name, strlen(name));
}

/* A slot without a symbol is filled by calling the ifunc that its relocation points to. */
static const char *ifunc_name(struct scan *scan, const struct elf_relocation *relocation)
{
	uint64_t address = relocation->addend;
	if (!address) {
		struct cursor slot = cursor_over(elf_bytes_from(scan->file, relocation->place),
						 scan->file->big_endian);
		address = cursor_uint(&slot, elf_word_size(scan->file));
	}
	address &= ~(uint64_t)scan->file->arch->has_mode_bit;
	const struct symbol *ifunc = symtab_find(scan->functions, address);
	return ifunc && ifunc->address == address ? ifunc->name : "";
}

static void name_slots(struct scan *scan, struct bytes relocations, bool has_addends, bool is_plt)
{
	struct cursor c = cursor_over(relocations, scan->file->big_endian);
	for (struct elf_relocation next; elf_next_relocation(scan->file, &c, has_addends, &next);) {
		/* Of the rest, only GOT slots have stubs. */
		if (!is_plt && next.type != scan->file->arch->elf.got_relocation)
			continue;
		uint32_t name = stub_name(
			scan, next.symbol ? elf_symbol_at(&scan->symbols, next.symbol).name
					  : ifunc_name(scan, &next));
		if (name)
			*idmap_at(&scan->name_of_slot, next.place, 0) = name;
	}
}

static void name_all_slots(struct scan *scan)
{
	struct elf_file *file = scan->file;
	if (!file->sections.count) {
		struct bytes table = elf_bytes_from(file, elf_dynamic_value(file, DT_JMPREL));
		table.size = MIN(table.size, elf_dynamic_value(file, DT_PLTRELSZ));
		name_slots(scan, table, elf_dynamic_value(file, DT_PLTREL) == DT_RELA, true);
	}
	bool has_got_stubs = elf_section_named(file, ".plt.got");
	vec_each(section, &file->sections) {
		bool is_plt = text_ends_with(section->name, "plt");
		if ((section->type == SHT_REL || section->type == SHT_RELA) &&
		    (section->flags & SHF_ALLOC) && (is_plt || has_got_stubs))
			name_slots(scan, elf_section_bytes(file, section),
				   section->type == SHT_RELA, is_plt);
	}
}

static void scan_code(struct scan *scan, struct bytes code, uint64_t start)
{
	for (size_t at = 0, step; at < code.size; at += step) {
		struct bytes rest = { code.data + at, code.size - at };
		struct cursor c = cursor_over(rest, elf_code_is_big_endian(scan->file));
		struct plt_stub stub = scan->file->arch->elf.decode_stub(&scan->plt, c, start + at);
		uint64_t slot = scan->file->is_64_bit ? stub.slot : (uint32_t)stub.slot;
		uint32_t name =
			!stub.size ? 0
			: stub.symbol
				? stub_name(scan, elf_symbol_at(&scan->symbols, stub.symbol).name)
				: idmap_get(&scan->name_of_slot, slot, 0);
		step = name ? stub.size : 4;
		if (name && afford_name(scan, strpool_text(&scan->names, name)))
			vec_push(&scan->found,
				 (struct symbol){ .address = start + at,
						  .size = MIN(stub.size, rest.size),
						  .name = strpool_text(&scan->names, name),
						  .isa = stub.isa });
	}
}

static bool holds_stubs(const struct elf_file *file, const struct elf_section *section)
{
	const char *own = file->arch->elf.stub_section;
	return (section->flags & SHF_EXECINSTR) &&
	       (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt") ||
		(own && text_equal(section->name, own)));
}

void plt_add_symbols(struct elf_file *file, struct symtab *symtab)
{
	if (file->type == ET_REL || !elf_file_has_code(file) || !file->arch->elf.decode_stub)
		return;
	struct scan scan = { .file = file,
			     .symbols = elf_dynamic_symbols(file),
			     .functions = symtab,
			     .plt = { .arch = file->arch,
				      .got = elf_dynamic_value(file, DT_PLTGOT) } };
	name_all_slots(&scan);
	vec_each(section, &file->sections) {
		if (holds_stubs(file, section))
			scan_code(&scan, elf_section_bytes(file, section), section->address);
	}
	vec_each(segment, &file->segments) {
		if (!file->sections.count && segment->type == PT_LOAD && (segment->flags & PF_X))
			scan_code(&scan, elf_segment_bytes(file, segment), segment->address);
	}

	vec_each(symbol, &scan.found)
		symtab_add(symtab, *symbol);
	if (scan.found.count)
		symtab_finish(symtab);
	vec_free(&scan.found);
	idmap_free(&scan.name_of_slot);
	strpool_free(&scan.names);
}
