/* The symbols of a kallsyms or a vmlinux, at the addresses that it gives. Runs share them. */
#pragma once

#include "base/parallel.h"
#include "symbols/binary.h"
#include "symbols/regular_file.h"

struct kernel_symbols {
	struct binary *vmlinux; /* borrowed; NULL for a kallsyms */
	struct buffer text;     /* of a kallsyms */
	struct symtab *symtab;  /* of a kallsyms; NULL until needed */
	struct strpool asked;   /* the names whose addresses are known */
	VEC(uint64_t) addresses;
};

const struct symtab *kernel_symbols_table(struct kernel_symbols *symbols);
/* Of a symbol of any type; 0 if there is none. */
uint64_t kernel_symbols_address(struct kernel_symbols *symbols, const char *name);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* All zeroes is empty. What it returns is valid until it is trimmed. */
struct kernel_cache {
	VEC(struct cached_kernel *) entries; /* the most recently used is last */
	struct background_job preloading;
	struct cached_kernel *preloaded; /* the job's, until it is finished */
};

struct kernel_symbols *kernel_cache_vmlinux(struct kernel_cache *cache, struct binary *vmlinux);
/* Starts reading a kallsyms that will likely be asked for, once. A failure is met again then. */
void kernel_cache_preload(struct kernel_cache *cache, const char *path, unsigned jobs);
/* Errors do not name the file. */
struct error *kernel_cache_kallsyms(struct kernel_cache *cache, const char *path,
				    struct read_faults *faults, struct kernel_symbols **out);
/* Frees all but the `kept` that were used last. */
void kernel_cache_trim(struct kernel_cache *cache, size_t kept);
