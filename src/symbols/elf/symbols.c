#include "symbols/elf/symbols.h"

#include "base/bounds.h"
#include "base/text.h"

static size_t entry_size(const struct elf_file *file)
{
	return file->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static struct elf_symbol_table table_of(struct elf_file *file, struct bytes entries,
					struct bytes names)
{
	while (names.size && names.data[names.size - 1])
		names.size--;
	return (struct elf_symbol_table){ .file = file,
					  .entries = entries,
					  .names = names,
					  .count = entries.size / entry_size(file) };
}

static struct elf_symbol_table table_in_section(struct elf_file *file, uint32_t type)
{
	struct elf_section *section = elf_section_of_type(file, type);
	if (!section || section->link >= file->sections.count)
		return (struct elf_symbol_table){ .file = file };
	return table_of(file, elf_section_bytes(file, section),
			elf_section_bytes(file, &file->sections.items[section->link]));
}

struct elf_symbol_table elf_full_symbols(struct elf_file *file)
{
	return table_in_section(file, SHT_SYMTAB);
}

static struct bytes dynamic_bytes(struct elf_file *file, uint64_t tag)
{
	uint64_t address = elf_dynamic_value(file, tag);
	return address ? elf_bytes_from(file, address) : (struct bytes){ (const uint8_t *)"", 0 };
}

/* The table's last symbol ends the chain of the highest bucket. */
static uint64_t count_in_gnu_hash(struct elf_file *file)
{
	struct cursor c = cursor_over(dynamic_bytes(file, DT_GNU_HASH), file->big_endian);
	uint32_t buckets = cursor_u32(&c), first = cursor_u32(&c), filter_words = cursor_u32(&c);
	cursor_skip(&c, 4 + (uint64_t)filter_words * elf_word_size(file));
	uint64_t last = 0;
	for (uint32_t i = 0; i < buckets && !c.failed; i++) {
		uint32_t start = cursor_u32(&c);
		last = MAX(last, start);
	}
	if (last < first)
		return first;
	cursor_skip(&c, (last - first) * 4);
	while (!(cursor_u32(&c) & 1) && !c.failed)
		last++;
	return c.failed ? 0 : last + 1;
}

static uint64_t count_dynamic_symbols(struct elf_file *file)
{
	if (file->arch->elf.symbol_count_tag)
		return elf_dynamic_value(file, file->arch->elf.symbol_count_tag);
	struct cursor hash = cursor_over(dynamic_bytes(file, DT_HASH), file->big_endian);
	cursor_skip(&hash, 4);
	uint32_t count = cursor_u32(&hash);
	return count ? count : count_in_gnu_hash(file);
}

struct elf_symbol_table elf_dynamic_symbols(struct elf_file *file)
{
	struct elf_symbol_table table = table_in_section(file, SHT_DYNSYM);
	if (!table.count && elf_file_has_code(file)) {
		struct bytes names = dynamic_bytes(file, DT_STRTAB);
		names.size = MIN(names.size, elf_dynamic_value(file, DT_STRSZ));
		table = table_of(file, dynamic_bytes(file, DT_SYMTAB), names);
		uint64_t count = count_dynamic_symbols(file);
		table.count = MIN(table.count, count);
	}
	table.is_dynamic = true;
	return table;
}

static const struct elf_section *section_of(const struct elf_file *file,
					    const struct elf_symbol *symbol)
{
	bool is_real = symbol->section != SHN_UNDEF && symbol->section < SHN_LORESERVE &&
		       symbol->section < file->sections.count;
	return is_real ? &file->sections.items[symbol->section] : NULL;
}

struct elf_symbol elf_symbol_at(const struct elf_symbol_table *table, uint64_t index)
{
	struct elf_symbol symbol = { .name = "" };
	if (index >= table->count)
		return symbol;
	const struct elf_file *file = table->file;
	struct cursor c = cursor_over(table->entries, file->big_endian);
	cursor_skip(&c, index * entry_size(file));
	uint32_t name = cursor_u32(&c);
	if (!file->is_64_bit) {
		symbol.value = cursor_u32(&c);
		symbol.size = cursor_u32(&c);
	}
	uint8_t info = cursor_u8(&c);
	symbol.other = cursor_u8(&c);
	symbol.section = cursor_u16(&c);
	if (file->is_64_bit) {
		symbol.value = cursor_u64(&c);
		symbol.size = cursor_u64(&c);
	}
	symbol.type = ELF64_ST_TYPE(info);
	symbol.binding = ELF64_ST_BIND(info);
	if (name < table->names.size)
		symbol.name = (const char *)table->names.data + name;
	const struct elf_section *section = section_of(file, &symbol);
	if (file->type == ET_REL && section)
		symbol.value += section->address;
	return symbol;
}

uint64_t elf_address_of(const struct elf_symbol_table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++) {
		struct elf_symbol symbol = elf_symbol_at(table, i);
		if (text_equal(symbol.name, name))
			return symbol.value;
	}
	return 0;
}

bool elf_next_relocation(const struct elf_file *file, struct cursor *table, bool has_addends,
			 struct elf_relocation *out)
{
	size_t word = elf_word_size(file);
	out->place = cursor_uint(table, word);
	if (file->arch->elf.has_split_relocation_info) {
		out->symbol = cursor_u32(table);
		cursor_skip(table, 3);
		out->type = cursor_u8(table);
	} else {
		uint64_t info = cursor_uint(table, word);
		out->symbol = (uint32_t)(file->is_64_bit ? ELF64_R_SYM(info) : ELF32_R_SYM(info));
		out->type = (uint32_t)(file->is_64_bit ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info));
	}
	out->addend = has_addends ? cursor_uint(table, word) : 0;
	return !table->failed;
}

static struct symbol_marks marks_of(const struct elf_file *file, const struct elf_symbol *symbol)
{
	return (struct symbol_marks){ .file_flags = file->flags,
				      .type = symbol->type,
				      .other = symbol->other,
				      .is_odd = symbol->value & 1 };
}

/* Such as "$t", perhaps with a suffix after a dot. */
static enum isa isa_of_mapping_symbol(const struct arch *arch, const char *name)
{
	if (name[0] != '$' || name[1] < 'a' || name[1] > 'z' || (name[2] && name[2] != '.'))
		return ISA_UNKNOWN;
	return arch->elf.mapping_symbols[name[1] - 'a'];
}

/* The end of the code that holds a symbol; 0 if it is not in code. */
static uint64_t end_of_code(const struct elf_file *file, const struct elf_symbol *symbol)
{
	const struct elf_section *section = section_of(file, symbol);
	if (section) {
		bool is_inside = symbol->value - section->address < section->size;
		return is_inside && (section->flags & SHF_EXECINSTR)
			       ? section->address + section->size
			       : 0;
	}
	if (symbol->section == SHN_UNDEF || symbol->type == STT_NOTYPE)
		return 0;
	vec_each(segment, &file->segments) {
		if (segment->type == PT_LOAD && (segment->flags & PF_X) &&
		    symbol->value - segment->address < segment->memory_size)
			/* Data may follow in the segment, and no symbol marks where. */
			return symbol->value + MAX(symbol->size, 1);
	}
	return 0;
}

static bool names_code(const struct elf_symbol *symbol)
{
	if (!symbol->name[0])
		return false;
	if (symbol->type != STT_NOTYPE)
		/* Some JIT runtimes and assemblers declare their code as sized objects. */
		return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ||
		       (symbol->type == STT_OBJECT && symbol->size);
	unsigned visibility = ELF64_ST_VISIBILITY(symbol->other);
	bool is_hidden = visibility == STV_HIDDEN || visibility == STV_INTERNAL;
	return symbol->name[0] != '$' && !text_starts_with(symbol->name, ".L") &&
	       (!is_hidden || symbol->size);
}

/* A full table spells the version after the name, and a dynamic one has it in `versions`. */
static bool is_outdated(const struct elf_file *file, struct bytes versions, size_t index,
			const char *name)
{
	enum { VERSION_HIDDEN = 0x8000 };
	const char *version = strchr(name, '@');
	if (version)
		return version[1] != '@';
	struct cursor c = cursor_over(versions, file->big_endian);
	cursor_skip(&c, index * sizeof(Elf32_Versym));
	return cursor_u16(&c) & VERSION_HIDDEN;
}

void elf_add_symbols(const struct elf_symbol_table *table, struct symtab *symtab,
		     struct isa_marks *marks)
{
	const struct elf_file *file = table->file;
	struct bytes versions = dynamic_bytes(table->file, DT_VERSYM);
	if (!table->is_dynamic)
		versions.size = 0;
	for (size_t i = 0; i < table->count; i++) {
		struct elf_symbol found = elf_symbol_at(table, i);
		uint64_t end = end_of_code(file, &found);
		if (!end)
			continue;
		enum isa mark = isa_of_mapping_symbol(file->arch, found.name);
		if (mark)
			vec_push(marks, (struct isa_mark){ .address = found.value, .isa = mark });
		/* An exported label, such as MIPS's _ftext, would cover the functions that were
		 * stripped. */
		if (!names_code(&found) ||
		    (table->is_dynamic && found.type == STT_NOTYPE && !found.size))
			continue;
		size_t length = strnlen(found.name, MAX_NAME_BYTES + 1);
		if (!elf_file_afford(table->file, length)) {
			table->file->omitted[OMITTED_SYMBOL] += table->count - i;
			return;
		}
		if (length > MAX_NAME_BYTES) {
			table->file->omitted[OMITTED_SYMBOL]++;
			continue;
		}
		struct symbol symbol = {
			.address = found.value & ~(uint64_t)file->arch->has_mode_bit,
			.size = found.size,
			.name = found.name,
			.binding = found.binding == STB_GLOBAL ? BINDING_GLOBAL
				   : found.binding == STB_WEAK ? BINDING_WEAK
							       : BINDING_LOCAL,
			.is_outdated = is_outdated(file, versions, i, found.name),
			.isa = arch_symbol_isa(file->arch, marks_of(file, &found)),
		};
		symtab_add_lasting(symtab, symbol);
		if (!found.size)
			symtab_add_boundary(symtab, end);
	}
}
