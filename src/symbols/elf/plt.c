/*
 * Linkers order and size stubs in many ways, so each is decoded to find the slot through which it
 * jumps. The slot's relocation has the name.
 */
#include "symbols/elf/plt.h"

#include "base/text.h"
#include "symbols/elf/symbols.h"

struct stub {
	uint64_t size; /* 0 if there is none here */
	uint64_t slot;
	uint32_t symbol; /* of a stub that has no slot */
	enum isa isa;
};

struct scan {
	struct elf_file *file;
	struct elf_symbol_table symbols;
	const struct symtab *functions;
	uint64_t got;
	struct idmap name_of_slot;
	struct strpool names;
	VEC(struct symbol) found;
	bool is_spent; /* no more names fit the file's limit */
};

static bool take(struct cursor *c, const char *code, size_t size)
{
	return bytes_start_with((struct bytes){ c->data + c->position, cursor_left(c) }, code,
				size) &&
	       cursor_skip(c, size);
}

/* [endbr] [bnd] jmp *SLOT [push INDEX; jmp RESOLVER] */
static struct stub decode_x86(const struct scan *scan, struct cursor c, uint64_t address)
{
	bool is_marked = take(&c, "\xf3\x0f\x1e\xfa", 4) || take(&c, "\xf3\x0f\x1e\xfb", 4);
	take(&c, "\xf2", 1);
	struct stub stub = { .isa = elf_only_isa(scan->file) };
	if (take(&c, "\xff\x25", 2))
		stub.slot = stub.isa == ISA_X86_64 ? address + c.position + 4 : 0;
	else if (take(&c, "\xff\xa3", 2))
		stub.slot = scan->got;
	else
		return stub;
	stub.slot += (uint64_t)sign_extend(cursor_u32(&c), 32);
	stub.size = is_marked || take(&c, "\x68", 1) ? 16 : 8;
	return stub;
}

/* [bti c] adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; [autia1716] br x17 */
static struct stub decode_arm64(const struct scan *scan, struct cursor c, uint64_t address)
{
	(void)scan;
	c.big_endian = false;
	take(&c, "\x5f\x24\x03\xd5", 4);
	uint64_t page = (address + c.position) & ~UINT64_C(0xfff);
	uint32_t adrp = cursor_u32(&c), load = cursor_u32(&c);
	cursor_skip(&c, 4);
	take(&c, "\x9f\x21\x03\xd5", 4);
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211 ||
	    cursor_u32(&c) != 0xd61f0220)
		return (struct stub){ 0 };
	page += (uint64_t)sign_extend((adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3), 21) << 12;
	return (struct stub){ c.position, page + (uint64_t)(load >> 10 & 0xfff) * 8,
			      .isa = ISA_ARM64 };
}

static uint32_t arm_immediate(uint32_t instruction)
{
	unsigned rotation = (instruction >> 8 & 15) * 2;
	uint32_t value = instruction & 0xff;
	return value >> rotation | value << (32 - rotation) % 32;
}

/* [bx pc; nop] add ip, pc, A; add ip, ip, B...; ldr pc, [ip, C]!
 * or ldr ip, [pc, 4]; add ip, ip, pc; ldr pc, [ip]; .word DISTANCE */
static struct stub decode_arm(const struct scan *scan, struct cursor c, uint64_t address)
{
	c.big_endian &= !(scan->file->flags & EF_ARM_BE8);
	struct cursor thumb = c;
	bool starts_in_thumb = cursor_u16(&thumb) == 0x4778;
	cursor_skip(&c, starts_in_thumb ? 4 : 0);
	struct stub stub = { .slot = address + c.position + 8,
			     .isa = starts_in_thumb ? ISA_UNKNOWN : ISA_ARM };
	uint32_t next = cursor_u32(&c);
	if (next == 0xe59fc004 && (cursor_u32(&c) == 0xe08cc00f) && cursor_u32(&c) == 0xe59cf000) {
		stub.slot += 4 + (uint64_t)cursor_u32(&c);
		stub.size = c.position;
	} else if (next >> 12 == 0xe28fc) {
		do {
			stub.slot += arm_immediate(next);
			next = cursor_u32(&c);
		} while (next >> 12 == 0xe28cc && c.position < 20);
		stub.slot += next & 0xfff;
		stub.size = next >> 12 == 0xe5bcf ? c.position : 0;
	}
	return stub;
}

/* lw v0, 12(pc); lw v1, 0(v0); move t8, v0; jr v1; move t9, v1; nop; .word SLOT */
static struct stub decode_mips16(struct cursor c)
{
	static const uint16_t code[] = { 0xb203, 0x9a60, 0x651a, 0xeb00, 0x653b, 0x6500 };
	for (size_t i = 0; i < COUNT_OF(code); i++) {
		if (cursor_u16(&c) != code[i])
			return (struct stub){ 0 };
	}
	return (struct stub){ 16, cursor_u32(&c), .isa = ISA_MIPS16 };
}

/* lui t7, HIGH; lw t9, LOW(t7); and two more
 * or, in .MIPS.stubs: lw t9, -32752(gp); move t7, ra; jalr t9; li t8, SYMBOL */
static struct stub decode_mips(const struct scan *scan, struct cursor c, uint64_t address)
{
	(void)address;
	struct cursor start = c;
	uint32_t first = cursor_u32(&c), second = cursor_u32(&c);
	uint32_t third = cursor_u32(&c), fourth = cursor_u32(&c);
	struct stub stub = { .size = 16, .isa = scan->file->is_64_bit ? ISA_MIPS64 : ISA_MIPS32 };
	if (first >> 16 == 0x3c0f && (second >> 16 == 0x8df9 || second >> 16 == 0xddf9))
		stub.slot = (first << 16) + (uint64_t)sign_extend(second, 16);
	else if ((first == 0x8f998010 || first == 0xdf998010) && second >> 8 == 0x03e078 &&
		 third == 0x0320f809)
		stub.symbol = fourth & 0xffff;
	else
		return decode_mips16(start);
	return stub;
}

static struct stub decode(const struct scan *scan, struct cursor c, uint64_t address)
{
	switch (elf_file_arch(scan->file)) {
	case ARCH_X86_64:
	case ARCH_I386:
		return address % 8 ? (struct stub){ 0 } : decode_x86(scan, c, address);
	case ARCH_ARM64:
		return decode_arm64(scan, c, address);
	case ARCH_ARM:
		return decode_arm(scan, c, address);
	case ARCH_MIPS:
	case ARCH_MIPS64:
		return decode_mips(scan, c, address);
	default:
		return (struct stub){ 0 };
	}
}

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
	if (scan->file->machine == EM_ARM)
		address &= ~UINT64_C(1);
	const struct symbol *ifunc = symtab_find(scan->functions, address);
	return ifunc && ifunc->address == address ? ifunc->name : "";
}

static void name_slots(struct scan *scan, struct bytes relocations, bool has_addends, bool is_plt)
{
	struct cursor c = cursor_over(relocations, scan->file->big_endian);
	for (struct elf_relocation next; elf_next_relocation(scan->file, &c, has_addends, &next);) {
		/* Of the rest, only GOT slots have stubs. The type has one number on both x86s. */
		if (!is_plt && next.type != R_X86_64_GLOB_DAT)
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
		struct stub stub =
			decode(scan, cursor_over(rest, scan->file->big_endian), start + at);
		uint64_t slot = scan->file->is_64_bit ? stub.slot : (uint32_t)stub.slot;
		uint32_t name =
			!stub.size ? 0
			: stub.symbol
				? stub_name(scan, elf_symbol_at(&scan->symbols, stub.symbol).name)
				: idmap_get(&scan->name_of_slot, slot, 0);
		step = name ? stub.size : 4;
		if (name && afford_name(scan, strpool_text(&scan->names, name)))
			vec_push(&scan->found,
				 (struct symbol){ start + at, MIN(stub.size, rest.size),
						  strpool_text(&scan->names, name),
						  .isa = stub.isa });
	}
}

static bool holds_stubs(const struct elf_section *section)
{
	return (section->flags & SHF_EXECINSTR) &&
	       (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt") ||
		text_equal(section->name, ".MIPS.stubs"));
}

void plt_add_symbols(struct elf_file *file, struct symtab *symtab)
{
	if (file->type == ET_REL || !elf_file_has_code(file))
		return;
	struct scan scan = { file, elf_dynamic_symbols(file), symtab,
			     elf_dynamic_value(file, DT_PLTGOT) };
	name_all_slots(&scan);
	vec_each(section, &file->sections) {
		if (holds_stubs(section))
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
