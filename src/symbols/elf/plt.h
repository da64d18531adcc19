/* Names the stubs through which a binary calls other libraries, as "NAME@plt". */
#pragma once

#include "symbols/elf/file.h"
#include "symbols/symtab.h"

/* `symtab` holds the file's functions, and is finished both before and after. */
void plt_add_symbols(struct elf_file *file, struct symtab *symtab);
