/* Turns captures into a database. */
#pragma once

#include "base/option.h"
#include "import/logs.h"
#include "store/database.h"
#include "symbolize/symbolizer.h"

struct record_sink;

/* Runs that come from somewhere else than files. */
struct run_source {
	size_t count;
	struct error *(*read)(void *context, size_t index, const struct record_sink *sink);
	void *context;
};

struct import_options {
	struct symbol_sources symbols;
	const char *arch;                /* overrides what the captures say; may be NULL */
	const char *input_format;        /* one of capture_format_names; NULL to recognise it */
	const char *formats;             /* a copy of tracefs events/; may be NULL */
	const struct run_source *source; /* in place of the captures; may be NULL */
	struct name_list labels;         /* KEY=VALUE, for every run */
	enum run_grouping runs;
	struct log_clock log_clock;
	const char *arguments; /* for run.import_arguments; may be NULL */

	/* Called now and then, if set. `fraction` is negative when the size is unknown. */
	void (*report_progress)(void *context, const char *stage, double fraction, int64_t samples);
	void *context;
};

/* Reads the captures ("-" is standard input) and replaces `path`, keeping what was there as
 * PATH.old. On failure nothing has changed. The caller owns *out, the new database's catalog. */
struct error *import_to_file(const char *const *captures, size_t count,
			     const struct import_options *options, const char *path,
			     struct catalog **out);

/* The same into a database that vanishes when it is closed, and is named after the first. */
struct error *import_to_temporary(const char *const *captures, size_t count,
				  const struct import_options *options, struct database **out);

/* Resolves an open database's addresses again, in its catalog, and writes it to `path`, which
 * may be its own. */
struct error *import_symbols(struct database *database, const struct symbol_sources *sources,
			     const char *path);
