/* Gives a catalog's locations their functions, lines and inline frames. */
#pragma once

#include "base/option.h"
#include "base/parallel.h"
#include "store/catalog.h"
#include "symbols/binary.h"

struct symbol_sources {
	const char *const *symfs; /* directories, files and archives */
	size_t symfs_count;
	const char *kallsyms, *vmlinux, *proguard_mapping; /* NULL if not given */
	bool no_lines;

	bool keeps_source;
	struct name_list source_dirs, source_maps;
	size_t *kept_source_files; /* if set, is told of how many files lines were kept */

	unsigned jobs; /* threads to use, at least 1; the result does not depend on it */
	/* If set, is told why the kallsyms or vmlinux does not fit. Any thread may call it. */
	void (*report_refusal)(const char *why);
};

struct symbolizer;

/* Fails if a source that the user named cannot be read. `sources` and `catalog` must outlive the
 * symbolizer, and the catalog may grow meanwhile. */
struct error *symbolizer_new(const struct symbol_sources *sources, struct catalog *catalog,
			     struct symbolizer **out);
void symbolizer_free(struct symbolizer *symbolizer);
DEFINE_GUARD(struct symbolizer, symbolizer_free)

/* The file behind a dso, or NULL if no trustworthy one exists. It is sought once, and the
 * outcome goes into the dso's row. Borrowed until symbolizer_free(). For the kernel it is
 * vmlinux and for a module its .ko, and location.address is then in that file's terms. */
struct binary *symbolizer_binary(struct symbolizer *symbolizer, uint32_t dso);
/* The same for the code at a location's offset. It differs only where a dso is a bare APK, which
 * can hold several libraries. */
struct binary *symbolizer_binary_at(struct symbolizer *symbolizer, uint32_t dso, uint64_t offset);

/* Only a hint: a capture names this kernel, so its symbols may be read while the samples are. */
void symbolizer_expect_kernel(struct symbolizer *symbolizer, const struct build_id *id);

/* Forgets what was found for a dso whose row has changed. Its binary stays valid. */
void symbolizer_start_over(struct symbolizer *symbolizer, uint32_t dso);

/* Resolves every location that has an offset. What no source knows stays as it was. Unless
 * `meanwhile` is NULL, it runs during the last steps, which leave other cores idle. */
struct error *symbolizer_resolve(struct symbolizer *symbolizer,
				 const struct parallel_task *meanwhile);

/* The first file of symbols that failed or changed while it was being read, or NULL. */
struct error *symbolizer_read_fault(const struct symbolizer *symbolizer);
/* Adds notes to the catalog for those, and for what was skipped inside the files that were used. */
void symbolizer_note_omissions(struct symbolizer *symbolizer);
