/* What the symbolizer's files share. */
#pragma once

#include "symbolize/kernel_symbols.h"
#include "symbolize/symbolizer.h"
#include "symbols/find/binary_pool.h"
#include "symbols/find/bundle.h"
#include "symbols/jit/proguard.h"

/* Where one run's files are sought, and what is known of its kernel. */
struct run_symbols {
	uint32_t id;
	struct places places;
	struct tree *binary_cache;
	char *capture_directory;

	VEC(uint32_t) kernel_dsos; /* with its modules and BPF programs */
	bool is_kernel_sought;
	uint32_t kernel; /* the dso of its map, or 0 */
	struct search_log kernel_log;
	bool kernel_is_hidden;
	struct binary *vmlinux;
	uint64_t vmlinux_shift;        /* a run-time address less the file's */
	const struct symtab *kallsyms; /* until kernel_release() */
	char *kallsyms_path;
	uint64_t kallsyms_shift, kallsyms_text_start;
	/* Modules and BPF programs lie elsewhere on each boot. */
	bool kallsyms_is_same_boot;
};

/* A library inside a bare APK, other than the one that was mapped first. */
struct archive_member {
	uint64_t offset;       /* that it was sought for */
	struct binary *binary; /* may be NULL */
};

struct dso_symbols {
	bool is_sought;
	bool may_rename; /* no better source named it before */
	struct binary *binary;
	VEC(struct archive_member) members;
	bool module_is_in_kallsyms;
	VEC(uint32_t) locations; /* those that have an offset */
};

/* A --symfs that is an archive. */
struct unpacked_bundle {
	const char *path;
	struct bundle *bundle;
};

struct symbolizer {
	const struct symbol_sources *sources;
	struct catalog *catalog;
	VEC(struct tree *) symfs;
	VEC(struct unpacked_bundle) bundles;
	struct tree *host, *host_cache, *debuginfod;
	struct proguard_mapping *proguard; /* may be NULL */
	struct idmap jit_pids;             /* by pid and run, once needed */
	struct binary_pool binaries;       /* owns them all */
	struct kernel_symbols kallsyms;    /* the user's */
	struct kernel_cache kernels;       /* those that were found */
	size_t runs_with_kallsyms;
	struct strpool kernel_names, refusals;
	struct read_faults faults;
	/* By id, and NULL until needed. */
	VEC(struct run_symbols *) runs;
	VEC(struct dso_symbols *) dsos;
	uint32_t indexed_dsos, indexed_locations;
};

/* What the sources say of one location, in the terms of location.address. */
struct naming {
	uint64_t address;
	struct binary *binary; /* in which to look for lines, or NULL */
	struct symbol symbol;  /* its name is NULL if unknown */
};

/* How far before a location's address its instruction lies. */
uint64_t location_step_back(const struct run_symbols *run, const struct location *location);

struct run_symbols *symbolizer_run(struct symbolizer *symbolizer, uint32_t id);
struct dso_symbols *symbolizer_dso(struct symbolizer *symbolizer, uint32_t dso);
/* Brings run_symbols.kernel_dsos and dso_symbols.locations up to date. */
void symbolizer_index_catalog(struct symbolizer *symbolizer);
struct wanted_binary wanted_binary_of(const struct dso *dso);
enum dso_status dso_status_of_search(const struct search_log *log);
/* Writes the outcome of a search into the dso's row, unless that holds a better one. */
void symbolizer_report(struct symbolizer *symbolizer, uint32_t id, enum dso_status status,
		       const char *source, struct search_log *log);

/* Whether most names that the capture gave a dso differ from those that `symbol_at` gives. */
bool recorded_names_contradict(struct symbolizer *symbolizer, uint32_t dso,
			       const struct symbol *(*symbol_at)(void *context, uint64_t offset),
			       void *context);
