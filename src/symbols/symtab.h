/* Function symbols sorted by address: add them all, finish, then look up. */
#pragma once

#include "base/cursor.h"
#include "base/macros.h"
#include "base/vocabulary.h"

/* Decides between several names for one address. */
enum symbol_binding { BINDING_GLOBAL, BINDING_LOCAL, BINDING_WEAK };

struct symbol {
	uint64_t address; /* without a Thumb or MIPS16 mode bit */
	uint64_t size;    /* when added, 0 means up to the next symbol */
	const char *name; /* mangled */
	enum symbol_binding binding;
	bool is_outdated; /* of a version that only old programs link to */
	enum isa isa;
	const char
		*module; /* from kallsyms: a module's name or "bpf"; NULL for the kernel itself */
};

struct symtab;

struct symtab *symtab_new(void);
void symtab_free(struct symtab *symtab);
DEFINE_GUARD(struct symtab, symtab_free)

/* Copies the names. Of several symbols at one address, the one that perf would show stays. */
void symtab_add(struct symtab *symtab, struct symbol symbol);
/* The same for a symbol without a module, whose name outlives the table. */
void symtab_add_lasting(struct symtab *symtab, struct symbol symbol);
/* No symbol of size 0 reaches across `address`. With nothing after it, one ends with its next page.
 */
void symtab_add_boundary(struct symtab *symtab, uint64_t address);
/* Adds the code symbols of /proc/kallsyms text, modules' too, at the addresses that it gives. */
void symtab_add_kallsyms(struct symtab *symtab, struct bytes text);
/* More may be added afterwards, if this is called again. */
void symtab_finish(struct symtab *symtab);

/* The symbol whose extent covers `address`, or NULL. Valid until symtab_free(). */
const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address);
/* The first symbol that starts after `address`, or NULL. */
const struct symbol *symtab_after(const struct symtab *symtab, uint64_t address);
/* All symbols, by address. */
const struct symbol *symtab_symbols(const struct symtab *symtab, size_t *count);

/* The size given to a symbol whose end nothing shows: to the end of the next page, as in perf. */
static inline uint64_t symbol_size_at_most(uint64_t address)
{
	const uint64_t page = 4096;
	return page + (page - address % page) % page;
}
