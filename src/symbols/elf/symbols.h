/* The symbol tables of an ELF file. What is returned is borrowed from the file. */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/symtab.h"

struct elf_symbol_table {
	struct elf_file *file;
	struct bytes entries, names;
	size_t count;
	bool is_dynamic;
};

struct elf_symbol {
	const char *name;
	uint64_t value; /* in a kernel module, with its section's address added */
	uint64_t size;
	uint8_t type, binding, other;
	uint16_t section;
};

/* Where ARM's mapping symbols say that a kind of code, or data, begins. */
struct isa_mark {
	uint64_t address;
	enum isa isa;
};

struct isa_marks {
	struct isa_mark *items;
	size_t count, capacity;
};

/* Both are empty if the file lacks them. The dynamic table needs no section headers. */
struct elf_symbol_table elf_full_symbols(struct elf_file *file);
struct elf_symbol_table elf_dynamic_symbols(struct elf_file *file);

/* Past the end this gives an undefined symbol named "". */
struct elf_symbol elf_symbol_at(const struct elf_symbol_table *table, uint64_t index);

/* The address of the symbol with this name, of any type; 0 if there is none. */
uint64_t elf_address_of(const struct elf_symbol_table *table, const char *name);

struct elf_relocation {
	uint64_t place;
	uint32_t type, symbol;
	uint64_t addend; /* 0 in a table without addends */
};

/* False at the end of the table. */
bool elf_next_relocation(const struct elf_file *file, struct cursor *table, bool has_addends,
			 struct elf_relocation *out);

/* Adds the functions and the labels in code. The file must outlive `symtab`. */
void elf_add_symbols(const struct elf_symbol_table *table, struct symtab *symtab,
		     struct isa_marks *marks);
