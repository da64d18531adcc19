/* The kernel's code, as the kallsyms in a trace.dat describes it. */
#pragma once

#include "formats/record.h"
#include "symbols/symtab.h"

/* Start with only `kallsyms` set. Many traces have no address in them, so it is parsed late. */
struct kernel_code {
	struct bytes kallsyms;
	struct symtab *symtab;
	char number[sizeof("0xffffffffffffffff")];
};

/* Delivers the maps and symbols of the kernel and its modules, unless it has already. */
struct error *kernel_code_announce(struct kernel_code *code, const struct record_sink *sink);
/* The function at `address`, or else the address in hex. Valid until the next call. It needs
 * kernel_code_announce() first. */
const char *kernel_code_name(struct kernel_code *code, uint64_t address);
void kernel_code_free(struct kernel_code *code);
