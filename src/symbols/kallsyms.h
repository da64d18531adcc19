/* The text of /proc/kallsyms or System.map. symtab_add_kallsyms() turns it into symbols. */
#pragma once

#include "symbols/symtab.h"

/* The address of one of the kernel's own symbols, of any type; 0 if it is absent or hidden. */
uint64_t kallsyms_address_of(struct bytes text, const char *name);

/* Whether any line has the form of a symbol, even one with a hidden address. */
bool kallsyms_has_symbols(struct bytes text);

/* As symtab_find(), for a kernel's symbols from any source. `address` may have been moved back
 * from a return address into its call. */
const struct symbol *kallsyms_find(const struct symtab *symtab, uint64_t address);
